"""The planner that is chosen, with its parameters and its code. Its answers are distrusted."""

import bdb
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct

from geofriends.msgs.agent import Failure, Marker, Plan, Route
from geofriends.msgs.errors import UserError, describe
from geofriends.msgs.game import Role
from geofriends.msgs.plain import plain, typed
from geofriends.nodes.agents import Planner, Problem
from geofriends.nodes.agents.following import Following
from geofriends.nodes.agents.registry import Registry, check_unedited
from geofriends.nodes.planner.watchdog import Hang, timed_call
from geofriends.nodes.runtime.parameters import Parameters, is_finite

T = TypeVar("T")

_answers: deque[tuple[object, float]] = deque(maxlen=8)  # the last first plans of this process


class Settings(Struct):
    planner: Annotated[str, Meta(description="The planner that plays; set it to swap")] = ""
    timeout: Annotated[float, Meta(gt=0, description="Seconds after which planning counts as a hang")] = 30.0


class PlannerFault(UserError):
    """A planner raised, hung or returned nonsense. What it raised is the `__cause__`."""


@dataclass(frozen=True)
class Setup:
    """`revision` counts the swaps, each of which reads its planner's code again."""

    role: Role
    parameters: Parameters
    registry: Registry
    revision: int = 0

    @property
    def name(self) -> str:
        return str(self.parameters.groups[""].planner)

    @property
    def planner(self) -> Planner:
        planner: Planner = self.parameters.groups[self.name]
        return planner

    def changed(self, changes: dict[str, Any]) -> "Setup":
        parameters = self.parameters.changed(changes)
        name = self.registry.resolve(parameters.groups[""].planner, self.role)
        return replace(self, parameters=parameters.changed({"planner": name}))

    def refreshed(self) -> "Setup":
        check_unedited(self.name)
        registry = self.registry.refreshed(self.name)
        registry.resolve(self.name, self.role)
        parameters = self.parameters.with_groups({self.name: registry.planners[self.name]()})
        return Setup(self.role, parameters, registry, self.revision + 1)

    def no_plan(self, problem: Problem, failure: Failure | None) -> Plan:
        state = problem.state
        starts = {who: (state.body(who).x, state.body(who).y) for who in problem.characters}
        start = starts if self.role == "both" else starts[self.role]
        return Plan(episode=state.episode, frame=state.frame, planner=self.name, failure=failure, start=start)

    def plan(self, problem: Problem, rehearse: bool) -> Plan:
        """A rehearsal plays the plan's first frame, so that a swap fails here and not in the controller."""
        plan = self.no_plan(problem, None)
        self.registry.plugins[self.name].activate(self.registry.generators("planner", problem.seed))
        answer, seconds = self._guarded(lambda: self.planner.plan(problem))
        plan.wall_seconds = seconds if plan.frame else _first_cost(answer, seconds)
        plan.revision = self.revision
        try:
            problem.markers = typed(_finite(problem.markers), list[Marker])
            if isinstance(answer, Failure):
                plan.failure = typed(_finite(answer), Failure)
            elif isinstance(answer, Route):
                plan.follower = self.registry.follower_of(self.name, self.role, answer.__struct_config__.tag)
                plan.route = plain(typed(_finite(answer), type(answer)))
            else:
                raise TypeError(f"expected a plan or a Failure, got {type(answer).__name__}")
        except (TypeError, ValueError, UserError) as error:
            raise PlannerFault(f"{self.name} returned nonsense: {error}") from None
        if rehearse and plan.route:
            self._guarded(lambda: self._first_move(plan, problem))
        return plan

    def _first_move(self, plan: Plan, problem: Problem) -> None:
        defaults = self.registry.follower_defaults()
        Following(plan, problem.level, self.role, self.registry, defaults).step(problem.state)

    def _guarded(self, function: Callable[[], T]) -> tuple[T, float]:
        timeout = self.parameters.groups[""].timeout
        try:
            return timed_call(function, timeout)
        except Hang:
            raise PlannerFault(f"{self.name} hung: no plan within the timeout of {timeout:g} s") from None
        except UserError as error:
            raise PlannerFault(f"{self.name}: {error}") from None
        except bdb.BdbQuit:
            raise
        except (Exception, SystemExit) as error:
            raise PlannerFault(f"{self.name} raised {describe(error)}") from error


def _first_cost(answer: object, seconds: float) -> float:
    """A planner that keeps its plan for the next seed is charged what that plan first cost."""
    for earlier, cost in _answers:
        if earlier is answer:
            return max(cost, seconds)
    _answers.append((answer, seconds))
    return seconds


def _finite(value: object) -> Any:
    if not is_finite(value := plain(value)):
        raise ValueError("a number in it is not finite")
    return value
