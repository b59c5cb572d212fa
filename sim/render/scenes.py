"""What agents sense of some games, as arrays. Every observation is made from this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geofriends.msgs.game import Circle, Level, Rectangle, State
from geofriends.sim.levels.ledges import Array


class Scenes(NamedTuple):
    """Each array has a row for each game."""

    level: Array  # its place in a list of levels
    bodies: Array  # x, y, vx, vy and size, of the circle and of the rectangle; zeros for one that is absent
    is_left: Array  # for each diamond of the level that has the most
    seconds: Array

    def count_left(self) -> Array:
        return np.asarray(self.is_left @ np.ones(self.is_left.shape[1], int))  # far quicker than `sum`


def scene_of(state: State) -> Scenes:
    """One game, of a list of one level."""
    bodies = np.array([[_sensors(state.circle), _sensors(state.rectangle)]], float)
    return Scenes(np.zeros(1, np.int64), bodies, ~np.array([state.caught], bool), np.array([state.seconds]))


def diamonds_of(levels: Sequence[Level]) -> Array:
    return stacked([np.array(level.diamonds, float).reshape(-1, 2) for level in levels])


def stacked(arrays: Sequence[Array]) -> Array:
    """Padded with zeros to one shape."""
    stack = np.zeros((len(arrays), *np.max([each.shape for each in arrays], axis=0)), arrays[0].dtype)
    for layer, each in zip(stack, arrays, strict=True):
        layer[tuple(map(slice, each.shape))] = each
    return stack


class Joined(NamedTuple):
    """Arrays end to end, for those whose lengths differ much."""

    rows: Array
    starts: Array


def joined(arrays: Sequence[Array]) -> Joined:
    return Joined(np.concatenate(arrays), np.cumsum([0, *map(len, arrays)]))


def part(whole: Joined, i: int) -> slice:
    return slice(whole.starts[i], whole.starts[i + 1])


def _sensors(body: Circle | Rectangle | None) -> tuple[float, ...]:
    if body is None:
        return (0,) * 5
    return body.x, body.y, body.vx, body.vy, body.radius if isinstance(body, Circle) else body.height
