"""Whether a character touches a diamond."""

import math

from geofriends.msgs.game import Circle, Point, Rectangle
from geofriends.sim import rules

_HALF = rules.DIAMOND_SIDE / 2
_COS, _SIN = math.cos(rules.DIAMOND_ANGLE), math.sin(rules.DIAMOND_ANGLE)

# No character touches a diamond whose centre is further from its own than this.
CIRCLE_REACH = rules.CIRCLE_MAX_RADIUS + _HALF * math.sqrt(2)
RECTANGLE_REACH = math.hypot(rules.MIN_SIDE, rules.RECTANGLE_AREA / rules.MIN_SIDE) / 2 + _HALF * math.sqrt(2)


def touches(body: Circle | Rectangle, diamond: Point) -> bool:
    dx, dy = body.x - diamond[0], body.y - diamond[1]
    along, across = abs(dx * _COS + dy * _SIN), abs(dy * _COS - dx * _SIN)
    if isinstance(body, Circle):
        return math.hypot(max(along - _HALF, 0), max(across - _HALF, 0)) <= body.radius

    # Two boxes overlap unless one of their four axes separates them.
    half_width, half_height = body.width / 2, body.height / 2
    turn = body.angle - rules.DIAMOND_ANGLE
    c, s = abs(math.cos(turn)), abs(math.sin(turn))
    if along > _HALF + half_width * c + half_height * s or across > _HALF + half_width * s + half_height * c:
        return False
    cos, sin, extent = math.cos(body.angle), math.sin(body.angle), _HALF * (c + s)
    return (
        abs(dx * cos + dy * sin) <= half_width + extent and abs(dy * cos - dx * sin) <= half_height + extent
    )


class Watch:
    """Tests one character against the diamonds, but only once it has moved far enough to reach one."""

    def __init__(self, diamonds: tuple[Point, ...], reach: float) -> None:
        self._diamonds, self._reach = diamonds, reach
        self._x = self._y = self._slack = 0.0
        self._near: list[int] = []

    def catch(self, body: Circle | Rectangle, caught: tuple[bool, ...]) -> tuple[bool, ...]:
        if math.hypot(body.x - self._x, body.y - self._y) >= self._slack:
            self._x, self._y = here = body.x, body.y
            gaps = {
                i: math.dist(here, d) - self._reach for i, d in enumerate(self._diamonds) if not caught[i]
            }
            self._near = [i for i, gap in gaps.items() if gap < 20]
            self._slack = min((gap for gap in gaps.values() if gap >= 20), default=math.inf)
        for i in self._near:
            if not caught[i] and touches(body, self._diamonds[i]):
                caught = (*caught[:i], True, *caught[i + 1 :])
        return caught
