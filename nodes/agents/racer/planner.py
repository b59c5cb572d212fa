"""The planner plug-in. It imports the compiled code only when it plans."""

from typing import Annotated

from msgspec import Meta

from geofriends.msgs.agent import Failure, Route
from geofriends.msgs.game import ROLES, Rectangle
from geofriends.msgs.orders import Morph, Orders
from geofriends.nodes.agents.planner import Planner, Problem
from geofriends.nodes.agents.racer.control.follower import TableFollower
from geofriends.nodes.agents.racer.partner.follower import PartnerFollower
from geofriends.nodes.agents.racer.team.follower import TeamFollower
from geofriends.sim.rules import MORPH_STEP

_FLAT = 52.0  # px


class Racer(Planner):
    """Minimises the expected time to finish, by value iteration over a model of the physics."""

    name = "racer"
    characters = ROLES
    follower = {"circle": TableFollower, "rectangle": TableFollower, "both": TeamFollower}
    other_followers = (PartnerFollower,)

    lost_seconds: Annotated[float, Meta(ge=20, le=1000, description="The price of losing a diamond")] = 60.0
    samples: Annotated[int, Meta(ge=1, le=32, description="Rollouts that price a move on the route")] = 8
    rounds: Annotated[int, Meta(ge=0, le=20, description="Times that the route is priced again")] = 3

    def plan(self, problem: Problem) -> Route | Failure:
        from geofriends.nodes.agents.racer.planning.value_table import Settings, make_value_table

        if problem.role == "both":
            from geofriends.nodes.agents.racer.team.teamwork import make_teamwork

            return make_teamwork(problem, self.lost_seconds)
        if problem.state.has("both"):
            from geofriends.nodes.agents.racer.partner.sharing import make_share

            return make_share(problem, self.lost_seconds)
        table = make_value_table(problem, Settings(self.lost_seconds, self.samples, self.rounds))
        if isinstance(table, Failure) and _is_under_too_low_a_roof(problem):
            return Orders([Morph(height=_FLAT)])  # the model holds a pinched box still, so duck first
        return table


def _is_under_too_low_a_roof(problem: Problem) -> bool:
    body = problem.body
    if not isinstance(body, Rectangle) or body.height <= _FLAT + 2 * MORPH_STEP:
        return False
    top = body.y - body.height / 2
    return any(box.x < body.x < box.right and top < box.bottom < body.y for box in problem.obstacles)
