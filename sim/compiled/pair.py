"""The two together. A frame in which they touch takes the game's small steps, unless the disc only rides."""

import math

from geofriends.sim import rules
from geofriends.sim.compiled.circle import acted, felt, flown, stands
from geofriends.sim.compiled.jit import inner, outlined
from geofriends.sim.compiled.knocks import knock_together
from geofriends.sim.compiled.rectangle import aloft_after, braked, is_level, morphed, slide, thrust_of, tumble
from geofriends.sim.compiled.world import UP, Body, Chance, World, is_clear, offset_from_box
from geofriends.sim.physics.polygon import BOUNCE, BOUNCED, FOOTING
from geofriends.sim.rules import FALL

_GIVE = 0.3  # px by which the box may press the disc into a solid


@outlined
def step_pair(
    circle: World, rectangle: World, disc: Body, box: Body, roll: int, move: int, chance: Chance
) -> tuple[Body, Body, bool]:
    """One frame of the disc's `roll` and the box's `move`. It also says whether the two touched."""
    disc = acted(circle, disc, roll, box)
    box, thrust = morphed(rectangle, box, move) if move >= UP else box, thrust_of(rectangle, move)
    free = flown(circle, disc)
    if is_level(box):
        slid, first, last, friction = slide(rectangle, box, thrust)
        if first <= last:
            bumped, load, at = bump(free, slid)
            slid = braked(slid, first, last, friction, load, at)
            if slid.aloft == 0 and (not at or _rides(circle, bumped, slid)):
                return felt(circle, disc, bumped, slid, chance), slid, at != 0
    if not _overlap(disc, box):
        alone = tumble(rectangle, box, thrust, chance.early)
        if not _overlap(free, alone):
            return felt(circle, disc, free, alone, chance), alone, False
    after, box = knock_together(circle, rectangle, disc, box, thrust, chance.early)
    is_pushed = abs(after.vx - disc.vx) + abs(after.vy - disc.vy - FALL) > 1e-6
    aloft = 0.0 if is_pushed and stands(circle, after, box, BOUNCED) else disc.aloft + 1
    box = aloft_after(box)
    return felt(circle, disc, Body(*after[:7], aloft, 0.0, disc.flags), box, chance), box, True


@inner
def bump(disc: Body, box: Body) -> tuple[Body, complex, complex]:
    """The disc after any contact with a box that can only slide; the box's load; and where it acts."""
    x, y, vx, vy, angle, spin, radius, aloft, _, locked = disc
    dx, dy = offset_from_box(box, x, y)
    if dx * dx + dy * dy >= radius**2:
        return disc, 0j, 0j
    distance, heaviness = math.sqrt(dx * dx + dy * dy), rules.circle_mass(radius) / rules.RECTANGLE_MASS
    nx, ny, at = dx / distance, dy / distance, complex(x - dx - box.x, y - dy - box.y)
    push = max(-((vx - box.vx) * nx + vy * ny) / (1 + heaviness * nx * nx), 0.0)
    push *= 1 + rules.PAIR_RESTITUTION * (push > BOUNCE / 2)
    grip, slip = push * rules.PAIR_FRICTION, spin * radius - (vy * nx - (vx - box.vx) * ny)
    along = min(max(slip / (3 + heaviness * ny * ny), -grip), grip)
    push_x, push_y = push * nx - along * ny, push * ny + along * nx
    x, y, spin = x + nx * (radius - distance), y + ny * (radius - distance), spin - 2 * along / radius
    aloft = 0.0 if push > 0 and ny < -FOOTING else aloft
    bumped = Body(x, y, vx + push_x, vy + push_y, angle, spin, radius, aloft, 0.0, locked)
    return bumped, complex(-heaviness * push_x, -heaviness * push_y), at


@inner
def _rides(circle: World, disc: Body, box: Body) -> bool:
    """Whether the disc is over the box, and has room there."""
    return disc.y < box.y - box.size / 2 and is_clear(circle, disc.x, disc.y, 0.0, 0.0, disc.size - _GIVE)


@inner
def _overlap(disc: Body, box: Body) -> bool:
    dx, dy = offset_from_box(box, disc.x, disc.y)
    return dx * dx + dy * dy < disc.size**2
