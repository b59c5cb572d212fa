"""Estimates both characters, each allowing for the other's touch."""

import math

import numpy as np
from msgspec.structs import replace

from geofriends.msgs.game import MOVES, Circle, Level, Obstacle, Rectangle, State
from geofriends.nodes.agents.racer.estimation.estimator import MAX_SKIP, Estimator, sensed
from geofriends.nodes.agents.racer.estimation.spin import track_disc
from geofriends.nodes.agents.racer.model import UPRIGHT, UPSIDE_DOWN, build_world
from geofriends.nodes.agents.racer.team.pair import Stage, bump, half_width, is_near, step_pair
from geofriends.sim.compiled.jit import kernel
from geofriends.sim.compiled.world import NONE, UP, Body, World
from geofriends.sim.rules import ARENA_HEIGHT, ARENA_WIDTH, MORPH_MAX_TILT, RECTANGLE_AREA

_LEVEL = 5.0  # px off its ledge, within which a laden rectangle counts as standing
_MISS, _SLIP = 3.0, 0.2  # px/s and px by which the model's frame may be off

# Errors in the rectangle's angle and spin and the circle's spin, from none to large; and their surprisal.
_DRAWS = np.random.default_rng(0).normal(size=(48, 3)) * np.linspace(0, 1, 48)[:, None] ** 2
_ERRORS = np.column_stack([_DRAWS * (0.04, 0.6, 1.5), np.linalg.norm(_DRAWS, axis=1)])


class _Rider(Estimator):
    def update_knocked(self, reading: Circle, guess: Body) -> None:
        self._seen = sensed(reading)
        self.body = self._seen._replace(spin=guess.spin, aloft=guess.aloft)

    def update_riding(self, reading: Circle, box: Body, world: World) -> None:
        """The world's last solid becomes the rectangle, and the contact is judged as seen from it."""
        a, b = RECTANGLE_AREA / 2 / box.size, box.size / 2
        world.solids[-1, :4] = box.x - a, box.y - b, box.x + a, box.y + b
        self._seen = seen = sensed(reading)
        before, after = (body._replace(vx=body.vx - box.vx) for body in (self.body, seen))
        self.body = track_disc(world, before, after, self.acting)._replace(vx=seen.vx)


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
            self.body = self.body._replace(turns=self._turns_at_rest(self.body, self.acting))
        self._poses.restart(self.body)
        return True

    def update_knocked(self, reading: Rectangle, guess: Body, frames: int) -> None:
        seen = sensed(reading)
        if seen.size == self._seen.size:
            self._seen, self.body = seen, Body(*seen[:4], *guess[4:9], 0.0)
            self._poses.restart(self.body)
        else:
            self.update(reading, frames)  # a morph has set it upright


@kernel
def explain_knock(
    stage: Stage, before: tuple[Body, Body], moves: tuple[int, int], seen: tuple[Body, Body]
) -> tuple[Body, Body]:
    """The model's frame that is most like what was seen, from angles and spins near those believed."""
    (disc, box), best, least = before, before, math.inf
    for error in _ERRORS:
        turned = Body(*box[:4], box.angle + error[0], box.spin + error[1], *box[6:])
        spun = Body(*disc[:5], disc.spin + error[2], *disc[6:])
        guess = step_pair(stage, spun, turned, moves[0], moves[1] if moves[1] < UP else NONE, 0.0)[:2]
        misfit = error[3]
        for i in range(2):
            miss = (guess[i].vx - seen[i].vx) ** 2 + (guess[i].vy - seen[i].vy) ** 2
            slip = (guess[i].x - seen[i].x) ** 2 + (guess[i].y - seen[i].y) ** 2
            misfit += math.log1p(miss / _MISS**2 + slip / _SLIP**2)
        if misfit < least:
            best, least = guess, misfit
    return best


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
        self._stage = Stage(self.circle.world, self.rectangle.world, 0.0, 0.0, 0.0)
        self._floor = self.rectangle.body.y + self.rectangle.body.size / 2 if under_way else math.inf
        self._look_ahead()

    def update(self, state: State, frames: int) -> None:
        circle, rectangle, box = state.circle, state.rectangle, self.rectangle.body
        assert circle and rectangle
        for who, taken in state.moves.items():
            getattr(self, who).overrule(MOVES[who].index(taken))
        disc = sensed(circle)
        may_touch = is_near(disc, box._replace(x=float(rectangle.x), y=float(rectangle.y)))
        is_over = abs(disc.x - rectangle.x) < half_width(box) and disc.y < rectangle.y
        if not may_touch:
            self.circle.update(circle, frames)
            self.rectangle.update(rectangle, frames)
        elif (
            is_over
            and abs(box.angle) < MORPH_MAX_TILT
            and self.rectangle.update_laden(rectangle, self._floor)
        ):
            self.circle.update_riding(circle, self.rectangle.body, self._crowded)
        else:  # neither's own estimator knows of the other, so the model of both says what a knock does
            moves = self.circle.acting, self.rectangle.acting
            before = self.circle.body, box
            for _ in range(min(frames, MAX_SKIP) - 1):
                before = step_pair(self._stage, *before, *moves, 0.0)[:2]
            disc, box = explain_knock(self._stage, before, moves, (disc, sensed(rectangle)))
            self.circle.update_knocked(circle, disc)
            self.rectangle.update_knocked(rectangle, box, frames)
        if self.rectangle.body.aloft == 0:
            self._floor = round(self.rectangle.body.y + self.rectangle.body.size / 2)
        self._look_ahead()

    @property
    def is_upside_down(self) -> bool:
        return self.box.turns == UPSIDE_DOWN

    def sent(self, roll: int, move: int) -> None:
        self.circle.sent(roll)
        self.rectangle.sent(move)

    def _look_ahead(self) -> None:
        self.box = self.rectangle.ahead()
        self.disc = bump(self.circle.world, self.circle.ahead(), self.box, 0.0)[0]
