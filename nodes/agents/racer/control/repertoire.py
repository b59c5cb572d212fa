"""The manoeuvres that each character tries, as the rows that compiled code reads."""

from functools import cache

import numpy as np

from geofriends.nodes.agents.racer.control.manoeuvres import BRAKE, NEAREST_GAP, NO_GAP, SHORTEST, Manoeuvre
from geofriends.nodes.agents.racer.model import GRACE
from geofriends.sim.compiled.world import DOWN, LEFT, NONE, RIGHT, UP, Array

SLIDE = 2 * SHORTEST  # frames; the planner tries longer moves only under a roof, near a diamond
_POOL = 4096
_BRIEFEST, _BOB, _LONGEST = 2, 22, 70  # frames of a timed move
_SECOND_JUMP = int(GRACE) - 2  # as late as is safe, for the most height
_LASTS, _WAYS = (NONE, LEFT, RIGHT), ((LEFT, RIGHT), (RIGHT, LEFT))


def planned(is_circle: bool) -> Array:
    """What the planner tries from every node. Those with the same first move stand together."""
    if is_circle:
        rolls = [Manoeuvre(way[0], SHORTEST, NONE, 0, last, 0) for way in _WAYS for last in way]
        jumps = [
            Manoeuvre(UP, 1, NONE, 0, last, 0, NO_GAP, at) for at in (0, _SECOND_JUMP) for last in _LASTS
        ]
        return np.array(rolls + jumps)
    moves = [(move, *rest) for move, back in _WAYS for rest in ((move, 0), (move, 1), (back, 1))]
    moves += [(UP, NONE, 1), *((morph, last, 1) for morph in (UP, DOWN) for last in (LEFT, RIGHT))]
    slides = [Manoeuvre(first, SLIDE, NONE, 0, last, steady) for first, last, steady in moves]
    bob = Manoeuvre(UP, _BOB, DOWN, _BOB, NONE, 1)  # for a diamond between two low roofs
    into_pockets = [Manoeuvre(UP, _LONGEST, NONE, 0, last, 1) for last in (LEFT, RIGHT)]
    drops = [Manoeuvre(NONE, 0, NONE, 0, last, 1, NEAREST_GAP) for last in (*_LASTS, DOWN)]
    return np.array([*slides, bob, *into_pockets, *drops])


@cache
def pool(is_circle: bool) -> Array:
    """Random ones for the pilot, drawn once. Callers share them, and must not change them."""
    random, rows = np.random.default_rng(0), np.tile(Manoeuvre(NONE, 0, NONE, 0, NONE, 0), (_POOL, 1))
    moves = [LEFT, RIGHT, *_LASTS] if is_circle else [LEFT, RIGHT, *_LASTS, UP, DOWN]
    rows[:, [0, 2, 4]] = random.choice(moves, (_POOL, 3))
    rows[:, [1, 3]] = _BRIEFEST + _LONGEST * random.random((_POOL, 2)) ** 2
    if is_circle:  # half of them jump, and half of those jump twice
        rows[::2, 2:4], rows[::4, 7] = (UP, 1), random.integers(2, _SECOND_JUMP + 1, _POOL // 4)
    else:
        rows[::8, 4], rows[:, 5] = BRAKE, random.integers(0, 2, _POOL)
    return rows
