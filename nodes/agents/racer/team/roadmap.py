"""All that the two can do in a level: each one's chart, and the mounts and meetings that join them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from geofriends.msgs.game import Level
from geofriends.nodes.agents.racer.control.manoeuvres import SHORTEST, Manoeuvre
from geofriends.nodes.agents.racer.control.repertoire import planned
from geofriends.nodes.agents.racer.team.approach import Partner, price_mounts
from geofriends.nodes.agents.racer.team.chart import Chart, Goal
from geofriends.nodes.agents.racer.team.joint.discovery import Discovery, Meeting
from geofriends.nodes.agents.racer.team.joint.kind import Kind
from geofriends.nodes.agents.racer.team.pair import FLAT, SECOND_JUMP, Stage, standing
from geofriends.nodes.agents.racer.team.tracks import FLAT_REACH, Bay, find_bays
from geofriends.sim import rules
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, UP, Array
from geofriends.sim.rules import DT, GRAVITY

_RENDEZVOUS_SPACING, _STAND_OFF = 170.0, 110.0  # px
_CHASE = 190.0  # px from its rendezvous within which the rectangle may get under the circle
_SPARSE = 3  # columns between the starts that are tried when every rendezvous is priced
_SLOW, _NEAR = 30.0, 16.0  # px/s and px within which a character has arrived
_WALKING = 60.0  # px/s up to which the circle can jump twice
_FLIPPED = 1500.0  # frames, for arriving upside down
_MAX_BAYS = 12
_KEPT = 3  # roadmaps: a level has one for each set of kinds


class Rendezvous(NamedTuple):
    """Where the rectangle waits for a circle that is to mount it in a bay."""

    bay: Bay
    x: float


@dataclass(frozen=True)
class Site:
    """All that a roadmap depends on."""

    level: Level
    diamonds: tuple[int, ...]
    radius: float
    kinds: tuple[Kind, ...]  # of meeting; with none, each character keeps to itself

    def __hash__(self) -> int:
        return hash(self.level.obstacles)


class Roadmap(NamedTuple):
    """The goals of both charts are the rendezvous points, and then the starts of the meetings in no bay."""

    circle: Chart
    rectangle: Chart  # of one that is never upside down
    rendezvous_points: list[Rendezvous]
    bays: list[Bay]
    meetings: Callable[[Bay | None], list[Meeting]]  # a bay's are looked for once the two can get there

    def mounts(self, rendezvous: Rendezvous, onward: float, every: int = 1) -> Goal:
        """The nodes from which one manoeuvre takes the circle onto the rectangle."""
        chart, (track, left, right) = self.circle, rendezvous.bay
        radius, rise = chart.lattice.radius, chart.floor - (track.floor - FLAT)
        is_beside = abs(chart.x - rendezvous.x) > FLAT_REACH + radius
        usable = (chart.layer == 0) & (np.searchsorted(chart.lattice.columns, chart.x) % every == 0)
        usable &= np.isfinite(rise) & (is_beside | (abs(chart.floor - track.floor) > FLAT + 2 * radius))
        starts = np.column_stack([chart.x, chart.floor - radius, chart.speed, np.full(len(rise), radius)])
        box = standing(rendezvous.x, track.floor, FLAT)
        stage = Stage.on(chart.world, self.rectangle.world, track)
        partner = Partner(stage, box, np.zeros((0, 4)), rendezvous.x, (left, right), onward)
        prices = np.full(len(rise), np.inf)
        for manoeuvre, applies in _ways_on(chart):
            up = rules.jump_speed(radius) * (manoeuvre.first == UP)
            with np.errstate(invalid="ignore"):  # NaN where it cannot get that high
                seconds = (
                    up + np.sqrt(up**2 + 2 * GRAVITY * (up * manoeuvre.second_jump * DT - rise))
                ) / GRAVITY
                landing = (chart.x + chart.speed * seconds).clip(rules.LEFT, rules.RIGHT)
            nodes = np.flatnonzero(
                usable & applies & (abs(landing - rendezvous.x) < _CHASE) & np.isinf(prices)
            )
            found = np.zeros(len(nodes))
            price_mounts(partner, starts[nodes], np.tile(manoeuvre, (len(nodes), 1)), found)
            prices[nodes] = found
        nodes = np.flatnonzero(np.isfinite(prices))
        return Goal(nodes, prices[nodes])


def _ways_on(chart: Chart) -> Iterator[tuple[Manoeuvre, Array]]:
    """Manoeuvres that may mount, and the nodes to try each from. Backspin takes the speed off a landing."""
    is_rough = chart.mdp.choices["rough"][: len(chart.x)] > 0
    first_moves = planned(True)[:, 0].tolist()
    for ahead, back, way in ((RIGHT, LEFT, 1), (LEFT, RIGHT, -1)):
        yield Manoeuvre(UP, 1, NONE, 0, back, 0), chart.speed * way > _WALKING
        yield Manoeuvre(ahead, SHORTEST, NONE, 0, back, 0), is_rough[:, first_moves.index(ahead)]
    for delay in (0, SECOND_JUMP - 1):
        yield Manoeuvre(UP, 1, NONE, 0, NONE, 0, second_jump=delay), abs(chart.speed) <= _WALKING


@lru_cache(_KEPT)
def roadmap_of(site: Site) -> Roadmap:
    circle = Chart(site.level, "circle", site.diamonds, site.radius, bool(site.kinds))
    rectangle = Chart(site.level, "rectangle", site.diamonds, 0.0, bool(site.kinds))
    bays = find_bays(circle.world, rectangle.world) if site.kinds else []
    widest = sorted(bays, key=lambda bay: bay.left - bay.right)[:_MAX_BAYS]
    bays = [bay for bay in bays if bay in widest]
    roadmap = Roadmap(
        circle, rectangle, [], bays, cache(Discovery(site.kinds, circle, rectangle, bays).meetings)
    )
    goals = []
    for rendezvous in (rendezvous for bay in bays for rendezvous in _rendezvous_points(bay)):
        if len((goal := roadmap.mounts(rendezvous, rendezvous.x, _SPARSE)).nodes):
            roadmap.rendezvous_points.append(rendezvous)
            goals.append(goal)
    circle.solve(goals + [circle_start(circle, meeting) for meeting in roadmap.meetings(None)])
    _solve(rectangle, roadmap)
    return roadmap


@lru_cache(_KEPT)
def rectangle_chart(site: Site, flipped_height: float) -> Chart:
    """Of a rectangle that may be upside down at this height."""
    chart = Chart(site.level, "rectangle", site.diamonds, flipped_height)
    _solve(chart, roadmap_of(site))
    return chart


def _solve(rectangle: Chart, roadmap: Roadmap) -> None:
    places = [(each.x, each.bay.track.floor) for each in roadmap.rendezvous_points]
    places += [(each.box.x, each.track.floor) for each in roadmap.meetings(None)]
    rectangle.solve([parked(rectangle, *place) for place in places])


def parked(chart: Chart, x: float, floor: float) -> Goal:
    nodes = np.flatnonzero(
        (chart.floor == round(floor)) & (abs(chart.x - x) <= _NEAR) & (abs(chart.speed) <= _SLOW)
    )
    return Goal(nodes, _FLIPPED * chart.is_flipped[nodes])


def circle_start(chart: Chart, meeting: Meeting) -> Goal:
    return parked(chart, meeting.disc.x, meeting.disc.y + meeting.disc.size)


def _rendezvous_points(bay: Bay) -> list[Rendezvous]:
    """They begin outside the bay, since a circle that comes from below needs the way up clear."""
    left, right = max(bay.left - _STAND_OFF, bay.track.left), min(bay.right + _STAND_OFF, bay.track.right)
    count = 1 + math.ceil((right - left - 20) / _RENDEZVOUS_SPACING)
    return [Rendezvous(bay, x) for x in np.linspace(left, right, max(count, 1)).tolist()]
