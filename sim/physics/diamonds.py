"""Whether a character touches a diamond."""

import cmath
import math

from geofriends.msgs.game import Circle, Point, Rectangle
from geofriends.sim import rules
from geofriends.sim.rules import DIAMOND_COS, DIAMOND_SIN

_HALF = rules.DIAMOND_SIDE / 2

# No character touches a diamond whose centre is further from its own than this.
CIRCLE_REACH = rules.CIRCLE_MAX_RADIUS + rules.DIAMOND_TIP
RECTANGLE_REACH = math.hypot(rules.MIN_SIDE, rules.RECTANGLE_AREA / rules.MIN_SIDE) / 2 + rules.DIAMOND_TIP


def distance(diamond: Point, x: float, y: float) -> float:
    """From a point to the diamond's outline, or 0 inside it."""
    along, across = on_its_axes(x - diamond[0], y - diamond[1])
    return math.hypot(max(along - _HALF, 0), max(across - _HALF, 0))


def on_its_axes(dx: float, dy: float) -> tuple[float, float]:
    return abs(dx * DIAMOND_COS + dy * DIAMOND_SIN), abs(dy * DIAMOND_COS - dx * DIAMOND_SIN)


def circle_touches(dx: float, dy: float, radius: float, graze: float) -> bool:
    """At this offset from a diamond's centre. The outer `graze` px of the diamond do not count."""
    along, across = on_its_axes(dx, dy)
    return max(along - _HALF + graze, 0.0) ** 2 + max(across - _HALF + graze, 0.0) ** 2 <= radius**2


def rectangle_touches(dx: float, dy: float, turn: complex, half: complex, graze: float) -> bool:
    """Two boxes overlap unless one of their four axes separates them."""
    (along, across), (c, s) = on_its_axes(dx, dy), on_its_axes(turn.real, turn.imag)
    side, a, b = _HALF - graze, half.real, half.imag
    if along > side + a * c + b * s or across > side + a * s + b * c:
        return False
    sideways, upwards = abs(dx * turn.real + dy * turn.imag), abs(dy * turn.real - dx * turn.imag)
    return sideways <= a + side * (c + s) and upwards <= b + side * (c + s)


def touches(body: Circle | Rectangle, diamond: Point) -> bool:
    dx, dy = body.x - diamond[0], body.y - diamond[1]
    if isinstance(body, Circle):
        return circle_touches(dx, dy, body.radius, 0.0)
    return rectangle_touches(dx, dy, cmath.rect(1, body.angle), complex(body.width, body.height) / 2, 0.0)


class Watch:
    """Tests one character against the diamonds, but only once it has moved far enough to reach one."""

    def __init__(self, diamonds: tuple[Point, ...], reach: float) -> None:
        self._diamonds, self._reach = diamonds, reach
        self._x = self._y = self._slack = 0.0
        self._near: list[int] = []

    def forget(self) -> None:
        """The next call may have fewer diamonds caught."""
        self._slack = 0.0

    def catch(self, body: Circle | Rectangle, caught: tuple[bool, ...]) -> tuple[bool, ...]:
        if math.hypot(body.x - self._x, body.y - self._y) >= self._slack:
            here = self._x, self._y = body.x, body.y
            left = (i for i in range(len(self._diamonds)) if not caught[i])
            gaps = {i: math.dist(here, self._diamonds[i]) - self._reach for i in left}
            self._near = [i for i, gap in gaps.items() if gap < 20]
            self._slack = min((gap for gap in gaps.values() if gap >= 20), default=math.inf)
        for i in self._near:
            if not caught[i] and touches(body, self._diamonds[i]):
                caught = (*caught[:i], True, *caught[i + 1 :])
        return caught
