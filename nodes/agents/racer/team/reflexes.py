"""The closed-loop rules that keep the circle on the rectangle. Each chooses one frame's move."""

import math

from geofriends.nodes.agents.racer.model import FRICTION, can_morph
from geofriends.nodes.agents.racer.team.pair import (
    FLAT,
    Stage,
    gap_above,
    half_width,
    is_above,
    step_pair,
    unbounded,
    would_tip,
)
from geofriends.sim import rules
from geofriends.sim.compiled.jit import inner, kernel, outlined
from geofriends.sim.compiled.rectangle import THRUST
from geofriends.sim.compiled.world import DOWN, LEFT, NONE, RIGHT, UP, Body, is_clear
from geofriends.sim.rules import DT, GRAVITY

_CARRYING = 71.0  # px/s² that the rectangle gains with a rider
_BRAKING, _LADEN_BRAKING = 240.0, 150.0  # px/s², with some in hand
_STIFFNESS = 3.0  # px/s of return for each px that the rider is off the middle
_SPIN_SHARE = 0.44  # of the rim's slip that a bounce turns into relative speed
_SOONEST = 0.25  # seconds; aiming any nearer makes the steering chatter
_MATCHING = 70.0  # px/s² spent on matching the circle's speed
_STRAYED, _STRAYED_HARD, _HARD = 0.35, 0.12, 330.0  # of the half width, twice, and px/s of landing
_PARKED, _AT_REST = 6.0, 4.0  # px and px/s
_STRUCK, _JOLT = (130.0, 380.0), 20.0  # px/s of the circle's bounce, and of the rectangle's
_HOLD = 160  # frames that a catch is followed for, which is past the next bounce
_SLACK = 30.0  # px from a station that will do as well


@inner
def seconds_to_land(disc: Body, box: Body) -> float:
    """Until the disc comes down to the box's top, if nothing is in its way."""
    return (math.sqrt(disc.vy**2 + 2 * GRAVITY * max(gap_above(disc, box), 0.0)) - disc.vy) / GRAVITY


@inner
def miss(disc: Body, box: Body) -> float:
    """How far off the box's middle the disc will land."""
    return disc.x - box.x + (disc.vx - box.vx) * max(seconds_to_land(disc, box), _SOONEST)


@inner
def is_straying(disc: Body, box: Body) -> bool:
    is_hard = disc.vy**2 + 2 * GRAVITY * gap_above(disc, box) > _HARD**2  # off the middle, it tips the box
    return abs(miss(disc, box)) > (_STRAYED_HARD if is_hard else _STRAYED) * half_width(box)


@inner
def balance(disc: Body, box: Body) -> int:
    """The circle rolls towards the middle. In the air, it spins so that its bounce will take it there."""
    seconds, drift = seconds_to_land(disc, box), disc.vx - box.vx
    off = disc.x - box.x
    if seconds > _SOONEST:  # the box will have made up for most of the offset
        off, drift = (off + drift * seconds) / (1 + 2 * seconds), drift / (1 + seconds / 2)
    bounce = (disc.vy + GRAVITY * seconds) / GRAVITY
    error = off / (1 / _STIFFNESS + bounce) + drift + _SPIN_SHARE * (disc.spin * disc.size - drift)
    return NONE if abs(error) < 1 else LEFT if error > 0 else RIGHT


@inner
def get_under(stage: Stage, disc: Body, box: Body) -> int:
    """The rectangle steers to where the circle will land, and to its speed."""
    seconds = max(seconds_to_land(disc, box), _SOONEST)
    landing = disc.x + disc.vx * seconds
    aim = min(max(landing, stage.left), stage.right)
    lag = min(max((disc.vx if aim == landing else 0.0) - box.vx, -_MATCHING * seconds), _MATCHING * seconds)
    wanted = 6 * (aim - box.x - box.vx * seconds) / seconds**2 - 2 * lag / seconds
    wanted += math.copysign(FRICTION, box.vx if abs(box.vx) > _AT_REST else wanted)
    return NONE if abs(wanted) < THRUST / 2 else RIGHT if wanted > 0 else LEFT


@inner
def head_for(x: float, box: Body, laden: bool) -> int:
    """The rectangle goes to `x`, and stops there."""
    if abs(x - box.x) < _PARKED and abs(box.vx) < 4 * _AT_REST:
        return NONE
    return RIGHT if x > _stop(box, laden) else LEFT


@inner
def _stop(box: Body, laden: bool) -> float:
    return box.x + box.vx * (abs(box.vx) / (2 * (_LADEN_BRAKING if laden else _BRAKING)) + DT)


@inner
def flattened(stage: Stage, box: Body, move: int) -> int:
    """The move, once the rectangle is as flat as it can be."""
    return DOWN if can_morph(stage.rectangle, box, DOWN) else move


@inner
def steadied(disc: Body, box: Body, move: int) -> int:
    """The move, unless a hard landing may have set the rectangle tumbling. Any morph stops that."""
    is_struck = disc.aloft < 3 and _STRUCK[0] < -disc.vy < _STRUCK[1] and is_above(disc, box)
    if move < UP and (is_struck or abs(box.vy) > _JOLT):
        return UP if box.size < FLAT + 3 else DOWN
    return move


@inner
def kept_on_track(stage: Stage, box: Body, move: int, laden: bool) -> int:
    """The move, unless it is time to brake for the track's end."""
    stop = _stop(box, laden)
    if stop > stage.right and (box.vx > _AT_REST or stop > stage.right + _PARKED):
        return LEFT
    if stop < stage.left and (box.vx < -_AT_REST or stop < stage.left - _PARKED):
        return RIGHT
    return move


@kernel
def carry(stage: Stage, disc: Body, box: Body, x: float) -> tuple[int, int]:
    """Both moves of a ride to `x`."""
    steers = is_straying(disc, box) or seconds_to_land(disc, box) > 4 * _SOONEST
    move = get_under(stage, disc, box) if steers else head_for(x, box, True)
    return balance(disc, box), steadied(
        disc, box, kept_on_track(stage, box, flattened(stage, box, move), True)
    )


@kernel
def receive(stage: Stage, disc: Body, box: Body, x: float, bay: tuple[float, float]) -> int:
    """The rectangle waits flat at `x`, and goes to meet a circle that will come down over `bay`."""
    landing, reach = disc.x + disc.vx * seconds_to_land(disc, box), half_width(box)
    is_coming = disc.aloft > 2 and gap_above(disc, box) > 0 and bay[0] - reach < landing < bay[1] + reach
    is_coming &= not is_clear(
        stage.rectangle, min(max(landing, rules.LEFT), rules.RIGHT), stage.floor + 1, _PARKED, 0.0, 0.0
    )
    move = get_under(stage, disc, box) if is_coming else head_for(x, box, False)
    return kept_on_track(stage, box, flattened(stage, box, move), False)


@outlined
def holds(stage: Stage, disc: Body, box: Body, disturbance: float) -> bool:
    """Whether a circle that has just landed on the rectangle stays there."""
    if not stage.left - half_width(box) < box.x < stage.right + half_width(box):
        stage = unbounded(stage)  # it has gone on to another track
    touch = True
    for _ in range(_HOLD):
        if touch and would_tip(stage, disc, box):
            return False
        move = kept_on_track(stage, box, flattened(stage, box, get_under(stage, disc, box)), True)
        disc, box, touch = step_pair(
            stage, disc, box, balance(disc, box), steadied(disc, box, move), disturbance
        )
        if gap_above(disc, box) < -5 or abs(box.y + box.size / 2 - stage.floor) > FLAT / 2:
            return False
    return max(abs(disc.x - box.x), abs(miss(disc, box))) < half_width(box)


@inner
def frames_to_ride(disc: Body, x: float) -> float:
    """About how long a circle that has just touched the rectangle takes to ride to `x`."""
    start = disc.x + disc.vx * abs(disc.vy) / GRAVITY  # the rectangle must follow its bounces first
    distance, speed, seconds = abs(x - start), disc.vx if x > start else -disc.vx, 0.0
    overshoot = speed * abs(speed) / (2 * _LADEN_BRAKING) - distance - _SLACK
    if overshoot > 0:
        distance, speed, seconds = overshoot, 0.0, speed / _LADEN_BRAKING
    seconds += (math.sqrt(speed**2 + 2 * _CARRYING * distance) - speed) / _CARRYING
    return seconds / DT * distance / (distance + _SLACK)
