"""Follows the circle's spin through its torque and its changes of velocity."""

import math

from geofriends.nodes.agents.racer.model import GRACE
from geofriends.sim import rules
from geofriends.sim.compiled.circle import spun
from geofriends.sim.compiled.jit import kernel
from geofriends.sim.compiled.world import Body, World, cell_at, offset_from
from geofriends.sim.physics.polygon import BOUNCE
from geofriends.sim.rules import DT, FALL, jump_speed

_STANDS = -0.3  # it is sure of a jump off a contact whose normal's y is less
_GRIPPED = 0.4  # friction this far short of its limit has stopped the slipping
_LEAK = 0.02  # a frame, towards rolling, so that errors do not add up
_TOUCH = 3.0  # px that a bounce can carry a body within its frame


@kernel
def track_disc(world: World, before: Body, seen: Body, move: int) -> Body:
    """The state that was seen, with its spin and its time since it could last jump."""
    radius, aloft = seen.size, before.aloft + 1
    rim = spun(world, before, move) * radius
    push_x, push_y = seen.vx - before.vx, seen.vy - before.vy - FALL
    if abs(seen.vy - FALL + jump_speed(radius)) < 1 and push_y < -1:  # it jumped
        aloft = aloft if before.aloft == 0 else GRACE
    elif abs(push_x) + abs(push_y) > 0.1:
        most, nx, ny, cell = 0.0, 0.0, 0.0, cell_at(seen.x, seen.y)
        for k in range(world.near_solids[cell, 0]):
            dx, dy = offset_from(world.solids, world.near_solids[cell, k + 1], seen.x, seen.y)
            distance = math.sqrt(dx * dx + dy * dy)
            push = (push_x * dx + push_y * dy) / distance
            if 0 < distance < radius + _TOUCH and push > most:
                most, nx, ny = push, dx / distance, dy / distance
        if most > 0:
            along, rolling = push_y * nx - push_x * ny, seen.vy * nx - seen.vx * ny
            # The push that was seen includes a rolling polygon's hops, which give no grip.
            approach = -(before.vx * nx + (before.vy + FALL) * ny)
            push = min(most, (1 + rules.RESTITUTION) * approach)
            grip = rules.CIRCLE_FRICTION * push
            if push > BOUNCE:  # what friction does not explain was a corner's kick, which rolls it
                friction = min(max((rim - rolling + along) / 3, -grip), grip)
                rim += along - 3 * friction
            elif abs(along) < _GRIPPED * grip:
                rim = rolling
            else:
                rim -= 2 * along + 3 * rolling * rules.ROLLING_DRAG * abs(rolling) * DT
                rim += _LEAK * (rolling - rim)
            aloft = 0.0 if ny < _STANDS else aloft
    return Body(seen.x, seen.y, seen.vx, seen.vy, 0.0, rim / radius, radius, aloft, 0.0, 0.0)
