"""The simplified map (paper, III.A): cells, made by extending every object's edges."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise, product

from geofriends.msgs.game import Obstacle, Point
from geofriends.nodes.agents.body.geometry import Box, Span, merged
from geofriends.sim import rules

Cell = Box
Edge = tuple[Point, Point]

NUDGE = 1e-4  # px; carries a point over an edge

_BLOCK = 6  # lines each way in a block of the index

ARENA = Cell(rules.LEFT, rules.TOP, rules.RIGHT, rules.FLOOR)


class SimplifiedMap:
    """`cells` tile the space that is free for the rectangle, green platforms included."""

    def __init__(self, obstacles: Iterable[Obstacle]) -> None:
        inside = ((Box(o.x, o.y, o.right, o.bottom).clipped(ARENA), o.blocks("rectangle")) for o in obstacles)
        boxes = [(box, solid) for box, solid in inside if box.left < box.right and box.top < box.bottom]
        self.cells = list(_cells([box for box, _ in boxes], [box for box, solid in boxes if solid]))
        self._xs = sorted({cell.left for cell in self.cells})[::_BLOCK]
        self._ys = sorted({cell.top for cell in self.cells})[::_BLOCK]
        self._index: dict[tuple[int, int], list[int]] = defaultdict(list)
        for i, cell in enumerate(self.cells):
            for block in self._blocks(cell):
                self._index[block].append(i)
        self.cell_at, self.neighbours = cache(self._cell_at), cache(self._neighbours)

    def across(self, box: Box) -> list[Cell]:
        """The cells that overlap a box, from left to right."""
        left, top, right, bottom = box
        column = (cell for cell in self._near(box) if cell.left < right and left < cell.right)
        return [cell for cell in column if cell.top < bottom and top < cell.bottom]

    def _blocks(self, box: Box) -> Iterator[tuple[int, int]]:
        columns = range(bisect_right(self._xs, box.left), bisect_right(self._xs, box.right) + 1)
        return product(
            columns, range(bisect_right(self._ys, box.top), bisect_right(self._ys, box.bottom) + 1)
        )

    def _near(self, box: Box) -> list[Cell]:
        return [self.cells[i] for i in sorted({i for block in self._blocks(box) for i in self._index[block]})]

    def _cell_at(self, x: float, y: float) -> Cell | None:
        return next((cell for cell in self._near(Box(x, y, x, y)) if cell.holds(x, y)), None)

    def _neighbours(self, cell: Cell) -> list[tuple[Cell, Edge]]:
        around = Box(cell.left - NUDGE, cell.top - NUDGE, cell.right + NUDGE, cell.bottom + NUDGE)
        return [(other, edge) for other in self.across(around) if (edge := shared_edge(cell, other))]


def shared_edge(first: Cell, second: Cell) -> Edge | None:
    left, top, right, bottom = first.clipped(second)
    touch = (left == right and top < bottom) or (top == bottom and left < right)
    return ((left, top), (right, bottom)) if touch else None


def _horizontal_lines(objects: list[Cell], solids: list[Cell], arena: Cell) -> dict[float, list[Span]]:
    """The paper's two rules: a line follows each edge, and ends at the map's edge or a solid's."""
    lines: dict[float, list[Span]] = {y: [(arena.left, arena.right)] for y in (arena.top, arena.bottom)}
    for box in objects:
        for y in (box.top, box.bottom):
            stops = [x for o in solids if o.top < y < o.bottom for x in (o.left, o.right)]
            left = max((x for x in stops if x <= box.left), default=arena.left)
            right = min((x for x in stops if x >= box.right), default=arena.right)
            lines.setdefault(y, []).append((left, right))
    return {y: merged(lines[y]) for y in sorted(lines)}


def _transposed(box: Cell) -> Cell:
    return Cell(box.top, box.left, box.bottom, box.right)


def _covers(spans: list[Span], at: float) -> bool:
    """The spans are in order, and apart."""
    after = bisect_right(spans, (at, math.inf))
    return after > 0 and at < spans[after - 1][1]


def _cells(objects: list[Cell], solids: list[Cell]) -> Iterator[Cell]:
    """Every line ends on another, so each face is a box: find each by its left side."""
    rows = _horizontal_lines(objects, solids, ARENA)
    columns = _horizontal_lines([*map(_transposed, objects)], [*map(_transposed, solids)], _transposed(ARENA))
    xs = list(columns)
    for left in xs[:-1]:
        blocked = merged((box.top, box.bottom) for box in solids if box.left <= left < box.right)
        further = xs[bisect_right(xs, left) :]
        for low, high in columns[left]:
            ys = [y for y, spans in rows.items() if low <= y <= high and _covers(spans, left)]
            for top, bottom in pairwise(ys):
                if not _covers(blocked, top):
                    yield Cell(left, top, next(x for x in further if _covers(columns[x], top)), bottom)
