"""Where the official game finds the rectangle touching a solid. Points and directions are complex numbers.

It tests 16 points of each outline against the other box, and keeps only the first two that are inside.
Both lie to one side of a flat hit, which is why such a hit starts a tumble.
"""

import math
from functools import lru_cache

from geofriends.msgs.game import Obstacle

KEPT = 2
CELLS = 10  # of the depth grid, across a box's shorter side
# Quarters of each side: from the top left corner down, along the bottom, up, and back along the top.
OUTLINE = [complex(-1, along) * turn for turn in (1, -1j, -1, 1j) for along in (-1, -0.5, 0, 0.5)]

Touch = tuple[int, complex, complex, float]  # which point, its offset from the centre, the way out, the depth


class Solid:
    def __init__(self, number: int, box: Obstacle, friction: float) -> None:
        self.number = number
        self.half = complex(box.width, box.height) / 2
        self.centre = complex(box.x, box.y) + self.half
        self.friction = friction


class Encounter:
    """The rectangle and one solid, while none of its points moves further than `reach`."""

    def __init__(self, solid: Solid, centre: complex, turn: complex, half: complex, reach: float) -> None:
        self.solid, self._half = solid, half
        apart = centre - solid.centre
        self._own = _within(outline(half), apart, turn, solid.half, reach)
        self._other = _within(outline(solid.half), -apart / turn, 1 / turn, half, reach)

    def __bool__(self) -> bool:
        return bool(self._own or self._other)

    def touches(self, centre: complex, turn: complex) -> list[Touch]:
        """The deepest comes first."""
        found: list[Touch] = []
        apart, half = centre - self.solid.centre, self.solid.half
        for index, point in self._own:
            at = apart + point * turn
            if abs(at.imag) < half.imag and abs(at.real) < half.real and (out := _way_out(half, at)):
                found.append((index, at - apart, *out))
                if len(found) == KEPT:
                    break
        half = self._half
        for index, point in self._other if len(found) < KEPT else ():
            at = (point - apart) / turn
            if abs(at.imag) < half.imag and abs(at.real) < half.real and (out := _way_out(half, at)):
                found.append((~index, point - apart, -out[0] * turn, out[1]))
                if len(found) == KEPT:
                    break
        if len(found) == KEPT and found[1][3] > found[0][3]:
            found.reverse()
        return found


def encounters(
    solids: list[Solid], centre: complex, turn: complex, half: complex, reach: float
) -> list[Encounter]:
    cos, sin = abs(turn.real), abs(turn.imag)
    wide, high = half.real * cos + half.imag * sin + reach, half.real * sin + half.imag * cos + reach
    return [
        encounter
        for solid in solids
        if abs((apart := centre - solid.centre).imag) < solid.half.imag + high
        and abs(apart.real) < solid.half.real + wide
        and (encounter := Encounter(solid, centre, turn, half, reach))
    ]


@lru_cache(maxsize=256)
def outline(half: complex) -> list[tuple[int, complex]]:
    return [(i, complex(point.real * half.real, point.imag * half.imag)) for i, point in enumerate(OUTLINE)]


def _within(
    points: list[tuple[int, complex]], shift: complex, turn: complex, half: complex, reach: float
) -> list[tuple[int, complex]]:
    wide, high = half.real + reach, half.imag + reach
    return [
        each for each in points if abs((at := shift + each[1] * turn).imag) < high and abs(at.real) < wide
    ]


def _way_out(half: complex, at: complex) -> tuple[complex, float] | None:
    """The direction and depth at a point inside a box, from a grid that skews them at a corner."""
    wide, high = half.real, half.imag
    cell = 2 * min(wide, high) / CELLS
    side, top = wide - abs(at.real), high - abs(at.imag)
    if side - top > 2 * cell:
        return complex(0, math.copysign(1, at.imag)), top
    if top - side > 2 * cell:
        return complex(math.copysign(1, at.real), 0), side

    u, v = (at.real + wide) / cell % 1, (at.imag + high) / cell % 1
    x, y = at.real - u * cell, at.imag - v * cell
    a, b, c, d = (_depth(abs(x + i) - wide, abs(y + j) - high) for j in (0, cell) for i in (0, cell))
    upper, lower = a + (b - a) * u, c + (d - c) * u
    depth = upper + (lower - upper) * v
    slope = complex((a - b) * (1 - v) + (c - d) * v, upper - lower)
    return (slope / abs(slope), depth) if depth > 0 and slope else None


def _depth(beyond_x: float, beyond_y: float) -> float:
    return -(math.hypot(beyond_x, beyond_y) if beyond_x > 0 < beyond_y else max(beyond_x, beyond_y))
