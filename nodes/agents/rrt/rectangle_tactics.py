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
from geofriends.nodes.agents.body.flight import Flight, seconds_to_fall
from geofriends.nodes.agents.body.geometry import Span, clamp, sign
from geofriends.nodes.agents.body.rectangle import half_width, width_at
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.nodes.agents.body.tipping import CARRIES, Climb, climbs, stair_climbs
from geofriends.nodes.agents.body.upright import (
    CLEAR_OF_EDGE,
    FLAT,
    IN_AIR,
    OVER_GAP,
    STRETCHED,
    TALL,
    UprightBox,
    lands_flat,
)
from geofriends.sim import rules

from .domain import EDGE_MARGIN, Domain, Place, Step

_SIZES = (FLAT, 76.0, 100.0, 120.0, 140.0, 165.0, TALL)
_OVER_THE_EDGE = 0.6  # of the draws towards a drop
_LEAPS = 0.3  # of the falls
_SLOWEST, _FASTEST = 60.0, 400.0  # px/s over an edge
_SPREADS = (20.0, 100.0, 300.0)  # px around where it would come down, of the aim that it steers for
_AIMS = (0.0, 40.0, -40.0, 100.0, -100.0, 200.0, -200.0)  # the same, if it is already falling
_ERRORS = ((0.92, 1.06), (1.08, 0.94))  # factors that a fall's speed and height may be off by
_TOUCH_MARGIN, _STRETCH_MARGIN = 4.0, 1.5  # px by which it must overlap a diamond, passing and at rest
_TIME_TO_STEER = 0.6  # seconds of fall
_HEADROOM, _ELBOW_ROOM, _WALL_GAP = 3.0, 2.0, 3.0  # px
_GAP_CLEARANCE = 6.0  # px by which it must be narrower than a gap to drop through
_SPARE_ROOM, _WEDGE_RISK = (8.0, 20.0, 35.0), 0.06  # px beside it in a hole, and the risk for each it lacks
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
    if not (taller := [size for size in d.sizes_on(x.ledge) if size > x.size]):
        return None
    size, near = random.choice(taller), d.places_near(x.ledge, where, x.size, within=half_width(FLAT))
    return next(filter(None, (d.morph(start, size) for start in near)), None)  # where it has the headroom


def morph_down(d: "RectangleDomain", x: Place, random: Random) -> Step | None:
    """Sinks to a random height."""
    lower = [size for size in d.sizes_on(x.ledge) if size < x.size]
    return d.morph(x, random.choice(lower)) if lower else None


def tilt(d: "RectangleDomain", x: Place, random: Random) -> Step | None:
    """Runs into a step, if it is tall enough for one, and tips over onto it."""
    options = d.tilts(x.ledge, x.size)
    return random.choice(options) if options else None


def _tilt(d: "RectangleDomain", x: Place, climb: Climb) -> Step | None:
    way = sign(climb.velocity)
    meets, velocity = climb.x - way * _MORPH_THRESHOLD, climb.velocity
    if climb.size == STRETCHED and way < 0:  # leftwards, more speed only helps
        velocity = min(velocity, -d.top_speed(x._replace(x=meets), way))
    start = d.run_up(x, meets, velocity)
    lying = (FLAT, width_at(x.size), width_at(x.size) + 2 * _HEADROOM)
    rests = (d.nearest(climb.upper, climb.upper.end(-way) + way * CARRIES, size, CARRIES) for size in lying)
    to = next(filter(None, rests), None)
    if not (start and to):
        return None
    point = PathPoint(climb.x, d.center(x)[1], "jump", climb.size, velocity, landing=d.center(to))
    return Step(start, to, _TILT_SECONDS, 0, point, ((point.x, point.y),), lambda: climb.risk)


def _go(d: "RectangleDomain", x: Place, way: int, random: Random) -> Step | None:
    if d.falling and x == d.falling.start:
        return _steer(d, d.in_shape(d.falling, random), random)
    if not (x.ledge.drops(way) and random.random() < _OVER_THE_EDGE):
        return d.go(x, way, random)
    edge = x.ledge.end(way)
    last = d.stops(x.ledge)[-1 if way > 0 else 0]
    fastest = max(1, d.top_speed(x._replace(x=last), way, abs(edge - last)))
    velocity = way * int(min(fastest, random.uniform(_SLOWEST, 1.15 * fastest)))
    start = d.run_up(x, edge, velocity)
    return start and _steer(d, _over_the_edge(start, velocity), random)


def _steer(d: "RectangleDomain", drop: Drop, random: Random) -> Step | None:
    """It steers for a random place, and sometimes hurries so as to reach a random ledge below."""
    below = [ledge for ledge in d.ledges if ledge.y > drop.start.ledge.y]
    onto = random.choice(below) if below and random.random() < _LEAPS else None
    return d.fall(drop, random.gauss(0, random.choice(_SPREADS)), random.random() < 0.5, onto)


def _over_the_edge(start: Place, velocity: float) -> Drop:
    x, y = start.ledge.end(sign(velocity)), start.ledge.y - start.size / 2
    return Drop(start, PathPoint(x, y, "fall", start.size, velocity), velocity)


def _beside_wall(ledge: Ledge, way: int, size: float) -> float:
    return round(ledge.end(way) - way * (half_width(size) + _WALL_GAP), 1)


class RectangleDomain(Domain):
    tactics = (go_left, go_right, morph_up, morph_down, tilt)

    def __init__(self, upright: UprightBox, step: float) -> None:
        super().__init__(upright.terrain, upright.motion, step)
        self.upright, self.pace = upright, 0.6 * upright.motion.top_speed
        self.tilts = cache(self._tilts)
        self.sizes_on, self.top_speed = cache(self._sizes_on), cache(self._top_speed)
        self.ledges = [ledge for row in self.terrain.ledges.values() for ledge in row]
        self.sizes = tuple(sorted({*_SIZES}.union(*map(self.sizes_on, self.ledges))))
        self.falling: Drop | None = None  # if the plan begins high in the air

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
            if upright and seconds_to_fall(max(0.0, ledge.y - y - size / 2), body.vy) > _TIME_TO_STEER:
                return self._hang(drop)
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

    def _tilts(self, ledge: Ledge, size: float) -> list[Step]:
        """The tips from a ledge, at one size, for which there is a run-up."""
        found = (
            c for way in (-1, 1) for kind in (climbs, stair_climbs) for c in kind(self.upright, ledge, way)
        )
        steps = (_tilt(self, Place(c.x, ledge, size), c) for c in found if min(c.size, TALL) == size)
        return [step for step in steps if step and self.can_make(step)]

    def _top_speed(self, at: Place, way: int, beyond: float = 0.0) -> int:
        """The most speed in the direction `way` that has a clear run-up to `beyond` px past `at`."""
        behind = list(self._passed(at, at.ledge.end(-way)))[::-way]
        room = abs(at.x - [at, *takewhile(self.fits, behind)][-1].x) + beyond
        return int(min(_FASTEST, math.sqrt(room / self.motion.run_up(1.0))))

    def _hang(self, drop: Drop) -> Step:
        """The root is a place in the air, on a ledge of no length, so that the tree chooses the landing."""
        x, y, size = drop.point.x, drop.point.y, drop.start.size
        air = Place(x, Ledge(y + size / 2, x, x, True, True), size)
        self.falling = drop._replace(start=air)
        return Step(air, air)

    def in_shape(self, drop: Drop, random: Random) -> Drop:
        """The fall after a morph to a random height, during which it cannot steer."""
        (_, point, vx, vy), height = drop, drop.start.size
        size = random.choice((height, random.choice(_SIZES)))
        shrinking = height - size if size < height else width_at(height) - width_at(size)
        seconds = shrinking / rules.MORPH_STEP * rules.DT
        x, y = point.x + vx * seconds, point.y + (vy + rules.GRAVITY * seconds / 2) * seconds
        y += height - size if size < height else (height - size) / 2
        reach = half_width(min(size, height)) + abs(x - point.x), max(size, height) / 2
        if size == height or not all(self.upright.is_clear(x, at, *reach) for at in (y, point.y)):
            return drop
        return Drop(drop.start, replace(point, x=x, y=y, size=size), vx, vy + rules.GRAVITY * seconds)

    def morph(self, start: Place, size: float) -> Step | None:
        seconds = _STOP_SECONDS + abs(size - start.size) / rules.MORPH_STEP / rules.FRAMES_PER_SECOND
        to = Place(start.x, start.ledge, size)
        point = PathPoint(*self.center(to), "morph", size, 0.0, _MORPH_THRESHOLD)
        if self.falling and start == self.falling.start:
            return None
        if size < start.size:  # widening beside a wall pushes it away
            shift = half_width(size) - half_width(start.size) + _ELBOW_ROOM
            pushed = self.nearest(start.ledge, start.x, size, within=shift)
            return pushed and Step(start, pushed, seconds, self.touched(pushed), point)
        if not (self.fits(to) and self.upright.can_grow(start.x, start.ledge.y, start.size, size)):
            if not (aside := self._grown_by_a_wall(start, size)):
                return None
            to, seconds, point = aside, 2 * seconds, replace(point, landing=self.center(aside))
        reach = STRETCHED - 1 if size == TALL else size + _HEADROOM - 1
        diamonds = self.upright.touched(to.x, start.ledge.y - reach / 2, reach, _STRETCH_MARGIN)
        return Step(start, to, seconds, diamonds, point)

    def _grown_by_a_wall(self, start: Place, size: float) -> Place | None:
        """In a pocket it keeps to the wall as it grows, which draws its other end out from under the roof."""
        ledge = start.ledge
        roofs = [height for height in self.upright.headrooms(ledge) if start.size < height < size]
        for way in (-1, 1):
            if start.x == _beside_wall(ledge, way, start.size) and not ledge.drops(way):
                to = Place(_beside_wall(ledge, way, size), ledge, size)
                shapes = ((ledge.end(way) - way * (half_width(h) + 1), ledge.y - h / 2 - 1, h) for h in roofs)
                if self.fits(to) and all(
                    self.upright.is_clear(x, y, half_width(h), h / 2) for x, y, h in shapes
                ):
                    return to
        return None

    def through(self, ledge: Ledge, gap: Span) -> Drop | None:
        """It starts to sink at the height `fitting`, and grows a little more as it does."""
        x, width = sum(gap) / 2, gap[1] - gap[0]
        fitting = rules.RECTANGLE_AREA / width
        if fitting >= TALL or not self.upright.is_clear(x, ledge.y - fitting / 2, width / 2, fitting / 2 - 1):
            return None
        size = round(min(TALL, rules.RECTANGLE_AREA / (width - _GAP_CLEARANCE)), 1)
        point = PathPoint(x, round(ledge.y - fitting + size / 2, 1), "gap", size, 0.0)
        return Drop(Place(x, ledge, FLAT), point, 0.0)

    def fall(self, drop: Drop, offset: float, flatten: bool, onto: Ledge | None = None) -> Step | None:
        """A rough flight, `offset` from the natural one, finds the ledge. A stop there is then aimed at."""
        start, point, vx, vy = drop
        size, fly = point.size or start.size, self.upright.fly
        aim = point.x + sign(vx) * half_width(size) + IN_AIR.stopping(vx) + offset
        aim = clamp(aim, onto.left, onto.right) if onto else aim
        rough = fly(point.x, point.y, vx, vy, size, aim, flatten, onto)
        if not (rough and (to := self._landed(rough, aim, size))):
            return None
        flatten = lands_flat(to.ledge, to.x)
        flight = fly(point.x, point.y, vx, vy, size, to.x, flatten, to.ledge)
        if not flight or flight.ledge != to.ledge:
            return None
        if to.size > FLAT and not self.is_clear(to, flight.x + EDGE_MARGIN * sign(to.x - flight.x)):
            return None

        def assess() -> float:
            errors = [(vx * a, clamp(size * b, FLAT, TALL)) for a, b in _ERRORS if point.velocity]
            others = (
                fly(point.x, start.ledge.y - h / 2, v, 0.0, h, to.x, flatten, to.ledge) for v, h in errors
            )
            return flight.risk + sum(map(flight.risk_from, others)) + self._wedging(point, size)

        seconds = flight.seconds + (abs(vx) + abs(to.x - flight.x)) / self.motion.acceleration
        aimed = replace(point, landing=self.center(to))
        return Step(start, to, seconds, flight.diamonds, aimed, flight.trail, assess)

    def _wedging(self, point: PathPoint, size: float) -> float:
        """The risk of going over an edge into a hole that leaves little room to spare."""
        way, half_w = sign(point.velocity or 0), half_width(size)
        beside = ((point.x + way * (half_w + spare), point.y + CLEAR_OF_EDGE) for spare in _SPARE_ROOM if way)
        return _WEDGE_RISK * sum(not self.upright.is_clear(*at, half_w, size / 2) for at in beside)

    def _sizes_on(self, ledge: Ledge) -> list[float]:
        """The usual heights, and the greatest that fits under each roof."""
        return sorted({*_SIZES, *(max(FLAT, h - _HEADROOM) for h in self.upright.headrooms(ledge))})

    def _diamonds_above(self, ledge: Ledge) -> list[float]:
        return [x for x, y in self.terrain.diamonds if 0 < ledge.y - y < 1.2 * TALL]

    def center(self, place: Place) -> Point:
        return place.x, place.ledge.y - place.size / 2

    def _fits(self, place: Place) -> bool:
        (x, y), size, half_w = self.center(place), place.size, half_width(place.size)
        if self.falling and place.ledge == self.falling.start.ledge:
            return place == self.falling.start
        headroom = 0.0 if size == FLAT else _HEADROOM
        over_gap = size > FLAT and any(
            left - EDGE_MARGIN < x < right + EDGE_MARGIN and right - left > half_w - EDGE_MARGIN
            for left, right in place.ledge.gaps
        )
        return not over_gap and self.upright.is_clear(x, y - headroom, half_w + _ELBOW_ROOM, size / 2 - 0.01)

    def _touched(self, place: Place) -> int:
        """It may stop a little to either side, but it can press exactly against a wall."""
        (x, y), (_, ledge, size) = self.center(place), place
        left, right = (self.upright.touched(x + dx, y, size, _TOUCH_MARGIN) for dx in (-_WALL_GAP, _WALL_GAP))
        diamonds = left & right
        for way in (-1, 1):
            if not ledge.drops(way) and x == _beside_wall(ledge, way, size):
                diamonds |= self.upright.touched(x + way * _WALL_GAP, y, size, _STRETCH_MARGIN)
        return diamonds

    def _landmarks(self, ledge: Ledge) -> Iterator[float]:
        yield from self.diamonds_above(ledge)
        for left, right in ledge.gaps:
            yield from (left - EDGE_MARGIN, (left + right) / 2, right + EDGE_MARGIN)
        for way in (-1, 1):
            if not ledge.drops(way):
                yield from (_beside_wall(ledge, way, size) for size in self.sizes_on(ledge))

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
