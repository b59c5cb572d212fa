"""Finds the leaps that would help now, and writes the one that the partner seems to mean."""

from collections import defaultdict
from itertools import zip_longest

import numpy as np
from msgspec.structs import replace

from geofriends.msgs.share import Lift, Station
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.planner import Problem
from geofriends.nodes.agents.racer.control.manoeuvres import SHORTEST, Manoeuvre
from geofriends.nodes.agents.racer.estimation.estimator import Estimator
from geofriends.nodes.agents.racer.partner.hops import MISS, Hop, Hopper
from geofriends.nodes.agents.racer.partner.prospects import Prospects
from geofriends.nodes.agents.racer.team.acts import values_of
from geofriends.nodes.agents.racer.team.chart import Goal
from geofriends.nodes.agents.racer.team.pair import FLAT, Stage, half_width, standing
from geofriends.nodes.agents.racer.team.pilots import with_meeting
from geofriends.nodes.agents.racer.team.roadmap import parked
from geofriends.nodes.agents.racer.team.schedule import Moment
from geofriends.nodes.agents.racer.team.tracks import Bay
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, UP

_CLIMB = 2.5  # px of distance that a px of height counts as
_NEAR, _AT_REST = 70.0, 20.0  # px from a window, and px/s, within which a rectangle is offering a lift
_PLAIN_JUMP, _TRYING = 420.0, 300.0  # px above the ground, and px from a diamond that the circle is after
_STAND_OFF, _INLAND = 230.0, 50.0  # px from a stop to the waiting circle, and to the end of its ground
_HOP_REACH, _HOP_SPEED = 380.0, 130.0  # px and px/s
_EASY_CLIMB = 280.0  # px
_SECOND_JUMP = 12  # frames
_HARDER = 250.0  # frames by which a leap that the rectangle offers may be harder than its first offer
_LOST = 3 * MISS
_MOST_STATIONS = 24


class LiftWriter:
    """`leaps` gain something. They are all in one bay, and the nearest to the partner is the first."""

    def __init__(self, problem: Problem, prospects: Prospects) -> None:
        self._prospects, self._chart, self._me = prospects, prospects.roadmap.circle, problem.character
        self._disc = Estimator(self._chart.world, problem.state.body("circle")).body
        self._box = Estimator(prospects.roadmap.rectangle.world, problem.state.body("rectangle")).body
        self._needed = {bay: self._beyond_both(bay) for bay in {bay for bay, _, _ in prospects.meetings}}
        leaps = [
            (bay, station, after)
            for bay, station, after in prospects.meetings
            if isinstance(station, Station) and (self._gains(bay, after) or prospects.is_due(after))
        ]
        leaps.sort(key=lambda leap: (leap[0] != prospects.ridden, self._remoteness(*leap[:2])))
        self._bay = leaps[0][0] if leaps else None
        self.leaps = [(station, after) for bay, station, after in leaps if bay == self._bay]

    @property
    def is_partner_ready(self) -> bool:
        bay, box = self._bay, self._box
        if not bay or self._prospects.ridden or self._me == "rectangle":
            return bool(bay) and bay == self._prospects.ridden
        station = self.leaps[0][0]
        is_there = min(station.distance_to(box.x), abs(self._stop(bay, station.x) - box.x)) < _NEAR
        return is_there and abs(box.vx) < _AT_REST and abs(box.y + FLAT / 2 - bay.track.floor) < FLAT / 4

    def write(self) -> tuple[Lift, Goal]:
        """The lift, with the best station for each gain before any second best; and where to wait."""
        bay, wanted = self._bay, 0
        assert bay
        by_gain: dict[int, list[Station]] = defaultdict(list)
        for station, after in self.leaps:
            wanted |= self._needed[bay] & ~after.left
            alike = by_gain[self._gains(bay, after)]
            if self._me == "circle" or not alike or station.hardness < alike[0].hardness + _HARDER:
                alike.append(station)
        in_turn = [each for rank in zip_longest(*by_gain.values()) for each in rank if each]
        stations = [replace(each, stop=self._stop(bay, each.x)) for each in in_turn[:_MOST_STATIONS]]
        lift = Lift(bay.track, stations, wanted)
        if self._me == "rectangle":
            return lift, parked(self._prospects.charts["rectangle"], stations[0].stop, bay.track.floor)
        mounts = self._mounts(bay, False)
        if not self._leads_on(mounts) and self._leads_on(helped := self._mounts(bay, True)):
            mounts, lift.needs_catch = helped, True
        lift.tables = mounts, self._landings(bay)
        return lift, self._beside(stations[0].stop, bay.track.floor)

    def _beyond_both(self, bay: Bay) -> int:
        """The diamonds that neither can fetch. A circle that stays under a high one may be unable to."""
        prospects, points = self._prospects, self._chart.world.diamonds.tolist()
        alone = set(prospects.safe_errands("rectangle"))
        for each in prospects.safe_errands("circle"):
            x, y = points[each]
            is_too_high = bay.track.floor - y > _PLAIN_JUMP and abs(x - self._disc.x) < _TRYING
            if self._me == "circle" or not is_too_high:
                alone.add(each)
        return prospects.start.left & ~sum(1 << each for each in alone)

    def _gains(self, bay: Bay, after: Moment) -> int:
        """The needed diamonds that a leap catches, or brings within the circle's reach."""
        reach, region = self._chart.diamonds_in_reach, self._chart.region
        opened = (
            0 if after.bay else reach[region[after.circle]] & ~reach[region[self._prospects.start.circle]]
        )
        return self._needed[bay] & (opened | ~after.left)

    def _remoteness(self, bay: Bay, station: Station) -> float:
        """The circle follows a rectangle to any leap, and the rectangle offers the easiest."""
        disc, box, floor = self._disc, self._box, bay.track.floor
        if self._me == "rectangle":
            return abs(disc.x - station.x) + _CLIMB * abs(disc.y + disc.size - floor) + 2 * station.hardness
        return station.distance_to(box.x) + _CLIMB * abs(box.y + box.size / 2 - floor) + station.hardness / 2

    def _stop(self, bay: Bay, x: float) -> float:
        """Where the circle can get on: on ground that it can roll to, or else where the team would meet."""
        chart, track = self._chart, bay.track
        is_ground = (chart.floor == round(track.floor)) & (chart.x >= track.left) & (chart.x <= track.right)
        is_ground &= chart.floor[self._prospects.start.circle] - track.floor < _EASY_CLIMB
        ground = chart.x[is_ground & (chart.region == chart.region[self._prospects.start.circle])]
        stops = (
            ground if len(ground) else np.array([each.x for each in self._prospects.stops if each.bay == bay])
        )
        nearest = float(stops[abs(stops - x).argmin()]) if len(stops) else x
        if abs(nearest - x) < _NEAR and len(ground):
            return x
        inland = nearest + _INLAND * bool(len(ground)) * (1 if nearest > x else -1)
        return min(max(inland, track.left), track.right)

    def _beside(self, x: float, floor: float) -> Goal:
        """At rest near a place, and clear of the rectangle that is to lie there."""
        chart, home = self._chart, self._prospects.home("circle")
        off = abs(abs(chart.x[home.nodes] - x) - _STAND_OFF) + abs(chart.floor[home.nodes] - floor) / 2
        rests = chart.speed[home.nodes] == 0
        prices = (2 * off + home.frames)[rests]
        return Goal(home.nodes[rests], (prices - prices.min() - _NEAR).clip(0))

    def _leads_on(self, mounts: ValueTable) -> bool:
        return bool(values_of(mounts)[self._prospects.start.circle, 1] < MISS / 2)

    def _mounts(self, bay: Bay, helps: bool) -> ValueTable:
        """Takes the circle onto the rectangle, at rest where it now is."""
        chart, floor = self._chart, self._box.y + self._box.size / 2
        box = standing(self._box.x, floor, self._box.size)
        nowhere = chart.value_table([], Goal(np.zeros(0, int), np.zeros(0)), _LOST)
        if self._prospects.ridden or not bay.track.floor - FLAT < floor < bay.track.floor + FLAT:
            return nowhere
        hopper = Hopper(nowhere, with_meeting(self._prospects.site.level))
        stage = Stage.on(chart.world, self._prospects.roadmap.rectangle.world, bay.track)
        hopper.hop = Hop(stage, box, 0.0, 0, -1, helps)
        ahead, radius = box.x - chart.x, chart.lattice.radius
        is_clear = (abs(ahead) > half_width(box) + radius) | (
            abs(chart.floor - floor) > box.size + 2 * radius
        )
        is_near = (abs(ahead) < _HOP_REACH) & (abs(chart.speed) < _HOP_SPEED) & (chart.speed * ahead >= 0)
        nodes = np.flatnonzero(is_clear & is_near & (chart.layer == 0) & np.isfinite(chart.floor))
        rows = [Manoeuvre(UP, 1, NONE, 0, NONE, 0, second_jump=delay) for delay in (0, _SECOND_JUMP)]
        rows += [Manoeuvre(way, SHORTEST, NONE, 0, NONE, 0) for way in (LEFT, RIGHT)]
        prices = hopper.prices([chart.body_at(node) for node in nodes.tolist()], np.array(rows))
        return chart.value_table([], Goal(nodes, prices), _LOST)

    def _landings(self, bay: Bay) -> ValueTable:
        """A ledge that a leap is for costs nothing, one that is safe costs a miss, and the rest are lost."""
        prospects, chart, left = self._prospects, self._chart, self.leaps[0][1].left
        parking = prospects.charts["rectangle"].nearest(self._box.x, bay.track.floor, 0.0, FLAT)
        _, samples = np.unique(chart.region, return_index=True)
        prices = np.array([MISS if prospects.is_safe(Moment(left, n, parking)) else _LOST for n in samples])
        for _, after in self.leaps:
            if not after.bay and not self._needed[bay] & ~after.left:
                prices[chart.region[after.circle]] = 0.0
        nodes = np.flatnonzero(np.isfinite(chart.floor))
        return chart.value_table([], Goal(nodes, prices[chart.region[nodes]]), _LOST)
