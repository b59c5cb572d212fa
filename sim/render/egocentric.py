"""The `egocentric` observation: what is round a character, as numbers from −1 to 1."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from geofriends.msgs.game import CHARACTERS, Character, Level
from geofriends.sim import rules
from geofriends.sim.levels.ledges import Array, Run
from geofriends.sim.render.scenes import Joined, Scenes, diamonds_of, joined, part

_RAYS, _NEAREST = 24, 3
_BODY = {"x": 300, "y": 300, "vx": 200, "vy": 200, "size": 100}
# A value is shown as value / (|value| + scale), which is finest near zero and never leaves its range.
_SCALES = {
    **_BODY,
    "time_left": 10,
    **{f"ray{i}": 150 for i in range(_RAYS)},  # clockwise from straight down
    **{
        f"diamond{i}_{name}": scale
        for i in range(_NEAREST)
        for name, scale in (("is_there", 1), ("x", 150), ("y", 150))
    },
    **{f"partner_{name}": scale for name, scale in _BODY.items()},
    **{"seconds": 5, "lost": 1},  # from here on, the signpost
    **{"flight_seconds": 1, "flight_catches": 1, "landing_x": 150, "landing_y": 150},
    **{"room_left": 100, "room_right": 100},
    **{"hop_seconds": 0.5, "hop_x": 80, "hop_vx": 200, "hop_vy": 200, "hop_end_x": 200, "hop_end_y": 200},
}
COLUMNS = tuple(_SCALES)
_SCALE = np.array([*_SCALES.values()], np.float32)
_RAY, _DIAMOND, _PARTNER, _SIGN = map(COLUMNS.index, ("ray0", "diamond0_is_there", "partner_x", "seconds"))

_TURNS = np.arange(_RAYS) * math.tau / _RAYS
# Rounded, so that each machine has the same. No ray runs exactly along an edge.
_PER_X, _PER_Y = (
    (1 / (each.round(6) + 1e-12)).astype(np.float32) for each in (-np.sin(_TURNS), np.cos(_TURNS))
)
_ZERO = np.float32(0)

_OPPOSITES = {f"ray{i}": f"ray{-i % _RAYS}" for i in range(_RAYS)} | {
    "room_left": "room_right",
    "room_right": "room_left",
}
_MIRROR_ORDER = np.array([COLUMNS.index(_OPPOSITES.get(name, name)) for name in COLUMNS])
_MIRROR_SIGN = np.array([-1 if name.endswith("x") else 1 for name in COLUMNS], np.float32)


def mirrored(observation: Array) -> Array:
    """What it would be if left and right were exchanged. It may be a batch."""
    return np.asarray(observation[..., _MIRROR_ORDER] * _MIRROR_SIGN)


class Surroundings(NamedTuple):
    character: int
    solids: Joined  # left, top, right and bottom
    diamonds: Array
    time_limits: Array


class Egocentric:
    def __init__(self, levels: Sequence[Level], character: Character, run: Run) -> None:
        boxes = ([(e.x, e.y, e.right, e.bottom) for e in level.obstacles_for(character)] for level in levels)
        solids = joined([np.array(each, float).reshape(-1, 4) for each in boxes])
        time_limits = np.array([level.time_limit for level in levels], float)
        self._surroundings = Surroundings(
            CHARACTERS.index(character), solids, diamonds_of(levels), time_limits
        )
        self._run = run

    def observe(self, scenes: Scenes, signposts: Array) -> Array:
        observations = np.zeros((len(signposts), len(COLUMNS)), np.float32)
        self._run(look_all, self._surroundings, *scenes, signposts, observations)
        return observations


def look_all(
    around: Surroundings,
    levels: Array,
    bodies: Array,
    is_left: Array,
    seconds: Array,
    signposts: Array,
    observations: Array,
) -> None:
    for game in range(len(levels)):
        level, row = levels[game], observations[game]
        own, partner = bodies[game, around.character], bodies[game, 1 - around.character]
        x, y = own[0], own[1]
        row[0], row[1] = x - rules.ARENA_WIDTH / 2, y - rules.ARENA_HEIGHT / 2
        row[2], row[3], row[4], row[5] = own[2], own[3], own[4], around.time_limits[level] - seconds[game]
        cast_rays(around.solids.rows[part(around.solids, level)], x, y, row[_RAY:_DIAMOND])
        list_nearest(around.diamonds[level], is_left[game], x, y, row[_DIAMOND:_PARTNER])
        for i in range(len(partner) if partner[4] else 0):
            row[_PARTNER + i] = partner[i] - (own[i] if i < 2 else 0.0)
        for i in range(len(row) - _SIGN):
            row[_SIGN + i] = signposts[game, i]
        for i in range(len(row)):
            row[i] /= abs(row[i]) + _SCALE[i]


def cast_rays(solids: Array, x: float, y: float, lengths: Array) -> None:
    """By the slab method: a ray is in a box while it is between both pairs of its sides."""
    left, top, right, bottom = seen_from(x, y, rules.LEFT, rules.TOP, rules.RIGHT, rules.FLOOR)
    for i in range(_RAYS):
        lengths[i] = min(max(left * _PER_X[i], right * _PER_X[i]), max(top * _PER_Y[i], bottom * _PER_Y[i]))
    for k in range(len(solids)):
        left, top, right, bottom = seen_from(x, y, solids[k, 0], solids[k, 1], solids[k, 2], solids[k, 3])
        for i in range(_RAYS):
            a, b, c, d = left * _PER_X[i], right * _PER_X[i], top * _PER_Y[i], bottom * _PER_Y[i]
            enters, leaves = max(min(a, b), min(c, d), _ZERO), min(max(a, b), max(c, d), lengths[i])
            lengths[i] = enters if enters <= leaves else lengths[i]


def seen_from(x: float, y: float, left: float, top: float, right: float, bottom: float) -> tuple[Any, ...]:
    """In single precision, so that the processor casts several rays at once."""
    return np.float32(left - x), np.float32(top - y), np.float32(right - x), np.float32(bottom - y)


def list_nearest(diamonds: Array, is_left: Array, x: float, y: float, rows: Array) -> None:
    """An insertion sort into a few rows of 1, x and y."""
    for i in range(len(diamonds)):
        there, dx, dy = 1.0 if is_left[i] else 0.0, diamonds[i, 0] - x, diamonds[i, 1] - y
        for k in range(0, len(rows), 3):
            was_there, other_x, other_y = (
                np.float64(rows[k]),
                np.float64(rows[k + 1]),
                np.float64(rows[k + 2]),
            )
            if there and (not was_there or dx * dx + dy * dy < other_x * other_x + other_y * other_y):
                rows[k], rows[k + 1], rows[k + 2], there, dx, dy = there, dx, dy, was_there, other_x, other_y
