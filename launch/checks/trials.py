"""Has a planner solve some problems in this process, and notes what it and its follower did."""

import copy
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from geofriends.msgs.agent import Plan
from geofriends.msgs.errors import UserError, describe
from geofriends.msgs.game import Character, Level, Move, Role, State
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.following import Following
from geofriends.nodes.agents.registry import Registry
from geofriends.nodes.planner.setup import Settings, Setup
from geofriends.nodes.planner.watchdog import Hang, timed_call
from geofriends.nodes.runtime.parameters import Parameters
from geofriends.sim.game import Game

FRAMES = 400  # of each plan that are played


class Case(Struct):
    title: str
    level: Level
    state: State
    role: Role


class Trial(Struct):
    """`plan` and `moves` are digests, and are empty where there was none."""

    title: str
    plan: str = ""
    moves: str = ""
    failure: str = ""
    fault: str = ""
    hung: bool = False


class Order(Struct):
    planner: str
    follower: str
    cases: list[Case]
    watched: bool  # whether the follower is asked for its insight, as by a viewer


def run(order: Order) -> Iterator[Trial]:
    registry = Registry([order.planner], order.follower)
    name = registry.name_of(order.planner)
    parameters = Parameters({"": Settings(name), name: registry.planners[name]()})
    for case in order.cases:
        trial = Trial(case.title)
        try:
            _try(Setup(case.role, parameters, registry), case, trial, order.watched)
        except UserError as error:
            trial.fault, trial.hung = str(error), isinstance(error.__context__, Hang)
        yield trial
        if trial.hung:
            return


def _try(setup: Setup, case: Case, trial: Trial, watched: bool) -> None:
    level, state = copy.deepcopy((case.level, case.level.sensed(case.state)))
    before = setup.parameters.values()
    plan = setup.plan(Problem(level, state, case.role), rehearse=False)
    trial.plan, trial.failure = _digest((plan.route, plan.failure)), str(plan.failure or "")
    if (level, state) != (case.level, case.level.sensed(case.state)):
        raise UserError("`plan` changed the problem's level or state, which other nodes may share")
    if setup.parameters.values() != before:
        raise UserError("`plan` changed the planner's own parameters, and so keeps state between calls")
    if plan.route:
        try:
            trial.moves, _ = timed_call(
                lambda: _follow(plan, case, setup.registry, watched), Settings().timeout
            )
        except Hang:
            raise UserError("the follower hung") from None
        except UserError:
            raise
        except (Exception, SystemExit) as error:
            raise UserError(f"the follower raised {describe(error)}") from None


def _follow(plan: Plan, case: Case, registry: Registry, watched: bool) -> str:
    level, played = copy.deepcopy(case.level), list[dict[Character, Move]]()
    following = Following(plan, level, case.role, registry, registry.follower_defaults())
    game = Game(level, delay=level.action_delay).at(case.state)
    while len(played) < FRAMES and not game.state.over:
        played.append(following.step(game.state))
        if watched and (failed := following.insight().detail.get("insight failed")):
            raise UserError(f"the follower's insight raised {failed}")
        game.step(played[-1].get("circle", "none"), played[-1].get("rectangle", "none"))
    if level != case.level:
        raise UserError("the follower changed the level, which other nodes may share")
    return _digest(played)


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()


def cases_for(level: Level, role: Role) -> list[Case]:
    """The level's start, and a moment such as a replan or a swap may come at."""
    level = replace(level, action_delay=1)
    game, where = Game(level, noise=False), f"{level.world}, level {level.number}"
    level, start = game.level, game.state
    for frame in range(70):
        game.step("jump" if frame == 60 else "roll_right", "morph_up" if frame > 60 else "move_right")
    later = replace(game.state, caught=(len(level.diamonds) > 1, *start.caught[1:]), over=False)
    return [
        Case(f"{where}, at its start", level, start, role),
        Case(f"{where}, in motion", level, later, role),
    ]


if __name__ == "__main__":
    with Path(sys.argv[1]).open("wb", buffering=0) as results:
        for each in run(msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Order)):
            results.write(msgspec.json.encode(each) + b"\n")
