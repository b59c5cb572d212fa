"""The level as one character meets it: boxes, the ledges on top of them, and diamonds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from geofriends.msgs.game import Obstacle, Point
from geofriends.nodes.agents.body.geometry import Box, Span, merged, with_border
from geofriends.sim import rules

_CELL = 32
_FAR = 1000.0
_NAMED = 5  # diamonds in a message
_LOOK_WORK = 6  # what a look costs besides the boxes that it finds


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


class Terrain:
    """`reach` is the furthest that the character extends from its centre, along either axis.

    `work` counts the boxes and diamonds that it has handed out, so that a search can limit its effort.
    """

    def __init__(self, obstacles: Iterable[Obstacle], diamonds: Iterable[Point], reach: float) -> None:
        self.boxes = [Box(o.x, o.y, o.right, o.bottom) for o in with_border(obstacles)]
        self.diamonds = tuple(diamonds)
        self.ledges: dict[float, list[Ledge]] = {}
        self.work = 0
        self._reach = reach
        self._cells: dict[tuple[float, float], tuple[list[Box], list[tuple[int, Point]]]] = {}

    def near(self, x: float, y: float) -> tuple[list[Box], list[tuple[int, Point]]]:
        """The boxes, and the diamonds with their bits, that a character centred here might touch."""
        cell = x // _CELL, y // _CELL
        if cell not in self._cells:
            x, y, reach = (cell[0] + 0.5) * _CELL, (cell[1] + 0.5) * _CELL, self._reach + _CELL / 2
            boxes = overlapping(self.boxes, x, y, reach, reach)
            reach += rules.DIAMOND_TIP
            near = [i for i, (a, b) in enumerate(self.diamonds) if max(abs(a - x), abs(b - y)) < reach]
            self._cells[cell] = boxes, [(1 << i, self.diamonds[i]) for i in near]
        boxes, diamonds = found = self._cells[cell]
        self.work += _LOOK_WORK + len(boxes) + len(diamonds) // 2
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
            ground, blocked = merged(tops[y]), merged(shadows)
            self.ledges[y] = [
                ledge
                for (_, left), (right, _) in pairwise(blocked)
                for ledge in _ledges_between(left, right, y, ground, bridge)
            ]


def indices(diamonds: int) -> tuple[int, ...]:
    """Sets of diamonds are integers, with one bit for each."""
    return tuple(i for i in range(diamonds.bit_length()) if diamonds >> i & 1)


def named(diamonds: dict[int, Point]) -> str:
    """For the message of a planner that cannot reach them."""
    places = [f"({x:.0f}, {y:.0f})" for x, y in diamonds.values()]
    more = f" and {len(places) - _NAMED} more" if places[_NAMED:] else ""
    return f"the diamond{'s' * (len(places) > 1)} at {' and '.join(places[:_NAMED])}{more}"


def overlapping(boxes: list[Box], x: float, y: float, half_w: float, half_h: float) -> list[Box]:
    left, top, right, bottom = x - half_w, y - half_h, x + half_w, y + half_h
    return [b for b in boxes if b.left < right and b.right > left and b.top < bottom and b.bottom > top]


def _ledges_between(start: float, end: float, y: float, ground: list[Span], bridge: float) -> Iterator[Ledge]:
    pieces = [(max(left, start), min(right, end)) for left, right in ground if left < end and right > start]
    holes = [(left, right) for (_, left), (right, _) in pairwise(pieces)]
    for left, right in merged(pieces, bridge):
        gaps = tuple(hole for hole in holes if left < hole[0] < right)
        yield Ledge(y, left, right, left > start, right < end, gaps)
