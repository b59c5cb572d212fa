"""What a learning agent is shown, in an environment and in the graph alike. docs/gymnasium.md lists it."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geofriends.msgs.game import Circle, Level, Rectangle, State
from geofriends.sim import rules

Observation = dict[str, NDArray[np.float32]]

FRAME_SKIP = 4
_SLOTS = 40  # for diamonds and for obstacles: enough that every official world has the same spaces
_WIDTH, _HEIGHT = rules.ARENA_WIDTH, rules.ARENA_HEIGHT
_OUTSIDE = -40  # px: an official level has a diamond above the arena
_SPEED = 1000  # px/s: a jump and then a fall through the whole arena reach 790; a wedged body shakes faster
_TALLEST = rules.RECTANGLE_AREA / rules.MIN_SIDE
_USUAL_RANGES: dict[str, list[tuple[float, ...]]] = {  # the lowest row and the highest
    "circle": [(0, 0, -_SPEED, -_SPEED, 0), (_WIDTH, _HEIGHT, _SPEED, _SPEED, rules.CIRCLE_MAX_RADIUS)],
    "rectangle": [(0, 0, -_SPEED, -_SPEED, 0), (_WIDTH, _HEIGHT, _SPEED, _SPEED, _TALLEST)],
    "diamonds": [(_OUTSIDE, _OUTSIDE, 0), (_WIDTH, _HEIGHT, 1)],
    "obstacles": [(_OUTSIDE, _OUTSIDE, 0, 0, 0, 0), (_WIDTH, _HEIGHT, _WIDTH, _HEIGHT, 1, 1)],
    "time_left": [(0,), (300,)],
}


def slots_for(levels: Iterable[Level]) -> tuple[int, int]:
    """The rows that hold the diamonds, and the obstacles, of any of these levels."""
    diamonds, obstacles = zip(
        (_SLOTS, _SLOTS), *((len(e.diamonds), len(e.obstacles)) for e in levels), strict=True
    )
    return max(diamonds), max(obstacles)


def bounds_for(levels: Sequence[Level]) -> tuple[Observation, Observation]:
    """The lowest observation and the highest. Each column has its usual range, widened for these levels."""
    diamonds, obstacles = slots_for(levels)
    repeats, contents = {"diamonds": (diamonds, 1), "obstacles": (obstacles, 1)}, list(map(_rows, levels))
    low, high = {}, {}
    for key, usual in _USUAL_RANGES.items():
        rows = np.array(usual + [row for each in contents for row in each.get(key, ())], np.float32)
        low[key], high[key] = (np.tile(end, repeats.get(key, 1)) for end in (rows.min(0), rows.max(0)))
    return low, high


class Observer:
    """Whatever lies beyond `bounds` is shown at them."""

    def __init__(self, level: Level, bounds: tuple[Observation, Observation]) -> None:
        self._time_limit, (self._low, self._high) = level.time_limit, bounds
        rows = _rows(level)
        self._diamonds, self._obstacles = (self._padded(key, rows[key]) for key in ("diamonds", "obstacles"))

    def observe(self, state: State) -> Observation:
        diamonds = self._diamonds.copy()
        for i, caught in enumerate(state.caught):
            if caught:
                diamonds[i] = 0
        return {
            "circle": self._bounded("circle", _sensors(state.circle)),
            "rectangle": self._bounded("rectangle", _sensors(state.rectangle)),
            "diamonds": diamonds,
            "obstacles": self._obstacles.copy(),
            "time_left": self._bounded("time_left", [self._time_limit - state.seconds]),
        }

    def _padded(self, key: str, rows: list[tuple[float, ...]]) -> NDArray[np.float32]:
        padded = np.zeros_like(self._low[key])
        for i, row in enumerate(rows):
            padded[i] = row
        return self._bounded(key, padded)

    def _bounded(self, key: str, values: ArrayLike) -> NDArray[np.float32]:
        return np.minimum(np.maximum(np.array(values, np.float32), self._low[key]), self._high[key])


def _rows(level: Level) -> dict[str, list[tuple[float, ...]]]:
    return {
        "diamonds": [(*point, 1) for point in level.diamonds],
        "obstacles": [
            (box.x, box.y, box.width, box.height, box.blocks("circle"), box.blocks("rectangle"))
            for box in level.obstacles
        ],
        "time_left": [(level.time_limit,)],
    }


def _sensors(body: Circle | Rectangle | None) -> tuple[float, ...]:
    if body is None:
        return (0,) * 5
    return body.x, body.y, body.vx, body.vy, body.radius if isinstance(body, Circle) else body.height
