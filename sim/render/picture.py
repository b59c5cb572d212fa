"""What a picture of a level holds."""

import math
from collections.abc import Iterable, Iterator

from geofriends.msgs.agent import Marker
from geofriends.msgs.game import Level, Point, State
from geofriends.sim import rules
from geofriends.sim.render.lettering import Label, Lettering, one_line, shortened, text_width
from geofriends.sim.render.shapes import Disc, Line, Picture, Polygon, Shape, Text, box, turned

COLORS = {
    "sky": "#dcebf7",
    "black": "#1d2129",
    "yellow": "#f2d544",
    "green": "#57b85f",
    "circle": "#f5cf1b",
    "rectangle": "#2fa843",
    "circle trail": "#1b3a8c",
    "rectangle trail": "#0b7a2b",
    "diamond": "#8d3fd1",
    "caught": "#8d3fd130",
}
_LINE = 2.0  # px; how thick an obstacle of no width or height is drawn
_CAPTION_SIZES = 12, 30  # the least, and the most that the ceiling has room for


def picture(
    level: Level,
    state: State | None = None,
    markers: Iterable[Marker] = (),
    caption: str = "",
    marks: Iterable[Shape] = (),
    lettering: Lettering | None = None,
) -> Picture:
    """The level with the characters as in `state`, or at their start. `marks` go over all but the text."""
    state, markers, lettering = state or rules.start_state(level), list(markers), lettering or Lettering()
    shapes: list[Shape] = [Polygon(box((0, 0), (rules.ARENA_WIDTH, rules.ARENA_HEIGHT)), COLORS["sky"])]
    drawn = [shape for marker in markers for shape in marker_shapes(marker)]
    shapes += [shape for shape in drawn if isinstance(shape, Polygon)]  # first, or they would tint the level
    black_last = sorted(
        (each.thickened(_LINE) for each in level.obstacles), key=lambda obstacle: obstacle.color == "black"
    )
    for obstacle in black_last + rules.border(thickness=rules.LEFT):
        corners = box((obstacle.x, obstacle.y), (obstacle.right, obstacle.bottom))
        shapes.append(Polygon(corners, COLORS[obstacle.color]))
    shapes += [diamond(center, caught) for center, caught in zip(level.diamonds, state.caught, strict=False)]
    shapes += characters(state)
    shapes += [shape for shape in drawn if isinstance(shape, Line)]
    shapes += [shape for shape in drawn if isinstance(shape, Disc)]
    shapes += marks
    shapes += lettering.shapes([label for marker in markers for label in _labels(marker)])
    if caption := one_line(caption):
        shapes.append(_caption(caption, 1.2 * lettering.size))
    return Picture(shapes)


def diamond(center: Point, caught: bool, side: float = rules.DIAMOND_SIDE) -> Polygon:
    corners = turned(center, side, side, rules.DIAMOND_ANGLE)
    return Polygon(corners, COLORS["caught" if caught else "diamond"], COLORS["diamond"] if caught else None)


def characters(state: State, faint: bool = False) -> Iterator[Shape]:
    opacity = "38" if faint else ""
    if body := state.rectangle:
        corners = turned((body.x, body.y), body.width, body.height, body.angle)
        yield Polygon(corners, COLORS["rectangle"] + opacity, COLORS["black"])
    if disc := state.circle:
        yield Disc((disc.x, disc.y), disc.radius, COLORS["circle"] + opacity, COLORS["black"])
        if not faint:
            arm = 0.6 * disc.radius
            spoke = disc.x + arm * math.cos(disc.angle), disc.y + arm * math.sin(disc.angle)
            yield Disc(spoke, disc.radius / 9, COLORS["black"])


def marker_shapes(marker: Marker) -> Iterator[Shape]:
    """Without its labels."""
    points, color = marker.points, marker.color
    pairs = zip(points[::2], points[1::2], strict=False)
    if marker.shape == "path" and len(points) > 1:
        yield Line(points, color, marker.size)
    elif marker.shape == "segments":
        yield from (Line(pair, color, marker.size) for pair in pairs)
    elif marker.shape == "dots":
        yield from (Disc(point, marker.size, color) for point in points)
    elif marker.shape == "boxes":
        yield from (Polygon(box(*pair), color, color[:7] + "80") for pair in pairs)


def _labels(marker: Marker) -> Iterator[Label]:
    points, radius = marker.points, marker.size
    if marker.shape == "boxes":
        pairs = zip(points[::2], points[1::2], strict=False)
        points, radius = [((x + to_x) / 2, (y + to_y) / 2) for (x, y), (to_x, to_y) in pairs], 0
    for point, text in zip(points, marker.labels, strict=False):
        yield Label(point, radius, text, marker.color[:7], marker.layer)


def _caption(text: str, size: float) -> Text:
    """On the ceiling, and as much smaller as it takes to fit."""
    (least, most), room = _CAPTION_SIZES, rules.RIGHT - rules.LEFT
    size = max(least, math.floor(min(size, most, room / max(text_width(text, 1), 1))))
    return Text((rules.LEFT, rules.TOP / 2), shortened(text, size, room), "#ffffff", size)
