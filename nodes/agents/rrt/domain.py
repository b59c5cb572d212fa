"""The paper's domain `d`: the places where a character can rest, and the ground between them."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from random import Random
from typing import Any, NamedTuple

from geofriends.msgs.game import Circle, Point, Rectangle
from geofriends.msgs.path import PathPoint
from geofriends.nodes.agents.body.flight import RISK_SECONDS
from geofriends.nodes.agents.body.geometry import clamp, sign
from geofriends.nodes.agents.body.motion import Motion
from geofriends.nodes.agents.body.terrain import Ledge, Terrain

EDGE_MARGIN = 12.0  # px between a drop and the nearest place to rest
_FEWEST_STEPS = 6  # a short ledge gets shorter steps
_STOP_WORK = 6  # in the units of `Terrain.work`
_CONTACT = 4.0  # px at the end of a run-up, in which it may meet the step that it runs at


class Place(NamedTuple):
    """Standing at `x` on a ledge. `size` is the rectangle's height, or the circle's radius."""

    x: float
    ledge: Ledge
    size: float


@dataclass(frozen=True)
class Step:
    """One use of a tactic. It goes along the ground to `start`, and from there makes the move at `point`."""

    start: Place
    to: Place
    seconds: float = 0.0
    diamonds: int = 0
    point: PathPoint | None = None
    trail: tuple[Point, ...] = ()
    assess: Callable[[], float] = lambda: 0.0

    @cached_property
    def risk(self) -> float:
        """0 is safe, and 1 a likely miss. It takes more flights, so it is worked out only if asked for."""
        return self.assess()

    @cached_property
    def cost(self) -> float:
        return self.seconds + RISK_SECONDS * self.risk


Tactic = Callable[[Any, Place, Random], Step | None]  # given the character's own kind of domain


class Domain(ABC):
    """Made anew for each plan."""

    tactics: tuple[Tactic, ...]
    sizes: tuple[float, ...]
    pace: float  # px/s along the ground, with starting and stopping

    def __init__(self, terrain: Terrain, motion: Motion, step: float) -> None:
        self.terrain, self.motion, self.step = terrain, motion, step
        self.stops, self.fits, self.touched = cache(self._stops), cache(self._fits), cache(self._touched)
        self.slide, self.is_clear, self.way = cache(self._slide), cache(self._is_clear), cache(self._way)
        self.diamonds_above = cache(self._diamonds_above)

    @abstractmethod
    def come_to_rest(self, body: Circle | Rectangle) -> Step | None:
        """The step to x_init, from a body that may be moving or in the air."""

    @abstractmethod
    def center(self, place: Place) -> Point: ...

    @abstractmethod
    def _fits(self, place: Place) -> bool:
        """Whether the character stands there inside the borders and clear of every obstacle."""

    @abstractmethod
    def _touched(self, place: Place) -> int:
        """The diamonds that the character is sure to touch there."""

    @abstractmethod
    def _diamonds_above(self, ledge: Ledge) -> list[float]:
        """The x of each diamond that it might reach from rest on a ledge."""

    @abstractmethod
    def _landmarks(self, ledge: Ledge) -> Iterable[float]:
        """Places on a ledge that the fixed steps must not skip."""

    def can_make(self, step: Step) -> bool:
        """Whether its run-up is clear, and there is room where it ends."""
        point = step.point
        end = point.x - _CONTACT * sign(point.velocity) if point and point.velocity else step.start.x
        return self.fits(step.to) and self.is_clear(step.start, end)

    def go(self, x: Place, way: int, random: Random) -> Step | None:
        """A random number of fixed steps in the direction `way`."""
        stops = self.stops(x.ledge)
        ahead = stops[bisect_right(stops, x.x) :] if way > 0 else stops[: bisect_left(stops, x.x)]
        if not ahead:
            return None
        to = Place(random.choice(ahead), x.ledge, x.size)
        return Step(to, to, diamonds=self.touched(to))

    def places_near(self, ledge: Ledge, x: float, size: float, within: float) -> Iterator[Place]:
        """The stops where the character fits, nearest to `x` first."""
        stops = sorted(self.stops(ledge), key=lambda stop: abs(stop - x))
        self.terrain.work += len(stops)
        places = (Place(stop, ledge, size) for stop in stops if abs(stop - x) <= within)
        return filter(self.fits, places)

    def nearest(self, ledge: Ledge, x: float, size: float, within: float = math.inf) -> Place | None:
        return next(self.places_near(ledge, x, size, within), None)

    def fastest(self, ledge: Ledge, x: float, way: int) -> float:
        """The most speed in the direction `way` for which there is a run-up to `x`."""
        room = (x - self.stops(ledge)[0 if way > 0 else -1]) * way
        return math.sqrt(max(0.0, room) / self.motion.run_up(1.0))

    def run_up(self, on: Place, x: float, velocity: float) -> Place | None:
        """The nearest stop from which the character passes `x` at `velocity`."""
        stops, distance = self.stops(on.ledge), self.motion.run_up(velocity)
        i = bisect_right(stops, x - distance) - 1 if velocity > 0 else bisect_left(stops, x + distance)
        return Place(stops[i], on.ledge, on.size) if 0 <= i < len(stops) else None

    def _stops(self, ledge: Ledge) -> list[float]:
        """The fixed steps along a ledge, from left to right."""
        inset = min(EDGE_MARGIN, (ledge.right - ledge.left) / 2)
        left, right = ledge.left + inset * ledge.drops_left, ledge.right - inset * ledge.drops_right
        count = max(_FEWEST_STEPS, math.ceil((right - left) / self.step))
        even = (round(left + (right - left) * i / count, 1) for i in range(count + 1))
        return sorted({clamp(x, left, right) for x in (*even, *self._landmarks(ledge))})

    def _passed(self, start: Place, x: float) -> Iterator[Place]:
        stops, (low, high) = self.stops(start.ledge), sorted((start.x, x))
        for stop in stops[bisect_left(stops, low) : bisect_right(stops, high)]:
            self.terrain.work += _STOP_WORK
            yield Place(stop, start.ledge, start.size)

    def _is_clear(self, start: Place, x: float) -> bool:
        return all(map(self.fits, self._passed(start, x)))

    def _slide(self, start: Place, to: Place) -> Step:
        """Along the ground, with the diamonds that it passes."""
        diamonds = 0
        for place in self._passed(start, to.x):
            diamonds |= self.touched(place)
        return Step(start, to, abs(to.x - start.x) / self.pace, diamonds)

    def _way(self, start: Place, to: Place) -> list[Step] | None:
        """The direct way between two places on one ledge."""
        alike = start.ledge == to.ledge and start.size == to.size
        return [self.slide(start, to)] if alike and self.is_clear(start, to.x) else None
