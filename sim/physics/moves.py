"""Many games' moves at once."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geofriends.msgs.game import CHARACTERS, MOVES, Character

_SHAPE = "each character needs a row of moves for each game, all equally long"


def as_numbers(
    circle: ArrayLike | None, rectangle: ArrayLike | None, games: int | None = None
) -> NDArray[np.uint8]:
    """By character, game and frame. A character without moves makes none."""
    given = {
        who: _numbered(who, moves)
        for who, moves in zip(CHARACTERS, (circle, rectangle), strict=True)
        if moves is not None
    }
    if games is not None:  # a batch also takes one move for each game
        given = {who: moves[:, None] if moves.ndim == 1 else moves for who, moves in given.items()}
    shapes = {moves.shape for moves in given.values()} or {(games or 0, 1)}
    shape = shapes.pop()
    if shapes or len(shape) != 2 or games not in (None, shape[0]):
        raise ValueError(_SHAPE)
    numbers = np.zeros((2, *shape), np.uint8)
    for who, moves in given.items():
        numbers[CHARACTERS.index(who)] = moves
    return numbers


def _numbered(who: Character, moves: ArrayLike) -> NDArray[np.integer]:
    try:
        given, names = np.asarray(moves), MOVES[who]
    except ValueError:
        raise ValueError(_SHAPE) from None
    if given.dtype.kind in "iu":
        numbers = given
    else:
        numbers = np.select([given.astype(str) == name for name in names], range(len(names)), -1)
    if numbers.size and not 0 <= numbers.min() <= numbers.max() < len(names):
        wrong = given[(numbers < 0) | (numbers >= len(names))].tolist()[0]
        raise ValueError(f"the {who} has no move {wrong!r}; it has {', '.join(names)}, numbered from 0")
    return numbers
