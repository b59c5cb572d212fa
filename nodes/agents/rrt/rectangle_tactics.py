"""The rectangle's tactics: go left, go right, morph up, morph down, and tilt."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from geofriends.msgs.game import Circle, Point, Rectangle
from geofriends.msgs.path import PathPoint
from geofriends.nodes.agents.body.flight import Flight
from geofriends.nodes.agents.body.geometry import Span, clamp, sign
from geofriends.nodes.agents.body.rectangle import half_width
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.nodes.agents.body.tipping import CARRIES, climbs
from geofriends.nodes.agents.body.upright import FLAT, IN_AIR, OVER_GAP, TALL, UprightBox, lands_flat
from geofriends.sim import rules

from .domain import EDGE_MARGIN, Domain, Place, Step

_SIZES = (FLAT, 76.0, 100.0, 140.0, TALL)
_FULL_STRETCH = 196.0  # reached by ducking a little and growing again
_OVER_THE_EDGE = 0.6  # of the draws towards a drop
_SLOWEST, _FASTEST = 60.0, 400.0  # px/s over an edge
_SPREADS = (20.0, 100.0, 300.0)  # px around where it would come down, of the aim that it steers for
_AIMS = (0.0, 40.0, -40.0, 100.0, -100.0, 200.0, -200.0)  # the same, if it is already falling
_ERRORS = ((0.92, 1.06), (1.08, 0.94))  # factors that a fall's speed and height may be off by
_TOUCH_MARGIN = 7.0
_HEADROOM, _ELBOW_ROOM = 3.0, 2.0  # px
_GAP_CLEARANCE = 6.0  # px by which it must be narrower than a gap to drop through
_MORPH_THRESHOLD = 4.0  # px
_STOP_SECONDS, _TILT_SECONDS = 0.9, 2.0


class Drop(NamedTuple):
    """A way off a ledge: it leaves `point` at the point's size, after a run-up from `start`."""

    start: Place
    point: PathPoint
    vx: float
    vy: float = 0.0


def go_left(d: "RectangleDomain", x: Place, random: Random) -> Step | None:
    return _go(d, x, -1, random)


def go_right(d: "RectangleDomain", x: Place, random: Random) -> Step | None:
    return _go(d, x, 1, random)


def morph_up(d: "RectangleDomain", x: Place, random: Random) -> Step | None:
    """Grows to a random height: where it is, under a diamond, or over a gap until it drops through."""
    options: list[float | Span] = [x.x, *d.diamonds_above(x.ledge), *x.ledge.gaps]
    where = random.choice(options)
    if isinstance(where, tuple):
        drop = d.through(x.ledge, where) if x.size == FLAT else None
        return drop and _steer(d, drop, random)
    if not (taller := [size for size in _SIZES if size > x.size]):
        return None
    size, near = random.choice(taller), d.places_near(x.ledge, where, x.size, within=half_width(FLAT))
    return next(filter(None, (d.morph(start, size) for start in near)), None)  # where it has the headroom


def morph_down(d: "RectangleDomain", x: Place, random: Random) -> Step | None:
    """Sinks to a random height."""
    lower = [size for size in _SIZES if size < x.size]
    return d.morph(x, random.choice(lower)) if lower else None


def tilt(d: "RectangleDomain", x: Place, random: Random) -> Step | None:
    """Runs into a step, if it is tall enough for one, and tips over onto it."""
    way = random.choice((-1, 1))
    if not (options := [climb for climb in d.climbs(x.ledge, way) if climb.size == x.size]):
        return None
    climb = random.choice(options)
    start = d.run_up(x, climb.x - way * _MORPH_THRESHOLD, climb.velocity)
    to = d.nearest(climb.upper, climb.edge + way * CARRIES, FLAT, within=CARRIES)
    if not (start and to):
        return None
    point = PathPoint(climb.x, d.center(x)[1], "jump", x.size, climb.velocity, landing=d.center(to))
    return Step(start, to, _TILT_SECONDS, 0, point, ((point.x, point.y),), lambda: climb.risk)


def _go(d: "RectangleDomain", x: Place, way: int, random: Random) -> Step | None:
    if not (x.ledge.drops(way) and random.random() < _OVER_THE_EDGE):
        return d.go(x, way, random)
    edge = x.ledge.end(way)
    fastest = clamp(d.fastest(x.ledge, edge, way), _SLOWEST, _FASTEST)
    velocity = way * int(min(fastest, random.uniform(_SLOWEST, 1.15 * fastest)))
    start = d.run_up(x, edge, velocity)
    return start and _steer(d, _over_the_edge(start, velocity), random)


def _steer(d: "RectangleDomain", drop: Drop, random: Random) -> Step | None:
    return d.fall(drop, random.gauss(0, random.choice(_SPREADS)), flatten=random.random() < 0.5)


def _over_the_edge(start: Place, velocity: float) -> Drop:
    x, y = start.ledge.end(sign(velocity)), start.ledge.y - start.size / 2
    return Drop(start, PathPoint(x, y, "fall", start.size, velocity), velocity)


class RectangleDomain(Domain):
    tactics = (go_left, go_right, morph_up, morph_down, tilt)
    sizes = _SIZES

    def __init__(self, upright: UprightBox, step: float) -> None:
        super().__init__(upright.terrain, upright.motion, step)
        self.upright, self.pace = upright, 0.6 * upright.motion.top_speed
        self.climbs = cache(lambda ledge, way: list(climbs(upright, ledge, way)))

    def come_to_rest(self, body: Circle | Rectangle) -> Step | None:
        assert isinstance(body, Rectangle)
        x, y, sides = body.x, body.y, (body.height, body.width)
        ledge = self.terrain.ledge_under(x, y) or self.terrain.ledge_under(x, y, slack=max(sides))
        if ledge is None:
            return None
        rest, way = x + self.motion.stopping(body.vx), sign(body.vx) or 1
        height = min(sides, key=lambda side: abs(y + side / 2 - ledge.y))  # it may be lying on its side
        drop = None
        if ledge.y - y > math.hypot(*sides) / 2 or ledge.margin(x) < 0:
            upright = self.upright.is_clear(x, y, body.width / 2 - _ELBOW_ROOM, body.height / 2 - _ELBOW_ROOM)
            size = body.height if upright else body.width
            drop = Drop(Place(x, ledge, size), PathPoint(x, y, "fall", size, 0.0), body.vx, body.vy)
        elif ledge.margin(rest) < 0:  # too fast to stop before the drop
            speed = max(_SLOWEST, abs(self.motion.after_braking(body.vx, ledge.end(way) - x)))
            drop = _over_the_edge(Place(x, ledge, height), way * speed)
        else:  # too narrow to bridge the gap under it: flattening now would wedge it there
            for left, right in ledge.gaps:
                centred = abs(x - (left + right) / 2) < OVER_GAP
                if centred and half_width(height) < (right - left) / 2 + OVER_GAP:
                    drop = self.through(ledge, (left, right))
        falls = [self.fall(drop, aim, flatten) for aim in _AIMS for flatten in (False, True)] if drop else []
        safest = min(filter(None, falls), key=lambda step: step.cost, default=None)
        return safest or self._take_shape(ledge, x, rest, height)

    def morph(self, start: Place, size: float) -> Step | None:
        seconds = _STOP_SECONDS + abs(size - start.size) / rules.MORPH_STEP / rules.FRAMES_PER_SECOND
        to = Place(start.x, start.ledge, size)
        point = PathPoint(*self.center(to), "morph", size, 0.0, _MORPH_THRESHOLD)
        if size < start.size:  # widening beside a wall pushes it away
            shift = half_width(size) - half_width(start.size) + _ELBOW_ROOM
            pushed = self.nearest(start.ledge, start.x, size, within=shift)
            return pushed and Step(start, pushed, seconds, self.touched(pushed), point)
        if not (self.fits(to) and self.upright.can_grow(start.x, start.ledge.y, start.size, size)):
            return None
        reach = _FULL_STRETCH if size == TALL else size - rules.MORPH_STEP
        diamonds = self.upright.touched(start.x, start.ledge.y - reach / 2, reach, margin=4.0)
        return Step(start, to, seconds, diamonds, point)

    def through(self, ledge: Ledge, gap: Span) -> Drop | None:
        """It starts to sink at the height `fitting`, and grows a little more as it does."""
        x, width = sum(gap) / 2, gap[1] - gap[0]
        fitting = rules.RECTANGLE_AREA / width
        if fitting >= TALL or not self.upright.is_clear(x, ledge.y - fitting / 2, width / 2, fitting / 2 - 1):
            return None
        size = round(min(TALL, rules.RECTANGLE_AREA / (width - _GAP_CLEARANCE)), 1)
        point = PathPoint(x, round(ledge.y - fitting + size / 2, 1), "gap", size, 0.0)
        return Drop(Place(x, ledge, FLAT), point, 0.0)

    def fall(self, drop: Drop, offset: float, flatten: bool) -> Step | None:
        """A rough flight, `offset` from the natural one, finds the ledge. A stop there is then aimed at."""
        start, point, vx, vy = drop
        size, fly = point.size or start.size, self.upright.fly
        aim = point.x + sign(vx) * half_width(size) + IN_AIR.stopping(vx) + offset
        rough = fly(point.x, point.y, vx, vy, size, aim, flatten)
        if not (rough and (to := self._landed(rough, aim, size))):
            return None
        flatten = lands_flat(to.ledge, to.x)
        flight = fly(point.x, point.y, vx, vy, size, to.x, flatten)
        if not flight or flight.ledge != to.ledge:
            return None
        if to.size > FLAT and not self.is_clear(to, flight.x + EDGE_MARGIN * sign(to.x - flight.x)):
            return None

        def assess() -> float:
            errors = [(vx * a, clamp(size * b, FLAT, TALL)) for a, b in _ERRORS if point.velocity]
            others = (fly(point.x, start.ledge.y - h / 2, v, 0.0, h, to.x, flatten) for v, h in errors)
            return flight.risk + sum(map(flight.risk_from, others))

        seconds = flight.seconds + (abs(vx) + abs(to.x - flight.x)) / self.motion.acceleration
        aimed = replace(point, landing=self.center(to))
        return Step(start, to, seconds, flight.diamonds, aimed, flight.trail, assess)

    def _diamonds_above(self, ledge: Ledge) -> list[float]:
        return [x for x, y in self.terrain.diamonds if 0 < ledge.y - y < 1.2 * TALL]

    def center(self, place: Place) -> Point:
        return place.x, place.ledge.y - place.size / 2

    def _fits(self, place: Place) -> bool:
        (x, y), size, half_w = self.center(place), place.size, half_width(place.size)
        headroom = 0.0 if size == FLAT else _HEADROOM
        over_gap = size > FLAT and any(
            left - EDGE_MARGIN < x < right + EDGE_MARGIN and right - left > half_w - EDGE_MARGIN
            for left, right in place.ledge.gaps
        )
        return not over_gap and self.upright.is_clear(x, y - headroom, half_w + _ELBOW_ROOM, size / 2 - 0.1)

    def _touched(self, place: Place) -> int:
        return self.upright.touched(*self.center(place), place.size, _TOUCH_MARGIN)

    def _landmarks(self, ledge: Ledge) -> Iterator[float]:
        yield from self.diamonds_above(ledge)
        for left, right in ledge.gaps:
            yield from (left - EDGE_MARGIN, (left + right) / 2, right + EDGE_MARGIN)
        for way in (-1, 1):
            if not ledge.drops(way):
                yield from (round(ledge.end(way) - way * (half_width(size) + 3), 1) for size in _SIZES)

    def _way(self, start: Place, to: Place) -> list[Step] | None:
        """Failing a plain slide, it morphs once on the way, and if need be first flattens."""
        if start.ledge != to.ledge:
            return None
        if start.size == to.size:
            steps = super()._way(start, to)
        else:  # it goes as far as it can in the lower shape
            low = min(start, to, key=lambda place: place.size)
            passed = sorted(self._passed(low, start.x + to.x - low.x), key=lambda place: abs(place.x - low.x))
            turn = [low, *takewhile(self.fits, passed)][-1]._replace(size=start.size)
            morph = self.morph(turn, to.size)
            before, after = super()._way(start, turn), morph and super()._way(morph.to, to)
            steps = [*before, morph, *after] if before and morph and after else None
        if not steps and start.size > FLAT and (flatten := self.morph(start, FLAT)):
            rest = self.way(flatten.to, to)
            return rest and [flatten, *rest]
        return steps

    def _take_shape(self, ledge: Ledge, x: float, rest: float, height: float) -> Step | None:
        """Stops near `rest`, at the nearest of the planner's sizes that fits there."""
        places = filter(None, (self.nearest(ledge, rest, size) for size in _SIZES))
        to = min(places, key=lambda p: (abs(p.x - rest) // self.step, abs(p.size - height)), default=None)
        if to is None or abs(to.size - height) < 2 * rules.MORPH_STEP:
            return to and Step(to, to)
        point = PathPoint(*self.center(to), "morph", to.size, 0.0, threshold=abs(to.x - x) + EDGE_MARGIN)
        return Step(to, to, point=point)

    def _landed(self, flight: Flight, aim: float, size: float) -> Place | None:
        """Where it stands afterwards: at the size that it fell with, or lower if there is no room."""
        tallest = FLAT if lands_flat(flight.ledge, aim) else min(_SIZES, key=lambda other: abs(other - size))
        within = abs(aim - flight.x) + self.step
        places = (
            self.nearest(flight.ledge, aim, other, within) for other in _SIZES[::-1] if other <= tallest
        )
        return next(filter(None, places), None)
