"""Either part in a boost: the circle holds the foot of a step, and the tall rectangle runs over it."""

from geofriends.msgs.agent import PartnerRequest
from geofriends.msgs.game import Character, Level
from geofriends.msgs.share import Boost, Share
from geofriends.nodes.agents.racer.partner.jobs import HOLD_STILL, Job
from geofriends.nodes.agents.racer.partner.watch import Watch
from geofriends.nodes.agents.racer.team.pair import TALL
from geofriends.nodes.agents.racer.team.phase import Now, brake
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, UP, Body

_FOOT, _MARGIN = 30.0, 10.0  # px from the edge, and px
_THERE, _SLOW = 60.0, 70.0  # px and px/s within which either is in its place
_LOW_STEP, _CHARGE = 100.0, 280.0  # px that need no throw, and px/s
_GROWING, _STRANDED, _LONGEST = 60, 150, 500  # frames


class Boosting(Job):
    name = "boost"

    def __init__(self, share: Share, boost: Boost, level: Level, me: Character) -> None:
        super().__init__(share, level, me)
        self._boost = boost
        self.errand.meeting = boost.foot, boost.floor
        self._run_up = self._since_hit = 0  # frames

    def step(self, now: Now, watch: Watch) -> int:
        disc, box, boost = now.disc, now.box, self._boost
        is_at_foot = self._is_at(disc, boost.foot, disc.size)
        is_touching = abs(box.x - disc.x) < disc.size + _FOOT
        if self.me == "circle":
            self.request = PartnerRequest("Grow here, and run over me", (boost.x, boost.floor))
            self._since_hit = (self._since_hit + now.frames) * is_touching
            return self._bear(now) if is_at_foot or is_touching else self.run_errand(now, watch)
        if not self.is_busy:
            self.request = PartnerRequest("Wait here", (boost.foot, boost.floor))
            self.is_busy = is_at_foot and self._is_at(box, boost.x, box.size / 2)
            self._run_up = self._since_hit = 0
            if watch.still_frames > now.patience and not (is_at_foot or watch.is_let_down):
                watch.is_let_down, self.failure = True, "the circle does not come"
            return self.run_errand(now, watch)
        self._run_up += now.frames
        self._since_hit += now.frames * (is_touching or self._since_hit > 0)
        self.request = PartnerRequest("Jump now") if self._needs_throw(now) else HOLD_STILL
        is_up = (box.x - boost.edge) * boost.way > _FOOT and box.y < boost.top
        if is_up or self._since_hit > _LONGEST or self._run_up > 2 * _LONGEST:
            self.is_busy, self.failure = False, "the boost is over"
        if box.size < TALL - _MARGIN and self._run_up < _GROWING:
            return UP
        forward = RIGHT if boost.way > 0 else LEFT
        return forward if self._since_hit or box.vx * boost.way < _CHARGE else NONE

    def _bear(self, now: Now) -> int:
        """The circle leans on the step, so that the run does not squeeze it out."""
        into_step = self._boost.edge - self._boost.way * _FOOT - now.disc.x
        return UP if self._needs_throw(now) else brake(now.disc.vx - 2 * into_step)

    def _needs_throw(self, now: Now) -> bool:
        disc, box, boost = now.disc, now.box, self._boost
        is_borne = (box.x - disc.x) * boost.way > -_FOOT and box.y < disc.y - disc.size - _MARGIN
        is_high = boost.floor - boost.top > _LOW_STEP or self._since_hit > _STRANDED
        return is_borne and is_high and self._since_hit > 0

    def _is_at(self, body: Body, x: float, above: float) -> bool:
        is_level = abs(body.y + above - self._boost.floor) < _MARGIN
        return is_level and abs(body.x - x) < _THERE and abs(body.vx) < _SLOW
