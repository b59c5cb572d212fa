"""The phases that end with the circle on the rectangle, or the rectangle on a step."""

import numpy as np

from geofriends.msgs.game import Level
from geofriends.msgs.team import Boost, Errands, Mount
from geofriends.nodes.agents.racer.model import UPSIDE_DOWN
from geofriends.nodes.agents.racer.team.apart import HAILING, WAITS, Apart
from geofriends.nodes.agents.racer.team.approach import Partner
from geofriends.nodes.agents.racer.team.pair import FLAT, TALL, Stage, would_tip
from geofriends.nodes.agents.racer.team.phase import Now, brake, gap_above, half_width, is_on_track
from geofriends.nodes.agents.racer.team.pilots import CircleRunner
from geofriends.nodes.agents.racer.team.reflexes import receive
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, UP, Body

_NO_FORECAST = np.zeros((0, 4))
_MARGIN, _RISING = 10.0, 50.0  # px and px/s
_BRAKING, _FLATTENING = 240.0, 280.0  # px/s², and px of height a second
_LINED_UP, _AT_FOOT = (60.0, 70.0), (90.0, 110.0)  # px and px/s within which each is ready for a boost
_OVER, _GROWING = 30.0, 60  # px past an edge, and frames
_CHARGE, _CHARGE_FRAMES, _LOW_STEP = 280.0, 420, 100.0  # px/s, frames after the hit, and px


class Mounting(Apart):
    """After the errands, the rectangle waits at its rendezvous and steers under the circle."""

    def __init__(self, act: Errands, mount: Mount, onward: float, level: Level, stage: Stage) -> None:
        super().__init__(act, level, stage)
        self._mount, self._onward, self._is_ready = mount, onward, False
        self._mounting = CircleRunner(mount.table, level, "circle")
        self.meeting = mount.x, mount.track.floor - FLAT

    def is_over(self, now: Now) -> bool:
        disc, box, (left, right) = now.disc, now.box, self._mount.bay
        is_landing = -_MARGIN / 2 < gap_above(disc, box) < 2 * _MARGIN and disc.vy > -_RISING
        is_borne = abs(disc.x - box.x) < half_width(box) - _MARGIN and not would_tip(self._stage, disc, box)
        is_in_bay = left - FLAT < disc.x < right + FLAT and is_on_track(self._stage, box)
        return is_landing and is_borne and is_in_bay and not self._has_diamonds(now)

    def step(self, now: Now) -> tuple[int, int]:
        box, mount = now.box, self._mount
        stop = box.x + box.vx * (abs(box.vx) / (2 * _BRAKING) + (box.size - FLAT) / _FLATTENING)
        can_stop = mount.track.left - 2 * _MARGIN < stop < mount.track.right + 2 * _MARGIN
        is_arriving = abs(box.x - mount.x) < HAILING and can_stop
        is_free = is_on_track(self._stage, box) and not self.rectangle.diamonds(now.left)
        if (
            box.turns == UPSIDE_DOWN and self._rest is None
        ):  # it could not lift, so it first tries to right itself
            is_free = is_free and self.rectangle.trouble(now.patience / 2) is not None
            is_free = is_free and not self.rectangle.is_at_dead_end
        self._is_ready = is_free and (self._is_ready or (is_arriving and box.aloft == 0))
        if not self._is_ready or self.circle.diamonds(now.left):
            self.name = "apart"
            return super().step(now)
        self.name, self.waiting = "mount", WAITS[False, True]
        self._mounting.partner = Partner(self._stage, box, _NO_FORECAST, mount.x, mount.bay, self._onward)
        roll = self._mounting.run(now.disc, now.left, now.frames, now.effort)
        self._check("circle", self._mounting, now)
        return roll, receive(self._stage, now.disc, box, mount.x, mount.bay)


class Boosting(Apart):
    """After the errands, the circle holds the foot of the step, and the tall rectangle runs over it."""

    _lies_low = False

    def __init__(self, act: Errands, boost: Boost, level: Level, stage: Stage) -> None:
        super().__init__(act, level, stage)
        self._boost, self._run_up, self._since_hit = boost, 0, 0
        self.meeting = boost.edge - boost.way * FLAT, boost.floor - FLAT

    def is_over(self, now: Now) -> bool:
        box, boost = now.box, self._boost
        return self.name == "boost" and (box.x - boost.edge) * boost.way > _OVER and box.y < boost.top

    def step(self, now: Now) -> tuple[int, int]:
        disc, box, boost = now.disc, now.box, self._boost
        way, forward = boost.way, RIGHT if boost.way > 0 else LEFT
        foot = boost.edge - way * _OVER
        if self.name != "boost":
            is_lined_up = _is_at(box, boost.x, boost.floor - box.size / 2, _LINED_UP)
            is_at_foot = _is_at(disc, foot, boost.floor - disc.size, _AT_FOOT)
            if not (is_lined_up and is_at_foot) or self._has_diamonds(now):
                return super().step(now)
            self.name, self.waiting = "boost", ""
        has_hit = self._since_hit or abs(box.x - disc.x) < disc.size + _OVER
        self._run_up += now.frames
        self._since_hit += now.frames if has_hit else 0
        if self._since_hit > _CHARGE_FRAMES or self._run_up > 3 * _CHARGE_FRAMES:
            self.failure = "the boost has failed"
        if has_hit:
            is_borne = (box.x - disc.x) * way > -_OVER and box.y < disc.y - disc.size - _MARGIN
            needs_throw = boost.floor - boost.top > _LOW_STEP or self._since_hit > _CHARGE_FRAMES / 2
            return UP if is_borne and needs_throw else NONE, forward
        grows = box.size < TALL - _MARGIN and self._run_up < _GROWING
        return brake(
            disc.vx - 2 * (foot - disc.x)
        ), UP if grows else forward if box.vx * way < _CHARGE else NONE


def _is_at(body: Body, x: float, y: float, within: tuple[float, float]) -> bool:
    return abs(body.x - x) < within[0] and abs(body.vx) < within[1] and abs(body.y - y) < _MARGIN
