"""The level as one character meets it: boxes, the ledges on top of them, and diamonds."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from geofriends.msgs.game import Obstacle, Point
from geofriends.sim import rules

CELL = 32
DIAMOND_TIP = rules.DIAMOND_SIDE / math.sqrt(2)  # from its centre to a corner
_FAR = 1000.0

Span = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Ledge(NamedTuple):
    """A level stretch of ground. Each end is a drop or a wall; `gaps` are holes that can be bridged."""

    y: float
    left: float
    right: float
    drops_left: bool
    drops_right: bool
    gaps: tuple[Span, ...] = ()

    def end(self, direction: int) -> float:
        return self.right if direction > 0 else self.left

    def drops(self, direction: int) -> bool:
        return self.drops_right if direction > 0 else self.drops_left

    def margin(self, x: float) -> float:
        """How far `x` is from the nearest drop; negative beyond it."""
        return min(x - self.left if self.drops_left else _FAR, self.right - x if self.drops_right else _FAR)


_BORDERS = (
    Box(-_FAR, rules.FLOOR, rules.RIGHT + _FAR, rules.FLOOR + _FAR),
    Box(-_FAR, -_FAR, rules.RIGHT + _FAR, rules.TOP),
    Box(-_FAR, -_FAR, rules.LEFT, rules.FLOOR + _FAR),
    Box(rules.RIGHT, -_FAR, rules.RIGHT + _FAR, rules.FLOOR + _FAR),
)


class Terrain:
    """`reach` is the furthest that the character extends from its centre, along either axis."""

    def __init__(self, obstacles: Iterable[Obstacle], diamonds: Iterable[Point], reach: float) -> None:
        self.boxes = [*_BORDERS, *(Box(o.x, o.y, o.right, o.bottom) for o in obstacles)]
        self.diamonds = tuple(diamonds)
        self.ledges: dict[float, list[Ledge]] = {}
        self._reach = reach
        self._cells: dict[tuple[float, float], tuple[list[Box], list[tuple[int, float, float]]]] = {}

    def near(self, x: float, y: float) -> tuple[list[Box], list[tuple[int, float, float]]]:
        """The boxes, and the diamonds as (bit, x, y), that a character centred here might touch."""
        cell = x // CELL, y // CELL
        found = self._cells.get(cell)
        if found is None:
            x, y, reach = (cell[0] + 0.5) * CELL, (cell[1] + 0.5) * CELL, self._reach + CELL / 2
            left, top, right, bottom = x - reach, y - reach, x + reach, y + reach
            reach += DIAMOND_TIP
            found = self._cells[cell] = (
                [b for b in self.boxes if b[0] < right and b[2] > left and b[1] < bottom and b[3] > top],
                [(1 << i, a, b) for i, (a, b) in enumerate(self.diamonds) if abs(a - x) < reach > abs(b - y)],
            )
        return found

    def ledge_at(self, x: float, y: float, slack: float = 2.0) -> Ledge | None:
        """The ledge at exactly the height `y` that is within `slack` of `x`."""
        for ledge in self.ledges.get(y, ()):
            if ledge.left - slack <= x <= ledge.right + slack:
                return ledge
        return None

    def ledge_under(self, x: float, y: float, slack: float = 2.0) -> Ledge | None:
        """The first ledge at or below a point."""
        ledges = (self.ledge_at(x, height, slack) for height in self.ledges if height >= y)
        return next(filter(None, ledges), None)

    def find_ledges(self, shadow: Callable[[Box, float], Span | None], bridge: float = 0.0) -> None:
        """`shadow` tells what stretch of the ground at a height a box makes unusable."""
        tops: dict[float, list[Span]] = defaultdict(list)
        for box in self.boxes:
            if rules.TOP < box.top <= rules.FLOOR:
                tops[box.top].append((box.left, box.right))
        for y in sorted(tops):
            shadows = [span for box in self.boxes if box.top < y and (span := shadow(box, y))]
            ground, blocked = _merged(tops[y]), _merged(shadows)
            self.ledges[y] = [
                ledge
                for (_, left), (right, _) in pairwise(blocked)
                for ledge in _ledges_between(left, right, y, ground, bridge)
            ]


def indices(diamonds: int) -> tuple[int, ...]:
    """Sets of diamonds are integers, with one bit for each."""
    return tuple(i for i in range(diamonds.bit_length()) if diamonds >> i & 1)


def sign(value: float) -> int:
    return (value > 0) - (value < 0)


def _merged(spans: Iterable[Span], bridge: float = 0.0) -> list[Span]:
    merged: list[Span] = []
    for left, right in sorted(spans):
        if merged and left <= merged[-1][1] + bridge:
            merged[-1] = merged[-1][0], max(right, merged[-1][1])
        else:
            merged.append((left, right))
    return merged


def _ledges_between(start: float, end: float, y: float, ground: list[Span], bridge: float) -> Iterator[Ledge]:
    pieces = [(max(left, start), min(right, end)) for left, right in ground if left < end and right > start]
    holes = [(left, right) for (_, left), (right, _) in pairwise(pieces)]
    for left, right in _merged(pieces, bridge):
        gaps = tuple(hole for hole in holes if left < hole[0] < right)
        yield Ledge(y, left, right, left > start, right < end, gaps)
