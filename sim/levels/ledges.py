"""A rough map of where a character can get alone: the spots where it can stand, and the hops between them.

The character is a point that flies through a grid, in which each obstacle has grown by the character's size.
The rectangle's hops stand for its stretching, its tipping onto steps and its running over gaps.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geofriends.msgs.game import Character, Level
from geofriends.sim import rules

Array = NDArray[Any]
Run = Callable[..., None]  # calls a function on shared data and on rows, as `plainly` does

KNOWN_DIAMONDS = 63  # a set of diamonds is an integer
CELL_WIDTH, CELL_HEIGHT = 16, 8
SOLID, AIR, BY_A_DIAMOND = -3, -2, -1  # any other cell has the number of its spot
X, Y, FIRST, LAST, REACH = range(5)  # of a spot: its ledge's end spots, and the diamonds that it leads to
START, END, VX, VY, COST, CATCH = range(6)  # of a hop; its cost is in ms

_XS = np.arange(CELL_WIDTH // 2, rules.ARENA_WIDTH, CELL_WIDTH)
_YS = np.arange(CELL_HEIGHT // 2, rules.ARENA_HEIGHT, CELL_HEIGHT)
_HALF: dict[Character, int] = {"circle": 35, "rectangle": 21}  # px, less a little for the grid's coarseness
_TOUCH = 58.0  # px from a diamond's centre
_TICK_MS, _MOST_TICKS = 60, 100
_TICK = _TICK_MS / 1000
ACCELERATION, _STANDING_START = 110.0, 45.0  # px/s² along a ledge, and the px/s that need no run-up
_RUN_UP_MS, _HOP_MS, _RISK_MS = 5, 1500, 700  # for each px/s, for any hop, and for each near miss
_SPEEDS = range(-180, 181, 45)
_LAUNCHES: dict[Character, Array] = {
    "circle": np.array([(vx, vy) for vy in (-rules.jump_speed(), 0) for vx in _SPEEDS], int),
    "rectangle": np.array(
        [(0, -285), *((vx, -215) for vx in _SPEEDS), *((vx, 0) for vx in range(-270, 271, 45))]
    ),
}


class Ledges(NamedTuple):
    cells: Array
    spots: Array
    hops: Array


def plainly(function: Callable[..., None], shared: Any, *rows: Array) -> None:
    function(shared, *rows)


def map_ledges(level: Level, character: Character, run: Run = plainly) -> Ledges:
    cells, spots, is_rim = _survey(level, character)
    launches, diamonds = _LAUNCHES[character], np.array(level.diamonds[:KNOWN_DIAMONDS], float).reshape(-1, 2)
    flights = np.zeros((len(spots), len(launches), 3), np.int64)
    run(try_launches, (cells, diamonds, launches), spots, flights)
    end, ms, catch = flights.transpose(2, 0, 1)

    # A hop is risky if one from a spot nearby, or a little faster or slower, ends otherwise.
    ledge, (vx, vy) = spots[end, FIRST], launches.T
    misses = 6 * is_rim[end] * (ms > 0)
    for shift, axis in ((1, 0), (2, 0), (-1, 0), (-2, 0), (1, 1), (-1, 1)):
        other_ledge, other_catch = (np.roll(each, shift, axis) for each in (ledge, catch))
        misses += ((other_ledge != ledge) | (catch & ~other_catch != 0)) & (vy != 0)
    cost = ms + _RUN_UP_MS * abs(vx) + _HOP_MS * (ms > 0) + _RISK_MS * misses

    behind = abs(spots[:, X, None] - np.where(vx > 0, *spots[spots[:, [FIRST, LAST]].T, X][..., None]))
    has_run_up = (vx**2 <= 2 * ACCELERATION * behind) | (abs(vx) <= _STANDING_START)
    is_useful = (ledge != spots[:, FIRST, None]) | (catch != 0)
    start, launch = np.nonzero((end >= 0) & has_run_up & is_useful & ~(is_rim[:, None] & (vy != 0)))
    hops = np.column_stack(
        [start, end[start, launch], launches[launch], cost[start, launch], catch[start, launch]]
    )
    _mark_reach(spots, hops)
    return Ledges(cells, spots, hops)


def _survey(level: Level, character: Character) -> tuple[Array, Array, Array]:
    """The cells, the spots, and which of those overhang their ledge."""
    half = _HALF[character]
    is_solid, is_firm = np.zeros((2, len(_YS), len(_XS)), bool)
    for box in [*rules.border(rules.LEFT), *level.obstacles_for(character)]:
        rows = _between(_YS, box.y - half, box.bottom + half)
        is_solid[rows, _between(_XS, box.x - half, box.right + half)] = True
        is_firm[rows, _between(_XS, box.x - CELL_WIDTH / 2, box.right + CELL_WIDTH / 2)] = True
    row, column = np.nonzero(~is_solid[:-1] & is_solid[1:])
    cells, near = np.full(is_solid.shape, AIR, np.int16), _TOUCH + CELL_WIDTH / 2
    for x, y in level.diamonds:
        cells[_between(_YS, y - near, y + near), _between(_XS, x - near, x + near)] = BY_A_DIAMOND
    cells[is_solid] = SOLID
    cells[row, column] = np.arange(len(row))
    is_first = cells[row, column - 1] < 0
    first, last = np.flatnonzero(is_first), np.flatnonzero(cells[row, column + 1] < 0)
    ledge = is_first.cumsum() - 1
    spots = np.column_stack([_XS[column], _YS[row], first[ledge], last[ledge], np.zeros_like(row)])
    return cells, spots, ~is_firm[row + 1, column]


def _between(centres: Array, low: float, high: float) -> slice:
    return slice(*centres.searchsorted((low, high)))


def _mark_reach(spots: Array, hops: Array) -> None:
    reach, (start, end) = np.zeros(len(spots), np.int64), spots[hops[:, [START, END]].T, FIRST]
    while (gain := (hops[:, CATCH] | reach[end]) & ~reach[start]).any():
        np.bitwise_or.at(reach, start, gain)
    spots[:, REACH] = reach[spots[:, FIRST]]


def try_launches(shared: tuple[Array, Array, Array], spots: Array, flights: Array) -> None:
    cells, diamonds, launches = shared
    for i in range(len(spots)):
        for k in range(len(launches)):
            x, y, vx, vy = (
                float(spots[i, X]),
                float(spots[i, Y]),
                float(launches[k, 0]),
                float(launches[k, 1]),
            )
            if vy == 0 and vx != 0:  # it rolls off the end of its ledge, if this is one
                x += CELL_WIDTH if vx > 0 else -CELL_WIDTH
                if not SOLID < cell_at(cells, x, y) < 0:
                    flights[i, k, 0] = -1
                    continue
            flights[i, k, 0], flights[i, k, 1], flights[i, k, 2], _ = fly(cells, diamonds, x, y, vx, vy)


def fly(
    cells: Array, diamonds: Array, x: float, y: float, vx: float, vy: float
) -> tuple[int, int, int, float]:
    """The spot on which it lands, or −1; the ms until then; the diamonds that it touches; and its last vx."""
    (x, y), catch = freed(cells, x, y), 0
    cell = cell_at(cells, x, y)
    if cell == SOLID:
        return -1, 0, 0, vx
    for tick in range(_MOST_TICKS):
        for i in range(len(diamonds) if cell != AIR else 0):
            dx, dy = diamonds[i, 0] - x, diamonds[i, 1] - y
            if dx * dx + dy * dy < _TOUCH * _TOUCH:
                catch |= 1 << i
        drift, fall = vx * _TICK, (vy + rules.GRAVITY * _TICK / 2) * _TICK
        ahead = cell_at(cells, x + drift, y + fall)
        if ahead != SOLID and (cell < 0 or fall < 0):
            x, y, vy, cell = x + drift, y + fall, vy + rules.GRAVITY * _TICK, ahead
        elif fall >= 0 and (cell >= 0 or cell_at(cells, x, y + fall) == SOLID):
            y = float(_YS[int(y * (1 / CELL_HEIGHT))])  # from an edge, rounding could skip a cell
            while SOLID < cell < 0:
                y += CELL_HEIGHT
                cell = cell_at(cells, x, y)
            return cell, tick * _TICK_MS, catch, vx
        elif cell_at(cells, x, y + fall) == SOLID:
            vy *= -rules.RESTITUTION
        else:
            y, vx, vy = y + fall, vx * -rules.RESTITUTION, vy + rules.GRAVITY * _TICK
            cell = cell_at(cells, x, y)
    return -1, 0, catch, vx


def freed(cells: Array, x: float, y: float) -> tuple[float, float]:
    """A real body gets a little way into the grid's square corners. This leads it out."""
    for steps in range(5):
        up, aside = steps * CELL_HEIGHT, steps * CELL_WIDTH
        for dx, dy in ((0, -up), (-aside, 0), (aside, 0), (0, up)):
            if cell_at(cells, x + dx, y + dy) != SOLID:
                return x + dx, y + dy
    return x, y


def cell_at(cells: Array, x: float, y: float) -> int:
    row, column = int(y * (1 / CELL_HEIGHT)), int(x * (1 / CELL_WIDTH))
    return int(cells[row, column]) if 0 <= row < len(_YS) and 0 <= column < len(_XS) else SOLID
