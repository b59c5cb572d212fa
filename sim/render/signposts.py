"""Finds a character's way to its next diamond on the map of ledges, keeping clear of dead ends."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geofriends.msgs.game import CHARACTERS, Character, Level
from geofriends.sim import rules
from geofriends.sim.levels.ledges import (
    ACCELERATION,
    CATCH,
    CELL_HEIGHT,
    CELL_WIDTH,
    COST,
    END,
    FIRST,
    KNOWN_DIAMONDS,
    LAST,
    REACH,
    SOLID,
    START,
    VX,
    VY,
    Array,
    Ledges,
    Run,
    X,
    Y,
    cell_at,
    fly,
    map_ledges,
)
from geofriends.sim.render.scenes import Joined, Scenes, joined, part

_TOP_SPEED, _MS_A_SPOT = 200.0, 90  # along a ledge
_DETOUR_MS = 2500  # a hop that costs this much more is not worth it at any speed
_LOST_MS = 60_000  # for a diamond that a hop puts out of reach
_NO_WAY = 10**9
_TO_GO, _BY_HOP, _HOP, _HOP_VX = range(4)  # of a spot's way: the fewest ms, and those by its own best hop


class Signpost(NamedTuple):
    """Its present flight, if any, and then its next hop. Each place is an offset from the one before."""

    seconds: float  # to the next diamond
    lost: float  # diamonds to which it finds no way
    flight_seconds: float
    flight_catches: float
    landing_x: float
    landing_y: float
    room_left: float  # on the ledge that it lands on
    room_right: float
    hop_seconds: float  # of the run-up
    hop_x: float
    hop_vx: float
    hop_vy: float
    hop_end_x: float
    hop_end_y: float


class Atlas(NamedTuple):
    character: int
    cells: Array
    spots: Joined
    hops: Joined
    diamonds: Joined


class Signposts:
    """For one character in each of some games."""

    def __init__(self, levels: Sequence[Level], character: Character, games: int, run: Run) -> None:
        cells, spots, hops = zip(*(map_ledges(level, character, run) for level in levels), strict=True)
        diamonds = [np.array(level.diamonds, float).reshape(-1, 2) for level in levels]
        self._atlas = Atlas(
            CHARACTERS.index(character), np.array(cells), *map(joined, (spots, hops, diamonds))
        )
        self._run = run
        self._ways = np.zeros((games, max(map(len, spots)), 4), np.int32)
        self._solved = np.full((games, 2), -1)  # the level and the diamonds that those are for

    def read(self, scenes: Scenes) -> Array:
        """A `Signpost` in each row."""
        signs = np.empty((len(self._ways), len(Signpost._fields)))
        self._run(read_all, self._atlas, *scenes[:3], self._ways, self._solved, signs)
        return signs


def read_all(
    atlas: Atlas, levels: Array, bodies: Array, is_left: Array, ways: Array, solved: Array, signs: Array
) -> None:
    for game in range(len(levels)):
        level, left = levels[game], 0
        spots, hops = atlas.spots.rows[part(atlas.spots, level)], atlas.hops.rows[part(atlas.hops, level)]
        diamonds = atlas.diamonds.rows[part(atlas.diamonds, level)]
        for i in range(min(is_left.shape[1], KNOWN_DIAMONDS)):
            left |= 1 << i if is_left[game, i] else 0
        if solved[game, 0] != level or solved[game, 1] != left:
            solved[game, 0], solved[game, 1] = level, left
            find_ways(spots, hops, left, ways[game])
        ledges, body = Ledges(atlas.cells[level], spots, hops), bodies[game, atlas.character]
        # The map's rectangle lies flat. The real one may stand on either side, whatever its height says.
        longest = max(body[4], rules.RECTANGLE_AREA / body[4]) if atlas.character else rules.MIN_SIDE
        sign = signpost(
            ledges, ways[game], diamonds, left, is_left[game], body, (longest - rules.MIN_SIDE) / 2
        )
        for field in range(len(sign)):
            signs[game, field] = sign[field]


def find_ways(spots: Array, hops: Array, left: int, ways: Array) -> None:
    """Bellman and Ford's shortest paths, from every spot to any of the diamonds that are `left`."""
    for i in range(len(spots)):
        ways[i, _TO_GO] = ways[i, _BY_HOP] = _NO_WAY
    has_changed = True
    while has_changed:
        has_changed = False
        for k in range(len(hops)):
            start, end, catch = hops[k, START], hops[k, END], hops[k, CATCH] & left
            if not catch and spots[start, FIRST] == spots[end, FIRST]:
                continue
            ms, way = hops[k, COST] + (0 if catch else ways[end, _TO_GO]), ways[start]
            if ms < way[_BY_HOP]:
                ms += _LOST_MS * count(left & spots[start, REACH] & ~catch & ~spots[end, REACH])
            if ms < way[_BY_HOP]:
                way[_BY_HOP], way[_HOP], way[_HOP_VX], has_changed = ms, k, hops[k, VX], True
                way[_TO_GO] = min(way[_TO_GO], ms)
        for step in (1, -1):  # along each ledge
            for n in range(1, len(spots)):
                i = n if step > 0 else len(spots) - 1 - n
                if spots[i, FIRST] == spots[i - step, FIRST]:
                    ways[i, _TO_GO] = min(ways[i, _TO_GO], ways[i - step, _TO_GO] + _MS_A_SPOT)


def signpost(
    ledges: Ledges, ways: Array, diamonds: Array, left: int, is_left: Array, body: Array, sink: float
) -> Signpost:
    """The body may stand with its centre up to `sink` px above a spot."""
    (cells, spots, hops), x, y = ledges, float(body[0]), float(body[1])
    low = y
    while low < y + sink and cell_at(cells, x, low + CELL_HEIGHT) != SOLID:
        low += CELL_HEIGHT
    spot, ms, catch, vx = fly(cells, diamonds[:KNOWN_DIAMONDS], x, low, float(body[2]), float(body[3]))
    catch, lost, best, run_up_ms, room_left, room_right = catch & left, left & ~catch, -1, 0.0, 0.0, 0.0
    if spot >= 0:
        if ms:
            x, y = float(spots[spot, X]), float(spots[spot, Y])
        first, last = spots[spot, FIRST], spots[spot, LAST]
        room_left = x - spots[spot, X] + (spot - first) * CELL_WIDTH
        room_right, lost = (last - first) * CELL_WIDTH - room_left, lost & ~spots[spot, REACH]
        best, run_up_ms = take_off(ways, first, last, spot, room_left, vx)
    if best >= 0:
        hop, rest = hops[ways[best, _HOP]], ways[best, _BY_HOP] + run_up_ms
        start, end = spots[best], spots[hop[END]]
        way = start[X] - x, float(hop[VX]), float(hop[VY]), float(end[X] - start[X]), float(end[Y] - start[Y])
    else:  # it knows no way, and points straight at the nearest diamond
        dx, dy = nearest(diamonds, is_left, x, y)
        way = dx, 0.0, -rules.jump_speed(rules.CIRCLE_RADIUS), 0.0, dy
        rest = run_up(abs(dx) + abs(dy), 0.0, 0.0)
    outlook = (ms + (0.0 if catch else rest)) / 1000, float(count(lost))
    flight = ms / 1000, 1.0 if catch else 0.0, x - body[0], y - body[1]
    return Signpost(*outlook, *flight, room_left, room_right, run_up_ms / 1000, *way)


def take_off(ways: Array, first: int, last: int, spot: int, along: float, vx: float) -> tuple[int, float]:
    """The ledge's best spot to hop from, or −1, and the ms of the run-up. It is `along` px from the first."""
    best, least, run_up_ms = -1, math.inf, 0.0
    dearest = min(ways[spot, _TO_GO] + _DETOUR_MS, _NO_WAY)
    for i in range(first, last + 1):
        if ways[i, _BY_HOP] + abs(i - spot) * _MS_A_SPOT < dearest:
            ms = run_up((i - first) * CELL_WIDTH - along, vx, float(ways[i, _HOP_VX]))
            if ways[i, _BY_HOP] + ms < least:
                best, least, run_up_ms = i, ways[i, _BY_HOP] + ms, ms
    return best, run_up_ms


def run_up(distance: float, speed: float, final_speed: float) -> float:
    """The fewest ms in which it gets there with that speed: it speeds up one way, and then the other."""
    way = 1.0 if 2 * ACCELERATION * distance > (speed + final_speed) * abs(final_speed - speed) else -1.0
    mean_square = (speed * speed + final_speed * final_speed) / 2
    peak = math.sqrt(max(way * ACCELERATION * distance + mean_square, 0.0))
    excess = max(peak - _TOP_SPEED, 0.0)
    change = 2 * peak - way * (speed + final_speed) + excess * excess * (1 / _TOP_SPEED)
    return change * (1000 / ACCELERATION)


def nearest(diamonds: Array, is_left: Array, x: float, y: float) -> tuple[float, float]:
    least, offset = math.inf, (0.0, 0.0)
    for i in range(len(diamonds)):
        dx, dy = diamonds[i, 0] - x, diamonds[i, 1] - y
        if is_left[i] and dx * dx + dy * dy < least:
            least, offset = dx * dx + dy * dy, (dx, dy)
    return offset


def count(diamonds: int) -> int:
    found = 0
    while diamonds:
        diamonds, found = diamonds & (diamonds - 1), found + 1
    return found
