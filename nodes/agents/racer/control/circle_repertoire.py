"""The manoeuvres that the circle tries."""

import numpy as np

from geofriends.nodes.agents.racer.control.manoeuvres import SHORTEST, Manoeuvre
from geofriends.nodes.agents.racer.model import GRACE
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, UP

_BRIEFEST, _LONGEST = 2, 70  # frames of a timed move
_SECOND_JUMP = int(GRACE) - 2  # as late as is safe, for the most height


def planned() -> list[Manoeuvre]:
    """What the planner tries from every node. Those with the same first move stand together."""
    rolls = [
        Manoeuvre(move, SHORTEST, NONE, 0, last, 0)
        for move, back in ((LEFT, RIGHT), (RIGHT, LEFT))
        for last in (move, back)
    ]
    lasts = NONE, LEFT, RIGHT
    return rolls + [
        Manoeuvre(UP, 1, NONE, 0, last, 0, second_jump=second_jump)
        for second_jump in (0, _SECOND_JUMP)
        for last in lasts
    ]


def drawn(random: np.random.Generator, count: int) -> list[Manoeuvre]:
    """Random ones, for the pilot. Half of them jump, and some of those jump twice."""
    moves = random.choice([LEFT, RIGHT, LEFT, RIGHT, NONE], (count, 3)).tolist()
    frames = (_BRIEFEST + _LONGEST * random.random((count, 2)) ** 2).astype(int).tolist()
    boosts = (random.integers(2, _SECOND_JUMP + 1, count) * (random.random(count) < 0.4)).tolist()
    return [
        Manoeuvre(first, a, UP, 1, last, 0, second_jump=boosts[i])
        if i % 2
        else Manoeuvre(first, a, second, b, last, 0)
        for i, ((first, second, last), (a, b)) in enumerate(zip(moves, frames, strict=True))
    ]
