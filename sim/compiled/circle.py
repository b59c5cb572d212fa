"""The circle: a disc among boxes. A frame is its move, its flight, and what its contacts leave."""

import math

from geofriends.sim import rules
from geofriends.sim.compiled.jit import inner
from geofriends.sim.compiled.world import (
    ABSENT,
    DOWN,
    LEFT,
    RIGHT,
    UP,
    Body,
    Chance,
    World,
    cell_at,
    offset_from,
    offset_from_box,
    way_out_of,
)
from geofriends.sim.physics import polygon
from geofriends.sim.physics.polygon import BOUNCE, FOOTING, PRESSED
from geofriends.sim.rules import DT, FALL, MEAN_GAIN

GRACE = float(rules.JUMP_GRACE_FRAMES)
_MOST_CONTACTS = 3  # in a frame
_FLAT_SIDE = math.cos(math.pi / rules.CIRCLE_SIDES)  # from the centre, in radii


@inner
def step_disc(world: World, disc: Body, move: int, chance: Chance) -> Body:
    disc = acted(world, disc, move, ABSENT)
    return felt(world, disc, flown(world, disc), ABSENT, chance)


@inner
def spun(world: World, disc: Body, move: int) -> float:
    """The spin after a frame's torque."""
    direction, torque = (move == RIGHT) - (move == LEFT), rules.ROLL_TORQUE * world.force
    if direction == 0 or disc.spin * direction >= rules.MAX_SPIN:
        return disc.spin
    if disc.aloft == 0 and polygon.is_too_heavy(disc.spin, disc.size, torque):
        return disc.spin
    gain = 2 * torque * DT / (rules.circle_mass(disc.size) * disc.size**2)
    return direction * min(disc.spin * direction + gain, rules.MAX_SPIN)


@inner
def acted(world: World, disc: Body, move: int, box: Body) -> Body:
    """After its move, and before the frame's physics."""
    x, y, vx, vy, angle, _, radius, aloft, _, locked = disc
    if move == UP and aloft < GRACE:
        # A jump from the ground leaves the grace unused. From rest, it leaves the ground within the frame.
        vy, aloft = -rules.jump_speed(radius), GRACE if aloft else -0.5 * (vy > -BOUNCE)
    elif move == DOWN and not locked and radius < rules.CIRCLE_MAX_RADIUS:
        if not gets_locked(world, disc, box, 0.0, PRESSED):
            radius, angle = (
                min(radius + 1, rules.CIRCLE_MAX_RADIUS),
                0.0,
            )  # the official game builds a new body
        grown = Body(x, y, vx, vy, angle, 0.0, radius, aloft, 0.0, 0.0)
        locked = 1.0 if radius == disc.size or gets_locked(world, grown, box, 0.0, 0.0) else 0.0
    spin = spun(world, disc, move)
    return Body(x, y, vx, vy, angle, spin, radius, aloft, 0.0, locked)


@inner
def flown(world: World, disc: Body) -> Body:
    """After a frame among the solids. It is no longer aloft if it could jump off one."""
    x, y, vx, vy, angle, spin, radius, aloft, _, locked = disc
    x, y, angle = x + vx * DT, y + (vy + FALL * MEAN_GAIN) * DT, angle + spin * DT
    vy, aloft, cell = vy + FALL, aloft + 1, cell_at(x, y)
    reach = radius if disc.aloft == 0 else radius * _FLAT_SIDE  # a landing counts once it is certain
    for _ in range(_MOST_CONTACTS):
        solid, dx, dy, count = _nearest(world, cell, x, y, reach)
        if count == 0:
            break
        distance = math.sqrt(dx * dx + dy * dy)
        nx, ny = dx / distance, dy / distance
        x, y, push = x + nx * (radius - distance), y + ny * (radius - distance), -(vx * nx + vy * ny)
        if push > 0:
            push *= 1 + rules.RESTITUTION * (push > BOUNCE / 2)
            grip = push * world.solids[solid, 4]
            along = min(max((spin * radius - (vy * nx - vx * ny)) / 3, -grip), grip)
            vx, vy, spin = vx + push * nx - along * ny, vy + push * ny + along * nx, spin - 2 * along / radius
            aloft = 0.0 if ny < -FOOTING else aloft
        if count == 1:
            break
        reach = min(reach, radius - 1e-9)  # it now rests on that one
    return Body(x, y, vx, vy, angle, spin, radius, aloft, 0.0, locked)


@inner
def _nearest(world: World, cell: int, x: float, y: float, reach: float) -> tuple[int, float, float, int]:
    """The solid, the offset from it, and how many are in reach. At a seam, its face hides a corner."""
    nearest, x_off, y_off, least, count = 0, 0.0, 0.0, math.inf, 0
    for k in range(world.near_solids[cell, 0]):
        solid = world.near_solids[cell, k + 1]
        dx, dy = way_out_of(world.solids, solid, x, y)
        square = dx * dx + dy * dy
        if square < reach * reach:
            count += 1
            if square < least:
                nearest, x_off, y_off, least = solid, dx, dy, square
    return nearest, x_off, y_off, count


@inner
def felt(world: World, before: Body, disc: Body, box: Body, chance: Chance) -> Body:
    """Adds what the official polygon would have made of the frame's contacts."""
    x, y, vx, vy, angle, spin, radius, aloft, _, locked = disc
    push_x, push_y = vx - before.vx, vy - before.vy - FALL
    if abs(push_x) + abs(push_y) <= 1e-6:
        return disc
    push = math.sqrt(push_x**2 + push_y**2)
    if not locked:
        within, sunk = polygon.pressure(vx, spin, radius, push)
        met = Body(x, y, vx, vy, before.angle, spin, radius, aloft, 0.0, 0.0)
        locked = 1.0 if within > 0 and gets_locked(world, met, box, within, sunk) else 0.0
    motion = polygon.dragged((vx, vy, spin), radius, push_y)
    if push > BOUNCE:
        motion = polygon.kicked(motion, radius, push_x, push_y, push, polygon.CORNER * chance.kick)
    elif chance.hop and polygon.may_hop(vy, push_y):
        motion = polygon.hopped(motion, radius, chance.hop, 1.0)
    return Body(x, y, motion[0], motion[1], angle, motion[2], radius, aloft, 0.0, locked)


@inner
def gets_locked(world: World, disc: Body, box: Body, within: float, sunk: float) -> bool:
    """Whether a surface `within` reach locks its size."""
    cell = cell_at(disc.x, disc.y)
    for k in range(box.x == ABSENT.x, world.near_solids[cell, 0] + 1):
        dx, dy = _offset(world, cell, k, disc, box)
        if dx * dx + dy * dy < (disc.size + within) ** 2 and polygon.is_pinch(
            -dx, -dy, disc.angle, disc.size, sunk
        ):
            return True
    return False


@inner
def stands(world: World, disc: Body, box: Body, within: float) -> bool:
    """Whether it could jump off a surface `within` reach."""
    cell = cell_at(disc.x, disc.y)
    for k in range(box.x == ABSENT.x, world.near_solids[cell, 0] + 1):
        dx, dy = _offset(world, cell, k, disc, box)
        if dx * dx + dy * dy < (disc.size + within) ** 2 and dy < -FOOTING * disc.size:
            return True
    return False


@inner
def _offset(world: World, cell: int, k: int, disc: Body, box: Body) -> tuple[float, float]:
    """From the box, or from the cell's kth solid."""
    if k == 0:
        return offset_from_box(box, disc.x, disc.y)
    return offset_from(world.solids, world.near_solids[cell, k], disc.x, disc.y)
