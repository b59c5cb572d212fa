"""The ways from one ground to another that the body can perform, each with a toll for its time and risk.

Tolls are in px of sliding.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from geofriends.msgs.game import Obstacle, Point, Rectangle
from geofriends.nodes.agents.opu_scom.body import (
    FLAT,
    HEIGHTS,
    TALL,
    clamp,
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
    Step(66, TALL, 120, 220, 500),
    Step(82, TALL, 200, 250, 2000),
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


def falls_from_the_air(body: Rectangle, terrain: Terrain, diamonds: Mapping[int, Point]) -> list[Fall]:
    height = min(HEIGHTS, key=lambda height: abs(height - body.height))
    # It may be turned, or pressed into a wall, so look for a place close by where the upright box fits.
    for dx, dy in ((0, 0), (0, -4), (4, 0), (-4, 0), (4, -4), (-4, -4), (0, 4), (12, -4), (-12, -4)):
        x, base = body.x + dx, body.y + body.height / 2 + dy
        if terrain.hit(x, base, width_at(height) / 2, height) is None:
            flights = (terrain.fly(Launch(x, base, body.vx, body.vy, height, d)) for d in (*_DRIFTS, body.vx))
            return _best((Fall(f, _risk(f), {}) for f in flights if f), terrain, diamonds)
    return []


def climbs_from(ground: Ground, terrain: Terrain) -> Iterator[Climb]:
    for upper in terrain.grounds:
        rise = ground.y - upper.y
        step = next((step for step in _STEPS if 0 < rise <= step.rise), None)
        for direction in (-1, 1) if step else ():
            for support in upper.supports:
                assert step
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
    clipped = swing - min(_distance_ahead(corner, direction, solid) for solid in terrain.solids)
    if clipped > 2 * MARGIN:
        return None
    toll = step.toll + (TALL - lane.height) + 30 * max(clipped, 0)
    return Climb(lane, direction, corner, step, toll, upper, rest)


def _distance_ahead(corner: Point, direction: int, solid: Obstacle) -> float:
    """To the part of a solid that is above a corner and beyond it."""
    near, far = sorted((direction * (solid.x - corner[0]), direction * (solid.right - corner[0])))
    if far <= 0 or solid.y >= corner[1]:
        return math.inf
    return math.hypot(max(near, 0), max(corner[1] - solid.bottom, 0))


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
    if terrain.hit(x, ground.y, gap / 2, width_at(gap)) is not None:  # no headroom to get narrow enough
        return
    sides = [s for s in terrain.solids if s.y == ground.y and (s.right == hole[0] or s.x == hole[1])]
    clear = max(side.bottom for side in sides) + height
    base = ground.y + height - width_at(gap)  # its top is where it was when it slipped in
    lids = [
        (lower, flat)
        for lower in terrain.grounds
        if lower.y > ground.y and (flat := lower.lane_at(x, FLAT))
        if any(a - MARGIN < x < b + MARGIN for a, b in lower.holes)
    ]
    for drift in _DRIFTS:
        if flight := terrain.fly(Launch(x, base, 0.0, 0.0, height, drift, clear), () if drift else lids):
            yield Fall(flight, 2 * _TOLL + _risk(flight), {}, lane, hole)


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

    for fall in sorted(falls, key=lambda fall: fall.toll):
        fall.catches = fall.flight.catches(diamonds)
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


def _slightly_off(flight: Flight) -> Iterator[Launch]:
    launch = flight.launch
    sag = _SAG + flight.tilt * width_at(launch.height) / 2
    slow, fast = 1 - _SPEED_ERROR, 1 + _SPEED_ERROR
    yield launch._replace(vx=launch.vx * slow, drift=launch.drift * slow, base=launch.base + sag)
    yield launch._replace(vx=launch.vx * fast, drift=launch.drift * fast)
