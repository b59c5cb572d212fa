"""The circle's part in a lift: it gets on wherever the rectangle lies, and leaps from any good pose."""

from geofriends.msgs.agent import PartnerRequest
from geofriends.msgs.game import Level
from geofriends.msgs.share import Lift, Share
from geofriends.nodes.agents.racer.control.search import Decision
from geofriends.nodes.agents.racer.partner.hops import MISS, Hop, Hopper
from geofriends.nodes.agents.racer.partner.jobs import HOLD_STILL, Job
from geofriends.nodes.agents.racer.partner.watch import Watch, is_down
from geofriends.nodes.agents.racer.team.pair import FLAT, Stage, gap_above, is_above
from geofriends.nodes.agents.racer.team.phase import Now
from geofriends.nodes.agents.racer.team.reflexes import carry
from geofriends.nodes.agents.racer.team.tracks import LEVEL
from geofriends.sim.compiled.world import UP, Body

_POSED, _PARKED, _FORGOTTEN = 20, 150, 350  # frames for which a rectangle has been still
_SEATED = 60.0  # px/s
_NEAR, _SLACK = 70.0, 12.0  # px from a station's window, and from its height
_LOW = 1.5 * FLAT
_BAR, _DARING = 1000.0, 3.0  # the most frames that a leap may cost, and frames more for each one waited
_TRIES = 3  # at getting on, after which it asks again for a while
_RETHINK = 10  # frames between searches that find nothing


class Rider(Job):
    name = "lift"

    def __init__(self, share: Share, lift: Lift, level: Level) -> None:
        super().__init__(share, level, "circle")
        if not lift.tables:
            raise ValueError("the circle's lift needs its tables")
        self._lift, (self._mounter, self._leaper) = lift, (Hopper(each, self.level) for each in lift.tables)
        self.stage = Stage.on(self.stage.circle, self.stage.rectangle, lift.track)
        self._invitation = PartnerRequest("Lie flat here", (lift.stations[0].stop, lift.track.floor))
        self._flying: Hopper | None = None
        self._waited = 0  # frames on a still rectangle
        self._misses, self._asks_for = 0, 0.0  # mounts, and frames

    def step(self, now: Now, watch: Watch) -> int:
        if self._flying and is_down(now.disc):
            self._flying, self.is_busy = None, False
            self._misses = 0 if watch.is_riding else self._misses + 1
        if self._misses == _TRIES:
            self._misses, self._asks_for = 0, now.patience
        self._asks_for = (self._asks_for - now.frames) * (watch.still_frames > _POSED)
        if self._flying:
            return self._hop(self._flying, now).move
        if not self._lift.bears(now.box.x, now.box.y + now.box.size / 2):
            self.request = self._invitation
            return self.run_errand(now, watch)
        is_posed = watch.is_riding and watch.still_frames > _POSED
        self._waited = (self._waited + now.frames) * is_posed
        watch.is_let_down |= self._waited > now.patience
        hopper, bar = self._mounter, MISS
        if watch.is_riding:
            is_seated = abs(now.disc.vy) < _SEATED and gap_above(now.disc, now.box) < LEVEL
            is_time = is_posed and (self.is_busy or (is_seated and self._waited % _RETHINK < now.frames))
            hopper, bar = self._leaper, min(_BAR + _DARING * self._waited, 0.8 * MISS)
            bar = 1.3 * MISS if self._waited > now.patience else bar  # it gets down, if that is safe
        else:
            is_time = self._asks_for <= 0 and self._is_invited(now.box, watch.still_frames)
        self.is_busy = False
        if is_time and (decision := self._hop(hopper, now)).frames_to_go < bar:
            self._flying = hopper if decision.move == UP or now.disc.aloft > LEVEL else None
            self.is_busy = watch.is_riding
            mark = decision.landing.x, self._lift.track.floor
            self.request = PartnerRequest("Slide under me", mark) if hopper.hop.helps else HOLD_STILL
            return decision.move
        if watch.is_riding:
            self.request = self._wish(now.box) if is_above(now.disc, now.box) else HOLD_STILL
            return carry(self.stage, now.disc, now.box, now.box.x)[0]
        is_placed = self._asks_for <= 0 and self._is_there(now.box) and now.box.size < _LOW
        self.request = HOLD_STILL if is_placed else self._invitation
        return self.run_errand(now, watch)

    def _is_there(self, box: Body) -> bool:
        return any(
            min(each.distance_to(box.x), abs(each.stop - box.x)) < _NEAR for each in self._lift.stations
        )

    def _is_invited(self, box: Body, still_frames: int) -> bool:
        """It waits longer for a rectangle that is not where a lift needs it, or not flat."""
        return still_frames > (_FORGOTTEN if box.size > _LOW else _POSED if self._is_there(box) else _PARKED)

    def _wish(self, box: Body) -> PartnerRequest:
        """For the likeliest station that the rectangle is at, or else for the likeliest of all."""
        station = min(self._lift.stations, key=lambda each: each.distance_to(box.x) > 0)
        if station.distance_to(box.x) or (self._waited > _PARKED and abs(box.size - station.height) < _SLACK):
            words = "Lie flat and carry me here" if box.size > _LOW else "Carry me here"
            return PartnerRequest(words, (self._lift.stations[0].x, self._lift.track.floor))
        if abs(box.size - station.height) < _SLACK:
            return HOLD_STILL
        return PartnerRequest("Grow" if box.size < station.height else "Lie flat")

    def _hop(self, hopper: Hopper, now: Now) -> Decision:
        riding = 2 * MISS if self._waited > now.patience else MISS
        if hopper is self._mounter:
            hopper.hop = Hop(self.stage, now.box, 0.0, 0, now.left, self._lift.needs_catch)
        else:
            hopper.hop = Hop(self.stage, now.box, riding, self._lift.wanted & now.left, now.left, False)
        hopper.wait(now.frames)
        return hopper.decide(now.disc, now.left, now.effort)
