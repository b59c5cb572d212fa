"""Makes a value table: builds the MDP, solves it, and looks closer at the moves that it leans on."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from geofriends.msgs.agent import Failure, Marker
from geofriends.msgs.game import Character, Circle, Level, Point, Rectangle
from geofriends.msgs.value_table import MAX_DIAMONDS, ValueTable
from geofriends.nodes.agents.body.progress import Progress
from geofriends.nodes.agents.planner import Problem
from geofriends.nodes.agents.racer.control.manoeuvres import Manoeuvre, move_at
from geofriends.nodes.agents.racer.control.pilot import Pilot
from geofriends.nodes.agents.racer.estimation.estimator import Estimator
from geofriends.nodes.agents.racer.model import build_world, step
from geofriends.nodes.agents.racer.planning.attempts import Attempts
from geofriends.nodes.agents.racer.planning.lattice import build_lattice
from geofriends.nodes.agents.racer.planning.mdp import START, build_mdp, look_closer, usual_work
from geofriends.nodes.agents.racer.planning.stages import ANY_ORDER, choose_stages
from geofriends.nodes.agents.racer.planning.values import Solution, giving_up, solve, trials
from geofriends.sim.compiled.jit import kernel
from geofriends.sim.compiled.world import Body, World, touched
from geofriends.sim.rules import FRAMES_PER_SECOND

SPACING = {"circle": 12.0, "rectangle": 16.0}  # px
_TRIALS = 200
_TOLERANCE = 3.0  # frames
_DISAPPOINTING = 1.05  # times the frames that were hoped for: then a closer look needs new values
_PERSISTENCE = 8  # times the price of a diamond, in a level that would otherwise not be worth finishing
_LONGEST_ROUTE, ROUTE_STEP, _REHEARSAL_PATIENCE = 10_000, 5, 600  # frames
_REHEARSAL_EFFORT = 4000
_LATER_SHARE = 0.2  # of an MDP's work, for each batch of diamonds after the nearest
_KEPT = 4  # plans

B = TypeVar("B", bound=Circle | Rectangle)


class Settings(NamedTuple):
    lost_seconds: float
    samples: int
    rounds: int


def rounded(body: B) -> B:
    """Starts that differ by a hair, as the official game's seeds do, then share a plan."""
    return replace(body, x=round(body.x), y=round(body.y), vx=round(body.vx), vy=round(body.vy))


def unseeded(level: Level) -> Level:
    """All the runs of a level then share a plan."""
    return replace(level, seed=0, episode=0, header=None)


def make_value_table(problem: Problem, settings: Settings) -> ValueTable | Failure:
    """For the nearest batch of diamonds of which any can be reached. It does not depend on the seed."""
    body, points = rounded(problem.body), problem.diamonds
    level = unseeded(problem.level)
    nearest = sorted(points, key=lambda i: math.dist((body.x, body.y), points[i]))
    attempts = Attempts(problem, settings)
    if attempts.has_failed:
        return Failure("no_route", "the plan from here has failed, and a new one would be the same")
    for first in range(0, len(nearest), MAX_DIAMONDS):
        batch = sorted(nearest[first : first + MAX_DIAMONDS])
        if not (share := min(attempts.share, _LATER_SHARE if first else 1.0)):
            return Failure("no_route", "this run has spent all the work that it may on planning")
        task = _Task(level, problem.character, body, problem.state.frame > 0, batch, settings, share)
        table, route, work = remembered_plan(task)
        attempts.add(work)
        if table:
            problem.markers.append(Marker("route", "path", list(route)))
            return table
    return Failure("no_route", "no diamond that is left can be reached from here")


@dataclass(frozen=True)
class _Task:
    """All that a plan depends on."""

    level: Level
    character: Character
    body: Circle | Rectangle
    under_way: bool
    diamonds: list[int]
    settings: Settings
    share: float  # of an MDP's usual work

    def __hash__(self) -> int:
        return hash(self.level.obstacles)


@lru_cache(_KEPT)
def remembered_plan(task: _Task) -> tuple[ValueTable | None, list[Point], float]:
    """The value table, its route, and the share of the usual work that it took. Another run gets it free."""
    lost_seconds, samples, rounds = task.settings
    lost_frames, spacing = lost_seconds * FRAMES_PER_SECOND, SPACING[task.character]
    highest = lost_frames * _PERSISTENCE
    world = build_world(task.level, task.character, task.diamonds)
    start = Estimator(world, task.body).body
    # Only a rectangle that has been played can be upside down, and no sensor says whether it is.
    lattice = build_lattice(world, spacing, start.size if world.is_circle or task.under_way else 0.0)

    mdp = build_mdp(world, lattice, start, share=task.share)
    stages = choose_stages(lattice, mdp, lost_frames)
    if len(stages) == 1:
        return None, [], mdp.used[2] / usual_work(world)
    if stages[-1].bit_count() > ANY_ORDER:
        rounds = min(rounds, 1)  # a long tour is slow to solve

    def solved() -> Solution:
        nonlocal lost_frames
        solution = solve(lattice, mdp, stages, lost_frames, _TOLERANCE)
        if lost_frames < highest and solution.values[START, -1] > lost_frames - 1:
            lost_frames = highest  # it may have given up on a diamond that takes many tries
            return solved()
        return solution

    solution = solved()
    for round_ in range(rounds):
        choices, (played, hoped) = mdp.choices[: mdp.used[0]], trials(mdp, solution, _TRIALS, round_)
        picked = played & (choices["rough"] > 0) & (choices["samples"] < samples)
        look_closer(world, lattice, mdp, start, picked, samples)
        earlier, solution = solution, giving_up(mdp, stages, lost_frames)  # with room for any new nodes
        solution.values[: len(earlier.values)] = earlier.values
        if trials(mdp, solution, _TRIALS, round_)[1] < hoped * _DISAPPOINTING:
            break
        solution = solved()

    nodes = mdp.keys[START + 1 : mdp.used[0]].astype("<i4").tobytes()
    values = solution.values[START + 1 :].astype("<f4").tobytes()
    table = ValueTable(spacing, lost_frames, task.diamonds, stages, nodes, values)
    return table, _route(task, table), mdp.used[2] / usual_work(world)


def _route(task: _Task, table: ValueTable) -> list[Point]:
    """Playing the value table also compiles all that the follower needs."""
    pilot = Pilot(table, task.level, task.character, 0)
    estimator = Estimator(pilot.world, task.body)
    body = estimator.body
    estimator.update(task.body, 1)
    return rehearse(pilot, body, table.stages[-1])


def rehearse(pilot: Pilot, body: Body, wanted: int, until: float = 0.0) -> list[Point]:
    """The path that a pilot takes in the model, until it has fewer frames than `until` to go."""
    path, progress = [], Progress(0)
    for frame in range(0, _LONGEST_ROUTE, ROUTE_STEP):
        path.append((round(body.x, 1), round(body.y, 1)))
        if not wanted or progress.idle_frames > _REHEARSAL_PATIENCE:
            break
        decision = pilot.decide(body, wanted, _REHEARSAL_EFFORT)
        if decision.frames_to_go < until:
            break
        body, wanted = play_on(pilot.world, body, decision.manoeuvre, wanted)
        pilot.wait(ROUTE_STEP)
        progress.update(frame, (body.x, body.y), decision.frames_to_go)
    return path


@kernel
def play_on(world: World, body: Body, manoeuvre: Manoeuvre, wanted: int) -> tuple[Body, int]:
    for frame in range(ROUTE_STEP):
        body = step(world, body, move_at(world, body, manoeuvre, frame), 0.0)
        wanted &= ~touched(world, body, wanted)
    return body, wanted
