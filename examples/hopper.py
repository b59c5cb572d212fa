"""An agent with a fault, which docs/debugging.md finds and mends. It jumps under each diamond in turn.

gf launch circle --world examples/hops.xml --planner examples/hopper.py:Hopper
"""

from geofriends.msgs.game import Move, State
from geofriends.nodes.agents import Follower, Insight, Planner, Problem, Route


class Stops(Route, tag="stops"):
    xs: list[float]  # where to jump


class Hop(Follower):
    route_type = Stops
    done, gap, speed = 0, 0.0, 0.0

    def step(self, state: State) -> Move:
        circle = state.body("circle")
        if self.done == len(self.route.xs):
            return "none"
        self.gap, self.speed = self.route.xs[self.done] - circle.x, circle.vx
        if circle.y < 715 or abs(circle.vy) > 30:  # in the air
            return "none"
        if abs(self.gap) < 15:
            self.done += 1
            self.note("jump")
            return "jump"
        return "roll_right" if self.gap > 0.5 * self.speed else "roll_left"  # brakes as it comes near

    def insight(self) -> Insight:
        return Insight(signals={"gap": self.gap, "speed": self.speed})


class Hopper(Planner):
    characters, follower = ("circle",), Hop

    def plan(self, problem: Problem) -> Stops:
        return Stops(sorted(x for x, _ in problem.diamonds.values()))
