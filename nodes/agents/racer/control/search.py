"""The choice made on each frame: the manoeuvre with the least time, plus time to finish from its end."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from geofriends.nodes.agents.racer.control.manoeuvres import (
    Manoeuvre,
    is_settled,
    manoeuvre_in,
    move_at,
    roll_out,
)
from geofriends.nodes.agents.racer.model import sure_move, sure_roll
from geofriends.nodes.agents.racer.planning.lattice import CORNERS, Lattice, corner, locate
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.world import ABSENT, Array, Body, World

# Disturbance samples. They are uneven, since against a wall only the size counts. The last two are beyond
# the game's noise, and buy the circle a margin where one is cheap; they would slow the rectangle down.
SAMPLES = (0.0, 1.0, -0.85, 0.45, -0.6, 1.3, -1.15, 2.1, -2.1)
ORDINARY, _TAIL_WEIGHT = len(SAMPLES) - 2, 0.05
_HYSTERESIS = 0.5  # frames that a new manoeuvre must gain
_PRUNE_MARGIN = 2.0  # frames behind, after which no more samples are taken
_ROUGH_WORK = 4  # a tumbling box costs this many more frames of effort
_DROP_REACH = 150.0  # px
_LATE_PRICE = 1500.0  # frames, for running out of time
_DOUBT = 0.2  # the share by which a time to finish may be wrong
_MOST_LEARNT = 20.0  # frames of shortfall

S = TypeVar("S")


class Table(NamedTuple):
    stages: Array
    values: Array  # by node and stage; the first row is the price of giving up


class Decision(NamedTuple):
    manoeuvre: Manoeuvre
    move: int
    frames_to_go: float
    dead_end: bool  # no diamond that is left seems worth trying for
    landing: Body
    tried: int


class Trial(NamedTuple):
    """One rollout of one candidate."""

    frames: float  # to finish by way of it
    penalty: float  # frames that count only in the choice
    work: int  # frames of the model
    end: Body


class Choice(NamedTuple):
    row: int  # −1 if no candidate is under the bar
    mean: Trial  # over the samples, with the end of the undisturbed one
    tried: int


def search_by(
    trial: Callable[[S, Array, int, float], Trial],
) -> Callable[[S, Array, int, int, float], Choice]:
    """Racer's one search, for any kind of candidate. `trial` plays a row, with a disturbance."""

    @inner
    def search(situation: S, rows: Array, samples: int, effort: int, bar: float) -> Choice:
        """Tries the rows in order until `effort` is spent. The first is the one being played."""
        best, mean, least, tried = -1, Trial(math.inf, 0.0, 0, ABSENT), bar, 0
        while tried < len(rows) and (effort > 0 or tried < 2):
            frames, penalty, weights, end = 0.0, 0.0, 0.0, ABSENT
            for i in range(samples):
                one, weight = trial(situation, rows, tried, SAMPLES[i]), 1.0 if i < ORDINARY else _TAIL_WEIGHT
                frames, penalty = frames + weight * one.frames, penalty + weight * one.penalty
                effort, weights, end = effort - one.work, weights + weight, end if i else one.end
                if (frames + penalty) / weights >= least + _PRUNE_MARGIN:
                    break
            if (frames + penalty) / weights < least - _HYSTERESIS:
                best, least = tried, (frames + penalty) / weights
                mean = Trial(frames / weights, penalty / weights, 0, end)
            tried += 1
        return Choice(best, mean, tried)

    return search


@inner
def _trial_alone(
    situation: tuple[World, Lattice, Table, Body, int, float], rows: Array, row: int, disturbance: float
) -> Trial:
    world, lattice, table, body, wanted, frames_left = situation
    manoeuvre, applies = manoeuvre_in(world, body, rows, row, _DROP_REACH)
    if not applies:
        return Trial(math.inf, 0.0, 0, body)
    outcome = roll_out(world, body, manoeuvre, disturbance, wanted)
    stage = stage_of(table, wanted & ~outcome.caught)
    frames = outcome.frames if outcome.settled or stage == 0 else outcome.caught_at
    finish = frames + value_at(world, lattice, table, outcome.body, outcome.settled, stage)
    work = outcome.frames + (0 if world.is_circle else _ROUGH_WORK * outcome.rough)
    return Trial(finish, _lateness(finish, frames_left), work, outcome.body)


_search_alone = search_by(_trial_alone)


@kernel
def decide(
    world: World,
    lattice: Lattice,
    table: Table,
    body: Body,
    wanted: int,
    candidates: Array,
    effort: int,
    frames_left: float,
) -> Decision:
    situation = world, lattice, table, body, wanted, frames_left
    samples = len(SAMPLES) if world.is_circle else ORDINARY
    row, mean, tried = _search_alone(situation, candidates, samples, effort, math.inf)
    best, stage = manoeuvre_in(world, body, candidates, max(row, 0), _DROP_REACH)[0], stage_of(table, wanted)
    learn(world, lattice, table, body, stage, mean.frames)
    dead_end = mean.frames >= table.values[0, stage]
    return Decision(best, next_move(world, body, best), mean.frames, dead_end, mean.end, tried)


@kernel
def next_move(world: World, body: Body, manoeuvre: Manoeuvre) -> int:
    """Leaves out a jump or a morph that the model refuses: the game is less strict, and might make it."""
    move = move_at(world, body, manoeuvre, 0)
    return sure_roll(body, move) if world.is_circle else sure_move(world, body, move)


@inner
def _lateness(frames: float, frames_left: float) -> float:
    """The price of missing the time limit. It has a ceiling, so a gamble beats being late for certain."""
    chance = 0.5 + (frames / max(frames_left, 1.0) - 1) / (2 * _DOUBT)
    return _LATE_PRICE * min(max(chance, 0.0), 1.0)


@inner
def stage_of(table: Table, left: int) -> int:
    """The smallest stage that holds all the diamonds left."""
    for stage in range(len(table.stages)):
        if left & ~table.stages[stage] == 0:
            return stage
    return len(table.stages) - 1


@inner
def value_at(world: World, lattice: Lattice, table: Table, body: Body, settled: bool, stage: int) -> float:
    """Frames to finish, between the nodes around a body; or the price of giving up, if there are none."""
    cell, total, known = locate(world, lattice, body), 0.0, 0.0
    for which in range(CORNERS if settled else 0):
        key, weight = corner(lattice, cell, which)
        if weight > 0 and lattice.nodes[key] > 0:
            total, known = total + weight * table.values[lattice.nodes[key], stage], known + weight
    return total / known if known else float(table.values[0, stage])


@inner
def learn(world: World, lattice: Lattice, table: Table, body: Body, stage: int, found: float) -> None:
    """Raises a value that promised more than any manoeuvre keeps, so that nobody lingers there."""
    settled = is_settled(world, body)
    excess = min(found - value_at(world, lattice, table, body, settled, stage), _MOST_LEARNT)
    cell = locate(world, lattice, body)
    for which in range(CORNERS if settled and excess > 0 else 0):
        key, weight = corner(lattice, cell, which)
        if weight > 0 and lattice.nodes[key] > 0:
            table.values[lattice.nodes[key], stage] += weight * excess
