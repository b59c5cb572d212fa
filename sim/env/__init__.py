"""Importing this registers geofriends/Circle-v0 and geofriends/Rectangle-v0 with Gymnasium."""

from typing import Any

import gymnasium
from gymnasium import spaces

from geofriends.msgs.game import CHARACTERS, MOVES, Character, Engine
from geofriends.sim import rules
from geofriends.sim.env.environment import Environment, narrowed
from geofriends.sim.env.level_sets import Levels, Worlds
from geofriends.sim.render.observation import FRAME_SKIP, Observation


class GeometryFriendsEnv(Environment, gymnasium.Env[Observation, int]):
    """One character plays. docs/gymnasium.md lists the observations."""

    def __init__(
        self,
        character: Character,
        world: Worlds | None = None,
        level: Levels | None = None,
        frame_skip: int = FRAME_SKIP,
        noise: float = True,
        render_mode: str | None = None,
        action_delay: int = rules.ACTION_DELAY,
        physics: Engine = "pymunk",
    ) -> None:
        """Each reset draws one of the levels that `world` and `level` name; either may be a list."""
        super().__init__(character, world, level, frame_skip, noise, render_mode, action_delay, physics)
        self.character = character
        self.action_space = spaces.Discrete(len(MOVES[character]))  # type: ignore[assignment]
        self.observation_space = self._observation_space()  # type: ignore[assignment]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options={"level": n}` chooses the level for this episode."""
        chosen, seed = self._chosen_level(options), narrowed(seed)
        super().reset(seed=seed)
        self._begin(chosen, seed)
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        reward = self._play({self.character: action})
        # The time limit is a rule of the game, and is observed: it terminates, and nothing truncates.
        return self._observe(), reward, self.game.state.over, False, self._info()


for _character in CHARACTERS:
    gymnasium.register(
        f"geofriends/{_character.title()}-v0",
        f"{__name__}:GeometryFriendsEnv",
        kwargs={"character": _character},
        # A wrapper's shallow copy would share the game. The environment makes these checks itself.
        order_enforce=False,
        disable_env_checker=True,
    )
