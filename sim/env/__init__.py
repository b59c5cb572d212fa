"""Importing this registers geofriends/Circle-v0, Rectangle-v0 and Both-v0 with Gymnasium."""

from typing import Any

import gymnasium
import numpy as np

from geofriends.msgs.game import ROLES
from geofriends.sim.env.environment import Environment
from geofriends.sim.env.task import narrowed
from geofriends.sim.render.observation import Observation


class GeometryFriendsEnv(Environment, gymnasium.Env[Observation, Any]):
    """One learner plays a character, or both. docs/learning.md describes it."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        """The arguments are `Task`'s."""
        super().__init__(*arguments, **named)
        self.action_space = self._action_space(self.character)
        self.observation_space = self._observation_space(self.character)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options={"level": n}` chooses the level for this episode."""
        chosen, seed = self._chosen_level(options), narrowed(seed)
        super().reset(seed=seed)
        self._begin(chosen, seed)
        return self._observe(), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self.character == "both" and np.shape(action) != (2,):
            raise ValueError(
                f"expected the circle's action and the rectangle's, as in [0, 0], not {action!r}"
            )
        reward = self._play(
            dict(zip(self.characters, action if self.character == "both" else [action], strict=True))
        )
        # The time limit is a rule of the game: it terminates, and nothing truncates.
        return self._observe(), reward, self._states[-1].over, False, self._info()


for _role in ROLES:
    gymnasium.register(
        f"geofriends/{_role.title()}-v0",
        f"{__name__}:GeometryFriendsEnv",
        vector_entry_point=f"{__name__}.vector:GeometryFriendsVectorEnv",
        kwargs={"character": _role},
        # A wrapper's shallow copy would share the game. The environment makes these checks itself.
        order_enforce=False,
        disable_env_checker=True,
    )
