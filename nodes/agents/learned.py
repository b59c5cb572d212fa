"""Makes an agent of a trained policy: any class with `act(observation)`."""

import inspect
import math
import operator
import reprlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from geofriends.msgs.agent import Route
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import CHARACTERS, MOVES, Character, Level, Move, Role, State
from geofriends.nodes.agents.follower import Follower, NoParameters
from geofriends.nodes.agents.planner import Planner, Problem
from geofriends.sim.render.observation import FRAME_SKIP, ObservationName, Observer, checked_observation


class Act(Route, tag="act"):
    """A policy plans nothing: this only tells the controller to let it play."""


class PolicyPlanner(Planner):
    def plan(self, problem: Problem) -> Act:
        return Act()


class Actor(Follower[Act, NoParameters]):
    """Asks the policy on the frames on which an environment would, and holds its move in between."""

    route_type, start_tolerance = Act, math.inf
    policy_type: ClassVar[Any]
    frame_skip: ClassVar[int]
    observation: ClassVar[ObservationName]

    def __init__(self, route: Act, level: Level, role: Role, parameters: NoParameters) -> None:
        super().__init__(route, level, role, parameters)
        self._observer = Observer(self.observation, [level], role)
        self._turn: int | None = None

    @cached_property
    def _policy(self) -> Any:
        """Made in the first step, since a ValueError in `__init__` would only refuse the plan."""
        policy = self.policy_type()
        if hasattr(policy, "reset"):
            policy.reset(self.level.seed)
        return policy

    def step(self, state: State) -> dict[Character, Move]:
        if (turn := state.frame // self.frame_skip) != self._turn:  # in real time, frames may be missed
            self._turn, answer = turn, self._policy.act(self._observer.observe(state))
            actions = answer if isinstance(answer, Mapping) else self._by_character(answer)
            self._moves = {who: self._move(who, actions.get(who)) for who in self.characters}
        return self._moves

    def _by_character(self, answer: Any) -> dict[Character, Any]:
        if self.role != "both":
            return {self.role: answer}
        if np.shape(answer) != (2,):
            example = "{'circle': 0, 'rectangle': 0}"
            raise UserError(f"{self.name} plays a team, so `act` must give [0, 0] or {example}")
        return dict(zip(CHARACTERS, answer, strict=True))

    def _move(self, who: Character, action: Any) -> Move:
        try:
            return dict(enumerate(MOVES[who]))[operator.index(action)]
        except (TypeError, KeyError):
            known = ", ".join(MOVES[who])
            raise UserError(
                f"{self.name} chose {reprlib.repr(action)}; the actions 0 to 4 are {known}"
            ) from None


def as_planner(policy: Any, label: str) -> type[Planner]:
    if not (isinstance(policy, type) and hasattr(policy, "act")):
        raise UserError(
            f"{label} is not a subclass of geofriends.nodes.agents.Planner, nor a class with `act`"
        )
    skip = getattr(policy, "frame_skip", FRAME_SKIP)
    if type(skip) is not int or skip < 1:
        raise UserError(f"{label}: frame_skip must be a whole number, at least 1, not {skip!r}")
    try:
        observation = checked_observation(getattr(policy, "observation", "sensors"))
    except ValueError as error:
        raise UserError(f"{label}: {error}") from None
    try:
        inspect.signature(policy).bind()
    except TypeError as error:
        raise UserError(f"{label} is made with no arguments, but it is {error}") from None
    name = getattr(policy, "name", "") or policy.__name__.lower()
    members = {"name": name, "policy_type": policy, "frame_skip": skip, "observation": observation}
    follower = type(policy.__name__, (Actor,), members)
    characters = getattr(policy, "characters", CHARACTERS)
    fields = {"name": name, "characters": characters, "follower": follower, "__doc__": policy.__doc__}
    return type(policy.__name__, (PolicyPlanner,), fields)
