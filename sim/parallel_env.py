"""The two characters as a PettingZoo parallel environment."""

import warnings
from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from pettingzoo import ParallelEnv

from geofriends.msgs.game import CHARACTERS, Character
from geofriends.sim.env.environment import Environment
from geofriends.sim.env.task import narrowed
from geofriends.sim.render.observation import Observation

Observations = dict[Character, Observation]
Infos = dict[Character, dict[str, Any]]
Flags = dict[Character, bool]


class GeometryFriendsParallelEnv(Environment, ParallelEnv):  # type: ignore[misc]
    """Each agent gets the team's whole reward."""

    metadata = Environment.metadata | {"name": "geofriends_v0"}

    def __init__(self, *arguments: Any, **named: Any) -> None:
        """The arguments are `Task`'s, without the character."""
        super().__init__("both", *arguments, **named)
        self.possible_agents = list(CHARACTERS)
        self.agents: list[Character] = []
        self.observation_spaces = {who: self._observation_space(who) for who in CHARACTERS}
        self.action_spaces = {who: self._action_space(who) for who in CHARACTERS}
        self._whole_space = self._observation_space("both")
        self.state_space = spaces.flatten_space(self._whole_space)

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
        return self._observe_each(), {who: self._info() for who in CHARACTERS}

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
            self._observe_each(),
            dict.fromkeys(CHARACTERS, reward),
            dict.fromkeys(CHARACTERS, over),
            dict.fromkeys(CHARACTERS, False),
            {who: self._info() for who in CHARACTERS},
        )

    def state(self) -> Any:
        """The observation as one vector, for a centralised critic."""
        self._require_game()
        return spaces.flatten(self._whole_space, self._observe())

    def as_action(self, actions: Mapping[Character, int]) -> dict[Character, int]:
        return dict(actions)

    def _observe_each(self) -> Observations:
        if self._observation == "egocentric":
            return dict(zip(CHARACTERS, self._observe(), strict=True))
        return {who: self._observe() for who in CHARACTERS}

    def _on_unknown_option(self, complaint: str) -> None:
        warnings.warn(complaint, stacklevel=5)  # PettingZoo's API test requires that any is accepted


parallel_env = GeometryFriendsParallelEnv
