"""The circle's tactics: go left, go right, jump up, and jump to a platform."""

from collections.abc import Iterable
from functools import cache
from itertools import chain
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from geofriends.msgs.game import Circle, Point, Rectangle
from geofriends.msgs.path import PathPoint, PointType
from geofriends.nodes.agents.body.disc import SECOND_JUMP, Disc
from geofriends.nodes.agents.body.flight import Flight, seconds_to_fall
from geofriends.nodes.agents.body.geometry import clamp, sign
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.sim import rules

from .domain import Domain, Place, Step

_OVER_THE_EDGE = 0.5  # of the draws towards a drop
_FROM_THE_EDGE = 0.3  # of the jumps towards a drop, since the widest gaps allow no other take-off
_AIMED = 0.5  # of the running jumps
_HEADROOM = 12.0  # px by which a jump should rise above a ledge or a diamond's tip
_HOP_RISK, _HOPPING = 0.05, 60.0  # of having no second jump from rest, and the px/s that add as much again
_SLOWEST = 15.0  # px/s
_ERRORS = ((3.0, 3.0), (-3.0, -3.0))  # px and px/s that a take-off may be off by
_TOUCH_MARGIN, _WALL_MARGIN = 8.0, 4.0  # px
_ON_THE_GROUND = 4.0  # px
_BOUNCING = 40.0  # px/s


class _Arc(NamedTuple):
    kind: PointType
    to: Ledge
    seconds: float


def go_left(d: "CircleDomain", x: Place, random: Random) -> Step | None:
    return _go(d, x, -1, random)


def go_right(d: "CircleDomain", x: Place, random: Random) -> Step | None:
    return _go(d, x, 1, random)


def jump_up(d: "CircleDomain", x: Place, random: Random) -> Step | None:
    """A jump from rest, at or near the foot of a diamond."""
    if not (above := d.diamonds_above(x.ledge)):
        return None
    foot = random.choice(above)
    start = d.nearest(x.ledge, foot + random.gauss(0, x.size / 2), x.size)
    kind: PointType = "diamond_above" if foot in d.low_diamonds(x.ledge) else "double_jump"
    return start and d.launch(kind, start, start.x, 0.0)


def jump_to_platform(d: "CircleDomain", x: Place, random: Random) -> Step | None:
    """A running jump from a random take-off at a random speed. It may come down on its own platform."""
    if random.random() < _AIMED and (arcs := d.arcs(x.ledge)):
        return _jump_at(d, x, random.choice(arcs), random)
    way, stops = random.choice((-1, 1)), d.stops(x.ledge)
    from_the_edge = x.ledge.drops(way) and random.random() < _FROM_THE_EDGE
    take_off = stops[-1 if way > 0 else 0] if from_the_edge else random.choice(stops)
    if not x.ledge.drops(way) and abs(x.ledge.end(way) - take_off) < _WALL_MARGIN:
        return None
    return _run(d, "jump", x, take_off, way, random)


def _jump_at(d: "CircleDomain", x: Place, arc: _Arc, random: Random) -> Step | None:
    """Draws a take-off and a landing that are in range of each other, and takes the speed that joins them."""
    kind, ledge, seconds = arc
    stops, reach = d.stops(x.ledge), seconds * d.top_speed
    take_off = random.uniform(max(stops[0], ledge.left - reach), min(stops[-1], ledge.right + reach))
    take_off = clamp(round(take_off), stops[0], stops[-1])
    landing = random.uniform(max(ledge.left, take_off - reach), min(ledge.right, take_off + reach))
    velocity = int((landing - take_off) / seconds)
    start = d.run_up(x, take_off, velocity) if abs(velocity) >= _SLOWEST else None
    return start and d.launch(kind, start, take_off, velocity)


def _go(d: "CircleDomain", x: Place, way: int, random: Random) -> Step | None:
    if x.ledge.drops(way) and random.random() < _OVER_THE_EDGE:
        return _run(d, "fall", x, x.ledge.end(way) + way, way, random)
    return d.go(x, way, random)


def _run(d: "CircleDomain", kind: PointType, x: Place, at: float, way: int, random: Random) -> Step | None:
    fastest = min(d.fastest(x.ledge, at, way), d.top_speed)
    speed = int(min(fastest, random.uniform(_SLOWEST, 1.15 * fastest)))  # long jumps need all there is
    start = d.run_up(x, at, way * speed) if speed else None
    return start and d.launch(kind, start, at, way * speed)


class CircleDomain(Domain):
    tactics = (go_left, go_right, jump_up, jump_to_platform)

    def __init__(self, disc: Disc, step: float) -> None:
        super().__init__(disc.terrain, disc.motion, step)
        self._disc, self.sizes, self.pace = disc, (disc.radius,), 0.8 * disc.motion.top_speed
        self.top_speed = 0.98 * disc.motion.top_speed
        self.arcs, self.low_diamonds = cache(self._arcs), cache(self._low_diamonds)

    def come_to_rest(self, body: Circle | Rectangle) -> Step | None:
        x, y, vx, radius = body.x, body.y, body.vx, self._disc.radius
        ledge = self.terrain.ledge_under(x, y) or self.terrain.ledge_under(x, y, slack=radius)
        rest, way = x + self.motion.stopping(vx), sign(vx) or 1
        bouncing, flight, velocity = abs(body.vy) > _BOUNCING, None, 0.0
        if not ledge or ledge.y - y > radius + _ON_THE_GROUND or bouncing or ledge.margin(x) < 0:
            flight = self._disc.fly(x, y, vx, body.vy)
        elif ledge.margin(rest) < 0:  # too fast to stop before the drop
            x, y = ledge.end(way) + way, ledge.y - radius
            velocity = way * max(_BOUNCING, abs(self.motion.after_braking(vx, x - body.x)))
            flight = self._disc.roll_off(x, y, velocity)
        if flight:
            to, point = self._landing(flight, PathPoint(x, y, "fall", radius, velocity))
            return Step(to, to, flight.seconds, flight.diamonds, point, flight.trail)
        place = ledge and self.nearest(ledge, rest, radius)
        return Step(place, place) if place else None

    def launch(self, kind: PointType, start: Place, x: float, velocity: float) -> Step | None:
        """Flies from `x` on the ledge of `start`. Its risk includes what a slightly wrong take-off does."""
        ledge, y = start.ledge, self.center(start)[1]
        disc = self._disc
        fly = {"fall": disc.roll_off, "double_jump": disc.double_jump}.get(kind, disc.jump)
        if (flight := fly(x, y, velocity)) is None:
            return None

        def assess() -> float:
            # An edge is where it is, but a jump may come early or late.
            at = [x if kind == "fall" else clamp(x + dx, ledge.left, ledge.right) for dx, _ in _ERRORS]
            others = (fly(x, y, velocity + dv) for x, (_, dv) in zip(at, _ERRORS, strict=True))
            hop = _HOP_RISK * (1 + abs(velocity) / _HOPPING) if kind == "double_jump" else 0.0
            return flight.risk + sum(map(flight.risk_from, others)) + hop

        to, point = self._landing(flight, PathPoint(x, y, kind, start.size, velocity))
        seconds = flight.seconds + abs(velocity) / self.motion.acceleration
        return Step(start, to, seconds, flight.diamonds, point, flight.trail, assess)

    def _arcs(self, start: Ledge) -> list[_Arc]:
        """A jump to each ledge that is in range in open air. It is a double one only if it has to be."""
        disc, arcs = self._disc, []
        jumps: list[tuple[PointType, float, float]] = [
            ("jump", disc.jump_height, 0.0),
            ("double_jump", disc.double_jump_height, SECOND_JUMP),
        ]
        for to in chain(*self.terrain.ledges.values()):
            self.terrain.work += 1
            gap = max(to.left - start.right, start.left - to.right)
            for kind, height, wait in jumps:
                if to != start and (drop := height - (start.y - to.y)) > _HEADROOM:
                    seconds = wait + disc.jump_speed / rules.GRAVITY + seconds_to_fall(drop, 0.0)
                    if gap < seconds * self.top_speed:
                        arcs.append(_Arc(kind, to, seconds))
                        break
        return arcs

    def _under(self, ledge: Ledge, height: float) -> list[float]:
        """The x of each diamond that a jump of this height might reach from rest."""
        reach = self._disc.radius + rules.DIAMOND_TIP
        highest = ledge.y - self._disc.radius - reach - height
        in_reach = (x for x, y in self.terrain.diamonds if highest < y < ledge.y)
        return [x for x in in_reach if ledge.left - reach < x < ledge.right + reach]

    def _diamonds_above(self, ledge: Ledge) -> list[float]:
        return self._under(ledge, self._disc.double_jump_height)

    def _low_diamonds(self, ledge: Ledge) -> list[float]:
        return self._under(ledge, self._disc.jump_height - _HEADROOM)

    def center(self, place: Place) -> Point:
        return place.x, place.ledge.y - place.size

    def _fits(self, place: Place) -> bool:
        return place.ledge.left <= place.x <= place.ledge.right  # its ledges end where it meets an obstacle

    def _touched(self, place: Place) -> int:
        return self._disc.touched(*self.center(place), _TOUCH_MARGIN)

    def _landmarks(self, ledge: Ledge) -> Iterable[float]:
        return self.diamonds_above(ledge)

    def _landing(self, flight: Flight, point: PathPoint) -> tuple[Place, PathPoint]:
        to = self.nearest(flight.ledge, flight.rest, self._disc.radius)
        assert to
        return to, replace(point, landing=(round(flight.x, 1), self.center(to)[1]))
