"""The circle takes off from the rectangle or from a ledge, and may jump again as it comes down on it."""

import math
from collections.abc import Iterator
from functools import partial
from operator import ne

import numpy as np

from geofriends.nodes.agents.racer.control.manoeuvres import BRAKE
from geofriends.nodes.agents.racer.control.skills import brake
from geofriends.nodes.agents.racer.model import GRACE, can_morph
from geofriends.nodes.agents.racer.team.chart import Chart
from geofriends.nodes.agents.racer.team.joint.kind import Kind, Script, Venue, compiled, script_type
from geofriends.nodes.agents.racer.team.pair import (
    FLAT,
    SECOND_JUMP,
    TALL,
    Stage,
    gap_above,
    half_width,
    is_above,
    is_near,
    rolling,
    standing,
    unbounded,
)
from geofriends.nodes.agents.racer.team.reflexes import (
    balance,
    flattened,
    get_under,
    head_for,
    is_straying,
    kept_on_track,
    miss,
    seconds_to_land,
    steadied,
)
from geofriends.nodes.agents.racer.team.tracks import Bay
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.world import DOWN, LEFT, NONE, RIGHT, UP, Array, Body
from geofriends.sim.rules import DT, GRAVITY, RECTANGLE_SIDE

CATCH = 6  # as what the rectangle does after a take-off
_HEIGHTS = FLAT, RECTANGLE_SIDE, 144.0, TALL
_NEAR_ENOUGH = 8.0  # px of height, or px/s of the rim
_HOP, _GENTLE = 130.0, 245.0  # px/s of a landing that is none, and of one that a tall rectangle stands
_CENTRED, _STEADY = 14.0, 35.0  # px and px/s off the middle, within which a lift begins
_EDGE, _EDGE_PRICE = 0.6, 400.0  # of the half width, and frames for each half width beyond that
_CORNER_PRICE = 200.0  # frames for each frame of falling close by a corner
_STABLE, _TIPPING_PRICE = 110.0, 12.0  # px of height, and frames for each frame in which it might tip
_SECOND_JUMP_PRICE, _PAUSE = 800.0, 8  # frames, as it may not come; and at rest first, so that it may
_BOUNCED = 4.0  # frames after a landing, by which the rectangle has been steadied
_READY = 110.0  # frames before a landing, at which taking shape comes before steering
_STARTS = 50  # in a bay
_REACH = 120.0  # px by which take-offs are scattered
_LONGEST_GAP = 400.0  # px between two bays

# Two timed moves are the rectangle's, or the circle's if it `mounts` from a ledge. A rider is then lifted to
# `height`, runs along the top, and jumps or rolls off. In the air it spins up to a `rim` speed, unless it
# `balances`. With a `rebound` height, the rectangle meets it so, and it jumps again `late` frames after.
_SCRIPT = script_type(
    amounts="first_frames second_frames run_frames x rim late next_rim",
    choices="first second height run jump second_jump paused balances after rebound next_after mounts",
)


@kernel
def _play(stage: Stage, disc: Body, box: Body, script: Script) -> tuple[int, int]:
    if not stage.left - _REACH < script["x"] < stage.right + _REACH:
        stage = unbounded(stage)  # it means to leave its track
    if script["launched"]:
        roll, move = _fly(stage, disc, box, script)
    elif script["mounts"]:
        roll, move = _run_up(disc, script), head_for(script["x"], box, False)
    else:
        roll, move = _ride(stage, disc, box, script)
    if disc.vy > _HOP and abs(disc.x - box.x) > _EDGE * half_width(box) and is_near(disc, box):
        script["risk"] += _CORNER_PRICE
    return roll, steadied(disc, box, kept_on_track(stage, box, move, not script["launched"]))


@inner
def _timed(script: Script) -> int:
    """The next of the timed moves, or −1."""
    if script["first_frames"] > 0:
        script["first_frames"] -= 1
        return int(script["first"])
    script["second_frames"] -= 1
    return int(script["second"]) if script["second_frames"] >= 0 else -1


@inner
def _run_up(disc: Body, script: Script) -> int:
    roll = _timed(script)
    script["launched"] = roll < 0 or disc.aloft > GRACE
    return roll if roll >= 0 else UP if script["jump"] else NONE


@inner
def _ride(stage: Stage, disc: Body, box: Body, script: Script) -> tuple[int, int]:
    roll, move, gap = balance(disc, box), get_under(stage, disc, box), gap_above(disc, box)
    push = _timed(script)
    if gap < -disc.size:
        script["launched"] = 1
    elif push >= 0:
        move = flattened(stage, box, move if is_straying(disc, box) else push)
    elif box.size < script["height"] - _NEAR_ENOUGH and can_morph(stage.rectangle, box, UP):
        is_centred = abs(miss(disc, box)) < _CENTRED and abs(disc.vx - box.vx) < _STEADY
        is_safe = is_centred or box.size > RECTANGLE_SIDE or (script["height"] <= RECTANGLE_SIDE and gap < 5)
        move = UP if is_safe and disc.vy**2 + 2 * GRAVITY * gap < _GENTLE**2 else move
    elif script["run_frames"] > 0 and box.size < _STABLE:
        roll, move = script["run"], NONE
        script["run_frames"] -= 1
    elif not script["jump"]:
        script["launched"] = 1
    elif script["second_jump"] and script["paused"] < _PAUSE:
        script["paused"] += disc.aloft == 0
    elif disc.aloft < 6 and gap < 20:
        script["risk"] += _SECOND_JUMP_PRICE * script["second_jump"]
        return _take_off(disc, box, script), NONE
    script["risk"] += _TIPPING_PRICE * (box.size > _STABLE and move < UP and disc.aloft == 0)
    return roll, move


@inner
def _take_off(disc: Body, box: Body, script: Script) -> int:
    script["launched"], script["landing"] = 1, 0
    off = abs(disc.x - box.x) / half_width(box)
    script["risk"] += _EDGE_PRICE * max(off - _EDGE, 0.0) * (box.size > FLAT + _NEAR_ENOUGH)
    return UP


@inner
def _fly(stage: Stage, disc: Body, box: Body, script: Script) -> tuple[int, int]:
    height, after, has_flown = script["rebound"], script["after"], script["launched"] > GRACE
    late = min(max(script["late"], _BOUNCED), SECOND_JUMP - 2)
    if height and has_flown and late <= disc.aloft < GRACE and is_above(disc, box):
        script["rim"], script["after"] = script["next_rim"], script["next_after"]
        script["rebound"], script["second_jump"], script["jump"] = 0, 0, 1
        return _take_off(disc, box, script), NONE

    lack = script["rim"] - disc.spin * disc.size
    roll = NONE if abs(lack) < _NEAR_ENOUGH else RIGHT if lack > 0 else LEFT
    if script["second_jump"] and script["launched"] == SECOND_JUMP:
        roll = UP
    elif script["balances"] and after == CATCH and not height:
        roll = balance(disc, box)
    script["launched"] += 1
    script["landing"], script["parted"] = has_flown, has_flown and not height and after != CATCH
    script["aboard"] = not height and (has_flown if script["jump"] else after == CATCH)
    if height:
        return roll, _meet(stage, disc, box, float(height))
    if after == CATCH:
        return roll, flattened(stage, box, get_under(stage, disc, box))
    return roll, brake(box) if after == BRAKE else after


@inner
def _meet(stage: Stage, disc: Body, box: Body, height: float) -> int:
    """The rectangle gets under the circle, and takes its shape on the frames that steering leaves free."""
    shaped = Body(box.x, box.y + (box.size - height) / 2, box.vx, 0.0, 0.0, 0.0, height, 0.0, 0.0, 0.0)
    move, morph = get_under(stage, disc, shaped), UP if height > box.size else DOWN
    is_time = move == NONE or seconds_to_land(disc, shaped) < _READY * DT
    is_amiss = abs(box.size - height) > _NEAR_ENOUGH
    return morph if is_amiss and is_time and can_morph(stage.rectangle, box, morph) else move


def _draw(random: np.random.Generator, count: int, disc: Body, box: Body, x: float, goes_on: bool) -> Array:
    def chance(share: float) -> Array:
        return random.random(count) < share

    def one_of(*values: float) -> Array:
        return np.take(values, random.integers(len(values), size=count))

    rides, (a, b, c) = is_above(disc, box), random.random((3, count))
    mounts = not rides and disc.aloft < _BOUNCED
    flies = chance(
        0.0 if mounts else 0.6 * (disc.vy**2 + 2 * GRAVITY * gap_above(disc, box) > _HOP**2) if rides else 1.0
    )
    xs = random.normal(x, _REACH, count)
    towards, back = np.where(xs > disc.x, [[RIGHT], [LEFT]], [[LEFT], [RIGHT]])
    is_direct, jump = chance(0.75), chance(0.85)
    afters = CATCH, CATCH, CATCH, BRAKE, BRAKE, LEFT, RIGHT
    return LEAP.scripts(
        launched=flies * (GRACE + 1),
        mounts=mounts,
        x=xs + (box.x - xs) * c * mounts,
        first=np.where(is_direct, towards, back),
        first_frames=np.where(
            is_direct,
            (60 + 17 * np.sqrt(abs(xs - disc.x))) * a * chance(0.4 if abs(x - disc.x) < _REACH / 2 else 0.8),
            200 * a**2,
        ),
        second=np.where(is_direct, back * chance(0.7), towards),
        second_frames=np.where(is_direct, 150 * b**2 * chance(0.4), 250 * b),
        height=one_of(*_HEIGHTS, TALL),
        run=one_of(LEFT, RIGHT),
        run_frames=110 * c**2 * chance(0.4),
        jump=jump | flies,
        second_jump=jump & chance(0.2),
        rim=random.uniform(-220, 220, count),
        balances=chance(0.6),
        after=one_of(*afters),
        rebound=one_of(*_HEIGHTS, TALL) * (chance(0.7) & (flies | mounts | goes_on)),
        late=random.uniform(_BOUNCED, SECOND_JUMP, count),
        next_rim=random.uniform(-220, 220, count),
        next_after=one_of(*afters),
    )


def _venues(
    random: np.random.Generator, circle: Chart, rectangle: Chart, bay: Bay | None, bays: list[Bay]
) -> Iterator[Venue]:
    """All along a bay, from rest. Of many diamonds, only those that the circle cannot touch alone count."""
    if not bay:
        return
    floor, xs = bay.track.floor, np.linspace(*bay.span, _STARTS)
    aims = [(x, x) for x in xs.tolist()]
    for other in bays:  # a ride may go on over a gap
        near = min(max(bay.left, other.left), other.right)
        if other != bay and other.track.floor == floor and abs(near - xs).min() < _LONGEST_GAP:
            aims += [(x, near + math.copysign(_REACH, near - x)) for x in xs[::3].tolist()]
    starts = [
        (rolling(x, floor - FLAT, circle.lattice.radius), standing(x, floor, FLAT), to) for x, to in aims
    ]
    yield Venue(bay.track, starts, ~circle.touchable if circle.has_many else -1, partial(ne, bay))


LEAP = Kind("leap", _SCRIPT, _draw, _venues, 40, 0, *compiled(_play, 3.0))
