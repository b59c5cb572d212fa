"""The model of the circle: a disc among boxes."""

import math

from geofriends.nodes.agents.racer.compiled import inner
from geofriends.nodes.agents.racer.world import LEFT, RIGHT, SIDE_WALLS, UP, Body, World, cell_at, offset_from
from geofriends.sim import rules
from geofriends.sim.rules import DT, GRAVITY, RESTITUTION

GRACE = rules.JUMP_GRACE_FRAMES - 5.0  # the rest is a margin for late moves
BOUNCE = 20.0  # px/s of velocity change; less is rolling or resting
DRAG = 1.6e-4  # rolling loses this × speed² px/s each second
_CORNER = math.sin(math.pi / rules.CIRCLE_SIDES)  # how far off centre the real polygon can land, in radii
_SKIN = 0.05  # px
STANDS = -0.3  # it can jump off a contact whose normal's y is less

jump_speed = inner(rules.jump_speed)


@inner
def spun(body: Body, move: int) -> float:
    """The spin after a frame's torque."""
    direction = (move == RIGHT) - (move == LEFT)
    if direction == 0 or body.spin * direction >= rules.MAX_SPIN:
        return body.spin
    mass = rules.CIRCLE_MASS + max(body.size - rules.CIRCLE_RADIUS, 0.0)
    gain = 2 * rules.ROLL_TORQUE * DT / (mass * body.size**2)
    return direction * min(body.spin * direction + gain, rules.MAX_SPIN)


@inner
def step_disc(world: World, body: Body, move: int, luck: float) -> Body:
    """One frame. `luck`, from −1 to 1, is the side to which bounces kick, and how hard."""
    vx, vy, radius, aloft = body.vx, body.vy, body.size, body.aloft + 1
    rim = spun(body, move) * radius
    if move == UP and body.aloft < GRACE:
        vy, aloft = -jump_speed(radius), GRACE
    x, y = body.x + vx * DT, body.y + (vy + GRAVITY * DT / 3) * DT
    vy += GRAVITY * DT

    cell = cell_at(x, y)
    for k in range(world.near_solids[cell, 0]):
        solid = world.near_solids[cell, k + 1]
        dx, dy = offset_from(world.solids, solid, x, y)
        if not 0 < dx * dx + dy * dy < (radius + _SKIN) ** 2:
            continue
        distance = math.sqrt(dx * dx + dy * dy)
        nx, ny = dx / distance, dy / distance
        x, y = x + nx * (radius - distance), y + ny * (radius - distance)
        push = -(vx * nx + vy * ny)
        if push <= 0:
            continue
        if ny < STANDS:
            aloft = 0.0
        if push > BOUNCE / 2:
            push *= 1 + RESTITUTION
        grip = push * (rules.CIRCLE_WALL_FRICTION if solid < SIDE_WALLS else rules.CIRCLE_FRICTION)
        along = min(max((rim - (vy * nx - vx * ny)) / 3, -grip), grip)
        rim -= 2 * along
        if push > BOUNCE:
            roll = push * _CORNER * luck / 1.5
            push += (1 + RESTITUTION) * rim * _CORNER * luck / 2
            along, rim = along + roll, rim + roll
        vx, vy = vx + push * nx - along * ny, vy + push * ny + along * nx
        kept = 1 - DRAG * abs(vx) * min(max(-push * ny, 0.0) / GRAVITY, 10 * DT)
        vx, rim = vx * kept, rim * kept
    return Body(x, y, vx, vy, 0.0, rim / radius, radius, aloft)
