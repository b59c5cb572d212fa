"""The flat shapes that a picture is made of, and that any backend can paint."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from geofriends.msgs.game import Point
from geofriends.sim import rules


@dataclass
class Polygon:
    points: Sequence[Point]
    fill: str
    outline: str | None = None


@dataclass
class Line:
    points: Sequence[Point]
    color: str
    width: float


@dataclass
class Disc:
    center: Point
    radius: float
    fill: str
    outline: str | None = None


@dataclass
class Text:
    at: Point  # the left end of its middle line, or the centre of that
    text: str
    color: str
    size: float
    centered: bool = False

    @property
    def baseline(self) -> float:
        return self.at[1] + 0.35 * self.size


Shape = Polygon | Line | Disc | Text


@dataclass
class Picture:
    """Shapes from back to front, in the game's pixels. It is as wide as the arena, and may go on below it."""

    shapes: list[Shape]
    height: int = rules.ARENA_HEIGHT


def box(first: Point, second: Point) -> list[Point]:
    return [first, (second[0], first[1]), second, (first[0], second[1])]


def turned(center: Point, width: float, height: float, angle: float) -> list[Point]:
    cos, sin = math.cos(angle), math.sin(angle)
    corners = box((-width / 2, -height / 2), (width / 2, height / 2))
    return [(center[0] + x * cos - y * sin, center[1] + x * sin + y * cos) for x, y in corners]


def along(points: Sequence[Point], spacing: float) -> Iterator[Point]:
    """Evenly spaced points on a line. A stretch that is far longer than the arena is left out."""
    ahead = 0.0
    for (x, y), (to_x, to_y) in pairwise(points):
        length = math.hypot(to_x - x, to_y - y)
        if length > 10 * rules.ARENA_WIDTH:
            continue
        while ahead < length:
            yield x + (to_x - x) * ahead / length, y + (to_y - y) * ahead / length
            ahead += spacing
        ahead -= length
