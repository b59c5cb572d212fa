"""The model of the two together: the disc, and an upright box that slides on a track."""

import math
from typing import NamedTuple

from geofriends.nodes.agents.racer.box import SLOP, THRUST, can_morph
from geofriends.nodes.agents.racer.compiled import inner, kernel, outlined
from geofriends.nodes.agents.racer.disc import STANDS, step_disc
from geofriends.nodes.agents.racer.world import DOWN, LEFT, RIGHT, UP, UPRIGHT, Body, World, is_clear
from geofriends.sim import rules
from geofriends.sim.physics.noise import BOUNCE, CORNER
from geofriends.sim.rules import DT, FALL, MORPH_STEP, RECTANGLE_AREA

FLAT, TALL = 52.0, 192.0  # px
_MASS_RATIO = rules.CIRCLE_MASS / rules.RECTANGLE_MASS
_SKIN = 0.3  # px


class Stage(NamedTuple):
    """Where the two meet: each one's world, and the rectangle's track."""

    circle: World
    rectangle: World
    floor: float
    left: float
    right: float


@inner
def half_width(box: Body) -> float:
    return RECTANGLE_AREA / 2 / box.size


@inner
def gap_above(disc: Body, box: Body) -> float:
    """From the box's top up to the disc's lowest point."""
    return box.y - box.size / 2 - disc.y - disc.size


@inner
def is_on_top(disc: Body, box: Body) -> bool:
    return abs(gap_above(disc, box)) < 1 and abs(disc.x - box.x) < half_width(box)


@kernel
def would_tip(stage: Stage, disc: Body, box: Body) -> bool:
    """Whether the disc on top is too far out over the ledge's end. A bounce outweighs the box."""
    share = 1.0 if abs(disc.vy) > BOUNCE else _MASS_RATIO / (1 + _MASS_RATIO)
    return is_clear(stage.rectangle, box.x + share * (disc.x - box.x), stage.floor + 1, 0.0, 0.0, 0.0)


@inner
def offset(x: float, y: float, box: Body) -> tuple[float, float]:
    """From the nearest point of the box."""
    dx, dy, a, b = x - box.x, y - box.y, half_width(box), box.size / 2
    return dx - min(max(dx, -a), a), dy - min(max(dy, -b), b)


@kernel
def bump(disc: Body, box: Body, disturbance: float) -> tuple[Body, bool]:
    """The disc after any contact with the box, and whether there was one."""
    dx, dy = offset(disc.x, disc.y, box)
    x, y, vx, vy, _, spin, radius, aloft, _ = disc
    if dx * dx + dy * dy >= (radius + _SKIN) ** 2:
        return disc, False
    distance = math.sqrt(dx * dx + dy * dy)
    nx, ny = (dx / distance, dy / distance) if distance else (0.0, -1.0)
    x, y = x + nx * (radius - distance), y + ny * (radius - distance)
    push = -((vx - box.vx) * nx + vy * ny) / (1 + _MASS_RATIO * nx * nx)
    if push > 0:
        aloft = 0.0 if ny < STANDS else aloft
        push *= 1 + rules.PAIR_RESTITUTION * (push > BOUNCE / 2)
        grip, slip = push * rules.PAIR_FRICTION, spin * radius - (vy * nx - (vx - box.vx) * ny)
        along = min(max(slip / (3 + _MASS_RATIO * ny * ny), -grip), grip)
        roll = push * CORNER * disturbance / 1.5 if push > BOUNCE else 0.0
        spin += (roll - 2 * along) / radius
        vx, vy = vx + push * nx - (along + roll) * ny, vy + push * ny + (along + roll) * nx
    return Body(x, y, vx, vy, 0.0, spin, radius, aloft, 0.0), True


@outlined
def step_pair(
    stage: Stage, disc: Body, box: Body, roll: int, move: int, disturbance: float
) -> tuple[Body, Body, bool]:
    """One frame of the disc's `roll` and the box's `move`. It also says whether they touched."""
    height, turns = box.size, box.turns
    if move >= UP and can_morph(stage.rectangle, box, move):
        narrower = RECTANGLE_AREA / height - MORPH_STEP
        height, turns = height - MORPH_STEP if move == DOWN else RECTANGLE_AREA / narrower, UPRIGHT
    x, y = box.x + box.vx * DT, stage.floor - height / 2 + SLOP
    vx = box.vx + THRUST * DT * ((move == RIGHT) - (move == LEFT))
    if not is_clear(stage.rectangle, x, y, RECTANGLE_AREA / 2 / height - 1, height / 2 - 1, 0.0):
        x, vx = box.x, -rules.RESTITUTION * vx
    free = step_disc(stage.circle, disc, roll, disturbance)
    disc, touched = bump(free, Body(x, y, box.vx, 0.0, 0.0, 0.0, height, 0.0, turns), disturbance)
    vx -= _MASS_RATIO * (disc.vx - free.vx)
    drag = rules.RECTANGLE_FRICTION * (FALL + _MASS_RATIO * max(free.vy - disc.vy, 0.0))
    return disc, Body(x, y, vx - min(max(vx, -drag), drag), 0.0, 0.0, 0.0, height, 0.0, turns), touched
