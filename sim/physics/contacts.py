"""Where the official game finds the rectangle touching a solid. Points and directions are complex numbers.

It tests 16 points of each outline against the other box, and keeps only the first two that are inside.
Both lie to one side of a flat hit, which is why such a hit starts a tumble.

A box is given by `half` its size. The rectangle is `apart` from the solid's centre, and rotated by `turn`.
Both engines run these functions, so they keep to what numba can compile.
"""

import math

Touch = tuple[int, complex, complex, float]  # which point, its offset from the centre, the way out, the depth

NO_TOUCH: Touch = -1, 0j, 0j, 0.0
POINTS = 16
LEAN = 0.002  # radians: the official rectangle rests with its top a hair to the right

_CELLS = 10  # of the depth grid, across a box's shorter side
# Quarters of each side: from the top left corner down, along the bottom, up, and back along the top.
_OUTLINE = [complex(-1, along) * turn for turn in (1, -1j, -1, 1j) for along in (-1, -0.5, 0, 0.5)]
_ACROSS, _DOWN = tuple(point.real for point in _OUTLINE), tuple(point.imag for point in _OUTLINE)
_POWERS = [2**bit % 67 for bit in range(64)]  # all different
_BITS = tuple(_POWERS.index(rest) if rest in _POWERS else 0 for rest in range(67))


def lowest_bit(bits: int) -> int:
    return _BITS[(bits & -bits) % 67]


def near_points(apart: complex, turn: complex, half: complex, solid: complex, reach: float) -> int:
    """Those that may touch if none moves further than `reach`: a bit for each, the rectangle's first."""
    cos, sin = abs(turn.real), abs(turn.imag)
    if (
        abs(apart.imag) >= solid.imag + half.real * sin + half.imag * cos + reach
        or abs(apart.real) >= solid.real + half.real * cos + half.imag * sin + reach
    ):
        return 0
    back, margin = turn.conjugate(), complex(reach, reach)
    theirs = _inside(-apart * back, back, solid, half + margin)
    return _inside(apart, turn, half, solid + margin) | theirs << POINTS


def touches(points: int, apart: complex, turn: complex, half: complex, solid: complex) -> tuple[Touch, Touch]:
    """The first two of those points that touch, the deeper first."""
    first = NO_TOUCH
    while points:
        index = lowest_bit(points)
        points &= points - 1
        if index < POINTS:
            at = apart + complex(_ACROSS[index] * half.real, _DOWN[index] * half.imag) * turn
            offset, box = at - apart, solid
        else:
            offset = complex(_ACROSS[index - POINTS] * solid.real, _DOWN[index - POINTS] * solid.imag) - apart
            at, box = offset / turn, half
        if abs(at.imag) < box.imag and abs(at.real) < box.real:
            way_out, depth = _way_out(box, at)
            if depth > 0:
                touch = index, offset, way_out if index < POINTS else -way_out * turn, depth
                if first[3]:
                    return (touch, first) if depth > first[3] else (first, touch)
                first = touch
    return first, NO_TOUCH


def _inside(shift: complex, turn: complex, half: complex, bounds: complex) -> int:
    """The points of a box's outline that are within `bounds` of the origin."""
    x, y, wide, high = shift.real, shift.imag, bounds.real, bounds.imag
    ax, ay, bx, by = (
        half.real * turn.real,
        half.real * turn.imag,
        -half.imag * turn.imag,
        half.imag * turn.real,
    )
    found = 0
    for i in range(POINTS):
        u, v = _ACROSS[i], _DOWN[i]
        if -high < y + u * ay + v * by < high and -wide < x + u * ax + v * bx < wide:
            found |= 1 << i
    return found


def _way_out(half: complex, at: complex) -> tuple[complex, float]:
    """The direction and depth at a point inside a box, from a grid that skews them at a corner."""
    wide, high = half.real, half.imag
    cell = 2 * min(wide, high) / _CELLS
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
    length = abs(slope)
    if length == 0:
        return slope, 0.0
    return complex(slope.real / length, slope.imag / length), upper + (lower - upper) * v


def _depth(beyond_x: float, beyond_y: float) -> float:
    return -(math.hypot(beyond_x, beyond_y) if beyond_x > 0 < beyond_y else max(beyond_x, beyond_y))
