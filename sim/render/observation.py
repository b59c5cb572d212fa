"""What a learning agent is shown, in an environment and in the graph alike. docs/learning.md lists it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from geofriends.msgs.game import Level, Role, State, characters_of
from geofriends.sim.levels.ledges import Array, Run, plainly
from geofriends.sim.render.egocentric import Egocentric
from geofriends.sim.render.pixels import Pixels
from geofriends.sim.render.scenes import Scenes, scene_of
from geofriends.sim.render.sensors import Readings, Sensors, bounds_for
from geofriends.sim.render.signposts import Signposts

Observation = Any  # an array, or a dict of them
ObservationName = Literal["sensors", "egocentric", "pixels"]

FRAME_SKIP = 4


def checked_observation(name: ObservationName) -> ObservationName:
    if name not in get_args(ObservationName):
        raise ValueError(f"observation must be 'sensors', 'egocentric' or 'pixels', not {name!r}")
    return name


class Observer:
    """Observes some games, each on one of these levels. By default it needs only numpy.

    `run` may compile its loops, which changes no number. `bounds` are those of the sensors.
    """

    def __init__(
        self,
        name: ObservationName,
        levels: Sequence[Level],
        role: Role,
        games: int = 1,
        run: Run = plainly,
        bounds: tuple[Readings, Readings] | None = None,
    ) -> None:
        self._name, self._levels, self._role, self._games, self._run = name, levels, role, games, run
        self._read: tuple[Scenes, list[Array]] | None = None
        if name == "sensors":
            self._sensors = Sensors(levels, bounds or bounds_for(levels))
        elif name == "pixels":
            self._pixels = Pixels(levels, run)
        else:
            self._views = [Egocentric(levels, who, run) for who in characters_of(role)]

    def observe_all(self, scenes: Scenes) -> Observation:
        """A row for each game. In it, a team's egocentric observation has a row for each character."""
        if self._name == "sensors":
            return self._sensors.observe(scenes)
        if self._name == "pixels":
            return self._pixels.observe(scenes)
        views = [
            view.observe(scenes, each) for view, each in zip(self._views, self.signposts(scenes), strict=True)
        ]
        return np.stack(views, axis=1) if self._role == "both" else views[0]

    def observe(self, state: State) -> Observation:
        """For one game of one level."""
        return first_of(self.observe_all(scene_of(state)))

    def signposts(self, scenes: Scenes) -> list[Array]:
        """For each character. The shaped reward reads them too, so the last are kept."""
        if not self._read or self._read[0] is not scenes:
            self._read = scenes, [each.read(scenes) for each in self._signposts]
        return self._read[1]

    @cached_property
    def _signposts(self) -> list[Signposts]:
        return [Signposts(self._levels, who, self._games, self._run) for who in characters_of(self._role)]


def first_of(observations: Observation) -> Observation:
    if isinstance(observations, dict):
        return {key: each[0] for key, each in observations.items()}
    return observations[0]
