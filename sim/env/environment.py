"""One game at a time: what the Gymnasium and the PettingZoo environments share."""

import copy
import pkgutil
from collections.abc import Mapping
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from msgspec.structs import replace

from geofriends.msgs.game import MOVES, Character, Level, State
from geofriends.sim.env.shaping import potential
from geofriends.sim.env.task import Task, rendered
from geofriends.sim.game import Game
from geofriends.sim.levels.reading import LevelError
from geofriends.sim.render.observation import Observation, first_of
from geofriends.sim.render.scenes import scene_of
from geofriends.sim.render.sensors import slots_for

_ACTIONS = {who: spaces.Discrete(len(moves)) for who, moves in MOVES.items()}
# Agents are a layer above the simulation, so this is looked up by name, and only if a partner is asked for.
_AGENT = "geofriends.nodes.teacher:Agent"


class Environment(Task):
    game: Game
    conditions: Level  # the episode's level, as an agent is told of it
    _states: list[State]

    def __init__(self, *arguments: Any, **named: Any) -> None:
        """The arguments are `Task`'s."""
        super().__init__(*arguments, **named)
        self.np_random = self._unseeded = np.random.default_rng()
        other = "rectangle" if self.character == "circle" else "circle"
        self._other = None if self._partner is None else pkgutil.resolve_name(_AGENT)(self._partner, other)

    def last_states(self) -> list[State]:
        """One for each frame of the last step, with the moves that led to it."""
        self._require_game()
        if replace(self._states[-1], moves={}) != self.game.state:  # the game was changed by hand
            self._states = [self.game.state]
        return self._states

    def as_action(self, actions: Mapping[Character, int]) -> Any:
        return np.array([*actions.values()]) if self.character == "both" else actions[self.character]

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def _chosen_level(self, options: Mapping[str, Any] | None) -> Level | None:
        if "level" not in (options := self._checked_options(options, "level")):
            return None
        level, slots = self._levels.choose(options["level"]), self._bounds[0]
        diamonds, obstacles = slots_for([level])
        if self._observation == "sensors" and (
            diamonds > len(slots["diamonds"]) or obstacles > len(slots["obstacles"])
        ):
            raise LevelError(
                "the level has more diamonds or obstacles than this environment's observation holds"
            )
        return level

    def _begin(self, chosen: Level | None, seed: int | None) -> None:
        """The game gets the seed as it is, so that the graph plays the same run with it."""
        # Copies and forks share a generator's state, so until a seed replaces it, chance is drawn afresh.
        dice = np.random.default_rng() if self.np_random is self._unseeded else self.np_random
        place, self._seed = self._draw(dice, seed)
        level = chosen or self._levels.drawn[place]
        self.game = Game(
            level, seed=self._seed, noise=self.noise, delay=self.action_delay, physics=self.physics
        )
        self._observer = self._observer_for([level])
        self.conditions = replace(self.game.level, seed=self._seed, action_delay=self.action_delay)
        self._states = [self.game.state]
        self._scene = scene_of(self._states[0])

    def _play(self, actions: Mapping[Character, int]) -> float:
        """Holds the actions for one step, and gives its reward."""
        self._require_game()
        for who, action in actions.items():
            if not _ACTIONS[who].contains(action):
                raise ValueError(f"{action!r} is no action; 0 to 4 are {', '.join(MOVES[who])}")
        moves = {who: MOVES[who][int(action)] for who, action in actions.items()}
        before, state, self._states = self._worth(), self._states[-1], []
        for _ in range(self.frame_skip):
            taken = moves | self._other.moves(self.conditions, state) if self._other else moves
            state = self.game.step(taken.get("circle", "none"), taken.get("rectangle", "none"))
            state.moves = taken
            self._states.append(state)
            if state.over:
                break
        self._scene = scene_of(state)
        return self._worth() - before

    def _worth(self) -> float:
        """A reward is the change in this."""
        if not self._is_shaped:
            return self.game.score
        signposts = self._observer.signposts(self._scene)
        return self.game.score + float(potential(self._scene, signposts, np.array(self._states[-1].over))[0])

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._require_game()
        return rendered(self.game.level, self.game.state)

    def _require_game(self) -> None:
        if not hasattr(self, "game"):
            raise gymnasium.error.ResetNeeded("call reset before step or render")

    def _observe(self) -> Observation:
        return first_of(self._observer.observe_all(self._scene))

    def _info(self) -> dict[str, Any]:
        level, state = self.conditions, self._states[-1]
        where = {"world": level.world, "level": level.number, "seed": self._seed}
        so_far = {"seconds": state.seconds, "diamonds": sum(state.caught), "completed": self.game.completed}
        return where | so_far
