"""The ways from one ground to another that the body can perform, each with a toll for its time and risk.

Tolls are in px of sliding.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from msgspec import Struct

from geofriends.msgs.game import Obstacle, Point, Rectangle
from geofriends.nodes.agents.opu_scom.body import (
    ACCELERATION,
    BRAKING,
    FLAT,
    HEIGHTS,
    TALL,
    clamp,
    distance_to,
    run_up,
    stopping_distance,
    width_at,
)
from geofriends.nodes.agents.opu_scom.cells import Span
from geofriends.nodes.agents.opu_scom.flight import Flight, Launch, Terrain
from geofriends.nodes.agents.opu_scom.grounds import MARGIN, Ground, Lane, inset

_SPEEDS = (50.0, 80.0, 120.0, 160.0, 200.0, 250.0, 300.0, 360.0, 420.0, 480.0)
_DRIFTS = (0.0, -60.0, 60.0, -150.0, 150.0, -300.0, 300.0)
_LAUNCH_HEIGHTS = (FLAT, 100.0, 150.0)  # and the tallest that fits
_MAX_FALLS = 12  # kept for each ledge or hole
_SPEED_ERROR, _SAG = 0.08, 6.0  # a share, and px: how far a launch may be off
_SAFE_LANDING = 70.0  # px from a ledge
_SQUEEZE = 10.0  # px narrower than a hole

_TOLL = 150.0  # for leaving the ground at all
_TOLL_PER_RUN_UP, _TOLL_PER_BUMP, _TOLL_PER_TILT, _TOLL_PER_PX_NEAR_LEDGE = 0.5, 3.0, 900.0, 8.0
_TOLL_PER_MISS = 1200.0  # for each launch that is slightly off and ends otherwise

_TOLL_PER_CLIP, _TOLL_PER_GRAZE = 30.0, 25.0

_MAX_CLIP = 28.0  # px by which a tipping body may brush a solid ahead of it
_ROOF_CLIP = 4  # a roof over the corner counts this many times, since it jams the body
_DEEP_CATCH = 8.0  # px from a diamond's centre; any further is a graze
_STEP_TOP_ROOM = 70.0  # px past the corner at which it stops


class Step(NamedTuple):
    """What it takes to tip onto a step up to `rise` high, as measured in the simulator."""

    rise: float
    least_height: float
    least_speed: float
    speed: float
    toll: float


_STEPS = (
    Step(16, 125, 60, 160, 200),
    Step(34, 140, 70, 180, 250),
    Step(50, 165, 80, 200, 300),
    Step(74, TALL, 130, 200, 500),
    Step(82, TALL, 210, 220, 2000),
)


class Fall(Struct, eq=False):
    """Off the end of `lane`, through a `hole`, or with neither from where the body already is."""

    flight: Flight
    toll: float
    catches: dict[int, Point]
    lane: Lane | None = None
    hole: Span | None = None


class Climb(Struct, eq=False):
    """From the end of `lane`, over `corner`, to `rest` on `ground`."""

    lane: Lane
    direction: int
    corner: Point
    step: Step
    toll: float
    ground: Ground
    rest: float


def squeezed_height(hole: float) -> float:
    return min(width_at(hole - _SQUEEZE), TALL)


def falls_from(ground: Ground, terrain: Terrain, diamonds: Mapping[int, Point]) -> Iterator[Fall]:
    holes = ground.holes
    for direction in (-1, 1):
        ledges: dict[float, list[Lane]] = {}
        for lane in ground.lanes:
            if ground.ends_at_ledge(lane, direction) and not any(lane.end(direction) in h for h in holes):
                ledges.setdefault(lane.end(direction), []).append(lane)
        for lanes in ledges.values():
            yield from _best(_off_ledge(ground, lanes, direction, terrain), terrain, diamonds)
    for hole in holes:
        yield from _best(_through_hole(ground, hole, terrain), terrain, diamonds)


def falls_under_way(
    body: Rectangle, ground: Ground | None, terrain: Terrain, diamonds: Mapping[int, Point]
) -> list[Fall]:
    """Those open to a body that is in the air, or on a ground but too fast to stop before its ledge."""
    launches = _over_ledge(body, ground) if ground else _in_the_air(body, terrain)
    flights = [terrain.fly(at._replace(drift=drift)) for at in launches for drift in (*_DRIFTS, at.vx)]
    return _best((Fall(flight, _risk(flight), {}) for flight in flights if flight), terrain, diamonds)


def _over_ledge(body: Rectangle, ground: Ground) -> Iterator[Launch]:
    lane, direction = ground.lane_of(body), 1 if body.vx > 0 else -1
    room = max((lane.end(direction) - body.x) * direction, 0)
    if ground.ends_at_ledge(lane, direction) and abs(stopping_distance(body.vx)) > room + MARGIN:
        for change in (-BRAKING, 0, ACCELERATION):
            vx = direction * math.sqrt(body.vx**2 + 2 * change * room)
            yield Launch(lane.end(direction), ground.y, vx, 0.0, lane.height, 0.0, off_ledge=True)


def _in_the_air(body: Rectangle, terrain: Terrain) -> Iterator[Launch]:
    """It may be turned, or pressed into a wall, so this looks close by for where an upright box fits."""
    height = min(HEIGHTS, key=lambda height: abs(height - body.height))
    for dx, dy in ((0, 0), (0, -4), (4, 0), (-4, 0), (4, -4), (-4, -4), (0, 4), (12, -4), (-12, -4)):
        x, base = body.x + dx, body.y + body.height / 2 + dy
        if terrain.hit(x, base, width_at(height) / 2, height) is None:
            yield Launch(x, base, body.vx, body.vy, height, 0.0)
            return


def climbs_from(ground: Ground, terrain: Terrain) -> Iterator[Climb]:
    for upper in terrain.grounds:
        rise = ground.y - upper.y
        step = next((step for step in _STEPS if 0 < rise <= step.rise), None)
        if step:
            for direction, support in product((-1, 1), upper.supports):
                corner = support[direction < 0], upper.y
                climbs = [
                    _climb(ground, lane, direction, corner, step, upper, terrain) for lane in ground.lanes
                ]
                if best := min(filter(None, climbs), key=lambda climb: climb.toll, default=None):
                    yield best


def _climb(
    ground: Ground, lane: Lane, direction: int, corner: Point, step: Step, upper: Ground, terrain: Terrain
) -> Climb | None:
    width = width_at(lane.height)
    at_step = abs(corner[0] - direction * width / 2 - lane.end(direction)) < MARGIN
    if not at_step or lane.height < step.least_height or lane.right - lane.left < run_up(step.least_speed):
        return None
    rest = corner[0] + direction * _STEP_TOP_ROOM
    top = upper.nearest_lane(rest, width)
    rest = clamp(rest, *inset((top.left, top.right), 2 * MARGIN))
    if not 0 < (rest - corner[0]) * direction < 2 * _STEP_TOP_ROOM:
        return None
    swing = math.hypot(lane.height - (ground.y - upper.y), width)
    clipped = max(_intrusion(solid, corner, direction, swing, width) for solid in terrain.solids)
    if clipped > _MAX_CLIP:
        return None
    toll = step.toll + (TALL - lane.height) + _TOLL_PER_CLIP * clipped
    return Climb(lane, direction, corner, step, toll, upper, rest)


def _intrusion(solid: Obstacle, corner: Point, direction: int, swing: float, width: float) -> float:
    """How far a solid reaches into the arc that the body sweeps as it tips over a corner."""
    near, far = sorted((direction * (solid.x - corner[0]), direction * (solid.right - corner[0])))
    if far <= -width or solid.y >= corner[1]:
        return 0.0
    depth = max(swing - math.hypot(max(near, -far, 0), max(corner[1] - solid.bottom, 0)), 0)
    return depth * (_ROOF_CLIP if near < width else 1)


def _off_ledge(ground: Ground, lanes: list[Lane], direction: int, terrain: Terrain) -> Iterator[Fall]:
    for lane in lanes:
        if lane.height not in _LAUNCH_HEIGHTS and lane != max(lanes):
            continue
        for speed in _SPEEDS:
            if run_up(speed) > lane.right - lane.left - MARGIN:
                break
            vx = direction * speed
            for drift in (vx, 0.0, -direction * 150.0, vx + direction * 150.0):
                launch = Launch(lane.end(direction), ground.y, vx, 0.0, lane.height, drift, off_ledge=True)
                if (flight := terrain.fly(launch)) and flight.ground is not ground:
                    yield Fall(flight, _TOLL + _TOLL_PER_RUN_UP * run_up(speed) + _risk(flight), {}, lane)


def _through_hole(ground: Ground, hole: Span, terrain: Terrain) -> Iterator[Fall]:
    x, gap = (hole[0] + hole[1]) / 2, hole[1] - hole[0]
    if gap < width_at(TALL) + 4:
        return
    lane = max(ground.lanes_at(x))
    height = min(HEIGHTS, key=lambda h: abs(h - squeezed_height(gap)) + (TALL if width_at(h) >= gap else 0))
    shapes = [h for h in HEIGHTS if lane.height < h < width_at(gap)] + [width_at(gap)]
    if any(terrain.hit(x, ground.y, width_at(h) / 2 + 1, h) is not None for h in shapes):
        return  # no room to get narrow enough
    sides = [s for s in terrain.solids if s.y == ground.y and (s.right == hole[0] or s.x == hole[1])]
    clear = max(side.bottom for side in sides) + height
    base = ground.y + height - width_at(gap)  # its top is where it was when it slipped in
    straight = Launch(x, base, 0.0, 0.0, height, 0.0, clear)
    flights = [terrain.fly(straight._replace(drift=drift)) for drift in _DRIFTS]
    for lower in terrain.grounds:  # it spreads out over another hole, or where the roof is low
        if lower.y > ground.y and (lanes := lower.lanes_at(x)):
            if any(left - MARGIN < x < right + MARGIN for left, right in lower.holes):
                flights.append(terrain.fly(straight, (lower, min(lanes))))
            elif max(lanes).height < height:
                flights.append(terrain.fly(straight, (lower, max(lanes))))
    yield from (Fall(flight, 2 * _TOLL + _risk(flight), {}, lane, hole) for flight in flights if flight)


def _risk(flight: Flight) -> float:
    lane, launch = flight.lane, flight.launch
    ledges = [lane.end(side) for side in (-1, 1) if flight.ground.ends_at_ledge(lane, side)]
    room = min((abs(x - end) for end in ledges for x in (flight.path[-1][0], flight.rest)), default=math.inf)
    return (
        _TOLL_PER_BUMP * flight.bump
        + _TOLL_PER_TILT * flight.tilt
        + _TOLL_PER_PX_NEAR_LEDGE * max(_SAFE_LANDING - room, 0)
        + abs(stopping_distance(launch.drift)) / 4
    )


def _best(falls: Iterable[Fall], terrain: Terrain, diamonds: Mapping[int, Point]) -> list[Fall]:
    """The cheapest fall to each ground, and those that catch what no cheaper one does."""
    priced: list[Fall] = []

    def outdone(fall: Fall, others: list[Fall]) -> bool:
        return any(
            other.flight.ground is fall.flight.ground
            and other.toll <= fall.toll
            and other.catches.keys() >= fall.catches.keys()
            for other in others
        )

    for fall in sorted((_with_catches(fall, diamonds) for fall in falls), key=lambda fall: fall.toll):
        if outdone(fall, priced):
            continue
        if fall.flight.launch.off_ledge:
            wanted = {index: diamonds[index] for index in fall.catches}
            for copy in map(terrain.fly, _slightly_off(fall.flight)):
                if copy is None or copy.ground is not fall.flight.ground:
                    fall.toll += _TOLL_PER_MISS
                elif len(copy.catches(wanted)) < len(wanted):
                    fall.toll += _TOLL_PER_MISS / 4
        priced.append(fall)

    kept: list[Fall] = []
    for fall in sorted(priced, key=lambda fall: fall.toll):
        new_ground = all(other.flight.ground is not fall.flight.ground for other in kept)
        if new_ground or (len(kept) < _MAX_FALLS and not outdone(fall, kept)):
            kept.append(fall)
    return kept


def _with_catches(fall: Fall, diamonds: Mapping[int, Point]) -> Fall:
    fall.catches = fall.flight.catches(diamonds)
    misses = [
        distance_to(diamonds[i], *point, fall.flight.launch.height) for i, point in fall.catches.items()
    ]
    fall.toll += _TOLL_PER_GRAZE * max(max(misses, default=0) - _DEEP_CATCH, 0)
    return fall


def _slightly_off(flight: Flight) -> Iterator[Launch]:
    launch = flight.launch
    sag = _SAG + flight.tilt * width_at(launch.height) / 2
    slow, fast = 1 - _SPEED_ERROR, 1 + _SPEED_ERROR
    yield launch._replace(vx=launch.vx * slow, drift=launch.drift * slow, base=launch.base + sag)
    yield launch._replace(vx=launch.vx * fast, drift=launch.drift * fast)
