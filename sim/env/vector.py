"""Many games at once, on the compiled physics, as a Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from msgspec.structs import replace

from geofriends.msgs.game import CHARACTERS, MOVES, Engine
from geofriends.sim import rules
from geofriends.sim.compiled.crowd import Crowd
from geofriends.sim.compiled.loops import Compiled
from geofriends.sim.env.shaping import potential
from geofriends.sim.env.task import Task, narrowed, rendered, whole
from geofriends.sim.levels.ledges import Array
from geofriends.sim.levels.reading import LevelError
from geofriends.sim.levels.starts import free_starts
from geofriends.sim.render.observation import Observation

_ONE_BY_ONE = 'make it with vectorization_mode="sync" or "async"'


class GeometryFriendsVectorEnv(Task, VectorEnv[Observation, Array, Array]):
    """A game that has ended is reset by the next step, which ignores its action, as usual in Gymnasium."""

    metadata = Task.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int, threads: int = 1, physics: Engine = "compiled", **named: Any) -> None:
        """The other arguments are `Task`'s. The number of threads changes no result."""
        super().__init__(physics=physics, **named)
        if physics != "compiled":
            raise ValueError(f"this vector environment has only the compiled physics; {_ONE_BY_ONE}")
        if self._partner is not None:
            raise ValueError(
                f"a partner is Python code, and cannot play in the compiled batch; {_ONE_BY_ONE}"
            )
        self.num_envs = games = whole("num_envs", num_envs, 1)
        threads = min(whole("threads", threads, 1), games)
        self.single_action_space = self._action_space(self.character)
        self.single_observation_space = self._observation_space(self.character)
        self.action_space = batch_space(self.single_action_space, games)
        self.observation_space = batch_space(self.single_observation_space, games)

        levels = [replace(level, starts=free_starts(level)) for level in self._levels.drawn]
        self._crowd = Crowd(levels, games, float(self.noise), self.action_delay, Compiled(threads))
        self._observer = self._observer_for(levels, games, threads)
        self._worlds, self._numbers = (
            np.array([e.world for e in levels], object),
            np.array([e.number for e in levels]),
        )
        self._diamonds = np.array([len(level.diamonds) for level in levels])
        self._time_limits = np.array([level.time_limit if level.timed else np.inf for level in levels])
        self._players = slice(first := CHARACTERS.index(self.characters[0]), first + len(self.characters))
        self._seeds = np.zeros(games, np.int64)
        self._dice: dict[int, np.random.Generator] = {}  # of each game that has been given a seed
        self._worth: Array | None = None  # a reward is the change in this

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """The options are a `level` of this environment's, and a `reset_mask` of the games to reset."""
        chosen, games = self._checked_options(options, "level", "reset_mask"), self.num_envs
        which = np.asarray(chosen.get("reset_mask", [True] * games))
        if which.shape != (games,) or which.dtype != bool:
            raise ValueError(f"reset_mask must be an array of {games} booleans")
        if self._worth is None and not which.all():
            raise gymnasium.error.ResetNeeded("reset all the games before resetting some")
        level = None
        if "level" in chosen:
            if (wanted := self._levels.choose(chosen["level"])) not in self._levels.drawn:
                raise LevelError("a vector environment plays only the levels that it was made with")
            level = self._levels.drawn.index(wanted)
        seeds = {game: each for game, each in self._by_game(seed).items() if which[game]}
        self._dice |= {game: np.random.default_rng(each) for game, each in seeds.items()}
        self._begin(np.flatnonzero(which), seeds, level)
        return self._look()

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        if (before := self._worth) is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        ended = np.flatnonzero(self._crowd.over)
        self._crowd.step(self._moves(actions))
        self._begin(ended, {})
        observations, infos = self._look()
        rewards = self._worth - before
        rewards[ended] = 0
        return observations, rewards, self._crowd.over, np.zeros(self.num_envs, bool), infos

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self._worth is None:
            raise gymnasium.error.ResetNeeded("call reset before render")
        levels = [self._levels.drawn[i] for i in self._crowd.level]
        return tuple(rendered(level, self._crowd.state(game, level)) for game, level in enumerate(levels))

    def _moves(self, actions: Array) -> Array:
        actions, shape, names = np.asarray(actions), self.action_space.shape, MOVES[self.characters[0]]
        if actions.shape != shape or actions.dtype.kind not in "iu":
            raise ValueError(
                f"expected whole numbers in the shape {shape}, not {actions.dtype} in {actions.shape}"
            )
        if not 0 <= actions.min() <= actions.max() < len(names):
            raise ValueError(f"an action is 0 to 4, but these go from {actions.min()} to {actions.max()}")
        moves = np.zeros((self.num_envs, 2, self.frame_skip), np.uint8)
        moves[:, self._players] = actions.reshape(self.num_envs, -1, 1)
        return moves

    def _by_game(self, seed: Any) -> dict[int, int | None]:
        """As usual in Gymnasium, one seed is the first game's, and the others count on from it."""
        if seed is None:
            return {}
        seeds = seed if np.ndim(seed) else range(first := whole("seed", seed, 0), first + self.num_envs)
        if len(seeds) != self.num_envs:
            raise ValueError(f"expected one seed or {self.num_envs}, not {len(seeds)}")
        return {game: narrowed(whole("seed", each, 0)) for game, each in enumerate(seeds) if each is not None}

    def _begin(self, which: Array, seeds: Mapping[int, int | None], level: int | None = None) -> None:
        if len(which):
            unseeded = np.random.default_rng()
            draws = [self._draw(self._dice.get(game, unseeded), seeds.get(game)) for game in which.tolist()]
            levels, self._seeds[which] = np.transpose(draws)
            self._crowd.start(
                which, levels if level is None else np.full(len(which), level), self._seeds[which]
            )

    def _look(self) -> tuple[Observation, dict[str, Any]]:
        scenes = self._crowd.scenes()
        level, left = scenes.level, scenes.count_left()
        caught, completed = self._diamonds[level] - left, left == 0
        time_left = (1 - scenes.seconds / self._time_limits[level]).clip(0)
        self._worth = np.round(rules.BONUS * time_left * completed + rules.DIAMOND_VALUE * caught)
        if self._is_shaped:
            self._worth += potential(scenes, self._observer.signposts(scenes), self._crowd.over)
        infos = {"world": self._worlds[level], "level": self._numbers[level], "seed": self._seeds.copy()}
        infos |= {"seconds": scenes.seconds, "diamonds": caught, "completed": completed}
        masks = {f"_{key}": np.ones(self.num_envs, bool) for key in infos}
        return self._observer.observe_all(scenes), infos | masks
