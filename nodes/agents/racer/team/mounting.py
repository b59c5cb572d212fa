"""Brings the circle onto the rectangle."""

import numpy as np

from geofriends.msgs.game import Level
from geofriends.msgs.team import Errands, Mount
from geofriends.nodes.agents.racer.model import UPSIDE_DOWN
from geofriends.nodes.agents.racer.team.apart import HAILING, WAITS, Apart
from geofriends.nodes.agents.racer.team.approach import Partner
from geofriends.nodes.agents.racer.team.pair import FLAT, Stage
from geofriends.nodes.agents.racer.team.phase import Now, is_on_track
from geofriends.nodes.agents.racer.team.pilots import CircleRunner
from geofriends.nodes.agents.racer.team.reflexes import receive

_NO_FORECAST = np.zeros((0, 4))
_MARGIN = 10.0  # px
_BRAKING, _FLATTENING = 240.0, 280.0  # px/s², and px of height a second
_MOUNT = 350.0  # frames that one takes from rest


class Mounting(Apart):
    """After the errands, the rectangle waits at its rendezvous and steers under the circle."""

    def __init__(self, act: Errands, mount: Mount, onward: float, level: Level, stage: Stage) -> None:
        super().__init__(act, level, stage)
        self._mount, self._onward, self._is_ready = mount, onward, False
        self._mounting = CircleRunner(mount.table, level, "circle")
        self.meeting = mount.x, mount.track.floor - FLAT

    @property
    def frames_to_go(self) -> float:
        return self._mounting.frames_to_go if self.name == "mount" else super().frames_to_go + _MOUNT

    def step(self, now: Now) -> tuple[int, int]:
        box, mount = now.box, self._mount
        stop = box.x + box.vx * (abs(box.vx) / (2 * _BRAKING) + (box.size - FLAT) / _FLATTENING)
        can_stop = mount.track.left - 2 * _MARGIN < stop < mount.track.right + 2 * _MARGIN
        is_arriving = abs(box.x - mount.x) < HAILING and can_stop
        is_free = is_on_track(self._stage, box) and not self.rectangle.diamonds(now.left)
        if box.turns == UPSIDE_DOWN and self._rest is None:  # it cannot lift, so it tries to right itself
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
