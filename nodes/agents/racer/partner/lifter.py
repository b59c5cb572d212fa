"""The rectangle's part in a lift: it lies flat, carries gently, grows, and waits for the jump."""

import math
from statistics import fmean

from geofriends.msgs.agent import PartnerRequest
from geofriends.msgs.game import Level
from geofriends.msgs.share import Lift, Share, Station
from geofriends.nodes.agents.racer.model import UPSIDE_DOWN
from geofriends.nodes.agents.racer.partner.hops import CHASE
from geofriends.nodes.agents.racer.partner.jobs import Job
from geofriends.nodes.agents.racer.partner.watch import Watch
from geofriends.nodes.agents.racer.team.pair import FLAT, Stage, gap_above
from geofriends.nodes.agents.racer.team.phase import Now, brake
from geofriends.nodes.agents.racer.team.reflexes import receive
from geofriends.nodes.agents.racer.team.tracks import LEVEL
from geofriends.sim.compiled.world import DOWN, UP, Body
from geofriends.sim.rules import GRAVITY

_BRAKING, _FASTEST = 25.0, 90.0  # px/s² and px/s of a ride
_LEAD, _LONGEST_LEAD, _STIFFNESS = 0.8, 30.0, 2.5  # seconds, px, and px/s for each px
_CENTRED, _CALM, _SEATED = 12.0, 14.0, 40.0  # px, px/s across and px/s up, within which it grows at once
_THERE, _SAME_PLACE, _SAFE, _TAKEN_OFF = 10.0, 60.0, 55.0, 40.0  # px
_GROWING, _RESTING, _RESTLESS = 60, 50, 300  # frames
_WRONG_SPEED = 20.0  # frames for each px/s


class Lifter(Job):
    name = "lift"

    def __init__(self, share: Share, lift: Lift, level: Level) -> None:
        super().__init__(share, level, "rectangle")
        self._lift, self.stage = lift, Stage.on(self.stage.circle, self.stage.rectangle, lift.track)
        self.errand.meeting = lift.stations[0].stop, lift.track.floor
        self._is_raised = self._has_lifted = False
        self._waited = self._settling = 0  # frames for the circle to act, and for it to come to rest

    def step(self, now: Now, watch: Watch) -> int:
        disc, box, station = now.disc, now.box, self._station(watch)
        is_borne = watch.is_riding and gap_above(disc, box) < _TAKEN_OFF
        self.is_busy = watch.is_riding and gap_above(disc, box) > LEVEL
        if self._waited > now.patience:
            watch.spurned.append(station.x)
            self._waited, self._is_raised, station = 0, False, self._station(watch)
        self._is_raised &= is_borne
        is_in_bay = self._lift.bears(box.x, box.y + box.size / 2)
        if is_in_bay and not self._is_raised and _may_lie_still(disc, box, station):
            return brake(box.vx)
        if is_borne and is_in_bay:
            return self._hold(now, station) if self._is_raised else self._carry(now, watch, station)
        if watch.is_riding and is_in_bay:
            self.request = None
            return receive(self.stage, disc, box, box.x, (box.x - CHASE, box.x + CHASE))
        self.request = PartnerRequest("Jump on me")
        is_flipped = box.turns == UPSIDE_DOWN and not self.errand.rectangle.trouble(now.patience / 2)
        if is_flipped or not is_in_bay:
            meeting = PartnerRequest("Meet me here", (station.stop, self.stage.floor))
            self.request = None if watch.is_riding else meeting
            return self.run_errand(now, watch)
        is_ignored = abs(box.x - station.stop) < _SAME_PLACE and watch.still_frames > _RESTING
        self._waited = (self._waited + now.frames) * is_ignored
        move = self.courtesy.move(now, watch, station.stop, CHASE)
        bay = box.x - CHASE, box.x + CHASE
        return receive(self.stage, disc, box, station.stop, bay) if move is None else move

    def _station(self, watch: Watch) -> Station:
        """The likeliest that the circle has not spurned, or its variant for the speed that it jumps at."""
        stations = self._lift.stations
        fresh = [each for each in stations if all(abs(each.x - x) > _SAME_PLACE for x in watch.spurned)]
        if not fresh:
            watch.spurned.clear()
        first = (fresh or stations)[0]
        speeds = [first.speed, *(each for each in watch.take_offs if each * first.speed > 0)]
        alike = [each for each in stations if each.height == first.height and abs(each.x - first.x) < CHASE]
        if len(speeds) == 1:
            return first
        return min(alike, key=lambda each: each.hardness + _WRONG_SPEED * abs(each.speed - fmean(speeds)))

    def _carry(self, now: Now, watch: Watch, station: Station) -> int:
        """It keeps a little ahead of the circle, which follows its middle."""
        disc, box = now.disc, now.box
        self.request = PartnerRequest("Stay in my middle")
        self._waited = min(self._waited + now.frames, _RESTLESS)
        is_stubborn = min(watch.still_frames, self._waited) >= _RESTLESS
        will_do = station.distance_to(disc.x) <= (0 if self._has_lifted else _SAME_PLACE / 2)
        ahead = 0.0 if is_stubborn and will_do else station.x - disc.x
        self._settling = (self._settling + now.frames) * (abs(ahead) < _SAME_PLACE)
        slack = 1 + self._settling / _RESTLESS
        margin = min(max((station.right - station.left) / 6, _THERE / 2), _THERE)
        is_calm = max(abs(disc.vx), abs(box.vx)) < _CALM * slack and abs(disc.vy) < _SEATED
        is_centred = abs(disc.x - box.x) < _CENTRED and gap_above(disc, box) < LEVEL
        if abs(ahead) < margin * (1 + slack) and is_calm and is_centred:
            self._is_raised, self._has_lifted, self._waited, self._settling = True, True, 0, 0
        elif box.size > FLAT + 1 and box.turns != UPSIDE_DOWN:
            return DOWN
        speed = math.copysign(min(math.sqrt(2 * _BRAKING * max(abs(ahead) - margin, 0)), _FASTEST), ahead)
        if is_stubborn and ahead and station.stop == station.x:
            return brake(box.vx - math.copysign(_FASTEST, ahead))  # it drops the circle, to start again there
        lead = min(max(_LEAD * (speed - disc.vx), -_LONGEST_LEAD), _LONGEST_LEAD)
        aim = min(max(disc.x + lead, self.stage.left), self.stage.right)
        return brake(box.vx - disc.vx * (aim == disc.x + lead) - _STIFFNESS * (aim - box.x))

    def _hold(self, now: Now, station: Station) -> int:
        self._waited += now.frames
        if now.box.size < station.height - 1 and self._waited < _GROWING:
            return UP
        roll = f"Roll {'right' if station.speed > 0 else 'left'}"
        jump = "Jump now" if not station.speed else f"{roll} and jump"
        self.request = (
            PartnerRequest(jump if station.jumps else roll) if station.jumps or station.speed else None
        )
        return brake(now.box.vx)


def _may_lie_still(disc: Body, box: Body, station: Station) -> bool:
    """In its place, it leaves it to a circle that is coming down well to find the middle."""
    gap = gap_above(disc, box)
    seconds = (math.sqrt(disc.vy**2 + 2 * GRAVITY * max(gap, 0)) - disc.vy) / GRAVITY
    is_coming = gap > -LEVEL and abs(disc.x + disc.vx * max(seconds, _LEAD) - box.x) < _SAFE
    is_lively = abs(disc.vx) > _CALM or abs(disc.vy) > _SEATED or gap > LEVEL
    return is_coming and is_lively and abs(box.x - station.x) < 2 * _THERE and box.size < FLAT + 1
