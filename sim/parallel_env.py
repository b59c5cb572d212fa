"""The two characters as a PettingZoo parallel environment."""

import warnings
from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from pettingzoo import ParallelEnv

from geofriends.msgs.game import CHARACTERS, MOVES, Character, Engine
from geofriends.sim import rules
from geofriends.sim.env.environment import Environment, narrowed
from geofriends.sim.env.level_sets import Levels, Worlds
from geofriends.sim.render.observation import FRAME_SKIP, Observation

Observations = dict[Character, Observation]
Infos = dict[Character, dict[str, Any]]
Flags = dict[Character, bool]


class GeometryFriendsParallelEnv(Environment, ParallelEnv):  # type: ignore[misc]
    """Each agent sees the whole game, and gets the team's whole reward."""

    metadata = Environment.metadata | {"name": "geofriends_v0"}

    def __init__(
        self,
        world: Worlds | None = None,
        level: Levels | None = None,
        frame_skip: int = FRAME_SKIP,
        noise: bool = True,
        render_mode: str | None = None,
        action_delay: int = rules.ACTION_DELAY,
        physics: Engine = "pymunk",
    ) -> None:
        """Each reset draws one of the levels that `world` and `level` name; either may be a list."""
        super().__init__("both", world, level, frame_skip, noise, render_mode, action_delay, physics)
        self.possible_agents = list(CHARACTERS)
        self.agents: list[Character] = []
        self.observation_spaces = {who: self._observation_space() for who in CHARACTERS}
        self.action_spaces = {who: spaces.Discrete(len(MOVES[who])) for who in CHARACTERS}
        self.state_space = spaces.flatten_space(self._observation_space())

    def observation_space(self, agent: Character) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: Character) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """`options={"level": n}` chooses the level for this episode."""
        chosen, seed = self._chosen_level(options), narrowed(seed)
        if seed is not None:
            self.np_random, _ = np_random(seed)
        self._begin(chosen, seed)
        self.agents = list(CHARACTERS)
        return {who: self._observe() for who in CHARACTERS}, {who: self._info() for who in CHARACTERS}

    def step(
        self, actions: Mapping[Character, int]
    ) -> tuple[Observations, dict[Character, float], Flags, Flags, Infos]:
        self._require_game()
        if not self.agents:
            return {}, {}, {}, {}, {}
        if not isinstance(actions, Mapping) or set(actions) != set(CHARACTERS):
            raise ValueError(f"expected actions as in {{'circle': 0, 'rectangle': 0}}, not {actions!r}")
        reward, over = self._play(actions), self.game.state.over
        if over:
            self.agents = []
        return (
            {who: self._observe() for who in CHARACTERS},
            dict.fromkeys(CHARACTERS, reward),
            dict.fromkeys(CHARACTERS, over),
            dict.fromkeys(CHARACTERS, False),
            {who: self._info() for who in CHARACTERS},
        )

    def state(self) -> Any:
        """The observation as one vector, for a centralised critic."""
        self._require_game()
        return spaces.flatten(self.observation_spaces["circle"], self._observe())

    def _on_unknown_option(self, complaint: str) -> None:
        warnings.warn(complaint, stacklevel=4)  # PettingZoo's API test requires that any is accepted


parallel_env = GeometryFriendsParallelEnv
