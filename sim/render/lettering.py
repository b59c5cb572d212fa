"""The font of pictures, and where their labels go."""

import io
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from geofriends.msgs.game import Obstacle, Point
from geofriends.sim import rules
from geofriends.sim.render.shapes import Line, Polygon, Shape, Text, along, box

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

TEXT_SIZE = 20.0
_SPARE = 1.12  # an SVG is set in its reader's fonts, and the widest, DejaVu Sans, is this much wider
_CELL = 10  # px, in the map of what a label should rather not hide
_RINGS = (0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12)  # how far a label may be from its point, in text sizes
_WAYS = ((1, -1), (-1, -1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, 1), (0, 1))
_WAYS_BETWEEN = (*product((1, -1), (-0.5, 0.5)), *product((0.5, -0.5), (-1, 1)))
_MOST_LABELS = 500  # more than there is room for


@cache
def _font_file() -> bytes:
    """Noto Sans, which has the Latin, Greek and Cyrillic letters. Pillow's own font has little but ASCII."""
    import pymupdf_fonts  # type: ignore[import-untyped]

    return bytes(pymupdf_fonts.myfont("notos"))


@lru_cache(32)
def font(size: float) -> "FreeTypeFont":
    from PIL import ImageFont

    return ImageFont.truetype(io.BytesIO(_font_file()), size, layout_engine=ImageFont.Layout.BASIC)


def one_line(text: str) -> str:
    """With each accent joined to its letter, which macOS keeps apart in a file's name."""
    return "".join(filter(str.isprintable, unicodedata.normalize("NFC", " ".join(text.split()))))


def text_width(text: str, size: float) -> float:
    return font(100).getlength(text) * size / 100 * _SPARE


def shortened(text: str, size: float, width: float) -> str:
    if text_width(text, size) <= width:
        return text
    text = text[: round(5 * width / size)]
    while text and text_width(text + "…", size) > width:
        text = text[:-1]
    return text + "…"


class Label(NamedTuple):
    """A text about the dot of this `radius` at `at`."""

    at: Point
    radius: float
    text: str
    color: str
    layer: str


class _Room(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "_Room") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def crosses(self, other: "_Room") -> bool:
        within = (
            other.left < self.left < self.right < other.right
            and other.top < self.top < self.bottom < other.bottom
        )
        return self.overlaps(other) and not within

    def nearest(self, point: Point) -> Point:
        return min(max(point[0], self.left), self.right), min(max(point[1], self.top), self.bottom)


class _Layer(NamedTuple):
    labels: list[Label]
    taken: list[_Room]  # by this layer and those before it
    leaders: list[Shape]  # the lines from the points to their labels
    plates: list[Shape]


class Lettering:
    """Sets labels near their points, clear of each other and, where it can, of the `busy` points.

    Later layers never move a label, so one lettering keeps the labels still all through an animation.
    """

    def __init__(
        self, size: float = TEXT_SIZE, busy: Iterable[Point] = (), obstacles: Iterable[Obstacle] = ()
    ) -> None:
        """A label may lie within one of the `obstacles`, but never across its edge."""
        self.size = size
        self._solids = [_Room(each.x, each.y, each.right, each.bottom) for each in obstacles]
        self._busy = {(int(x // _CELL), int(y // _CELL)) for x, y in busy}
        self._layers: list[_Layer] = []  # as they were last set

    def shapes(self, labels: Sequence[Label]) -> list[Shape]:
        """A label for which there is no room is left out."""
        layers: dict[str, list[Label]] = {}
        for label in labels[:_MOST_LABELS]:
            layers.setdefault(label.layer, []).append(label)
        for index, own in enumerate(layers.values()):
            if index == len(self._layers) or self._layers[index].labels != own:
                self._layers[index:] = [self._set(own, self._layers[index - 1].taken if index else [])]
        shown = self._layers[: len(layers)]
        return [line for each in shown for line in each.leaders] + [s for each in shown for s in each.plates]

    def _set(self, labels: list[Label], earlier: Sequence[_Room]) -> _Layer:
        dots = (_Room(x - r, y - r, x + r, y + r) for (x, y), r, *_ in labels if r)
        _, taken, leaders, plates = layer = _Layer(labels, [*earlier, *dots], [], [])
        for label in labels:
            text = shortened(one_line(label.text), self.size, rules.ARENA_WIDTH / 2)
            if not (text and (room := self._room_for(label, text, taken))):
                continue
            left, top, right, bottom = room
            taken += [_Room(left - 2, top - 2, right + 2, bottom + 2), *_leader_rooms(label, room)]
            leaders.append(Line([label.at, room.nearest(label.at)], label.color, self.size / 14))
            # A plate, and not a halo: many of the programs that read SVG paint a halo over its text.
            plates.append(Polygon(box((left, top), (right, bottom)), "#ffffff", label.color + "80"))
            middle = (left + right) / 2, (top + bottom) / 2
            plates.append(Text(middle, text, _legible(label.color), self.size, centered=True))
        return layer

    def _room_for(self, label: Label, text: str, taken: Sequence[_Room]) -> _Room | None:
        width, height = text_width(text, self.size) + 0.3 * self.size, 1.25 * self.size
        best, least = None, math.inf
        for ring in _RINGS:
            if ring >= least:
                break
            for room in _around(label.at, label.radius + 3 + ring * self.size, width, height):
                if not (any(map(room.overlaps, reversed(taken))) or any(map(room.crosses, self._solids))):
                    crosses = any(
                        each.overlaps(other) for each in _leader_rooms(label, room) for other in taken
                    )
                    cost = ring + 12 * self._hidden_share(room) + 3 * crosses
                    best, least = (room, cost) if cost < least else (best, least)
        return best

    def _hidden_share(self, room: _Room) -> float:
        left, top, right, bottom = (int(edge // _CELL) for edge in room)
        cells = list(product(range(left, right + 1), range(top, bottom + 1)))
        return len(self._busy.intersection(cells)) / len(cells)


def _around(point: Point, distance: float, width: float, height: float) -> Iterator[_Room]:
    for across, down in (*_WAYS, *_WAYS_BETWEEN):
        left = point[0] + across * (distance + width / 2) - width / 2
        top = point[1] + down * (distance + height / 2) - height / 2
        if 0 <= left <= rules.ARENA_WIDTH - width and rules.TOP <= top <= rules.ARENA_HEIGHT - height:
            yield _Room(left, top, left + width, top + height)


def _leader_rooms(label: Label, room: _Room) -> list[_Room]:
    """What the line from a point to its label takes up, once it has left the dot."""
    points = along([label.at, room.nearest(label.at)], 8)
    return [
        _Room(x - 3, y - 3, x + 3, y + 3)
        for x, y in points
        if math.dist((x, y), label.at) > label.radius + 10
    ]


def _legible(color: str) -> str:
    """Darkened until it stands out from white."""
    red, green, blue = channels = bytes.fromhex(color[1:7])
    share = min(1.0, 80 / (0.3 * red + 0.59 * green + 0.11 * blue + 1))
    return "#" + bytes(round(each * share) for each in channels).hex()
