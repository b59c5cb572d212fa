"""The landing prediction for the rectangle: a box that the controller keeps upright and steers."""

import math
from collections.abc import Iterable
from functools import lru_cache

from geofriends.msgs.game import Obstacle, Point
from geofriends.nodes.agents.body.flight import MAX_TICKS, TICK, TRAIL_TICKS, Flight, seconds_to_fall
from geofriends.nodes.agents.body.geometry import Box, Span, clamp, sign
from geofriends.nodes.agents.body.motion import Motion
from geofriends.nodes.agents.body.rectangle import distance_to, half_width
from geofriends.nodes.agents.body.terrain import Ledge, Terrain, overlapping
from geofriends.sim import rules

FLAT, TALL = 52.0, 190.0  # the heights that morphing ends at, to within a step
STRETCHED = 199.0  # a height that is reached by ducking a little and growing again
OVER_GAP = 10.0  # px from the middle of a gap
_CLEAR_TO_FLATTEN = 25.0  # px of drop; any sooner, it would catch on the edge again
CLEAR_OF_EDGE = 6.0  # px of drop, after which it may steer

_PUSH = rules.MOVE_FORCE / rules.RECTANGLE_MASS
_DRAG = rules.RECTANGLE_FRICTION * rules.GRAVITY
IN_AIR = Motion(0.92 * _PUSH, 0.92 * _PUSH, top_speed=500.0)

_WIDEST_BRIDGE = 130.0  # px of gap that it crosses flat
_SAG_SECONDS = 0.4  # with its centre past an edge and its front over nothing
_KICK = 0.2  # a landing's random sideways kick, as a share of its vertical change of speed
_SAFE_MARGIN = 10.0  # px from a drop, after the worst kick
_ROOF_MARGIN = 5.0  # px
_NEAR_GAP = 70.0  # px
_FOOTHOLD = 30.0  # px past the near end of a ledge
_WALL_RISK = 0.0004  # for each px/s of impact


class UprightBox:
    """The rectangle in one level. Its ledges run on across gaps of up to `bridge` px."""

    def __init__(
        self, obstacles: Iterable[Obstacle], diamonds: Iterable[Point], bridge: float = _WIDEST_BRIDGE
    ) -> None:
        self.terrain = Terrain(obstacles, diamonds, reach=110.0)
        self.terrain.find_ledges(_shadow, bridge)
        self.terrain.boxes.sort(key=lambda box: box.top)  # a tick of a fall may pass two tops
        self.motion = Motion(_PUSH - _DRAG, _PUSH + _DRAG, top_speed=320.0)

    def is_clear(self, x: float, y: float, half_w: float, half_h: float) -> bool:
        return not overlapping(self.terrain.near(x, y)[0], x, y, half_w, half_h)

    def can_widen(self, x: float, y: float, height: float) -> bool:
        wider = half_width(height - (1 + rules.ACTION_DELAY) * rules.MORPH_STEP) + 0.5  # moves act late
        return self.is_clear(x, y, wider, height / 2 - 2 * rules.MORPH_STEP)

    def can_flatten(self, x: float, y: float, height: float, fell_from: float) -> bool:
        return y > fell_from + _CLEAR_TO_FLATTEN and self.can_widen(x, y, height)

    def can_grow(self, x: float, ground: float, height: float, taller: float) -> bool:
        """As it passes the height of a roof, it must be out from under it."""
        for box in self.terrain.near(x, ground - taller / 2)[0]:
            clearance = ground - box.bottom
            reach = half_width(max(clearance, height)) + _ROOF_MARGIN
            if FLAT < clearance < taller and box.left < x + reach and box.right > x - reach:
                return False
        return True

    def headrooms(self, ledge: Ledge) -> set[float]:
        """The heights of the roofs over a ledge that are too low for the tallest shape."""
        over = (box for box in self.terrain.boxes if box.left < ledge.right and box.right > ledge.left)
        return {ledge.y - box.bottom for box in over if FLAT < ledge.y - box.bottom < TALL}

    def touched(self, x: float, y: float, height: float, margin: float) -> int:
        return _touched(self.terrain.near(x, y)[1], x, y, height, margin)

    def fly(
        self,
        x: float,
        y: float,
        vx: float,
        vy: float,
        height: float,
        aim: float,
        flatten: bool,
        onto: Ledge | None = None,
    ) -> Flight | None:
        """It holds its speed until it has left the ground, and then flies as `steer` says."""
        near, fall, push = self.terrain.near, rules.GRAVITY * TICK, IN_AIR.acceleration * TICK
        morph = rules.MORPH_STEP * TICK / rules.DT
        start, held, half_w, half_h = y, vx, half_width(height), height / 2
        origin = self.terrain.ledge_under(x, y)
        diamonds, risk, trail = 0, 0.0, []
        for tick in range(MAX_TICKS):
            if tick % TRAIL_TICKS == 0:
                trail.append((x, y))
            away = y > start + CLEAR_OF_EDGE or vy < 0
            if flatten and height > FLAT and self.can_flatten(x, y, height, start):
                height, y = max(FLAT, height - morph), y + morph
                half_w, half_h = half_width(height), height / 2
            else:
                wanted = (
                    steer(x, y + half_h, vy, aim, onto) if away else leave(held, x, y + half_h, aim, onto)
                )
                vx += clamp(wanted - vx, -push, push)
            x += vx * TICK
            drop = (vy + fall / 2) * TICK
            y += drop
            vy += fall
            boxes, gems = near(x, y)
            if gems:
                diamonds |= _touched(gems, x, y, height, 5.0, diamonds)
            for left, top, right, bottom in boxes:
                if left >= x + half_w or right <= x - half_w or top >= y + half_h or bottom <= y - half_h:
                    continue
                sunk = y + half_h - top
                if sunk > drop + morph / 2 + 0.1:
                    x = left - half_w if x < (left + right) / 2 else right + half_w
                    risk += _WALL_RISK * abs(vx)
                    vx *= -rules.RESTITUTION
                elif (ledge := self.terrain.ledge_at(x, top)) in (None, origin) and not away:
                    y, vy = top - half_h, 0.0
                elif ledge:
                    if not away and origin:  # it slid across, and its front may have sagged below the lip
                        way = sign(vx)
                        span = abs(ledge.end(-way) - origin.end(way)) - half_w
                        risk += min(1.0, (max(0.0, span) / (_SAG_SECONDS * abs(vx) + 1)) ** 2)
                    trail.append((x, top - half_h))
                    rest, landing_risk = _settle(ledge, x, vx, vy, half_w)
                    seconds = tick * TICK + vy / rules.GRAVITY
                    return Flight(ledge, x, rest, seconds, diamonds, risk + landing_risk, tuple(trail))
                else:
                    return None
        return None


def steer(x: float, base: float, vy: float, aim: float, onto: Ledge | None) -> float:
    """The velocity to have in the air, so as to stop at `aim` but not fall short of the ledge `onto`."""
    return _hurried(IN_AIR.to_stop(aim - x), x, base, vy, aim, onto)


def leave(velocity: float, x: float, base: float, aim: float, onto: Ledge | None) -> float:
    """The velocity to have while it goes over an edge: the planned one, or more for a long leap."""
    return _hurried(velocity, x, base, 0.0, aim, onto) if velocity * (aim - x) > 0 else velocity


def _hurried(velocity: float, x: float, base: float, vy: float, aim: float, onto: Ledge | None) -> float:
    way = sign(aim - x)
    if onto is None or base >= onto.y or not onto.drops(-way):
        return velocity
    short = min(abs(aim - x), (onto.end(-way) - x) * way + _FOOTHOLD)
    return way * max(abs(velocity), short / seconds_to_fall(onto.y - base, vy))


def lands_flat(ledge: Ledge, x: float) -> bool:
    """Whether to flatten in the air, so as not to drop into a gap near the landing."""
    return any(left - _NEAR_GAP < x < right + _NEAR_GAP for left, right in ledge.gaps)


def _touched(
    near: list[tuple[int, Point]], x: float, y: float, height: float, margin: float, known: int = 0
) -> int:
    """Those that the body touches by `margin`, apart from the `known` ones."""
    base, reach, found = y + height / 2, rules.DIAMOND_TIP - margin, 0
    across, down = half_width(height) + rules.DIAMOND_TIP, height / 2 + rules.DIAMOND_TIP
    for bit, diamond in near:
        is_close = not bit & known and abs(diamond[0] - x) < across and abs(diamond[1] - y) < down
        if is_close and distance_to(diamond, x, base, height) < reach:
            found |= bit
    return found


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
    return (box.left, box.right) if box.bottom > ground - FLAT else None


upright_in = lru_cache(maxsize=2)(UprightBox)
