"""The circle's choice of manoeuvre when the rectangle counts: as an obstacle, or as what it is to mount."""

import math
from typing import NamedTuple

from geofriends.nodes.agents.racer.control.manoeuvres import NO_GAP, SHORTEST, Manoeuvre, Outcome, is_settled
from geofriends.nodes.agents.racer.control.search import (
    SAMPLES,
    Decision,
    Table,
    Trial,
    learn,
    search_by,
    stage_of,
    value_at,
)
from geofriends.nodes.agents.racer.model import is_due, step_disc
from geofriends.nodes.agents.racer.planning.lattice import Lattice
from geofriends.nodes.agents.racer.planning.value_table import ROUTE_STEP
from geofriends.nodes.agents.racer.team.pair import Stage, bump, half_width, is_on_top, step_pair
from geofriends.nodes.agents.racer.team.reflexes import frames_to_ride, holds, receive
from geofriends.sim.compiled.jit import inner, kernel, outlined
from geofriends.sim.compiled.world import UP, Array, Body, offset_from_box, touched
from geofriends.sim.rules import DT

ARRIVED = 40.0  # frames to go, under which the circle is where it should wait

_LONGEST = 600  # frames
_SHIFT, _SPEED_ERROR, _LANDING = 1.5, 3.0, 40.0  # as in a rollout alone
_TOUCH_PRICE, _KNOCK_PRICE = 60.0, 250.0  # frames, for touching the rectangle's top or its side
_THREAT, _THREAT_PRICE = 60, 350.0  # frames that a landing is followed for, and the price of a knock in them
_BLOCKED_PRICE = 480.0  # frames, for being on the wrong side of a rectangle that stands still
_ROLLING, _HEADWAY = 160.0, 0.3  # px/s, and frames gained for each px, of a circle on its way
_RUN_UP, _CRAMPED = 45.0, 8.0  # px that a jump onto it needs, and frames for each px short
_RESTLESS = 0.2  # frames for each px/s of a circle with nowhere to go
_IMPACT_PRICE = 0.15  # frames for each px/s of a landing on the rectangle


class Partner(NamedTuple):
    """The rectangle keeps to its `forecast`. With none, it receives the circle at `x`, to ride `onward`."""

    stage: Stage
    box: Body
    forecast: Array  # x, y, vx and height, every `ROUTE_STEP` frames
    x: float
    bay: tuple[float, float]
    onward: float
    shunned: float = 0.0  # −1 or 1 for the side of the rectangle that the circle is to leave


@inner
def _foreseen(forecast: Array, frame: int) -> Body:
    i = min(frame // ROUTE_STEP, len(forecast) - 1)
    vx = forecast[i, 2] if i < len(forecast) - 1 else 0.0
    x = forecast[i, 0] + vx * DT * (frame - i * ROUTE_STEP)
    return Body(x, forecast[i, 1], vx, 0.0, 0.0, 0.0, forecast[i, 3], 0.0, 0.0, 0.0)


@inner
def _is_threatened(forecast: Array, disc: Body, frame: int) -> bool:
    """Whether the circle would meet the rectangle if it rolled on."""
    for later in range(0, _THREAT + 1, ROUTE_STEP):
        dx, dy = offset_from_box(_foreseen(forecast, frame + later), disc.x + disc.vx * DT * later, disc.y)
        if dx * dx + dy * dy < (disc.size + 2) ** 2:
            return True
    return False


@outlined
def roll_out(
    partner: Partner, start: Body, manoeuvre: Manoeuvre, noise: float, wanted: int
) -> tuple[Outcome, float, bool]:
    """How a manoeuvre ends, what the rectangle adds to its price, and whether the circle is then riding."""
    stage, box, world = partner.stage, partner.box, partner.stage.circle
    x, y, vx, vy, _, spin, radius, aloft, _, _ = start
    disc = Body(x + _SHIFT * noise, y, vx + _SPEED_ERROR * noise, vy, 0.0, spin, radius, aloft, 0.0, 0.0)
    timed = manoeuvre.first_frames + manoeuvre.second_frames
    shortest = timed if disc.vy > _LANDING else max(timed, SHORTEST)
    price, caught, caught_at = 0.0, 0, 0
    for frame in range(1, _LONGEST):
        roll = _move_at(disc, manoeuvre, frame - 1)
        if len(partner.forecast):
            box = _foreseen(partner.forecast, frame)
            disc, touch = bump(world, step_disc(world, disc, roll, noise), box, noise)
        else:
            move = receive(stage, disc, box, partner.x, partner.bay)
            disc, box, touch = step_pair(stage, disc, box, roll, move, noise)
            if touch and is_on_top(disc, box):
                is_in_bay = partner.bay[0] - half_width(box) < disc.x < partner.bay[1] + half_width(box)
                price += (
                    abs(disc.x - box.x) + _IMPACT_PRICE * abs(disc.vy) + frames_to_ride(disc, partner.onward)
                )
                rides = is_in_bay and holds(stage, disc, box, noise)
                if rides or not is_in_bay:
                    return Outcome(disc, False, frame, 0, 0, 0), price, rides
        if touch:
            price = max(price, _TOUCH_PRICE if is_on_top(disc, box) else _KNOCK_PRICE)
        found = touched(world, disc, wanted & ~caught)
        if found:
            caught, caught_at = caught | found, frame
            if caught == wanted:
                return Outcome(disc, False, frame, caught, caught_at, 0), price, False
        if frame >= shortest and is_settled(world, disc):
            if len(partner.forecast) and _is_threatened(partner.forecast, disc, frame):
                price += _THREAT_PRICE
            return Outcome(disc, True, frame, caught, caught_at, 0), price, False
    return Outcome(disc, False, _LONGEST, caught, caught_at, 0), price + _LONGEST, False


@inner
def _is_blocked(
    partner: Partner, lattice: Lattice, table: Table, outcome: Outcome, stage: int, value: float
) -> bool:
    """Whether the circle has yet to get past the rectangle, which the table knows nothing of."""
    disc, box = outcome.body, partner.box
    side = math.copysign(1.0, disc.x - box.x)
    if abs(disc.y + disc.size - box.y - box.size / 2) > disc.size:
        return False
    if partner.shunned or not len(partner.forecast):
        return side == partner.shunned
    x = box.x - side * disc.size
    beyond = Body(x, disc.y, -side * _ROLLING, 0.0, 0.0, 0.0, disc.size, 0.0, 0.0, 0.0)
    gain = value - value_at(partner.stage.circle, lattice, table, beyond, True, stage)
    return abs(partner.forecast[-1, 0] - box.x) < disc.size and gain > _HEADWAY * abs(x - disc.x)


@inner
def _move_at(disc: Body, manoeuvre: Manoeuvre, frame: int) -> int:
    if manoeuvre.second_jump and is_due(disc, manoeuvre.second_jump):
        return UP
    if frame < manoeuvre.first_frames:
        return manoeuvre.first
    return manoeuvre.second if frame < manoeuvre.first_frames + manoeuvre.second_frames else manoeuvre.last


@inner
def _row(rows: Array, i: int) -> Manoeuvre:
    return Manoeuvre(rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3], rows[i, 4], 0, NO_GAP, rows[i, 7])


@inner
def _trial(
    situation: tuple[Partner, Lattice, Table, Body, int], rows: Array, row: int, noise: float
) -> Trial:
    partner, lattice, table, disc, wanted = situation
    world = partner.stage.circle
    outcome, price, rides = roll_out(partner, disc, _row(rows, row), noise, wanted)
    stage, penalty = stage_of(table, wanted & ~outcome.caught), 0.0
    value = 0.0 if rides else value_at(world, lattice, table, outcome.body, outcome.settled, stage)
    if outcome.settled and _is_blocked(partner, lattice, table, outcome, stage, value):
        apart = abs(outcome.body.x - partner.box.x) - half_width(partner.box) - disc.size
        penalty += _BLOCKED_PRICE + _CRAMPED * max(_RUN_UP - apart, 0.0) * abs(partner.shunned)
    diamonds = (1 << len(world.diamonds) - 1) - 1  # all but the one that stands for the meeting
    if value < ARRIVED and not wanted & diamonds:
        penalty += _RESTLESS * abs(outcome.body.vx)
    return Trial(outcome.frames + value + price, penalty, outcome.frames, outcome.body)


_search = search_by(_trial)


@kernel
def decide(
    partner: Partner, lattice: Lattice, table: Table, disc: Body, wanted: int, rows: Array, effort: int
) -> Decision:
    row, mean, tried = _search((partner, lattice, table, disc, wanted), rows, len(SAMPLES), effort, math.inf)
    world, best, stage = partner.stage.circle, _row(rows, max(row, 0)), stage_of(table, wanted)
    if not partner.shunned and value_at(world, lattice, table, disc, True, stage) > ARRIVED:
        learn(world, lattice, table, disc, stage, mean.frames)
    dead_end = stage > 0 and mean.frames >= table.values[0, stage]
    return Decision(best, _move_at(disc, best, 0), mean.frames, dead_end, mean.end, tried)


@kernel
def price_mounts(partner: Partner, starts: Array, rows: Array, prices: Array) -> None:
    """Fills in the frames that each start takes to mount by its manoeuvre, where that is sure to work."""
    for i in range(len(starts)):
        x, y, vx, radius = starts[i, 0], starts[i, 1], starts[i, 2], starts[i, 3]
        disc, total = Body(x, y, vx, 0.0, 0.0, vx / radius, radius, 0.0, 0.0, 0.0), 0.0
        for noise in (1.3, -1.3):
            outcome, price, rides = roll_out(partner, disc, _row(rows, i), noise, 0)
            total += outcome.frames + price if rides else math.inf
            if not rides:
                break
        prices[i] = total / 2
