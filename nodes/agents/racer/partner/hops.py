"""The circle's search for a way onto a still rectangle, and for a leap from it."""

import math
from typing import NamedTuple

import numpy as np

from geofriends.msgs.game import Level
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.racer.control.manoeuvres import SHORTEST, is_settled, manoeuvre_in, move_at
from geofriends.nodes.agents.racer.control.pilot import Pilot
from geofriends.nodes.agents.racer.control.repertoire import planned
from geofriends.nodes.agents.racer.control.search import (
    ORDINARY,
    Decision,
    Table,
    Trial,
    learn,
    search_by,
    value_at,
)
from geofriends.nodes.agents.racer.planning.lattice import Lattice
from geofriends.nodes.agents.racer.team.pair import (
    Stage,
    gap_above,
    half_width,
    is_on_top,
    step_pair,
    would_tip,
)
from geofriends.nodes.agents.racer.team.reflexes import balance, receive
from geofriends.sim.compiled.jit import kernel, outlined
from geofriends.sim.compiled.world import NONE, UP, Array, Body, touched

MISS = 3000.0  # frames, for a leap that gains nothing
CHASE = 130.0  # px that the rectangle goes to get under the circle

_LONGEST, _HOLD = 600, 200  # frames of a hop, and then of staying on the rectangle
_SHIFT, _SPEED_ERROR, _SAG = 3.0, 6.0, 4.0  # px, px/s and px/s by which a disturbance moves a take-off
_FALLING = 60.0  # px/s at which a touch is a landing
_OFF_MIDDLE, _KNOCK = 150.0, 400.0  # frames for landing on the rectangle's end, and for hitting its side
_STABLE, _GENTLE, _TOPPLE = 110.0, 245.0, 500.0  # px and px/s beyond which a landing costs these frames
_SECOND_JUMP = 200.0  # frames, since it may not come


class Hop(NamedTuple):
    """`riding` is the price of ending on the rectangle. A catch of a `wanted` diamond earns `MISS`.

    The rectangle does nothing, unless it `helps` by getting under the circle.
    """

    stage: Stage
    box: Body
    riding: float
    wanted: int
    left: int
    helps: bool


class Hopper(Pilot):
    """Set its `hop` before each move. Its table has one stage, and prices the ledges."""

    hop: Hop

    def __init__(self, table: ValueTable, level: Level) -> None:
        super().__init__(table, level, "circle", level.seed)

    def _choose(self, body: Body, wanted: int, rows: Array, effort: int, frames_left: float) -> Decision:
        return _decide(self.hop, self.lattice, self.table, body, rows, effort, math.inf)

    def prices(self, starts: list[Body], rows: Array) -> Array:
        """The frames of the best of the rows from each start, or infinity if none gains anything."""
        decisions = (
            _decide(self.hop, self.lattice, self.table, each, rows, 10**9, MISS / 4) for each in starts
        )
        return np.array([decision.frames_to_go for decision in decisions])


@outlined
def _trial(situation: tuple[Hop, Lattice, Table, Body], rows: Array, row: int, noise: float) -> Trial:
    (stage, box, riding, wanted, left, helps), lattice, table, start = situation
    world = stage.circle
    manoeuvre = manoeuvre_in(world, start, rows, row, 0.0)[0]
    timed, starts_on_top = manoeuvre.first_frames + manoeuvre.second_frames, gap_above(start, box) > -2
    price = _SECOND_JUMP * (manoeuvre.second_jump > 0 and riding > 0)
    disc, caught, landed_at, has_jumped, rides, frame = start, 0, 0, False, False, 0
    while frame < (landed_at + _HOLD if landed_at else _LONGEST):
        roll = balance(disc, box) if landed_at else move_at(world, disc, manoeuvre, frame)
        falling, frame = disc.vy, frame + 1
        move = receive(stage, disc, box, box.x, (box.x - CHASE, box.x + CHASE)) if helps else NONE
        disc, box, touch = step_pair(stage, disc, box, roll, move, noise)
        if roll == UP and not has_jumped:
            x, vx, vy = disc.x + _SHIFT * noise, disc.vx + _SPEED_ERROR * noise, disc.vy + _SAG * abs(noise)
            disc, has_jumped = Body(x, disc.y, vx, vy, 0.0, disc.spin, disc.size, disc.aloft, 0.0, 0.0), True
        caught |= touched(world, disc, wanted)
        if caught == left:
            return Trial(frame + price, 0.0, frame, disc)
        rides = gap_above(disc, box) > -2 and abs(disc.x - box.x) < half_width(box)
        if touch and is_on_top(disc, box):
            if not landed_at and (falling > _FALLING or (frame > timed and manoeuvre.last == NONE)):
                landed_at = frame
                price += _OFF_MIDDLE * abs(disc.x - box.x) / half_width(box)
                price += _TOPPLE * (box.size > _STABLE and falling > _GENTLE)
            if falling > _FALLING and would_tip(stage, disc, box):
                price = max(price, MISS)
        elif touch and (falling > _FALLING or not starts_on_top):
            price = max(price, _KNOCK)
        if frame >= max(timed, SHORTEST) and is_settled(world, disc):
            landed_at = 0
            break
    rides = rides and landed_at > 0
    value = riding if rides else value_at(world, lattice, table, disc, is_settled(world, disc), 1)
    frames = landed_at if rides else frame
    return Trial(frames + price + max(value - MISS * (caught != 0), 0.0), 0.0, frame, disc)


_search = search_by(_trial)


@kernel
def _decide(
    hop: Hop, lattice: Lattice, table: Table, disc: Body, rows: Array, effort: int, bar: float
) -> Decision:
    row, mean, tried = _search((hop, lattice, table, disc), rows, ORDINARY, effort, bar)
    world = hop.stage.circle
    best = manoeuvre_in(world, disc, rows, max(row, 0), 0.0)[0]
    if hop.riding == 0:
        learn(world, lattice, table, disc, 1, mean.frames)
    is_lost = mean.frames >= table.values[0, 1]
    return Decision(best, move_at(world, disc, best, 0), mean.frames, is_lost, mean.end, tried)


def warm_up(stage: Stage, anyone: Pilot, disc: Body, box: Body) -> None:
    _decide(
        Hop(stage, box, MISS, 0, -1, False), anyone.lattice, anyone.table, disc, planned(True), 1, math.inf
    )
