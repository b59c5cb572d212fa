"""What a learning agent is shown, in an environment and in the graph alike. docs/gymnasium.md lists it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from geofriends.msgs.game import Circle, Level, Rectangle, State
from geofriends.sim.levels import MAX_COORDINATE

Observation = dict[str, NDArray[np.float32]]

FRAME_SKIP = 4
BOUND = 2.0 * MAX_COORDINATE
_SLOTS = 40  # for diamonds and for obstacles: enough that every official world has the same spaces


def slots_for(levels: Iterable[Level]) -> tuple[int, int]:
    """The rows that hold the diamonds, and the obstacles, of any of these levels."""
    diamonds, obstacles = zip(
        (_SLOTS, _SLOTS), *((len(e.diamonds), len(e.obstacles)) for e in levels), strict=True
    )
    return max(diamonds), max(obstacles)


class Observer:
    def __init__(self, level: Level, slots: tuple[int, int]) -> None:
        self._time_limit = level.time_limit
        self._diamonds, self._obstacles = (
            np.zeros((slots[0], 3), np.float32),
            np.zeros((slots[1], 6), np.float32),
        )
        for i, point in enumerate(level.diamonds):
            self._diamonds[i] = *point, 1
        for i, box in enumerate(level.obstacles):
            self._obstacles[i] = (
                box.x,
                box.y,
                box.width,
                box.height,
                box.blocks("circle"),
                box.blocks("rectangle"),
            )

    def observe(self, state: State) -> Observation:
        diamonds = self._diamonds.copy()
        for i, caught in enumerate(state.caught):
            if caught:
                diamonds[i] = 0
        return {
            "circle": _sensors(state.circle),
            "rectangle": _sensors(state.rectangle),
            "diamonds": diamonds,
            "obstacles": self._obstacles.copy(),
            "time_left": np.array([max(0, self._time_limit - state.seconds)], np.float32),
        }


def _sensors(body: Circle | Rectangle | None) -> NDArray[np.float32]:
    if body is None:
        return np.zeros(5, np.float32)
    size = body.radius if isinstance(body, Circle) else body.height
    return np.array(
        [min(max(each, -BOUND), BOUND) for each in (body.x, body.y, body.vx, body.vy, size)], np.float32
    )
