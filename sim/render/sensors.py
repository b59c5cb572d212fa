"""The `sensors` observation: what the official game tells its agents, in arrays of a fixed size."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from geofriends.msgs.game import Level
from geofriends.sim import rules
from geofriends.sim.render.scenes import Scenes

Readings = dict[str, NDArray[np.float32]]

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


def bounds_for(levels: Sequence[Level]) -> tuple[Readings, Readings]:
    """The lowest observation and the highest. Each column has its usual range, widened for these levels."""
    diamonds, obstacles = slots_for(levels)
    repeats, contents = {"diamonds": (diamonds, 1), "obstacles": (obstacles, 1)}, list(map(_rows, levels))
    low, high = {}, {}
    for key, usual in _USUAL_RANGES.items():
        rows = np.array(usual + [row for each in contents for row in each.get(key, ())], np.float32)
        low[key], high[key] = (np.tile(end, repeats.get(key, 1)) for end in (rows.min(0), rows.max(0)))
    return low, high


class Sensors:
    """Whatever lies beyond `bounds` is shown at them."""

    def __init__(self, levels: Sequence[Level], bounds: tuple[Readings, Readings]) -> None:
        self._low, self._high = (e | {"bodies": np.array([[e["circle"]], [e["rectangle"]]])} for e in bounds)
        self._time_limits = np.array([level.time_limit for level in levels])
        self._diamonds, self._obstacles = (self._padded(key, levels) for key in ("diamonds", "obstacles"))

    def observe(self, scenes: Scenes) -> Readings:
        diamonds = self._diamonds.take(scenes.level, 0)
        diamonds[:, : scenes.is_left.shape[1]][~scenes.is_left] = 0
        bodies = self._bounded("bodies", scenes.bodies.swapaxes(0, 1))
        time_left = self._time_limits.take(scenes.level) - scenes.seconds
        return {
            "circle": bodies[0],
            "rectangle": bodies[1],
            "diamonds": diamonds,
            "obstacles": self._obstacles.take(scenes.level, 0),
            "time_left": self._bounded("time_left", time_left[:, None]),
        }

    def _padded(self, key: str, levels: Sequence[Level]) -> NDArray[np.float32]:
        padded = np.zeros((len(levels), *self._low[key].shape))
        for layer, level in zip(padded, levels, strict=True):
            for i, row in enumerate(_rows(level)[key]):
                layer[i] = row
        return self._bounded(key, padded)

    def _bounded(self, key: str, values: NDArray[np.float64]) -> NDArray[np.float32]:
        return np.minimum(np.maximum(values.astype(np.float32, order="C"), self._low[key]), self._high[key])


def _rows(level: Level) -> dict[str, list[tuple[float, ...]]]:
    return {
        "diamonds": [(*point, 1) for point in level.diamonds],
        "obstacles": [
            (box.x, box.y, box.width, box.height, box.blocks("circle"), box.blocks("rectangle"))
            for box in level.obstacles
        ],
        "time_left": [(level.time_limit,)],
    }
