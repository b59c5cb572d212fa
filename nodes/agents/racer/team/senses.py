"""Estimates both characters, each allowing for the other's touch."""

import math

from msgspec.structs import replace

from geofriends.msgs.game import MOVES, Circle, Level, Obstacle, Rectangle, State
from geofriends.nodes.agents.racer.estimation.estimator import Estimator, sensed
from geofriends.nodes.agents.racer.estimation.spin import track_disc
from geofriends.nodes.agents.racer.model import UPRIGHT, build_world
from geofriends.nodes.agents.racer.team.pair import bump
from geofriends.sim.compiled.world import Body, World
from geofriends.sim.rules import ARENA_HEIGHT, ARENA_WIDTH, RECTANGLE_AREA

_NEAR = 8.0  # px apart, within which they may have touched in the last frame
_LEVEL = 5.0  # px off its ledge, within which a laden rectangle counts as standing


class _Rider(Estimator):
    def update_beside(self, reading: Circle, box: Body, world: World) -> None:
        """The world's last solid becomes the rectangle, and the contact is judged as seen from it."""
        a, b = RECTANGLE_AREA / 2 / box.size, box.size / 2
        world.solids[-1, :4] = box.x - a, box.y - b, box.x + a, box.y + b
        self._seen = seen = sensed(reading)
        carried = box.vx if seen.y < box.y - b else 0.0
        before, after = (body._replace(vx=body.vx - carried) for body in (self.body, seen))
        self.body = track_disc(world, before, after, self._moves[self.lag])._replace(vx=seen.vx)


class _Bearer(Estimator):
    def update_laden(self, reading: Rectangle, floor: float) -> bool:
        """Takes it for upright if it stands on `floor`, since the filter would blame a tilt for each push."""
        seen = sensed(reading)
        has_morphed = seen.size != self._seen.size
        size, turns = (seen.size, UPRIGHT) if has_morphed else (self.body.size, self.body.turns)
        if abs(seen.y + size / 2 - floor) > _LEVEL:
            return False
        self._seen, self.body = (
            seen,
            seen._replace(y=floor - size / 2, size=size, aloft=0.0, turns=turns),
        )
        if has_morphed:
            self._refusals = 0
        else:
            self.body = self.body._replace(turns=self._turns_at_rest(self.body, self._moves[self.lag]))
        self._poses.restart(self.body)
        return True


class Senses:
    """`disc` and `box` are the states in which the next moves will take effect."""

    def __init__(self, level: Level, state: State) -> None:
        everywhere = Obstacle(0, 0, ARENA_WIDTH, ARENA_HEIGHT)
        self._crowded = build_world(replace(level, obstacles=(*level.obstacles, everywhere)), "circle", [])
        delay, under_way = level.action_delay, state.frame > 0
        self.circle = _Rider(build_world(level, "circle", []), state.body("circle"), delay)
        self.rectangle = _Bearer(
            build_world(level, "rectangle", []), state.body("rectangle"), delay, under_way
        )
        self._floor = self.rectangle.body.y + self.rectangle.body.size / 2 if under_way else math.inf
        self._look_ahead()

    def update(self, state: State, frames: int) -> None:
        circle, rectangle, box = state.circle, state.rectangle, self.rectangle.body
        assert circle and rectangle
        for who, taken in state.moves.items():
            getattr(self, who).overrule(MOVES[who].index(taken))
        dx = max(abs(circle.x - rectangle.x) - RECTANGLE_AREA / 2 / box.size, 0.0)
        dy = max(abs(circle.y - rectangle.y) - box.size / 2, 0.0)
        is_near = math.hypot(dx, dy) < circle.radius + _NEAR
        if not (
            is_near
            and not dx
            and circle.y < rectangle.y
            and self.rectangle.update_laden(rectangle, self._floor)
        ):
            self.rectangle.update(rectangle, frames)
        box = self.rectangle.body
        if box.aloft == 0:
            self._floor = round(box.y + box.size / 2)
        if is_near:
            self.circle.update_beside(circle, box, self._crowded)
        else:
            self.circle.update(circle, frames)
        self._look_ahead()

    def sent(self, roll: int, move: int) -> None:
        self.circle.sent(roll)
        self.rectangle.sent(move)

    def _look_ahead(self) -> None:
        self.box = self.rectangle.ahead()
        self.disc = bump(self.circle.world, self.circle.ahead(), self.box, 0.0)[0]
