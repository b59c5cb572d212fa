"""The phase in which the circle rides, and leaps from the rectangle."""

import math

import numpy as np

from geofriends.msgs.team import Leap
from geofriends.nodes.agents.racer.team import leaps
from geofriends.nodes.agents.racer.team.apart import Apart
from geofriends.nodes.agents.racer.team.leaps import MISS_PRICE, Aim, Script
from geofriends.nodes.agents.racer.team.pair import FLAT, Stage
from geofriends.nodes.agents.racer.team.phase import LEVEL, Now, Phase, half_width, is_on_track
from geofriends.nodes.agents.racer.team.pilots import CircleRunner
from geofriends.nodes.agents.racer.team.reflexes import carry
from geofriends.sim.compiled.world import DOWN, UP

_PERIOD = 3  # frames between searches
_BAR = 2000.0  # frames; a dearer leap is not tried
_HARD_BOUNCE, _JOLT = (130.0, 380.0), 20.0  # px/s
_RISING = -300.0  # px/s
_OFF_TRACK, _FLIGHT = 120, 20  # frames


class Leaping(Phase):
    """The circle rides until the search finds a script that does the leap, and then they play that."""

    name = "carry"

    def __init__(
        self, act: Leap, following: Leap | Apart | None, anyone: CircleRunner, stage: Stage, seed: int
    ) -> None:
        self._act, self._stage, self._random = act, stage, np.random.default_rng(seed)
        self._landing = following.circle if isinstance(following, Apart) else None
        pilot, onward = self._landing or anyone, following.x if isinstance(following, Leap) else math.nan
        self._aim = Aim(0, onward, following is None, pilot.lattice, pilot.table, 0, act.frames_after)
        self._script: Script | None = None
        self._search_in = self._age = self._fallen = 0
        self._has_flown = False
        self.meeting = act.x, act.track.floor - act.height

    def is_over(self, now: Now) -> bool:
        return not now.left & self._act.wanted and (not self._landing or self._has_landed(now))

    def _has_landed(self, now: Now) -> bool:
        disc, box = now.disc, now.box
        dx, dy = max(abs(disc.x - box.x) - half_width(box), 0), max(abs(disc.y - box.y) - box.size / 2, 0)
        return disc.aloft == 0 and (math.hypot(dx, dy) > disc.size + LEVEL or disc.y > box.y - box.size / 2)

    def step(self, now: Now) -> tuple[int, int]:
        disc, box, wanted = now.disc, now.box, now.left & self._act.wanted
        self._age += now.frames
        self._fallen = 0 if is_on_track(self._stage, box) else self._fallen + now.frames
        if self._has_landed(now) or self._fallen > _OFF_TRACK:
            self.failure = "the circle is off the rectangle"
        elif self._age > 2 * now.patience and disc.aloft < 3:
            self.failure = "no leap works"
        elif self._has_flown and 0 < wanted != self._act.wanted and disc.aloft < 3:
            self.failure = "the leap has missed some of its diamonds"
        self._has_flown |= disc.aloft > _FLIGHT and disc.vy < _RISING
        self._search_in -= now.frames
        # Nobody can tell whether a second jump is left, so a script that has one plays on until then.
        has_second_jump = (
            self._script and 0 < self._script.launched <= self._script.second_jump and disc.vy < _RISING
        )
        if (self._search_in <= 0 or self._is_about_to_jump(now)) and not has_second_jump:
            self._search(now, wanted)
        if self._script is None:
            self.name = "carry"
            roll, move = carry(self._stage, disc, box, self._act.x)
        else:
            roll, move, self._script = leaps.play(self._stage, disc, box, self._script)
            self.name = "leap" if self._script.launched else "lift" if move == UP else "carry"
        # A hard landing can set the rectangle tumbling, and any morph stops that.
        is_struck = disc.aloft < 3 and _HARD_BOUNCE[0] < -disc.vy < _HARD_BOUNCE[1]
        if move < UP and (is_struck or (abs(box.vy) > _JOLT and self._age % 2)):
            move = UP if box.size < FLAT + 3 else DOWN
        return roll, move

    def _is_about_to_jump(self, now: Now) -> bool:
        script = self._script
        return bool(
            script and not script.launched and leaps.play(self._stage, now.disc, now.box, script)[2].launched
        )

    def _search(self, now: Now, wanted: int) -> None:
        later = self._landing.wanted(now.left & ~wanted) if self._landing else 0
        aim = self._aim._replace(wanted=wanted, later=later)
        rows = leaps.propose(self._random, self._script, self._act.x - now.box.x, self._act.height)
        bar = _BAR + MISS_PRICE * max(wanted.bit_count() - 1, 0)
        if self._script and self._script.launched and now.disc.aloft > 3:
            bar = math.inf  # there is no waiting in the air
        best = leaps.choose(self._stage, aim, now.disc, now.box, rows, bar, now.effort * 2 // 3).row
        self._script = Script(*rows[best].tolist()) if best >= 0 else None
        self._search_in = _PERIOD if self._script else 1
