"""The model of the circle: a disc among boxes."""

import math

from geofriends.nodes.agents.racer.compiled import inner
from geofriends.nodes.agents.racer.world import LEFT, RIGHT, SIDE_WALLS, UP, Body, World, cell_at, offset_from
from geofriends.sim import rules
from geofriends.sim.physics.noise import BOUNCE, CORNER
from geofriends.sim.rules import DT, FALL, GRAVITY, RESTITUTION

GRACE = rules.JUMP_GRACE_FRAMES - 2.0  # the rest is a margin for late moves
_HOPPING = 62.0  # px/s, above which a rolling polygon is often in the air
_RISING = -0.5  # px/s: a circle that rises faster may be in a hop, however low
_SKIN = 0.05  # px
_FLAT_SIDE = math.cos(math.pi / rules.CIRCLE_SIDES)  # from the centre, in radii
STANDS = -0.3  # it can jump off a contact whose normal's y is less

jump_speed, _mass = inner(rules.jump_speed), inner(rules.circle_mass)


@inner
def spun(body: Body, move: int) -> float:
    """The spin after a frame's torque."""
    direction = (move == RIGHT) - (move == LEFT)
    if direction == 0 or body.spin * direction >= rules.MAX_SPIN:
        return body.spin
    gain = 2 * rules.ROLL_TORQUE * DT / (_mass(body.size) * body.size**2)
    return direction * min(body.spin * direction + gain, rules.MAX_SPIN)


@inner
def is_grounded(body: Body) -> bool:
    """Whether a jump is sure to be from the ground, which leaves the grace for a second one."""
    return body.aloft == 0 and (abs(body.vx) < _HOPPING or body.vy < -BOUNCE)


@inner
def is_due(body: Body, second_jump: int) -> bool:
    """Whether a second jump is left, and the first was at least `second_jump` frames ago."""
    return second_jump <= body.aloft < GRACE and body.vy < -jump_speed(body.size) / 2


@inner
def step_disc(world: World, body: Body, move: int, disturbance: float) -> Body:
    """One frame. `disturbance`, from −1 to 1, is the side to which bounces kick, and how hard."""
    vx, vy, radius, aloft = body.vx, body.vy, body.size, body.aloft + 1
    rim = spun(body, move) * radius
    if move == UP and body.aloft < GRACE:
        vy, aloft = -jump_speed(radius), aloft if is_grounded(body) else GRACE
    x, y = body.x + vx * DT, body.y + (vy + FALL / 3) * DT
    vy += FALL

    # A landing counts only once it is certain, whichever way the polygon is turned.
    cell, reach = cell_at(x, y), radius + _SKIN if body.aloft == 0 else radius * _FLAT_SIDE
    for k in range(world.near_solids[cell, 0]):
        solid = world.near_solids[cell, k + 1]
        dx, dy = offset_from(world.solids, solid, x, y)
        if not 0 < dx * dx + dy * dy < reach**2:
            continue
        distance = math.sqrt(dx * dx + dy * dy)
        nx, ny = dx / distance, dy / distance
        x, y = x + nx * (radius - distance), y + ny * (radius - distance)
        push = -(vx * nx + vy * ny)
        if push <= 0:
            continue
        if ny < STANDS and (body.vy > _RISING or push > FALL):
            aloft = 0.0
        if push > BOUNCE / 2:
            push *= 1 + RESTITUTION
        grip = push * (rules.CIRCLE_WALL_FRICTION if solid < SIDE_WALLS else rules.CIRCLE_FRICTION)
        along = min(max((rim - (vy * nx - vx * ny)) / 3, -grip), grip)
        rim -= 2 * along
        if push > BOUNCE:
            roll = push * CORNER * disturbance / 1.5
            push += (1 + RESTITUTION) * rim * CORNER * disturbance / 2
            along, rim = along + roll, rim + roll
        vx, vy = vx + push * nx - along * ny, vy + push * ny + along * nx
        kept = 1 - rules.ROLLING_DRAG * abs(vx) * min(max(-push * ny, 0.0) / GRAVITY, 10 * DT)
        vx, rim = vx * kept, rim * kept
    return Body(x, y, vx, vy, 0.0, rim / radius, radius, aloft, 0.0)
