"""What the Gymnasium and the PettingZoo environments share. docs/gymnasium.md describes it."""

import copy
import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces

from geofriends.msgs.game import MOVES, Character, Engine, Level, Role, characters_of
from geofriends.sim import rules
from geofriends.sim.env.level_sets import Levels, LevelSet, Worlds
from geofriends.sim.game import Game, checked_engine
from geofriends.sim.levels.reading import LevelError
from geofriends.sim.render.observation import FRAME_SKIP, Observation, Observer, bounds_for, slots_for

_ACTIONS = {who: spaces.Discrete(len(moves)) for who, moves in MOVES.items()}


def narrowed(seed: int | None) -> int | None:
    """A vector environment packs the seeds of its infos into int64, so a wider one loses its high bits."""
    return seed % 2**63 if isinstance(seed, int) and seed > 0 else seed


class Environment:
    """The reward is the change in the competition's score."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 25}
    game: Game
    render_mode: str | None

    def __init__(
        self,
        role: Role,
        world: Worlds | None = None,
        level: Levels | None = None,
        frame_skip: int = FRAME_SKIP,
        noise: float = True,
        render_mode: str | None = None,
        action_delay: int = rules.ACTION_DELAY,
        physics: Engine = "pymunk",
    ) -> None:
        """Each reset draws one of the levels that `world` and `level` name; either may be a list."""
        if isinstance(frame_skip, bool) or not isinstance(frame_skip, int | Integral) or frame_skip < 1:
            raise ValueError(f"frame_skip must be a whole number, at least 1, not {frame_skip!r}")
        if not isinstance(noise, float | Real | np.bool_) or not 0 <= float(noise) < math.inf:
            raise ValueError(f"noise must be True, False or a scale of at least 0, not {noise!r}")
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be None or 'rgb_array', not {render_mode!r}")
        self.frame_skip, self.noise, self.render_mode = frame_skip, noise, render_mode
        self.characters = characters_of(role)
        if isinstance(action_delay, bool) or not isinstance(action_delay, int | Integral) or action_delay < 0:
            raise ValueError(f"action_delay must be a whole number, at least 0, not {action_delay!r}")
        self.action_delay, self.physics = int(action_delay), checked_engine(physics)
        self.metadata = self.metadata | {"render_fps": rules.FRAMES_PER_SECOND / frame_skip}
        self._levels = LevelSet(world, level, role)
        self._slots, self._bounds = slots_for(self._levels.known), bounds_for(self._levels.known)
        self.np_random = self._unseeded = np.random.default_rng()

    def _observation_space(self) -> spaces.Dict:
        low, high = self._bounds
        return spaces.Dict({key: spaces.Box(low[key], high[key]) for key in low})

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def _chosen_level(self, options: Mapping[str, Any] | None) -> Level | None:
        if not isinstance(options, Mapping | None):
            raise ValueError(f"options must be a dict such as {{'level': 3}}, not {options!r}")
        options = options or {}
        for name in options:
            if name != "level":
                self._on_unknown_option(f"reset has no option {name!r}; its only option is 'level'")
        if "level" not in options:
            return None
        level = self._levels.choose(options["level"])
        if slots_for([level, *self._levels.known]) != self._slots:
            raise LevelError(
                "the level has more diamonds or obstacles than this environment's observation holds"
            )
        return level

    def _on_unknown_option(self, complaint: str) -> None:
        raise ValueError(complaint)

    def _begin(self, chosen: Level | None, seed: int | None) -> None:
        """The game gets the seed as it is, so that the graph plays the same run with it."""
        # Copies and forks share a generator's state, so until a seed replaces it, chance is drawn afresh.
        dice = np.random.default_rng() if self.np_random is self._unseeded else self.np_random
        drawn = self._levels.drawn[dice.integers(len(self._levels.drawn))]
        level, self._seed = chosen or drawn, int(dice.integers(2**32)) if seed is None else seed
        self.game = Game(
            level, seed=self._seed, noise=self.noise, delay=self.action_delay, physics=self.physics
        )
        self._observer = Observer(level, self._bounds)

    def _play(self, actions: Mapping[Character, int]) -> float:
        """Holds the actions for one step, and gives its reward."""
        self._require_game()
        for who, action in actions.items():
            if not _ACTIONS[who].contains(action):
                raise ValueError(f"{action!r} is no action; 0 to 4 are {', '.join(MOVES[who])}")
        moves = {str(who): MOVES[who][int(action)] for who, action in actions.items()}
        before = self.game.score
        for _ in range(self.frame_skip):
            if self.game.step(**moves).over:
                break
        return self.game.score - before

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._require_game()
        from geofriends.sim.render.picture import picture
        from geofriends.sim.render.raster import rasterize

        return np.array(rasterize(picture(self.game.level, self.game.state), scale=0.5))

    def _require_game(self) -> None:
        if not hasattr(self, "game"):
            raise gymnasium.error.ResetNeeded("call reset before step or render")

    def _observe(self) -> Observation:
        return self._observer.observe(self.game.state)

    def _info(self) -> dict[str, Any]:
        level, state = self.game.level, self.game.state
        where = {"world": level.world, "level": level.number, "seed": self._seed}
        return where | {"seconds": state.seconds, "diamonds": sum(state.caught)}
