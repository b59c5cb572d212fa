"""The landing prediction for the rectangle: a box that the controller keeps upright and steers."""

import math
from collections.abc import Iterable
from functools import lru_cache

from geofriends.msgs.game import Obstacle, Point
from geofriends.nodes.agents.rrt.flight import MAX_TICKS, TICK, TRAIL_TICKS, Flight
from geofriends.nodes.agents.rrt.motion import Motion
from geofriends.nodes.agents.rrt.terrain import DIAMOND_TIP, Box, Ledge, Span, Terrain
from geofriends.sim import rules

FLAT, TALL = 52.0, 190.0  # the heights that morphing ends at, to within a step
FULL_STRETCH = 196.0  # reached by ducking a little and growing again
OVER_GAP = 10.0  # px from the middle of a gap
CLEAR_TO_FLATTEN = 25.0  # px of drop; any sooner, it would catch on the edge again
CLEAR_OF_EDGE = 6.0  # px of drop, after which it may steer

_PUSH = rules.MOVE_FORCE / rules.RECTANGLE_MASS
_DRAG = rules.RECTANGLE_FRICTION * rules.GRAVITY
ON_GROUND = Motion(_PUSH - _DRAG, _PUSH + _DRAG, top_speed=320.0)
IN_AIR = Motion(0.92 * _PUSH, 0.92 * _PUSH, top_speed=500.0)

_WIDEST_BRIDGE = 130.0  # px of gap that it crosses flat
_KICK = 0.2  # a landing's random sideways kick, as a share of its vertical change of speed
_SAFE_MARGIN = 10.0  # px from a drop, after the worst kick
_ROOF_MARGIN = 5.0  # px
_NEAR_GAP = 70.0  # px
_WALL_RISK = 0.0004  # for each px/s of impact


def half_width(height: float) -> float:
    return rules.RECTANGLE_AREA / height / 2


class Slab:
    """The rectangle in one level."""

    def __init__(self, obstacles: Iterable[Obstacle], diamonds: Iterable[Point]) -> None:
        self.terrain = Terrain(obstacles, diamonds, reach=110.0)
        self.terrain.find_ledges(_shadow, _WIDEST_BRIDGE)

    def is_clear(self, x: float, y: float, half_w: float, half_h: float) -> bool:
        left, top, right, bottom = x - half_w, y - half_h, x + half_w, y + half_h
        boxes = self.terrain.near(x, y)[0]
        return not any(b[0] < right and b[2] > left and b[1] < bottom and b[3] > top for b in boxes)

    def can_widen(self, x: float, y: float, height: float) -> bool:
        return self.is_clear(
            x, y, half_width(height - rules.MORPH_STEP) + 0.5, height / 2 - 2 * rules.MORPH_STEP
        )

    def can_grow(self, x: float, ground: float, height: float, taller: float) -> bool:
        """As it passes the height of a roof, it must be out from under it."""
        for box in self.terrain.near(x, ground - taller / 2)[0]:
            clearance = ground - box.bottom
            reach = half_width(max(clearance, height)) + _ROOF_MARGIN
            if FLAT < clearance < taller and box.left < x + reach and box.right > x - reach:
                return False
        return True

    def touched(self, x: float, y: float, height: float, margin: float) -> int:
        diamonds, half_w, half_h = 0, half_width(height), height / 2
        for bit, diamond_x, diamond_y in self.terrain.near(x, y)[1]:
            dx, dy = abs(x - diamond_x) - half_w, abs(y - diamond_y) - half_h
            if (dx if dx > 0 else 0) + (dy if dy > 0 else 0) < DIAMOND_TIP - margin:
                diamonds |= bit
        return diamonds

    def fly(
        self, x: float, y: float, vx: float, vy: float, height: float, aim: float, flatten: bool
    ) -> Flight | None:
        """It holds its speed until it has left the ground, and then steers so as to stop at `aim`."""
        near, fall, push = self.terrain.near, rules.GRAVITY * TICK, IN_AIR.acceleration * TICK
        morph = rules.MORPH_STEP * TICK / rules.DT
        start, held, half_w, half_h = y, vx, half_width(height), height / 2
        diamonds, risk, trail = 0, 0.0, []
        for tick in range(MAX_TICKS):
            if tick % TRAIL_TICKS == 0:
                trail.append((x, y))
            away = y > start + CLEAR_OF_EDGE or vy < 0
            if flatten and y > start + CLEAR_TO_FLATTEN and height > FLAT and self.can_widen(x, y, height):
                height, y = max(FLAT, height - morph), y + morph
                half_w, half_h = half_width(height), height / 2
            else:
                change = (IN_AIR.to_stop(aim - x) if away else held) - vx
                vx += push if change > push else -push if change < -push else change
            x += vx * TICK
            drop = (vy + fall / 2) * TICK
            y += drop
            vy += fall
            boxes, gems = near(x, y)
            if gems:
                diamonds |= self.touched(x, y, height, margin=5.0)
            for left, top, right, bottom in boxes:
                if left >= x + half_w or right <= x - half_w or top >= y + half_h or bottom <= y - half_h:
                    continue
                sunk = y + half_h - top
                if sunk > drop + morph / 2 + 0.1:
                    x = left - half_w if x < (left + right) / 2 else right + half_w
                    risk += _WALL_RISK * abs(vx)
                    vx *= -rules.RESTITUTION
                elif not away:
                    y, vy = top - half_h, 0.0
                elif ledge := self.terrain.ledge_at(x, top):
                    trail.append((x, top - half_h))
                    rest, landing_risk = _settle(ledge, x, vx, vy, half_w)
                    seconds = tick * TICK + vy / rules.GRAVITY
                    return Flight(ledge, x, rest, seconds, diamonds, risk + landing_risk, tuple(trail))
                else:
                    return None
        return None


def lands_flat(ledge: Ledge, x: float) -> bool:
    """Whether to flatten in the air, so as not to drop into a gap near the landing."""
    return any(left - _NEAR_GAP < x < right + _NEAR_GAP for left, right in ledge.gaps)


def _settle(ledge: Ledge, x: float, vx: float, vy: float, half_w: float) -> tuple[float, float]:
    """Where a touchdown comes to rest, and its risk."""
    push = (1 + rules.RESTITUTION) * vy
    vx -= math.copysign(min(abs(vx), rules.RECTANGLE_FRICTION * push / 2), vx)
    rest = x + IN_AIR.stopping(vx)
    safe = _SAFE_MARGIN + IN_AIR.stopping(_KICK * push)
    risk = max(0.0, 1 - min(ledge.margin(x), ledge.margin(rest)) / safe) ** 2 / 2
    for left, right in ledge.gaps:
        if left < x < right:
            overhang = min(left - (x - half_w), x + half_w - right)
            risk += 0.05 + min(1.0, max(0.0, 1 - overhang / (2 * _SAFE_MARGIN))) / 2
    return rest, risk


def _shadow(box: Box, ground: float) -> Span | None:
    return (box.left, box.right) if box.bottom > ground - FLAT - 1 else None


@lru_cache(maxsize=2)
def slab_in(obstacles: tuple[Obstacle, ...], diamonds: tuple[Point, ...]) -> Slab:
    return Slab(obstacles, diamonds)
