"""What a joint manoeuvre is for, and the price of the way that it ends."""

import math
from typing import NamedTuple

import numpy as np

from geofriends.nodes.agents.racer.control.search import Table, stage_of, value_at
from geofriends.nodes.agents.racer.planning.lattice import Lattice
from geofriends.nodes.agents.racer.team.pair import Stage
from geofriends.nodes.agents.racer.team.reflexes import frames_to_ride
from geofriends.nodes.agents.racer.team.tracks import OVERHANG, Span
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.world import Array, Body, World

MISS = 3000.0  # frames, for a manoeuvre that fails
BUSY = 0.2  # the weight of the less busy character's time
RIDE, SETTLING = 16.0, 150.0  # frames for the square root of a ride's px, and for a rider's bounces to die
_LEEWAY, _DISTRUST = 300.0, 4.0  # frames, and frames for each beyond those
NOWHERE = math.inf, math.inf  # as a bay
LEG = np.dtype([("x", "f8"), ("frames", "f8"), ("wanted", "i8")])


class Ending(NamedTuple):
    """The two as the circle comes to ride, or else each as it first stands on a ledge."""

    disc: Body
    box: Body
    rides: bool
    is_sound: bool  # otherwise the circle falls off again, or one of them never stands
    frames: int
    box_frames: int
    caught: int
    caught_at: int
    work: int


class Prospect(NamedTuple):
    """A character's next errand, and the frames that the plan expects it to take."""

    lattice: Lattice
    table: Table
    wanted: int
    promised: float


class Aim(NamedTuple):
    """The two are to catch what is `left` of the legs' diamonds, and then to ride in `onward`, or to part."""

    legs: Array
    left: int
    is_last: bool  # whether the plan ends with the last catch
    bay: Span
    onward: Span
    idle_price: float  # for riding on in `bay` with no leg done
    circle: Prospect
    rectangle: Prospect


@kernel
def pending(aim: Aim, left: int, disc: Body) -> tuple[float, int]:
    """About how long the legs that are not done would take, each from rest, and how many they are."""
    frames, count, x = 0.0, 0, 0.0
    for i in range(len(aim.legs)):
        leg = aim.legs[i]
        if leg["wanted"] & left or (i == len(aim.legs) - 1 and not aim.is_last):
            frames += RIDE * math.sqrt(abs(leg["x"] - x)) if count else frames_to_ride(disc, leg["x"])
            frames, count, x = frames + SETTLING + leg["frames"], count + 1, leg["x"]
    return frames, count


@inner
def price(stage: Stage, aim: Aim, ending: Ending) -> float:
    """The frames until the aim is met, plus any that the next errands lose by it."""
    disc, box, left = ending.disc, ending.box, aim.left & ~ending.caught
    if aim.is_last and not left:
        return float(ending.caught_at)
    rest, count = pending(aim, left, disc)
    if ending.is_sound and ending.rides:
        frames = ending.frames + abs(disc.x - box.x)
        if not left and is_in(aim.onward, box.x):
            return frames
        if is_in(aim.bay, box.x):
            return frames + rest + aim.idle_price * (count == pending(aim, aim.left, disc)[1])
    elif ending.is_sound and not left and aim.onward == NOWHERE:
        one = ending.frames + _frames_to_go(stage.circle, aim.circle, disc)
        other = ending.box_frames + _frames_to_go(stage.rectangle, aim.rectangle, box)
        return _together(one, other) - _together(aim.circle.promised, aim.rectangle.promised)
    return ending.frames + rest + MISS


@kernel
def is_in(bay: Span, x: float) -> bool:
    return bay[0] - OVERHANG < x < bay[1] + OVERHANG


@inner
def _frames_to_go(world: World, prospect: Prospect, body: Body) -> float:
    """Much more than was promised means the wrong ledge, from which the table's way is a doubtful one."""
    lattice, table, wanted, promised = prospect
    frames = value_at(world, lattice, table, body, True, stage_of(table, wanted))
    return min(frames + _DISTRUST * max(frames - promised - _LEEWAY, 0.0), promised + 2 * MISS)


@inner
def _together(one: float, other: float) -> float:
    return max(one, other) + BUSY * min(one, other)
