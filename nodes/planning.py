"""One call of a planner, whose code and answer are both distrusted."""

import bdb
import time
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from geofriends.msgs.agent import Failure, Marker, Plan, Route
from geofriends.msgs.errors import UserError, describe
from geofriends.nodes.agents import Planner, Problem
from geofriends.nodes.agents.registry import Registry
from geofriends.nodes.following import checked_move, make_follower
from geofriends.nodes.parameters import is_finite
from geofriends.nodes.watchdog import Hang, call_with_timeout

T = TypeVar("T")


class PlannerFault(UserError):
    """A planner raised, hung or returned nonsense. What it raised is the `__cause__`."""


def empty_plan(name: str, problem: Problem, failure: Failure | None = None) -> Plan:
    state, body = problem.state, problem.body
    return Plan(
        episode=state.episode, frame=state.frame, planner=name, failure=failure, start=(body.x, body.y)
    )


def make_plan(name: str, planner: Planner, problem: Problem, registry: Registry, timeout: float) -> Plan:
    plan, started = empty_plan(name, problem), time.perf_counter()
    answer = _guarded(name, lambda: planner.plan(problem), timeout)
    plan.wall_seconds = time.perf_counter() - started
    try:
        problem.markers = msgspec.convert(_plain(problem.markers), list[Marker])
        if isinstance(answer, Failure):
            plan.failure = msgspec.convert(_plain(answer), Failure)
        elif not isinstance(answer, Route):
            raise TypeError(f"expected a plan or a Failure, got {type(answer).__name__}")
        elif answer.__struct_config__.tag not in registry.followers:
            raise TypeError(f"no follower plays a {type(answer).__name__}; set the planner's `follower`")
        else:
            plan.route = _plain(msgspec.convert(_plain(answer), type(answer)))
    except (TypeError, ValueError) as error:
        raise PlannerFault(f"{name} returned nonsense: {error}") from None
    return plan


def rehearse(plan: Plan, problem: Problem, registry: Registry, timeout: float) -> None:
    """Plays the plan's first frame, so that a swap fails here and not in the controller."""

    def first_move(route: dict[str, Any]) -> None:
        defaults = {kind.name: kind.parameter_type() for kind in registry.followers.values()}
        follower = make_follower(route, problem.level, problem.character, registry.followers, defaults)
        checked_move(follower, problem.state)

    if route := plan.route:
        _guarded(plan.planner, lambda: first_move(route), timeout)


def _guarded(name: str, function: Callable[[], T], timeout: float) -> T:
    try:
        return call_with_timeout(function, timeout)
    except Hang:
        raise PlannerFault(f"{name} hung: no plan within the timeout of {timeout:g} s") from None
    except UserError as error:
        raise PlannerFault(f"{name}: {error}") from None
    except bdb.BdbQuit:
        raise
    except (Exception, SystemExit) as error:
        raise PlannerFault(f"{name} raised {describe(error)}") from error


def _plain(value: object) -> Any:
    """As built-in types, with numpy's numbers converted."""

    def from_numpy(unknown: Any) -> Any:
        if not hasattr(unknown, "tolist"):
            raise TypeError(f"a {type(unknown).__name__} cannot be sent")
        return unknown.tolist()

    plain = msgspec.to_builtins(value, builtin_types=(bytes,), enc_hook=from_numpy)
    if not is_finite(plain):
        raise ValueError("a number in it is not finite")
    return plain
