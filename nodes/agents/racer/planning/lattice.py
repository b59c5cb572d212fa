"""The grid of standing states: a ledge's height, x, speed and size.

Upside down, the rectangle keeps its height. Such states have a layer of their own, after the other sizes.
"""

from typing import NamedTuple

import numpy as np

from geofriends.nodes.agents.racer.model import UPRIGHT, UPSIDE_DOWN
from geofriends.sim import rules
from geofriends.sim.compiled.jit import inner
from geofriends.sim.compiled.rectangle import SLOP
from geofriends.sim.compiled.world import UP, Array, Body, World, is_clear

CORNERS = 8
_CIRCLE_SPEEDS = [10.0, 20.0, 30.0, 45.0, *(20.0 * i for i in range(3, 11)), 225.0, 270.0]
_REBOUNDS = [0.0, 70.0, 170.0]
_RECTANGLE_SPEEDS = [30.0, 60.0, 95.0, 135.0, 180.0, 230.0, 285.0, 345.0, 420.0, 520.0]
_HEIGHTS = [52.0, 70.0, 100.0, 145.0, 199.0]
_SAME_SIZE = 0.1  # of the way to the next
_ON_LEDGE, _SAME_HEIGHT = 3.0, 0.5  # px


class Lattice(NamedTuple):
    """A key numbers a place in the grid; only the places that can be reached are nodes."""

    ledges: Array
    columns: Array
    speeds: Array
    sizes: Array  # the rectangle's heights, or the speeds at which the circle rebounds
    nodes: Array  # by key; 0 for none
    radius: float


class Cell(NamedTuple):
    """A state between places: the lowest one's key, and how far it is towards the next on each axis."""

    key: int
    x: float
    speed: float
    size: float


def build_lattice(world: World, spacing: float, size: float) -> Lattice:
    """`size` is the circle's radius, or the rectangle's height when upside down. With 0, it has no nodes."""
    tops = np.unique(world.solids[:, 1].round())
    ledges = tops[(tops > rules.TOP) & (tops <= rules.FLOOR)]
    columns = np.linspace(rules.LEFT, rules.RIGHT, round((rules.RIGHT - rules.LEFT) / spacing) + 1)
    forward = np.array(_CIRCLE_SPEEDS if world.is_circle else _RECTANGLE_SPEEDS)
    speeds = np.concatenate([-forward[::-1], [0.0], forward])
    sizes = np.array(_REBOUNDS if world.is_circle else [*_HEIGHTS, size], float)
    places = len(ledges) * len(columns) * len(speeds) * len(sizes)
    return Lattice(ledges, columns, speeds, sizes, np.zeros(places, np.int32), float(size))


@inner
def morphs_to(lattice: Lattice, height: float, morph: int) -> int:
    """How many morphs take the rectangle to the next of the lattice's heights; 0 if there is none."""
    for i in range(len(lattice.sizes) - 1):
        other = lattice.sizes[i if morph == UP else len(lattice.sizes) - 2 - i]
        shrunk = rules.RECTANGLE_AREA * (1 / height - 1 / other) if morph == UP else height - other
        if shrunk >= rules.MORPH_STEP:
            return int(shrunk / rules.MORPH_STEP + 0.5)
    return 0


@inner
def locate(world: World, lattice: Lattice, body: Body) -> Cell:
    """The cell of a body that stands on a ledge. Its key is −1 if there is none."""
    sole = body.y + (body.size if world.is_circle else body.size / 2)
    ledge, beyond = _between(lattice.ledges, sole)
    ledge += beyond > 0.5
    if abs(lattice.ledges[ledge] - sole) > _ON_LEDGE:
        return Cell(-1, 0.0, 0.0, 0.0)
    column, x = _between(lattice.columns, body.x)
    speed, faster = _between(lattice.speeds, body.vx)
    last, measure = len(lattice.sizes) - 1, -body.vy if world.is_circle else body.size
    size, larger = _between(lattice.sizes[: last + world.is_circle], measure)
    if body.turns == UPSIDE_DOWN:
        size, larger = last, 0.0
        if lattice.sizes[size] and abs(lattice.sizes[size] - body.size) > _SAME_HEIGHT:
            return Cell(-1, 0.0, 0.0, 0.0)
    larger = min(max((larger - _SAME_SIZE) / (1 - 2 * _SAME_SIZE), 0.0), 1.0)
    key = ((ledge * len(lattice.columns) + column) * len(lattice.speeds) + speed) * len(lattice.sizes) + size
    return Cell(key, x, faster, larger)


@inner
def _between(ticks: Array, value: float) -> tuple[int, float]:
    low, high = 0, len(ticks) - 1
    if high == 0:
        return 0, 0.0
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if ticks[middle] <= value else (low, middle)
    return low, min(max((value - ticks[low]) / (ticks[high] - ticks[low]), 0.0), 1.0)


@inner
def corner(lattice: Lattice, cell: Cell, which: int) -> tuple[int, float]:
    """A corner's key and weight. The key of a corner without weight may be outside the lattice."""
    right, faster, larger = which & 1, which >> 1 & 1, which >> 2
    weight = (cell.x if right else 1 - cell.x) * (cell.speed if faster else 1 - cell.speed)
    weight *= cell.size if larger else 1 - cell.size
    key = cell.key + (right * len(lattice.speeds) + faster) * len(lattice.sizes) + larger
    return key, weight if cell.key >= 0 else 0.0


@inner
def body_at(world: World, lattice: Lattice, key: int) -> tuple[Body, bool]:
    """The state at a place, nudged out of any wall, and whether there is room for it."""
    turns = UPSIDE_DOWN if (key + 1) % len(lattice.sizes) == 0 and not world.is_circle else UPRIGHT
    key, size = key // len(lattice.sizes), lattice.sizes[key % len(lattice.sizes)]
    key, vx = key // len(lattice.speeds), lattice.speeds[key % len(lattice.speeds)]
    ledge, column = lattice.ledges[key // len(lattice.columns)], lattice.columns[key % len(lattice.columns)]
    size, vy = (lattice.radius, -size) if world.is_circle else (size, 0.0)
    x, fits = column, False
    y = ledge - (size if world.is_circle else size / 2 - SLOP)
    for attempt in range(int(lattice.columns[1] - lattice.columns[0]) // 2 + 1 if size else 0):
        x = column + (attempt + 1) // 2 * (2 if attempt % 2 else -2)
        if world.is_circle:
            fits = is_clear(world, x, y, 0.0, 0.0, size - 0.6)
        else:
            fits = is_clear(world, x, y, rules.RECTANGLE_AREA / 2 / size - 0.1, size / 2 - 0.6, 0.0)
        if fits:
            break
    return Body(x, y, vx, vy, 0.0, vx / size if world.is_circle else 0.0, size, 0.0, turns, 0.0), fits
