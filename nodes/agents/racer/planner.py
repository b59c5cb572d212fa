"""The planner plug-in. It imports the compiled code only when it plans."""

from typing import Annotated

from msgspec import Meta

from geofriends.msgs.agent import Failure, Route
from geofriends.nodes.agents.planner import Planner, Problem
from geofriends.nodes.agents.racer.follower import PolicyFollower


class Racer(Planner):
    """Minimises the expected time to finish, by value iteration over a model of the physics."""

    name = "racer"
    follower = PolicyFollower

    lost_seconds: Annotated[float, Meta(ge=1, le=1000, description="The price of losing a diamond")] = 60.0
    samples: Annotated[int, Meta(ge=1, le=32, description="Rollouts that price a move on the route")] = 8
    rounds: Annotated[int, Meta(ge=0, le=20, description="Times that the route is priced again")] = 3

    def plan(self, problem: Problem) -> Route | Failure:
        from geofriends.nodes.agents.racer.policy import make_policy

        return make_policy(problem, self.lost_seconds, self.samples, self.rounds)
