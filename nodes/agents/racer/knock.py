"""A frame in which the box is knocked, in the official game's small steps and with its contacts.

Points and directions are complex numbers.
"""

import math

from geofriends.nodes.agents.racer.compiled import inner, outlined
from geofriends.nodes.agents.racer.contacts import ARM, DEPTH, DRAG, NX, NY, PUSH, is_pinched, put, resolve
from geofriends.nodes.agents.racer.world import MAX_CONTACTS, Array, Body, World, cell_at, cos_sin
from geofriends.sim import rules
from geofriends.sim.physics.contacts import CELLS, KEPT, OUTLINE
from geofriends.sim.physics.knocks import EASING, MARGIN, PASSES, SLACK
from geofriends.sim.rules import SOLVER_STEP

_OUTLINE = tuple(OUTLINE)
_POINTS = len(_OUTLINE)
# The columns of `World.points`. A point is the box's own, or its solid's. Its row is that of its contact.
_SOLID, _OWN, _X, _Y, _PUSH, _DRAG, _ROW = range(7)


@outlined
def knock(world: World, body: Body, thrust: float, early: float) -> tuple[Body, bool]:
    """The box a frame later, and whether it is pinched. It meets the solids `early` by that many steps."""
    x, y, vx, vy, angle, spin, height, aloft, turns = body
    x, y = x + vx * early * SOLVER_STEP, y + vy * early * SOLVER_STEP
    half = complex(rules.RECTANGLE_AREA / height, height) * 0.5
    near, contacts, points = _gather(world, body, half), world.contacts, world.points
    for _ in range(rules.SOLVER_STEPS):
        vx, vy = vx + thrust * SOLVER_STEP, vy + rules.GRAVITY * SOLVER_STEP
        count = _touch(world, near, complex(x, y), complex(*cos_sin(angle)), half)
        if count:
            if is_pinched(contacts, count):
                return body, True
            vx, vy, spin = resolve(contacts, count, vx, vy, spin, height, 0.0, 0.0, PASSES)
        for k in range(near):  # a lasting contact starts from its last impulse
            row = int(points[k, _ROW])
            points[k, _PUSH] = contacts[row, PUSH] if row >= 0 else 0.0
            points[k, _DRAG] = contacts[row, DRAG] if row >= 0 else 0.0
        if count:
            x, y, angle = _eased(contacts, count, x, y, angle, 3 / (half.real**2 + half.imag**2))
        x, y, angle = x + vx * SOLVER_STEP, y + vy * SOLVER_STEP, angle + spin * SOLVER_STEP
    return Body(x, y, vx, vy, angle, spin, height, aloft, turns), False


@inner
def _gather(world: World, body: Body, half: complex) -> int:
    """Lists the outline points that may touch during the frame, in the game's order, and counts them."""
    centre, turn = complex(body.x, body.y), complex(*cos_sin(body.angle))
    reach = (abs(body.vx) + abs(body.vy) + abs(body.spin) * (half.real + half.imag)) * rules.DT + MARGIN
    cos, sin = turn.real, abs(turn.imag)
    extent = complex(half.real * cos + half.imag * sin + reach, half.real * sin + half.imag * cos + reach)
    points, cell, count = world.points, cell_at(body.x, body.y), 0
    for k in range(world.near_solids[cell, 0]):
        solid = world.near_solids[cell, k + 1]
        middle, size = _box(world.solids, solid)
        for i in range(2 * _POINTS if _is_inside(centre - middle, size + extent, 0.0) else 0):
            if i < _POINTS:
                point = _scaled(_OUTLINE[(i - _POINTS // 4 * int(body.turns)) % _POINTS], half)
                is_near = _is_inside(centre - middle + point * turn, size, reach)
            else:
                point = middle + _scaled(_OUTLINE[i - _POINTS], size)
                is_near = _is_inside((point - centre) * turn.conjugate(), half, reach)
            if is_near and count < len(points):
                points[count, _SOLID], points[count, _OWN] = solid, i < _POINTS
                points[count, _X], points[count, _Y] = point.real, point.imag
                points[count, _PUSH] = points[count, _DRAG] = 0.0
                count += 1
    return count


@inner
def _touch(world: World, near: int, centre: complex, turn: complex, half: complex) -> int:
    """Fills `world.contacts` with each solid's first two points that touch, the deeper first."""
    points, contacts = world.points, world.contacts
    count, last, last_solid, kept = 0, 0, -1, 0
    for k in range(near):
        solid, point = int(points[k, _SOLID]), complex(points[k, _X], points[k, _Y])
        points[k, _ROW] = -1
        if (solid == last_solid and kept == KEPT) or count == MAX_CONTACTS:
            continue
        if points[k, _OWN]:
            middle, size = _box(world.solids, solid)
            offset = point * turn
            at, back = centre + offset - middle, 1 + 0j
        else:
            offset, size = point - centre, half
            at, back = offset * turn.conjugate(), -turn
        if not _is_inside(at, size, 0.0):
            continue
        normal, depth = _way_out(size, at)
        if depth <= 0:
            continue
        normal, row = normal * back, count
        kept = kept + 1 if solid == last_solid else 1
        if kept == KEPT and depth > contacts[count - 1, DEPTH]:
            for column in range(contacts.shape[1]):
                contacts[count, column] = contacts[count - 1, column]
            points[last, _ROW], row = count, count - 1
        arms = normal * offset.conjugate()
        put(contacts, row, solid, normal.real, normal.imag, depth, arms.imag, arms.real)
        contacts[row, PUSH], contacts[row, DRAG], points[k, _ROW] = points[k, _PUSH], points[k, _DRAG], row
        count, last, last_solid = count + 1, k, solid
    return count


@inner
def _way_out(half: complex, at: complex) -> tuple[complex, float]:
    """The direction and depth at a point inside a box, from a grid that skews them at a corner."""
    wide, high = half.real, half.imag
    cell = min(wide, high) * (2 / CELLS)
    side, top = wide - abs(at.real), high - abs(at.imag)
    if side - top > 2 * cell:
        return complex(0, math.copysign(1.0, at.imag)), top
    if top - side > 2 * cell:
        return complex(math.copysign(1.0, at.real), 0), side

    u, v = (at.real + wide) / cell, (at.imag + high) / cell
    u, v = u - int(u), v - int(v)
    x, y = at.real - u * cell, at.imag - v * cell
    left, right, over, under = abs(x) - wide, abs(x + cell) - wide, abs(y) - high, abs(y + cell) - high
    a, b, c, d = _depth(left, over), _depth(right, over), _depth(left, under), _depth(right, under)
    upper, lower = a + (b - a) * u, c + (d - c) * u
    slope = complex((a - b) * (1 - v) + (c - d) * v, upper - lower)
    length = math.sqrt(slope.real**2 + slope.imag**2)
    return (slope * (1 / length), upper + (lower - upper) * v) if length else (slope, 0.0)


@inner
def _depth(beyond_x: float, beyond_y: float) -> float:
    return -(math.sqrt(beyond_x**2 + beyond_y**2) if beyond_x > 0 < beyond_y else max(beyond_x, beyond_y))


@inner
def _eased(
    contacts: Array, count: int, x: float, y: float, angle: float, agility: float
) -> tuple[float, float, float]:
    """The place and angle once the box is worked out of its overlaps. This spends the contacts' impulses."""
    dx, dy, twist, deepest = 0.0, 0.0, 0.0, 0.0
    for i in range(count):
        contacts[i, PUSH], deepest = 0.0, max(deepest, contacts[i, DEPTH])
    for _ in range(0 if deepest <= SLACK else PASSES if count > 1 else 1):
        for i in range(count):
            nx, ny, arm = contacts[i, NX], contacts[i, NY], contacts[i, ARM]
            wanted = EASING * max(contacts[i, DEPTH] - SLACK, 0.0) - dx * nx - dy * ny - twist * arm
            push = max(wanted * (1 / (1 + agility * arm**2)), -contacts[i, PUSH])
            contacts[i, PUSH] += push
            dx, dy, twist = dx + push * nx, dy + push * ny, twist + push * (agility * arm)
    return x + dx, y + dy, angle + twist


@inner
def _box(solids: Array, i: int) -> tuple[complex, complex]:
    """A solid's centre, and half its size."""
    low, high = complex(solids[i, 0], solids[i, 1]), complex(solids[i, 2], solids[i, 3])
    return _scaled(low + high, 0.5 + 0.5j), _scaled(high - low, 0.5 + 0.5j)


@inner
def _scaled(point: complex, by: complex) -> complex:
    return complex(point.real * by.real, point.imag * by.imag)


@inner
def _is_inside(at: complex, half: complex, margin: float) -> bool:
    return abs(at.imag) < half.imag + margin and abs(at.real) < half.real + margin
