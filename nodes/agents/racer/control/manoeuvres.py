"""What the character can try, and what the model says comes of it."""

from typing import NamedTuple

from geofriends.nodes.agents.racer.control.skills import (
    brake,
    centre,
    drop,
    is_in,
    is_on_its_side,
    is_over,
    is_tumbling,
    steady,
    stretch,
)
from geofriends.nodes.agents.racer.model import GRACE, can_morph, glide, is_due, step
from geofriends.sim.compiled.jit import inner
from geofriends.sim.compiled.world import DOWN, LEFT, NONE, RIGHT, UP, Array, Body, World, is_clear, touched

BRAKE = 5  # a move against the motion
NO_GAP, NEAREST_GAP = -1, -2

SHORTEST = 8  # frames
_LONGEST = 600
_CALM_ANGLE, _CALM_SPIN, _CALM_FALL = 0.02, 0.15, 25.0  # a box that bounces less than this has landed
_LANDING = 40.0  # px/s
_STALL = 12  # frames without moving
_CREEP, _ARM = 0.06, 50.0  # px a frame, of a point this many px from the centre, that are no movement
_RETRIES = 3
_WAY_OUT = 60  # frames of pushing the other way
_RETRY_PRICE = 50  # frames, so that a manoeuvre that gets out by itself is preferred
_SHIFT, _SPEED_ERROR = 1.5, 3.0  # px and px/s by which a disturbance moves a start
# No sensor gives a box's pose. A disturbance changes its spin by a share, and a catch in a tumble by radians.
_SPIN_ERROR, _ANGLE_ERROR = 0.1, 0.15


class Manoeuvre(NamedTuple):
    """Two timed moves, then a last one until the character stands on a ledge again.

    The last also stands in for a morph that has no room, so the rectangle can feel its way into a pocket.
    """

    first: int
    first_frames: int
    second: int
    second_frames: int
    last: int
    steady: int  # 1 to morph whenever that stops a tumble
    gap: int = NO_GAP  # one to drop through before all else
    second_jump: int = 0  # frames after the circle's jump at which it jumps again; 0 for never


class Outcome(NamedTuple):
    body: Body
    settled: bool  # on a ledge; otherwise it is wedged, or has nothing left to catch
    frames: int
    caught: int
    caught_at: int  # the frame of the last catch
    rough: int  # frames spent off the ground


@inner
def move_at(world: World, body: Body, manoeuvre: Manoeuvre, frame: int) -> int:
    """The plain move that a manoeuvre makes on one of its frames."""
    if is_over(world, body, manoeuvre.gap):
        return drop(world, body, manoeuvre.gap)
    if manoeuvre.second_jump and is_due(body, manoeuvre.second_jump):
        return UP
    move = manoeuvre.last
    if frame < manoeuvre.first_frames:
        move = manoeuvre.first
    elif frame < manoeuvre.first_frames + manoeuvre.second_frames:
        move = manoeuvre.second
    if move != UP and (is_on_its_side(body) or (manoeuvre.steady and is_tumbling(body))):
        morph = steady(world, body)
        if morph != NONE:
            return morph
    if move in (UP, DOWN) and not world.is_circle:
        if can_morph(world, body, stretch(body, move)):
            return stretch(body, move)
        if move == DOWN and is_in(world, body, manoeuvre.gap):
            return centre(world, body, manoeuvre.gap)
        move = NONE if manoeuvre.last in (UP, DOWN) else manoeuvre.last
    return brake(body) if move == BRAKE else move


@inner
def manoeuvre_in(world: World, body: Body, rows: Array, i: int, reach: float) -> tuple[Manoeuvre, bool]:
    """A row as a manoeuvre, and whether it applies: a drop needs a gap within `reach`."""
    gap = rows[i, 6]
    if gap == NEAREST_GAP:
        for other in range(len(world.user_data)):
            if is_over(world, body, other) and abs(world.user_data[other, 0] - body.x) < reach:
                gap, reach = other, abs(world.user_data[other, 0] - body.x)
    moves = rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3], rows[i, 4]
    return Manoeuvre(*moves, rows[i, 5], gap, rows[i, 7]), gap != NEAREST_GAP


@inner
def is_settled(world: World, body: Body) -> bool:
    if world.is_circle:
        return body.aloft == 0 and not is_clear(world, body.x, body.y + body.size, 0.0, 0.0, 0.5)
    if body.aloft == 0:
        return True
    if abs(body.angle) > _CALM_ANGLE or abs(body.spin) > _CALM_SPIN or abs(body.vy) > _CALM_FALL:
        return False
    return not is_clear(world, body.x, body.y + body.size / 2, 0.0, 1.0, 0.0)


@inner
def roll_out(world: World, start: Body, manoeuvre: Manoeuvre, disturbance: float, wanted: int) -> Outcome:
    """Plays a manoeuvre in the model, until it is over or all the wanted diamonds are caught."""
    x, y, vx, vy, angle, spin, size, aloft, turns, _ = start
    x, vx = x + _SHIFT * disturbance, vx + _SPEED_ERROR * disturbance
    spin *= 1 + (0.0 if world.is_circle else _SPIN_ERROR * disturbance)
    body = Body(x, y, vx, vy, angle, spin, size, aloft, turns, 0.0)
    shortest = max(manoeuvre.first_frames + manoeuvre.second_frames, SHORTEST)
    if world.is_circle and vy > _LANDING:  # it may want to jump off this very bounce
        shortest = manoeuvre.first_frames + manoeuvre.second_frames
    frame, rough, caught, caught_at = 0, 0, 0, 0
    still, stalled_at, retries, way_out = 0, 0, 0, NONE
    while frame < _LONGEST:
        if retries == 0:
            move = move_at(world, body, manoeuvre, frame)
        elif world.is_circle and frame == stalled_at:
            move = UP
        else:
            move = way_out if frame < stalled_at + _WAY_OUT else NONE
        if world.is_circle and frame >= shortest and body.aloft >= GRACE and not retries:
            body, flown = glide(world, body, move, wanted & ~caught)
            frame, rough = frame + flown, rough + flown
            if flown:
                continue
        before, body = body, step(world, body, move, disturbance)
        frame += 1
        rough += body.aloft > 0
        askew = _ANGLE_ERROR * disturbance if abs(body.spin) > _CALM_SPIN else 0.0
        found = touched(world, Body(*body[:4], body.angle + askew, *body[5:]), wanted & ~caught)
        if found:
            caught, caught_at = caught | found, frame
            if caught == wanted:
                break
        if frame < shortest:
            continue
        if is_settled(world, body) and not is_over(world, body, manoeuvre.gap):
            return Outcome(body, True, frame + retries * _RETRY_PRICE, caught, caught_at, rough)

        moved = abs(body.x - before.x) + abs(body.y - before.y) + _ARM * abs(body.angle - before.angle)
        still = still + 1 if moved < _CREEP and body.size == before.size else 0
        if still > _STALL:  # it leans on something, and would have to try another way
            if retries == _RETRIES:
                break
            way_out = LEFT if move == RIGHT or (move != LEFT and body.angle > 0) else RIGHT
            still, stalled_at, retries = 0, frame, retries + 1
    return Outcome(body, False, frame, caught, caught_at, rough)
