"""How each thing in a run's picture looks. Each has a shape of its own, to tell it apart in grey print."""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from geofriends.msgs.agent import Marker
from geofriends.msgs.game import Character, Circle, Point, Rectangle, State
from geofriends.sim import rules
from geofriends.sim.render import picture
from geofriends.sim.render.key import Symbol
from geofriends.sim.render.picture import COLORS
from geofriends.sim.render.shapes import Disc, Line, Polygon, Shape, Text, along, box

RED, BY_HAND = "#d90d0d", "#f76707"
_RULING = "#6b7a9090"  # seen on the sky and on black
_DASHES = ((7, 4), (2, 3), (14, 4))  # a dash and a gap, in steps of 2 px


def replan(at: Point, size: float) -> Iterator[Shape]:
    yield Disc(at, 0.45 * size, COLORS["black"], "#ffffff")
    yield Disc(at, 0.25 * size, "#ffffff")


def swap(at: Point, size: float) -> Iterator[Shape]:
    (x, y), half = at, 0.4 * size
    yield Polygon(box((x - half, y - half), (x + half, y + half)), COLORS["black"], "#ffffff")


def failed(at: Point, size: float) -> Iterator[Shape]:
    (x, y), arm = at, 0.4 * size
    for color, width in (("#ffffff", size / 3), (RED, size / 5)):
        yield from (Line([(x - arm, y - down), (x + arm, y + down)], color, width) for down in (arm, -arm))


def dropped(at: Point, size: float) -> Iterator[Shape]:
    (x, y), half = at, 0.5 * size
    yield Polygon([(x - half, y - 0.8 * half), (x + half, y - 0.8 * half), (x, y + half)], RED, "#ffffff")


CHANGES: dict[str, tuple[str, Symbol]] = {
    "replan": ("replan", replan),
    "swap": ("change of planner", swap),
    "failed": ("failed plan", failed),
    "dropped": ("dropped plan", dropped),
}


def grid() -> Iterator[Shape]:
    """A line every 50 px, and on the border the coordinate of every second."""
    for x in range(50, round(rules.RIGHT), 50):
        yield Line([(x, rules.TOP), (x, rules.FLOOR)], _RULING, 0.7 if x % 100 else 1.6)
        if x % 100 == 0:
            yield Text((x, rules.FLOOR + rules.LEFT / 2), str(x), "#ffffff", 18, centered=True)
    for y in range(50, round(rules.FLOOR), 50):
        yield Line([(rules.LEFT, y), (rules.RIGHT, y)], _RULING, 0.7 if y % 100 else 1.6)
        if y % 100 == 0:
            yield Text((rules.LEFT / 2, y), str(y), "#ffffff", 18, centered=True)


def ring(at: Point, radius: float) -> Iterator[Shape]:
    """Round a diamond that was missed."""
    angles = (math.tau * step / 48 for step in range(50))
    points = [(at[0] + radius * math.cos(angle), at[1] + radius * math.sin(angle)) for angle in angles]
    yield Line(points, RED, max(2, radius / 11))


def diamond(caught: bool, missed: bool = False) -> Symbol:
    def symbol(at: Point, size: float) -> Iterator[Shape]:
        yield picture.diamond(at, caught, (0.6 if missed else 0.75) * size)
        yield from ring(at, 0.62 * size) if missed else ()

    return symbol


def character(who: Character, faint: bool) -> Symbol:
    def symbol(at: Point, size: float) -> Iterator[Shape]:
        if who == "circle":
            return picture.characters(State(circle=Circle(*at, radius=size / 2)), faint)
        return picture.characters(State(rectangle=Rectangle(*at, width=size, height=size)), faint)

    return symbol


def dashed(marker: Marker, style: int) -> Marker:
    """A path as dashes, of a length that tells one planner's from another's. Style 0 is a solid line."""
    if marker.shape != "path" or marker.labels or not style:
        return marker
    dash, gap = _DASHES[(style - 1) % len(_DASHES)]
    points = [*along(marker.points, 2), *marker.points[-1:]]
    starts = range(0, len(points) - 1, dash + gap)
    ends = [points[i] for start in starts for i in (start, min(start + dash, len(points) - 1))]
    return replace(marker, shape="segments", points=ends)


def sample(markers: Sequence[Marker], style: int = 0) -> Symbol:
    """Stands for a layer in the key: the first of its markers of each shape, in small."""

    def symbol(at: Point, size: float) -> Iterator[Shape]:
        (x, y), wide, high = at, 0.9 * size, 0.45 * size
        line = [(x - wide, y), (x + wide, y)]
        places = {"boxes": [(x - wide, y - high), (x + wide, y + high)], "segments": line, "path": line}
        for shape, points in (places | {"dots": [at]}).items():
            if marker := next((each for each in markers if each.shape == shape), None):
                small = replace(marker, points=points, size=min(marker.size, 0.3 * size), labels=[])
                yield from picture.marker_shapes(dashed(small, style))

    return symbol
