"""The rectangle's tactics: go left, go right, morph up, morph down, and tilt."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from geofriends.msgs.game import Circle, Point, Rectangle
from geofriends.msgs.path import PathPoint
from geofriends.nodes.agents.rrt.domain import EDGE_MARGIN, GO, Domain, Place, Step, Tactic
from geofriends.nodes.agents.rrt.flight import RISK_SECONDS, Flight
from geofriends.nodes.agents.rrt.rectangle_flight import (
    FLAT,
    FULL_STRETCH,
    ON_GROUND,
    TALL,
    Slab,
    half_width,
    lands_flat,
)
from geofriends.nodes.agents.rrt.terrain import Ledge, sign
from geofriends.sim import rules

SIZES = (FLAT, 76.0, 100.0, 140.0, TALL)
_FALL_SIZES = (FLAT, 100.0, TALL, 140.0)
_FALL_SPEEDS = (60.0, 130.0, 200.0, 260.0, 320.0, 400.0)
_AIMS = (0.0, 40.0, -40.0, 100.0, -100.0, 200.0, -200.0, 400.0, -400.0)  # px from where it would come down
_ERRORS = ((0.92, 1.06), (1.08, 0.94))  # factors that a fall's speed and height may be off by
_TRIES = 4
_MAX_RISK = 1.2
_TOUCH_MARGIN = 7.0
_HEADROOM, _ELBOW_ROOM = 3.0, 2.0  # px
_GAP_CLEARANCE = 6.0  # px by which it must be narrower than a gap to drop through
_MORPH_THRESHOLD = 4.0  # px
_STOP_SECONDS = 0.9  # lost by stopping to morph
_TILT_SECONDS = 2.0
_TILT_CARRIES = 100.0  # px past the edge of the step


class _Tilt(NamedTuple):
    highest_step: float
    size: float
    speed: float
    risk: float


# Measured in the simulator: what it takes to tip onto a step.
_TILTS = (
    _Tilt(18, 100.0, 170.0, 0.05),
    _Tilt(34, 140.0, 150.0, 0.03),
    _Tilt(50, TALL, 130.0, 0.0),
    _Tilt(50, TALL, 70.0, 0.05),
    _Tilt(66, TALL, 180.0, 0.05),
    _Tilt(66, TALL, 110.0, 0.15),
    _Tilt(82, TALL, 290.0, 0.6),
    _Tilt(82, TALL, 220.0, 1.0),
)


class _Drop(NamedTuple):
    """A way off a ledge: it leaves `point` at its size and velocity, after a run-up from `start`."""

    start: Place
    point: PathPoint
    size: float
    vx: float
    vy: float = 0.0


class RectangleDomain(Domain):
    def __init__(self, slab: Slab, step: float) -> None:
        super().__init__(slab.terrain, ON_GROUND, step)
        self._slab = slab
        self._fits: dict[Place, bool] = {}

    def start(self, body: Circle | Rectangle) -> Step | None:
        assert isinstance(body, Rectangle)
        x, y, sides = body.x, body.y, sorted((body.width, body.height))
        ledge = self.terrain.ledge_under(x, y) or self.terrain.ledge_under(x, y, slack=sides[1])
        if ledge is None:
            return None
        rest, above = x + self.motion.stopping(body.vx), ledge.y - y
        height = min(sides, key=lambda side: abs(side / 2 - above))  # it may be lying on its side
        if above > math.hypot(*sides) / 2 or ledge.margin(rest) < 0:
            size = (
                body.height if self._slab.is_clear(x, y, body.width / 2 - 2, body.height / 2 - 2) else height
            )
            point = PathPoint(x, y, "fall", size, velocity=0.0)
            drop = _Drop(Place(x, ledge.y, size), point, size, body.vx, body.vy)
            if steps := [step for _, step in self._landings(drop)]:
                return min(
                    steps, key=lambda step: step.seconds - RISK_SECONDS * step.diamonds.bit_count() / 4
                )
        # Each px that it must move in the wrong shape counts as much as a px of morphing.
        places = filter(None, (self.nearest(ledge, rest, size) for size in SIZES))
        to = min(places, key=lambda place: 4 * abs(place.x - rest) + abs(place.size - height), default=None)
        if to is None:
            return None
        if abs(to.size - height) < 2 * rules.MORPH_STEP:
            return Step(GO[sign(body.vx) or 1], to, 0.0)
        point = PathPoint(*self.center(to), "morph", to.size, 0.0, threshold=abs(to.x - x) + EDGE_MARGIN)
        return Step("morph_up" if to.size > height else "morph_down", to, 0.0, point=point)

    def fits(self, place: Place) -> bool:
        if place not in self._fits:
            (x, y), size = self.center(place), place.size
            ledge, half_w = self.ledge_of(place), half_width(size)
            headroom = 0.0 if size == FLAT else _HEADROOM
            clear = self._slab.is_clear(x, y - headroom, half_w + _ELBOW_ROOM, size / 2 - 0.1)
            over_gap = any(
                left - EDGE_MARGIN < x < right + EDGE_MARGIN and right - left > half_w - EDGE_MARGIN
                for left, right in ledge.gaps
            )
            self._fits[place] = clear and (size == FLAT or not over_gap)
        return self._fits[place]

    def center(self, place: Place) -> Point:
        return place.x, place.ground - place.size / 2

    def touched(self, place: Place) -> int:
        return self._slab.touched(*self.center(place), place.size, _TOUCH_MARGIN)

    def _pace(self, size: float) -> float:
        return 0.6 * self.motion.top_speed - size / 50  # a hair quicker when low, so it stays low

    def _landmarks(self, ledge: Ledge) -> Iterator[float]:
        yield from (x for x, y in self.terrain.diamonds if 0 < ledge.y - y < 1.2 * TALL)
        for left, right in ledge.gaps:
            yield from (left - EDGE_MARGIN, (left + right) / 2, right + EDGE_MARGIN)
        for way in GO:
            if not ledge.drops(way):
                yield from (round(ledge.end(way) - way * (half_width(size) + 3), 1) for size in SIZES)

    def _on_the_ground(self, place: Place, ledge: Ledge) -> Iterator[Step]:
        yield from super()._on_the_ground(place, ledge)
        for size in SIZES:
            seconds = _STOP_SECONDS + abs(size - place.size) / rules.MORPH_STEP / rules.FRAMES_PER_SECOND
            point = PathPoint(place.x, place.ground - size / 2, "morph", size, 0.0, _MORPH_THRESHOLD)
            if size > place.size and self._slab.can_grow(place.x, ledge.y, place.size, size):
                reach = FULL_STRETCH if size == TALL else size - rules.MORPH_STEP
                diamonds = self._slab.touched(place.x, ledge.y - reach / 2, reach, margin=4.0)
                yield Step("morph_up", place._replace(size=size), seconds, diamonds, point)
            elif size < place.size:  # widening beside a wall pushes it away
                shift = half_width(size) - half_width(place.size) + _ELBOW_ROOM
                if pushed := self.nearest(ledge, place.x, size, within=shift):
                    yield Step("morph_down", pushed, seconds, self.touched(pushed), point)

    def _survey(self, ledge: Ledge) -> Iterator[tuple[Place, Step]]:
        for way in GO:
            if ledge.drops(way):
                for size in _FALL_SIZES:
                    yield from self._reliable(list(self._falls(ledge, way, size)))
            yield from self._tilts(ledge, way)
        for gap in ledge.gaps:
            yield from self._reliable(list(self._through(ledge, *gap)))

    def _through(self, ledge: Ledge, left: float, right: float) -> Iterator[_Drop]:
        """It starts to sink at the height `fitting`, and grows a little more as it does."""
        x, width = (left + right) / 2, right - left
        fitting = rules.RECTANGLE_AREA / width
        if fitting < TALL and self._slab.is_clear(x, ledge.y - fitting / 2, width / 2, fitting / 2 - 1):
            size = round(min(TALL, rules.RECTANGLE_AREA / (width - _GAP_CLEARANCE)), 1)
            point = PathPoint(x, round(ledge.y - fitting + size / 2, 1), "gap", size, 0.0)
            yield _Drop(Place(x, ledge.y, FLAT), point, size, 0.0)

    def _falls(self, ledge: Ledge, way: int, size: float) -> Iterator[_Drop]:
        x = ledge.end(way)
        for speed in _FALL_SPEEDS:
            if start := self._clear_run_up(ledge, x, way * speed, size):
                yield _Drop(
                    start, PathPoint(x, ledge.y - size / 2, "fall", size, way * speed), size, way * speed
                )

    def _tilts(self, ledge: Ledge, way: int) -> Iterator[tuple[Place, Step]]:
        for y, row in self.terrain.ledges.items():
            if 0 < ledge.y - y <= _TILTS[-1].highest_step:
                for upper in row:
                    if upper.drops(-way) and ledge.left <= upper.end(-way) <= ledge.right:
                        yield from self._tilts_onto(upper, ledge, way)

    def _tilts_onto(self, upper: Ledge, ledge: Ledge, way: int) -> Iterator[tuple[Place, Step]]:
        wall = upper.end(-way)
        rise, carried = ledge.y - upper.y, wall + way * _TILT_CARRIES
        to = self.nearest(upper, carried, FLAT, within=_TILT_CARRIES)
        for tilt in _TILTS:
            x, swing = wall - way * half_width(tilt.size), tilt.size - rise + _HEADROOM
            start = self._clear_run_up(ledge, x - way * 3, way * tilt.speed, tilt.size)
            arc = (
                (wall + way * swing * math.sin(a / 4), upper.y - swing * math.cos(a / 4)) for a in range(6)
            )
            if (
                to
                and start
                and rise <= tilt.highest_step
                and all(self._slab.is_clear(*at, 4, 4) for at in arc)
            ):
                risk = tilt.risk + 0.3 * (upper.margin(carried + way * 40) < 0)
                y, velocity = ledge.y - tilt.size / 2, way * tilt.speed
                point = PathPoint(x, y, "jump", tilt.size, velocity, landing=self.center(to))
                yield start, Step("tilt", to, _TILT_SECONDS + RISK_SECONDS * risk, 0, point, ((x, y),))

    def _clear_run_up(self, ledge: Ledge, x: float, velocity: float, size: float) -> Place | None:
        start = self.run_up(ledge, x, velocity, size)
        if start is None:
            return None
        passed = (stop for stop in self.stops(ledge) if min(start.x, x) <= stop <= max(start.x, x))
        return start if all(self.fits(Place(stop, ledge.y, size)) for stop in passed) else None

    def _reliable(self, drops: list[_Drop]) -> Iterator[tuple[Place, Step]]:
        """Of the drops with the same outcome, the cheapest once control errors are priced in."""
        alike = defaultdict(list)
        for drop in drops:
            for flight, step in self._landings(drop):
                alike[flight.ledge, step.diamonds, step.to.size].append((step, drop, flight))
        for options in alike.values():
            tried = []
            for step, drop, flight in sorted(options, key=lambda option: option[0].seconds)[:_TRIES]:
                risk = 0.0
                for speed, height in _ERRORS if drop.vx else ():
                    size = min(max(drop.size * height, FLAT), TALL)
                    y = drop.start.ground - size / 2
                    flatten = lands_flat(flight.ledge, step.to.x)
                    other = self._slab.fly(drop.point.x, y, drop.vx * speed, 0.0, size, step.to.x, flatten)
                    if other is None or other.ledge != flight.ledge:
                        risk += 0.4
                    elif flight.diamonds & ~other.diamonds:
                        risk += 0.25
                tried.append((drop.start, step._replace(seconds=step.seconds + RISK_SECONDS * risk)))
                if not risk:
                    break
            yield min(tried, key=lambda option: option[1].seconds)

    def _landings(self, drop: _Drop) -> Iterator[tuple[Flight, Step]]:
        """Where steering in the air can bring a drop. Rough aims find the ledges; stops are then aimed at."""
        point, size = drop.point, drop.size

        def fly(aim: float, flatten: bool) -> Flight | None:
            return self._slab.fly(point.x, point.y, drop.vx, drop.vy, size, aim, flatten)

        natural = point.x + sign(drop.vx) * half_width(size) + drop.vx * abs(drop.vx) / 300
        targets: dict[Place, Ledge] = {}
        for offset in _AIMS:
            for flatten in (False, True) if self._gap_below(natural + offset, drop) else (False,):
                rough = fly(natural + offset, flatten)
                if rough and (to := self._landed(rough, natural + offset, size)):
                    targets[to] = rough.ledge
        for to, ledge in targets.items():
            flight = fly(to.x, lands_flat(ledge, to.x))
            if flight and flight.ledge == ledge and flight.risk < _MAX_RISK and self._can_slide(flight, to):
                tactic: Tactic = "morph_up" if point.type == "gap" else GO[sign(drop.vx) or 1]
                seconds = flight.cost + (abs(drop.vx) + abs(to.x - flight.x)) / self.motion.acceleration
                landed_at = PathPoint(
                    point.x, point.y, point.type, point.size, point.velocity, landing=self.center(to)
                )
                yield flight, Step(tactic, to, seconds, flight.diamonds, landed_at, flight.trail)

    def _landed(self, flight: Flight, aim: float, size: float) -> Place | None:
        """Where it stands afterwards: at the size that it fell with, or lower if there is no room."""
        nearest = FLAT if lands_flat(flight.ledge, aim) else min(SIZES, key=lambda other: abs(other - size))
        within = abs(aim - flight.x) + self._step
        places = (self.nearest(flight.ledge, aim, other, within) for other in SIZES[::-1] if other <= nearest)
        return next(filter(None, places), None)

    def _gap_below(self, x: float, drop: _Drop) -> bool:
        ledges = (
            ledge for y, row in self.terrain.ledges.items() if y > drop.start.ground - 1 for ledge in row
        )
        return drop.size > FLAT and any(lands_flat(ledge, x) for ledge in ledges)

    def _can_slide(self, flight: Flight, to: Place) -> bool:
        low, high = sorted((flight.x, to.x))
        stops = (x for x in self.stops(flight.ledge) if low + EDGE_MARGIN < x < high - EDGE_MARGIN)
        return to.size == FLAT or all(self.fits(to._replace(x=x)) for x in stops)
