"""What the two can try while the circle rides, and the choice among those."""

import math
from typing import NamedTuple

import numpy as np

from geofriends.nodes.agents.racer.control.manoeuvres import BRAKE, is_settled
from geofriends.nodes.agents.racer.control.search import Choice, Table, Trial, search_by, stage_of, value_at
from geofriends.nodes.agents.racer.control.skills import brake
from geofriends.nodes.agents.racer.model import GRACE, can_morph
from geofriends.nodes.agents.racer.planning.lattice import Lattice
from geofriends.nodes.agents.racer.team.pair import (
    FLAT,
    TALL,
    Stage,
    gap_above,
    half_width,
    is_on_top,
    step_pair,
    would_tip,
)
from geofriends.nodes.agents.racer.team.reflexes import (
    balance,
    flattened,
    frames_to_ride,
    get_under,
    holds,
    is_straying,
    kept_on_track,
    miss,
)
from geofriends.sim.compiled.jit import inner, kernel, outlined
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, UP, Array, Body, touched
from geofriends.sim.rules import GRAVITY, RECTANGLE_SIDE, jump_speed

CATCH = 6  # as what the rectangle does after the take-off; the circle then spins for that landing
SECOND_JUMP = int(GRACE) - 1  # frames between two jumps
MISS_PRICE = 3000.0  # frames, for a diamond that is missed or a landing in the wrong place
HEIGHTS = FLAT, RECTANGLE_SIDE, 144.0, TALL

_LONGEST = 1100  # frames
_SAMPLES = 5
_SHIFT, _SPEED_ERROR, _SAG = 5.0, 8.0, 5.0  # px, px/s and px by which a disturbance moves a take-off
_GENTLE = 245.0  # px/s of landing that a tall rectangle stands
_CENTRED, _STEADY = 14.0, 35.0  # px and px/s off the middle, within which a lift begins
_EDGE, _EDGE_PRICE = 0.6, 400.0  # of the half width, and frames for each half width beyond that
_STABLE, _TIPPING_PRICE = 110.0, 12.0  # px of height, and frames for each frame in which it might tip
_SECOND_JUMP_PRICE = 300.0  # frames; a second jump off the rectangle may not come
_DISMOUNT = 400.0  # frames
_FRESH, _VARIANTS = 40, 20


class Script(NamedTuple):
    """The rectangle pushes twice and grows, and then the circle runs along it and jumps or rolls off."""

    first: int
    first_frames: int
    second: int
    second_frames: int
    height: int
    run: int
    run_frames: int
    jump: int
    second_jump: int
    spin: int  # the circle's move in the air
    after: int  # the rectangle's
    launched: int = 0  # frames since


class Aim(NamedTuple):
    """What a leap is for. It ends riding towards `onward`, or if that is NaN, on a ledge in the table."""

    wanted: int
    onward: float
    is_last: bool
    lattice: Lattice
    table: Table
    later: int  # the diamonds that the table is for
    frames_after: float


@kernel
def play(stage: Stage, disc: Body, box: Body, script: Script) -> tuple[int, int, Script]:
    """One frame's moves, and what is then left of the script."""
    (
        first,
        first_frames,
        second,
        second_frames,
        height,
        run,
        run_frames,
        jump,
        second_jump,
        spin,
        after,
        launched,
    ) = script
    roll, move, gap = balance(disc, box), get_under(stage, disc, box), gap_above(disc, box)
    if launched:
        roll = UP if launched == second_jump else roll if after == CATCH and spin == NONE else spin
        launched += 1
        move = flattened(stage, box, move) if after == CATCH else brake(box) if after == BRAKE else after
    elif first_frames + second_frames:
        push = first if first_frames else second
        move = flattened(stage, box, move if is_straying(disc, box) else push)
        first_frames, second_frames = max(first_frames - 1, 0), second_frames - (first_frames == 0)
    elif box.size < height - 8 and can_morph(stage.rectangle, box, UP):
        is_gentle = disc.vy**2 + 2 * GRAVITY * gap < _GENTLE**2
        is_centred = abs(miss(disc, box)) < _CENTRED and abs(disc.vx - box.vx) < _STEADY
        if is_gentle and (is_centred or box.size > RECTANGLE_SIDE or (height <= RECTANGLE_SIDE and gap < 5)):
            move = UP
    elif run_frames and box.size < _STABLE:
        roll, move, run_frames = run, NONE, run_frames - 1
    elif not jump:
        launched = 1
    elif disc.aloft < 6 and gap < 20:
        roll, move, launched = UP, NONE, 1
    rest = Script(
        first,
        first_frames,
        second,
        second_frames,
        height,
        run,
        run_frames,
        jump,
        second_jump,
        spin,
        after,
        launched,
    )
    return roll, kept_on_track(stage, box, move, not launched), rest


@outlined
def _price(stage: Stage, aim: Aim, disc: Body, box: Body, script: Script, noise: float) -> tuple[float, int]:
    """The frames that a script takes, plus the price of how it ends; and the frames that were modelled."""
    wanted, price, stays = aim.wanted, 0.0, not math.isnan(aim.onward)
    for frame in range(1, _LONGEST):
        roll, move, rest = play(stage, disc, box, script)
        if rest.launched and not script.launched and script.jump:
            price += (
                _EDGE_PRICE * max(abs(disc.x - box.x) / half_width(box) - _EDGE, 0.0) * (box.size > FLAT + 8)
            )
            price += _SECOND_JUMP_PRICE * (script.second_jump > 0)
        falling = disc.vy
        disc, box, touch = step_pair(stage, disc, box, roll, move, noise)
        if rest.launched and not script.launched:
            x, y, vx = disc.x + _SHIFT * noise, disc.y, disc.vx + _SPEED_ERROR * noise
            vy = disc.vy + (_SAG * GRAVITY / jump_speed(disc.size) * abs(noise) if script.jump else 0.0)
            disc = Body(x, y, vx, vy, 0.0, disc.spin, disc.size, disc.aloft, 0.0, 0.0)
        script = rest
        if touch and is_on_top(disc, box):
            price += _TIPPING_PRICE * (box.size > _STABLE and move < UP)
            price += MISS_PRICE / 2 * (box.size > _STABLE and falling > _GENTLE)
            price += _TIPPING_PRICE * (would_tip(stage, disc, box) and not script.launched)
        wanted &= ~(touched(stage.circle, disc, wanted) | touched(stage.rectangle, box, wanted))
        if aim.is_last and not wanted:
            return frame + price, frame
        is_back = script.launched and (script.after == CATCH or script.jump) and disc.aloft == 0
        if touch and is_on_top(disc, box) and (is_back or (stays and not wanted)):
            price += MISS_PRICE * (_count(wanted) + (not holds(stage, disc, box, noise)))
            if stays:
                return frame + price + frames_to_ride(disc, aim.onward) + abs(disc.x - box.x), frame
            return frame + price + (_DISMOUNT if aim.wanted else MISS_PRICE), frame
        if is_settled(stage.circle, disc):
            price += MISS_PRICE * _count(wanted)
            if stays or aim.is_last:
                return frame + price + MISS_PRICE * stays, frame
            value = value_at(stage.circle, aim.lattice, aim.table, disc, True, stage_of(aim.table, aim.later))
            return frame + price + min(value - aim.frames_after, 2 * MISS_PRICE), frame
    return MISS_PRICE * (_count(wanted) + 2), _LONGEST


@inner
def _count(diamonds: int) -> int:
    count = 0
    while diamonds:
        diamonds, count = diamonds & (diamonds - 1), count + 1
    return count


@inner
def _trial(situation: tuple[Stage, Aim, Body, Body], rows: Array, row: int, noise: float) -> Trial:
    stage, aim, disc, box = situation
    r = rows[row]
    script = Script(r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], r[9], r[10], r[11])
    price, frames = _price(stage, aim, disc, box, script, noise)
    return Trial(price, 0.0, frames, disc)


_search = search_by(_trial)


@kernel
def choose(stage: Stage, aim: Aim, disc: Body, box: Body, rows: Array, bar: float, effort: int) -> Choice:
    return _search((stage, aim, disc, box), rows, _SAMPLES, effort, bar)


def propose(random: np.random.Generator, playing: Script | None, distance: float, height: float) -> Array:
    """The script being played, then variants of it and random ones. The station is `distance` px away."""
    count = 1 + _VARIANTS + _FRESH
    u = random.random((14, count))
    towards, back = (RIGHT, LEFT) if distance > 0 else (LEFT, RIGHT)
    ride = 60 + 17 * math.sqrt(abs(distance))  # frames
    is_direct = u[0] < 0.75
    jump = u[8] < 0.85
    rows = np.column_stack(
        [
            np.where(is_direct, towards, back),
            np.where(is_direct, ride * u[1] * (u[1] > 0.1), 200 * u[1] ** 2),
            np.where(is_direct, np.where(u[2] < 0.7, back, NONE), towards),
            np.where(is_direct, 150 * u[3] ** 2 * (u[4] < 0.5), 250 * u[3]),
            np.where(u[5] < 0.4, height, np.take(HEIGHTS, (u[5] * 40).astype(int) % len(HEIGHTS))),
            np.where(u[6] < 0.5, LEFT, RIGHT),
            110 * u[7] ** 2 * (u[12] < 0.4),
            jump,
            SECOND_JUMP * (jump & (u[9] < 0.3)),
            np.take([NONE, NONE, LEFT, RIGHT], (u[10] * 4).astype(int)),
            np.take([CATCH, CATCH, CATCH, BRAKE, LEFT, RIGHT], (u[11] * 6).astype(int)),
            np.zeros(count),
        ]
    ).astype(np.int64)
    if playing:
        variants = np.arange(1, 2 * _VARIANTS, 2)
        fields = random.integers(9 if playing.launched else 1, 11, _VARIANTS)
        fresh, rows[0], rows[variants] = rows[variants, fields], playing, playing
        rows[variants, fields] = fresh
        if not playing.launched:
            shifts = random.normal(0, 12, (_VARIANTS, 3)) * (random.random((_VARIANTS, 3)) < 0.4)
            timed = np.ix_(variants, np.array([1, 3, 6]))
            rows[timed] = (rows[timed] + shifts).clip(0)
    return rows
