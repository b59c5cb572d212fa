"""The rectangle: a rigid box among boxes. A frame takes the cheapest way that is right for it.

Sliding flat and flying take one step. Any other contact takes the game's small steps, unless it is gentle.
"""

import math

from geofriends.sim import rules
from geofriends.sim.compiled.jit import inner
from geofriends.sim.compiled.knocks import gather, knock_alone, touch
from geofriends.sim.compiled.overlaps import find_contacts
from geofriends.sim.compiled.solver import Motion, inertia_of, is_pinched, resolve
from geofriends.sim.compiled.world import (
    CAPPED,
    LEFT,
    RIGHT,
    SQUEEZED,
    UP,
    Array,
    Body,
    World,
    cell_at,
    half_of,
    is_clear,
)
from geofriends.sim.physics.contacts import LEAN
from geofriends.sim.rules import DT, FALL, MEAN_GAIN, RECTANGLE_AREA

THRUST = rules.MOVE_FORCE / rules.RECTANGLE_MASS
SLOP = 0.01  # px of overlap with the ledge that it slides on
SOLE = 5.0  # px of the underside that a morph may press into the floor

_LEVEL_ANGLE, _LEVEL_SPIN, _LEVEL_FALL = 0.004, 0.05, 4.0  # within these a box on a ledge slides flat
_GAP, _LIP = 0.2, 0.03  # px under it, and px that stick up, which it slides past
_TOUCH = 0.3  # px
_RESTING, _DEEP = 0.1, 0.6  # px of overlap that a gentle contact keeps, and beyond which it is not gentle
_PASSES = 10


@inner
def step_box(world: World, box: Body, move: int, early: float) -> Body:
    box, thrust = morphed(world, box, move) if move >= UP else box, thrust_of(world, move)
    if is_level(box):
        slid, first, last, friction = slide(world, box, thrust)
        slid = braked(slid, first, last, friction, 0j, 0j)
        if slid.aloft == 0:
            return slid
    return tumble(world, box, thrust, early)


@inner
def thrust_of(world: World, move: int) -> float:
    return THRUST * world.force * ((move == RIGHT) - (move == LEFT))


@inner
def standing_height(world: World, box: Body) -> float:
    """The height at which a morph first sets the box upright, or 0 if it is at no angle for one."""
    angle, is_turned = box.angle + box.turns * (math.pi / 2), int(box.turns) & 1
    if rules.is_upright(angle, world.upside_down_lock):
        return box.size
    return (box.size if is_turned else RECTANGLE_AREA / box.size) if rules.is_lying(angle) else 0.0


@inner
def morphed(world: World, box: Body, move: int) -> Body:
    height = standing_height(world, box)
    if height == 0:
        return box
    y, _, size = rules.morphed(box.y, RECTANGLE_AREA / height, height, move == UP)
    is_refused = size == height or (move == UP and _is_capped(world, box))
    if is_refused and not rules.is_lying(box.angle + box.turns * (math.pi / 2)):
        return box  # one that lies is a new body, which has touched nothing yet
    return Body(box.x, y, box.vx, box.vy, 0.0, 0.0, size, box.aloft, 0.0, 0.0)


@inner
def _is_capped(world: World, box: Body) -> bool:
    """Whether a solid touches it above its centre. It leans about its left side, so that no corner rises."""
    half = half_of(box.size)
    if box.flags:
        return bool(int(box.flags) & CAPPED)
    if box.aloft == 0 and is_clear(world, box.x, box.y - half.imag / 2, half.real, half.imag / 2, _TOUCH):
        return False
    y = box.y + LEAN * half.real
    leaning = Body(box.x, y, 0.0, 0.0, box.angle + LEAN, 0.0, box.size, 0.0, box.turns, 0.0)
    return touch(world, gather(world, leaning, 0.0), leaning, inertia_of(box.size, 0.0))[1] < -1


@inner
def is_level(box: Body) -> bool:
    return (
        abs(box.angle) < _LEVEL_ANGLE
        and abs(box.spin) < _LEVEL_SPIN
        and abs(box.vy) < _LEVEL_FALL
        and box.flags < SQUEEZED
    )


@inner
def slide(world: World, box: Body, thrust: float) -> tuple[Body, float, float, float]:
    """A frame flat on a ledge, before friction; from where to where it is borne; and the ledge's friction.

    It is borne nowhere if it would fall, or hit something.
    """
    x, vx, half = box.x + (box.vx + thrust * DT * MEAN_GAIN) * DT, box.vx + thrust * DT, half_of(box.size)
    solids, cell = world.solids, cell_at(x, box.y)
    first, last, floor, friction, blocked = math.inf, -math.inf, 0.0, 0.0, False
    for k in range(world.near_solids[cell, 0]):
        i = world.near_solids[cell, k + 1]
        overlap = min(x + half.real - solids[i, 0], solids[i, 2] - x + half.real)
        sunk, headroom = box.y + half.imag - solids[i, 1], box.y - half.imag - solids[i, 3]
        if overlap <= 0 or sunk <= -_GAP or headroom >= 0:
            continue
        if sunk < (SOLE if overlap > abs(x - box.x) + 1 else _LIP - abs(box.angle) * half.real):
            first, last, floor, friction = (
                min(first, solids[i, 0]),
                max(last, solids[i, 2]),
                solids[i, 1],
                solids[i, 4],
            )
        else:
            blocked = True
    if box.y + half.imag - floor > _DEEP:  # a morph has pressed it in, and an edge would push it out askew
        blocked |= first > x - half.real or last < x + half.real
    slid = Body(x, floor - half.imag + SLOP, vx, 0.0, 0.0, 0.0, box.size, 0.0, box.turns, 0.0)
    return slid, math.inf if blocked else max(first, x - half.real), min(last, x + half.real), friction


@inner
def braked(box: Body, first: float, last: float, friction: float, load: complex, at: complex) -> Body:
    """A sliding box after friction, and a `load` that acts `at` an offset. It is aloft if it would tip."""
    vx, weight = box.vx + load.real, FALL + load.imag
    drag = min(max(vx, -friction * weight), friction * weight)
    moment = at.real * load.imag - at.imag * load.real + drag * box.size / 2
    is_borne = weight > 0 and (first - box.x) * weight <= moment <= (last - box.x) * weight
    x = box.x + (load.real - drag) * (DT * MEAN_GAIN)
    return Body(x, box.y, vx - drag, 0.0, 0.0, 0.0, box.size, 0.0 if is_borne else 1.0, box.turns, 0.0)


@inner
def tumble(world: World, box: Body, thrust: float, early: float) -> Body:
    x, y, vx, vy, angle, spin, height, aloft, turns, flags = box
    gain = complex(thrust * DT, FALL)
    x, y = x + (vx + gain.real * MEAN_GAIN) * DT, y + (vy + gain.imag * MEAN_GAIN) * DT
    angle += spin * DT
    count, deepest, narrowest = find_contacts(world, x, y, angle, height)
    if count == 0 and not flags:
        return aloft_after(Body(x, y, vx + gain.real, vy + gain.imag, angle, spin, height, aloft, turns, 0.0))
    margins, contacts, jammed = world.margins, world.contacts, False
    # A corner that has only now passed a ledge's edge came in through its side, however shallow it is.
    if deepest < _DEEP and flags < SQUEEZED and not 0 < narrowest * vx < vx * vx * DT:
        jammed = is_pinched(contacts, count)
        m = Motion(vx, vy, spin, 0.0, 0.0, 0.0)
        m = resolve(contacts, count, m, gain, inertia_of(height, 0.0), _PASSES, margins.tolerance)
        if not jammed and (m.vx - vx) ** 2 + (m.vy - vy) ** 2 < margins.gentle**2:
            out = _way_out(contacts, count) + (complex(m.vx - vx, m.vy - vy) - gain) * (DT * MEAN_GAIN)
            angle += (m.spin - spin) * (DT * MEAN_GAIN)
            return aloft_after(
                Body(x + out.real, y + out.imag, m.vx, m.vy, angle, m.spin, height, aloft, turns, 0.0)
            )
    if not (jammed and margins.jams):
        after, jammed = knock_alone(world, box, thrust, early)
        if not jammed:
            return aloft_after(after)
    return Body(box.x, box.y, 0.0, 0.0, box.angle, 0.0, height, aloft + 1, turns, 0.0)


@inner
def _way_out(contacts: Array, count: int) -> complex:
    """Half the way out of its overlaps."""
    x = y = 0.0
    for i in range(count):
        nx, ny = contacts[i]["nx"], contacts[i]["ny"]
        out = max((contacts[i]["depth"] - _RESTING) / 2 - x * nx - y * ny, 0.0)
        x, y = x + out * nx, y + out * ny
    return complex(x, y)


@inner
def aloft_after(box: Body) -> Body:
    """After a frame in which it did not slide flat. It may have a new most upright side."""
    x, y, vx, vy, angle, spin, height, aloft, turns, flags = box
    if abs(angle) > math.pi / 4:
        more = math.floor(angle / (math.pi / 2) + 0.5)
        angle, turns = angle - more * (math.pi / 2), turns + more
        height = RECTANGLE_AREA / height if more & 1 else height
    return Body(x, y, vx, vy, angle, spin, height, aloft + 1, turns, flags)
