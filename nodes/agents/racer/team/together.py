"""The phase in which the two play joint manoeuvres: the legs of one ride, or a single throw."""

import math

import numpy as np

from geofriends.msgs.team import Joint
from geofriends.nodes.agents.racer.model import GRACE
from geofriends.nodes.agents.racer.team.apart import Apart
from geofriends.nodes.agents.racer.team.approach import ARRIVED
from geofriends.nodes.agents.racer.team.joint.aim import LEG, MISS, NOWHERE, Aim, Prospect, is_in, pending
from geofriends.nodes.agents.racer.team.joint.kind import Script
from geofriends.nodes.agents.racer.team.joint.kinds import KINDS
from geofriends.nodes.agents.racer.team.pair import Stage, is_above
from geofriends.nodes.agents.racer.team.phase import Now, Phase, is_on_track
from geofriends.nodes.agents.racer.team.pilots import Runner
from geofriends.nodes.agents.racer.team.reflexes import carry
from geofriends.sim.compiled.world import NONE, UP

_PERIOD = 4  # frames between searches
_BAR = 0.5 * MISS  # frames beyond those expected; a dearer script is not played
_IN_SIGHT = 900.0  # frames from the meeting, within which a script may be quicker than the errands


class Together(Phase):
    """Near the meeting a search keeps looking for a script, and the two play one whenever it has one.

    Until then, and after one has failed, a rider is carried to the next leg, and otherwise `approach` brings
    the two to the meeting. `errands` are the circle's and the rectangle's, for when they part.
    """

    name = "apart"

    def __init__(
        self,
        legs: list[Joint],
        approach: Apart | None,
        errands: tuple[Runner, Runner],
        is_last: bool,
        stage: Stage,
        seed: int,
    ) -> None:
        kind = KINDS.get(legs[0].kind)
        if not kind or any(len(leg.script) != len(kind.fields) or leg.kind != kind.name for leg in legs):
            raise ValueError(f"it has a {legs[0].kind} that this version of racer cannot play")
        self._kind, self._legs, self._approach, self._errands = kind, legs, approach, errands
        self._stage, self._random, self._is_last = stage, np.random.default_rng(seed), is_last
        self._planned = np.array([tuple(leg.script) for leg in legs], kind.dtype)
        self._rows = np.array([(leg.start, leg.frames, leg.wanted) for leg in legs], LEG)
        self._wanted = int(np.bitwise_or.reduce(self._rows["wanted"]))
        self._bay, self._onward = legs[0].bay or NOWHERE, legs[-1].onward or NOWHERE
        self._script: Script | None = None
        self._search_in = self._idle = 0
        self._rides = not approach  # from a touch on top, until the circle is beside or beneath
        self.meeting = approach.meeting if approach else None

    def is_over(self, now: Now) -> bool:
        disc, box, script = now.disc, now.box, self._script
        if now.left & self._wanted or (self._approach and self._approach.has_diamonds(now)):
            return False
        if self._is_last or self._onward != NOWHERE:
            return self._is_last or (is_above(disc, box) and is_in(self._onward, box.x))
        if script is None or box.aloft or is_above(disc, box):
            return False
        if not (script["parted"] or (script["landing"] and disc.aloft == 0)):
            return False
        scripts = np.array([script])
        return (
            self._kind.choose(self._stage, self._aim(now), disc, box, scripts, scripts.copy(), 1, _BAR).row
            == 0
        )

    def step(self, now: Now) -> tuple[int, int]:
        disc, box, approach = now.disc, now.box, self._approach
        at = next((i for i, leg in enumerate(self._legs) if leg.wanted & now.left), -1)
        is_free = not (approach and approach.has_diamonds(now))
        is_placed = is_on_track(self._stage, box) and is_free
        if is_above(disc, box):
            self._rides |= is_placed and disc.aloft < 3 and is_in(self._bay, box.x)
        elif disc.y > box.y or disc.aloft == 0:
            self._rides = False
        rides = self._rides
        expected = 0.0 if rides or not approach else approach.frames_to_go
        if self._has_ended(now):
            self._script, self._search_in = None, 0
        self._search_in -= now.frames
        if self._search_in <= 0 and (
            self._script is not None or rides or (is_placed and expected < _IN_SIGHT)
        ):
            self._search(now, at, expected)
        self._idle = 0 if self._script is not None or expected > 2 * ARRIVED else self._idle + now.frames
        if self._idle > 1.5 * now.patience:
            self.failure = f"no {self._kind.name} works"

        self.meeting, self.waiting = (self._legs[at].x, self._stage.floor - box.size), ""
        if self._script is not None:
            played = [
                self._kind.play(self._stage, disc, box, self._script) for _ in range(max(now.frames, 1))
            ]
            roll, move = next((moves for moves in played if moves[0] == UP), played[-1])  # no jump is skipped
            is_own = self._script["launched"] or self._bay == NOWHERE
            self.name = (
                self._kind.name if is_own else "mount" if not rides else "lift" if move == UP else "carry"
            )
            return roll, move
        if rides:
            self.name = "carry"
            return carry(self._stage, disc, box, self._legs[at].start)
        if not approach:
            self.failure = "the circle is off the rectangle"
            return NONE, NONE
        moves = approach.step(now)
        self.name, self.waiting, self.meeting = approach.name, approach.waiting, approach.meeting
        self.failure = self.failure or approach.failure
        return moves

    def _has_ended(self, now: Now) -> bool:
        disc, box, script = now.disc, now.box, self._script
        if script is None or disc.aloft > 2:
            return False
        return bool(script["aboard"] if is_above(disc, box) else script["landing"] and box.aloft == 0)

    def _aim(self, now: Now, idle_price: float = MISS) -> Aim:
        left = now.left & self._wanted
        circle, rectangle = (
            Prospect(errand.lattice, errand.table, errand.wanted(now.left & ~left), promised)
            for errand, promised in zip(self._errands, self._legs[-1].promised, strict=True)
        )
        return Aim(self._rows, left, self._is_last, self._bay, self._onward, idle_price, circle, rectangle)

    def _search(self, now: Now, at: int, expected: float) -> None:
        script, disc = self._script, now.disc
        launched = 0 if script is None else script["launched"]
        if 0 < launched <= GRACE:
            return  # the sensors say least about a take-off or a first knock
        is_flying = self._bay != NOWHERE and disc.aloft > GRACE
        must_catch = is_flying and (launched or (self._rides and not is_above(disc, now.box)))
        aim = self._aim(now, 0.0 if must_catch else MISS)
        slack = _BAR if script is not None or expected < 2 * ARRIVED else expected
        is_bound = must_catch or (script is not None and launched and not script["landing"])
        bar = math.inf if is_bound else pending(aim, aim.left, disc)[0] + slack
        known = self._planned[at] if script is None else script, self._planned[at]
        situation = self._stage, aim, disc, now.box
        self._script, _ = self._kind.search(self._random, situation, self._legs[at].x, known, now.effort, bar)
        self._search_in = _PERIOD
