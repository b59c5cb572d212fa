"""The manoeuvres that the rectangle tries."""

import numpy as np

from geofriends.nodes.agents.racer.control.manoeuvres import BRAKE, NEAREST_GAP, SHORTEST, Manoeuvre
from geofriends.sim.compiled.world import DOWN, LEFT, NONE, RIGHT, UP

_BRIEFEST, _LONGEST = 2, 70  # frames of a timed move
_BOB = 22  # frames
STRIDE = 2 * SHORTEST  # frames; the planner tries longer manoeuvres only near a roof


def planned() -> list[Manoeuvre]:
    """What the planner tries from every node. Those with the same first move stand together."""
    choices = [
        (move, last, steadied)
        for move, back in ((LEFT, RIGHT), (RIGHT, LEFT))
        for last, steadied in ((move, 0), (move, 1), (NONE, 1), (back, 1))
    ]
    choices += [(morph, last, 1) for morph in (UP, DOWN) for last in (NONE, LEFT, RIGHT)]
    slides = [Manoeuvre(first, STRIDE, NONE, 0, last, steadied) for first, last, steadied in choices]
    bob = Manoeuvre(UP, _BOB, DOWN, _BOB, NONE, 1)  # for a diamond between two low roofs
    into_pockets = [Manoeuvre(UP, _LONGEST, NONE, 0, last, 1) for last in (LEFT, RIGHT)]
    return [*slides, bob, *into_pockets] + [
        Manoeuvre(NONE, 0, NONE, 0, last, 1, NEAREST_GAP) for last in (NONE, LEFT, RIGHT, DOWN)
    ]


def drawn(random: np.random.Generator, count: int) -> list[Manoeuvre]:
    """Random ones, for the pilot."""
    moves = [LEFT, RIGHT, LEFT, RIGHT, NONE, UP, DOWN]
    first, second = random.choice(moves, (2, count))
    first_frames, second_frames = (_BRIEFEST + _LONGEST * random.random((2, count)) ** 2).astype(int)
    last, steady = random.choice([*moves, BRAKE], count), random.integers(0, 2, count)
    rows = np.column_stack([first, first_frames, second, second_frames, last, steady])
    return [Manoeuvre(*row) for row in rows.tolist()]
