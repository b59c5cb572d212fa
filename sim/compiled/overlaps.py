"""Where a turned box overlaps the solids, by separating axes. It serves for frames without a knock."""

import math

from geofriends.sim import rules
from geofriends.sim.compiled.jit import inner
from geofriends.sim.compiled.solver import inertia_of, put
from geofriends.sim.compiled.world import MAX_CONTACTS, World, cell_at, half_of, turn_of

_SEAM = 0.25  # px; a lip that is lower than this trips nothing


@inner
def find_contacts(world: World, x: float, y: float, angle: float, height: float) -> tuple[int, float, float]:
    """Fills `world.contacts`. Gives their number, the greatest depth, and the shortest stretch of contact.

    That is negative if its solid is to the left.
    """
    size, turn = half_of(height), turn_of(angle)
    a, b, cos, sin = size.real, size.imag, turn.real, turn.imag
    reach_x, reach_y = a * cos + b * abs(sin), a * abs(sin) + b * cos
    solids, contacts, cell = world.solids, world.contacts, cell_at(x, y)
    count, deepest, narrowest = 0, 0.0, math.inf
    for k in range(world.near_solids[cell, 0]):
        i = world.near_solids[cell, k + 1]
        p, q = (solids[i, 2] - solids[i, 0]) / 2, (solids[i, 3] - solids[i, 1]) / 2
        dx, dy = x - solids[i, 0] - p, y - solids[i, 1] - q
        across, down = p + reach_x - abs(dx), q + reach_y - abs(dy)
        if across <= 0 or down <= 0:
            continue

        # The normal is the axis of least overlap.
        depth, nx, ny = down, 0.0, math.copysign(1.0, dy)
        if across < depth and down > _SEAM:
            depth, nx, ny = across, math.copysign(1.0, dx), 0.0
        for ux, uy, half in ((cos, sin, a), (-sin, cos, b)):
            apart = dx * ux + dy * uy
            overlap = half + p * abs(ux) + q * abs(uy) - abs(apart)
            if overlap < depth - 1e-6 and (down > _SEAM or overlap <= 0):
                sign = math.copysign(1.0, apart)
                depth, nx, ny = overlap, sign * ux, sign * uy
        if depth <= 0:
            continue

        # The two facing edges meet at the ends of the stretch that they share.
        own, own_level, own_half, own_slope = _edge(0.0, 0.0, cos, sin, a, b, nx, ny, -1.0)
        other, other_level, other_half, other_slope = _edge(-dx, -dy, 1.0, 0.0, p, q, nx, ny, 1.0)
        low, high = max(own - own_half, other - other_half), min(own + own_half, other + other_half)
        for at in (low, high):
            level = own_level + (at - own) * own_slope
            depth = other_level + (at - other) * other_slope - level
            if depth > 0 and count < MAX_CONTACTS:
                contact = contacts[count]
                put(contact, inertia_of(height, 0.0), complex(nx, ny), complex(level, -at), depth, 1.0, 0.0)
                contact["friction"], contact["restitution"] = solids[i, 4], rules.RESTITUTION
                count, deepest = count + 1, max(deepest, depth)
                narrowest = math.copysign(high - low, -dx) if high - low < abs(narrowest) else narrowest
    return count, deepest, narrowest


@inner
def _edge(
    x: float, y: float, cos: float, sin: float, a: float, b: float, nx: float, ny: float, facing: float
) -> tuple[float, float, float, float]:
    """A box's edge that faces ± the normal: its middle across and along it, its half span and its slope."""
    u, v = nx * cos + ny * sin, ny * cos - nx * sin
    if abs(u) < abs(v):
        u, v, a, b = v, -u, b, a
    out = math.copysign(a, u * facing)
    return y * nx - x * ny - out * v, x * nx + y * ny + out * u, b * abs(u), v / u
