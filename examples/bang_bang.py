"""A follower of your own: it rolls the circle at full force to each point of rrt's path, and jumps there.

gf launch circle --planner rrt --follower examples/bang_bang.py:BangBang --world examples/flat.xml
"""

from typing import Annotated

from msgspec import Meta, Struct

from geofriends.msgs.game import Level, Move, Role, State
from geofriends.msgs.path import Path
from geofriends.nodes.agents import Follower


class Tuning(Struct):
    lookahead: Annotated[float, Meta(ge=0, description="Seconds ahead that it looks, to brake in time")] = 0.8


class BangBang(Follower[Path, Tuning]):
    name, route_type, parameter_type = "bang", Path, Tuning

    def __init__(self, route: Path, level: Level, role: Role, parameters: Tuning) -> None:
        super().__init__(route, level, role, parameters)
        self.points = list(route.points)

    def step(self, state: State) -> Move:
        body = state.body("circle")
        if abs(body.vy) > 30:  # in the air
            return "none"
        if not self.points:
            self.ask_for_plan("the path has ended")
            return "none"
        point = self.points[0]
        if abs(point.x - body.x) < 15:
            self.points.pop(0)
            return "jump" if point.type in ("jump", "double_jump", "diamond_above") else "none"
        return "roll_right" if point.x > body.x + body.vx * self.parameters.lookahead else "roll_left"
