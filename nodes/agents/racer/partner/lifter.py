"""The rectangle's part in a lift: it lies flat, carries gently, grows, and waits for the jump."""

import math

from geofriends.msgs.agent import PartnerRequest
from geofriends.msgs.game import Level
from geofriends.msgs.share import Lift, Share, Station
from geofriends.nodes.agents.racer.model import UPSIDE_DOWN
from geofriends.nodes.agents.racer.partner.jobs import Job
from geofriends.nodes.agents.racer.partner.watch import Watch
from geofriends.nodes.agents.racer.team.pair import FLAT, gap_above, half_width
from geofriends.nodes.agents.racer.team.phase import Now, brake, is_on_track
from geofriends.nodes.agents.racer.team.reflexes import receive
from geofriends.nodes.agents.racer.team.tracks import LEVEL
from geofriends.sim.compiled.world import DOWN, UP

_CALLS = {-1: "Roll left and jump", 0: "Jump now", 1: "Roll right and jump"}
_CHASE = 130.0  # px that it goes to get under the circle
_ELBOW_ROOM, _COURTESY = 130.0, 250  # px from a circle in its way, and the frames that it waits there
_BRAKING, _FASTEST = 25.0, 90.0  # px/s² and px/s of a ride
_LEAD, _LONGEST_LEAD, _STIFFNESS = 0.8, 30.0, 2.5  # seconds, px, and px/s for each px
_CENTRED, _CALM, _SEATED = 14.0, 18.0, 40.0  # px, px/s across and px/s up, within which it grows
_GROWING = 60  # frames
_SLACK, _SAME_PLACE, _TAKEN_OFF = 8.0, 60.0, 40.0  # px


class Lifter(Job):
    name = "lift"

    def __init__(self, share: Share, lift: Lift, level: Level) -> None:
        super().__init__(share, level, "rectangle")
        self._lift, track = lift, lift.track
        self.stage = self.stage._replace(floor=track.floor, left=track.left, right=track.right)
        self.errand.meeting = lift.stations[0].stop, track.floor
        self._is_raised = False
        self._waited = self._yielded = 0  # frames

    def step(self, now: Now, watch: Watch) -> int:
        disc, box, station = now.disc, now.box, self._station(watch)
        gap = gap_above(disc, box)
        self.is_busy = watch.is_riding and gap > LEVEL
        self._is_raised &= watch.is_riding and gap < _TAKEN_OFF
        if self._waited > now.patience:
            watch.spurned.append(station.x)
            self._waited, self._is_raised = 0, self._is_raised and self._station(watch) == station
        if self._is_raised:
            return self._hold(now, station)
        if watch.is_riding and gap < _TAKEN_OFF:
            return self._carry(now, station)
        if not watch.is_riding:
            self.request = PartnerRequest("Jump on me", (station.stop, self._lift.track.floor - FLAT))
        if not (watch.is_riding or is_on_track(self.stage, box)) or self._must_turn_over(now):
            return self.run_errand(now)
        has_arrived = abs(box.x - station.stop) < _SAME_PLACE
        self._waited = (self._waited + now.frames) * (has_arrived and watch.still_frames > _COURTESY / 5)
        x = box.x if watch.is_riding else self._short_of_circle(now, station.stop)
        return receive(self.stage, disc, box, x, (box.x - _CHASE, box.x + _CHASE))

    def _station(self, watch: Watch) -> Station:
        """The likeliest that the circle has not spurned, or its variant for the speed that it jumps at."""
        stations = self._lift.stations
        fresh = [each for each in stations if all(abs(each.x - x) > _SAME_PLACE for x in watch.spurned)]
        if not fresh:
            watch.spurned.clear()
        first = (fresh or stations)[0]
        if first.speed * watch.take_off < _CALM**2:
            return first
        alike = [each for each in stations if each.height == first.height and abs(each.x - first.x) < _CHASE]
        return min(alike, key=lambda each: abs(each.speed - watch.take_off))

    def _must_turn_over(self, now: Now) -> bool:
        return now.box.turns == UPSIDE_DOWN and not self.errand.rectangle.trouble(now.patience / 2)

    def _short_of_circle(self, now: Now, x: float) -> float:
        """A circle that is in the way may want to get on, so it is not pushed at once."""
        disc, box, way = now.disc, now.box, math.copysign(1.0, x - now.box.x)
        short = disc.x - way * (half_width(box) + _ELBOW_ROOM)
        is_in_the_way = (disc.x - box.x) * way > 0 and (x - short) * way > _ELBOW_ROOM - disc.size
        if not is_in_the_way or abs(disc.y + disc.size - self.stage.floor) > disc.size:
            return x
        self._yielded += now.frames * (abs(box.vx) < _CALM and abs(disc.vx) < _CALM)
        return x if self._yielded > _COURTESY else short if (short - box.x) * way > 0 else box.x

    def _carry(self, now: Now, station: Station) -> int:
        """It keeps a little ahead of the circle, which then rolls after its middle."""
        disc, box = now.disc, now.box
        ahead, margin = station.x - disc.x, max((station.right - station.left) / 4, _SLACK)
        is_there = abs(ahead) < 2 * margin
        self.request = PartnerRequest("Stay in my middle")
        is_calm = abs(disc.vx) < _CALM and abs(box.vx) < _CALM and abs(disc.vy) < _SEATED
        if is_there and is_calm and abs(disc.x - box.x) < _CENTRED and gap_above(disc, box) < LEVEL:
            self._is_raised, self._waited = True, 0
        if box.size > FLAT + 1 and box.turns != UPSIDE_DOWN and not self._is_raised:
            return DOWN
        speed = math.copysign(min(math.sqrt(2 * _BRAKING * max(abs(ahead) - margin, 0)), _FASTEST), ahead)
        lead = min(max(_LEAD * (speed - disc.vx), -_LONGEST_LEAD), _LONGEST_LEAD)
        aim = min(max(disc.x + lead, self.stage.left), self.stage.right)
        return brake(box.vx - disc.vx * (aim == disc.x + lead) - _STIFFNESS * (aim - box.x))

    def _hold(self, now: Now, station: Station) -> int:
        box = now.box
        self._waited += now.frames
        if box.size < station.height - 1 and self._waited < _GROWING:
            return UP
        self.request = PartnerRequest(_CALLS[(station.speed > 0) - (station.speed < 0)])
        return brake(box.vx)
