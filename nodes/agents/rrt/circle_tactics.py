"""The circle's tactics: go left, go right, jump up, and jump to a platform."""

from collections.abc import Iterable
from random import Random

from msgspec.structs import replace

from geofriends.msgs.game import Circle, Point, Rectangle
from geofriends.msgs.path import PathPoint, PointType
from geofriends.nodes.agents.body.disc import Disc
from geofriends.nodes.agents.body.flight import Flight
from geofriends.nodes.agents.body.geometry import clamp, sign
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.sim import rules

from .domain import Domain, Place, Step

_OVER_THE_EDGE = 0.5  # of the draws towards a drop
_FROM_THE_EDGE = 0.3  # of the jumps towards a drop, since the widest gaps allow no other take-off
_SLOWEST = 15.0  # px/s
_ERRORS = ((3.0, 3.0), (-3.0, -3.0))  # px and px/s that a take-off may be off by
_TOUCH_MARGIN, _WALL_MARGIN = 8.0, 4.0  # px
_ON_THE_GROUND = 4.0  # px
_BOUNCING = 40.0  # px/s


def go_left(d: "CircleDomain", x: Place, random: Random) -> Step | None:
    return _go(d, x, -1, random)


def go_right(d: "CircleDomain", x: Place, random: Random) -> Step | None:
    return _go(d, x, 1, random)


def jump_up(d: "CircleDomain", x: Place, random: Random) -> Step | None:
    """A jump from rest, at or near the foot of a diamond."""
    if not (above := d.diamonds_above(x.ledge)):
        return None
    start = d.nearest(x.ledge, random.choice(above) + random.gauss(0, x.size / 2), x.size)
    return start and d.launch("diamond_above", start, start.x, 0.0)


def jump_to_platform(d: "CircleDomain", x: Place, random: Random) -> Step | None:
    """A running jump from a random take-off at a random speed. It may come down on its own platform."""
    way, stops = random.choice((-1, 1)), d.stops(x.ledge)
    from_the_edge = x.ledge.drops(way) and random.random() < _FROM_THE_EDGE
    take_off = stops[-1 if way > 0 else 0] if from_the_edge else random.choice(stops)
    if not x.ledge.drops(way) and abs(x.ledge.end(way) - take_off) < _WALL_MARGIN:
        return None
    return _run(d, "jump", x, take_off, way, random)


def _go(d: "CircleDomain", x: Place, way: int, random: Random) -> Step | None:
    if x.ledge.drops(way) and random.random() < _OVER_THE_EDGE:
        return _run(d, "fall", x, x.ledge.end(way) + way, way, random)
    return d.go(x, way, random)


def _run(d: "CircleDomain", kind: PointType, x: Place, at: float, way: int, random: Random) -> Step | None:
    fastest = min(d.fastest(x.ledge, at, way), 0.98 * d.motion.top_speed)
    speed = int(min(fastest, random.uniform(_SLOWEST, 1.15 * fastest)))  # long jumps need all there is
    start = d.run_up(x, at, way * speed) if speed else None
    return start and d.launch(kind, start, at, way * speed)


class CircleDomain(Domain):
    tactics = (go_left, go_right, jump_up, jump_to_platform)

    def __init__(self, disc: Disc, step: float) -> None:
        super().__init__(disc.terrain, disc.motion, step)
        self._disc, self.sizes, self.pace = disc, (disc.radius,), 0.8 * disc.motion.top_speed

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
        fly = self._disc.roll_off if kind == "fall" else self._disc.jump
        if (flight := fly(x, y, velocity)) is None:
            return None

        def assess() -> float:
            # An edge is where it is, but a jump may come early or late.
            at = [x if kind == "fall" else clamp(x + dx, ledge.left, ledge.right) for dx, _ in _ERRORS]
            others = (fly(x, y, velocity + dv) for x, (_, dv) in zip(at, _ERRORS, strict=True))
            return flight.risk + sum(map(flight.risk_from, others))

        to, point = self._landing(flight, PathPoint(x, y, kind, start.size, velocity))
        seconds = flight.seconds + abs(velocity) / self.motion.acceleration
        return Step(start, to, seconds, flight.diamonds, point, flight.trail, assess)

    def _diamonds_above(self, ledge: Ledge) -> list[float]:
        reach = self._disc.radius + rules.DIAMOND_TIP
        highest = ledge.y - self._disc.radius - reach - self._disc.jump_speed**2 / (2 * rules.GRAVITY)
        in_reach = (x for x, y in self.terrain.diamonds if highest < y < ledge.y)
        return [x for x in in_reach if ledge.left - reach < x < ledge.right + reach]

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
