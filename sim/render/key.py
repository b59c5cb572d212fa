"""A picture's key: a white strip below the arena that says what each symbol means."""

from collections.abc import Callable, Iterable, Mapping

from geofriends.msgs.game import Point
from geofriends.sim import rules
from geofriends.sim.render.lettering import one_line, shortened, text_width
from geofriends.sim.render.picture import COLORS
from geofriends.sim.render.shapes import Picture, Polygon, Shape, Text, box

Symbol = Callable[[Point, float], Iterable[Shape]]  # drawn about a point, to go with text of a size


def with_key(picture: Picture, symbols: Mapping[str, Symbol], size: float) -> Picture:
    if not symbols:
        return picture
    margin, symbol_width, line = rules.LEFT / 2, 2.1 * size, 1.5 * size
    end = rules.ARENA_WIDTH - margin
    x, y = margin, picture.height + 0.95 * size
    shapes: list[Shape] = []
    for name, symbol in symbols.items():
        text = shortened(one_line(name), size, end - margin - symbol_width)
        width = symbol_width + text_width(text, size)
        if x + width > end and x > margin:
            x, y = margin, y + line
        shapes += symbol((x + 0.9 * size, y), size)
        shapes.append(Text((x + symbol_width, y), text, COLORS["black"], size))
        x += width + 0.9 * size
    height = round(y + 0.95 * size)
    strip = Polygon(box((0, picture.height), (rules.ARENA_WIDTH, height)), "#ffffff")
    return Picture([*picture.shapes, strip, *shapes], height)
