"""The landing prediction for the circle: a spinning disc among boxes."""

import math
from collections.abc import Iterable

from geofriends.msgs.game import Obstacle, Point
from geofriends.nodes.agents.body.flight import MAX_TICKS, TICK, TRAIL_TICKS, Flight
from geofriends.nodes.agents.body.geometry import Box, Span, clamp
from geofriends.nodes.agents.body.motion import Motion
from geofriends.nodes.agents.body.terrain import Terrain
from geofriends.sim import rules
from geofriends.sim.physics.diamonds import distance as distance_to

_SQUEEZE = 0.5  # px by which the circle may overlap a box and still pass it
_KICK = 0.045  # a landing's random sideways kick, as a share of its vertical change of speed
_SAFE_MARGIN = 8.0  # px from a drop, after the worst kick
_MARGIN = 4.0  # px by which a flight should touch a diamond, or clear a corner
_BOUNCE_RISK, _CORNER_RISK, _EDGE_RISK = 0.02, 0.15, 0.8
_SOFT = 30.0  # px/s: a slower contact is rolling, not a bounce
SECOND_JUMP = 0.175  # seconds after the first, which leaves two frames of the game's grace to spare


class Disc:
    """The circle of one radius in one level. `rim` is spin × radius, which equals vx when it rolls."""

    def __init__(self, obstacles: Iterable[Obstacle], diamonds: Iterable[Point], radius: float) -> None:
        self.radius, self.jump_speed = radius, rules.jump_speed(radius)
        self.jump_height = self.jump_speed**2 / (2 * rules.GRAVITY)
        gain = (self.jump_speed - rules.GRAVITY * SECOND_JUMP / 2) * SECOND_JUMP
        self.double_jump_height = self.jump_height + gain
        self.terrain = Terrain(obstacles, diamonds, radius + _MARGIN)
        self.terrain.find_ledges(self._shadow)
        acceleration = rules.ROLL_TORQUE / (1.5 * rules.circle_mass(radius) * radius)
        self.top_rim = rules.MAX_SPIN * radius
        self.spin_up = 3 * acceleration  # of the rim, in the air
        self.motion = Motion(0.97 * acceleration, acceleration, 0.975 * self.top_rim)

    def touched(self, x: float, y: float, margin: float) -> int:
        return _touched(self.terrain.near(x, y)[1], x, y, self.radius - margin)

    def jump(self, x: float, y: float, vx: float) -> Flight | None:
        return self.fly(x, y, vx, -self.jump_speed)

    def double_jump(self, x: float, y: float, vx: float) -> Flight | None:
        return self.fly(x, y, vx, -self.jump_speed, jump_at=round(SECOND_JUMP / TICK))

    def roll_off(self, x: float, y: float, vx: float) -> Flight | None:
        return self.fly(x, y, vx, 0.0, brake_below=y + self.radius)

    def fly(
        self, x: float, y: float, vx: float, vy: float, brake_below: float = 0.0, jump_at: int = -1
    ) -> Flight | None:
        """Once below `brake_below` it spins against its motion, as the controller does, to land dead.

        It jumps in the air on the tick `jump_at`.
        """
        near, radius, top_rim = self.terrain.near, self.radius, self.top_rim
        fall, spin_up = rules.GRAVITY * TICK, self.spin_up * TICK
        rim, diamonds, risk, trail = vx, 0, 0.0, []
        kicked = scatter = 0.0  # the random speed that its bounces may add, and the distance that makes
        grazed = False
        for tick in range(MAX_TICKS):
            if tick % TRAIL_TICKS == 0:
                trail.append((x, y))
            if tick == jump_at:
                vy = -self.jump_speed
            x += vx * TICK
            y += (vy + fall / 2) * TICK
            vy += fall
            scatter += kicked * TICK
            if y > brake_below:
                excess = rim + 2 * vx
                if excess > spin_up and rim > -top_rim:
                    rim -= spin_up
                elif excess < -spin_up and rim < top_rim:
                    rim += spin_up
            boxes, gems = near(x, y)
            if gems:
                diamonds |= _touched(gems, x, y, radius - (_MARGIN + scatter), diamonds)
            for left, top, right, bottom in boxes:
                dx = x - left if x < left else x - right if x > right else 0.0
                dy = y - top if y < top else y - bottom if y > bottom else 0.0
                distance = math.hypot(dx, dy)
                if dx and dy and distance < radius + _MARGIN + scatter and abs(vy) > _SOFT:
                    grazed = grazed or y > brake_below
                if distance >= radius:
                    continue
                if not distance:
                    return None
                nx, ny, depth = dx / distance, dy / distance, radius - distance
                approach = -(vx * nx + vy * ny)
                if approach <= 0:
                    continue
                if dy < 0 and (ledge := self.terrain.ledge_at(x, top, slack=0 if dx else radius)):
                    x -= vx * min(TICK, depth / approach)
                    if not ledge.left <= x <= ledge.right and ledge.margin(x) > 0:
                        x = clamp(x, ledge.left, ledge.right)
                    hop, rest, spread = self._settle(x, vx, vy, rim)
                    safe = _SAFE_MARGIN + spread + scatter
                    lack = 1 - min(ledge.margin(x), ledge.margin(x + hop), ledge.margin(rest)) / safe
                    risk += _CORNER_RISK * grazed + min(_EDGE_RISK, max(0.0, lack) ** 2 / 3)
                    trail.append((x, top - radius))
                    seconds = tick * TICK + abs(vy) / rules.GRAVITY
                    return Flight(ledge, x, rest, seconds, diamonds, risk, tuple(trail))
                bounce = 1 + rules.RESTITUTION * (approach > _SOFT)
                if approach > _SOFT:
                    kicked += _KICK * bounce * approach / 2
                    risk += _CORNER_RISK if dx and dy else _BOUNCE_RISK
                x, y = x + nx * depth * bounce, y + ny * depth * bounce
                wall = right <= rules.LEFT or left >= rules.RIGHT
                grip = (rules.CIRCLE_WALL_FRICTION if wall else rules.CIRCLE_FRICTION) * bounce * approach
                rub = clamp((rim - (vy * nx - vx * ny)) / 3, -grip, grip)
                vx += bounce * approach * nx - rub * ny
                vy += bounce * approach * ny + rub * nx
                rim -= 2 * rub
        return None

    def _settle(self, x: float, vx: float, vy: float, rim: float) -> tuple[float, float, float]:
        """The length of the first bounce, where it then stops, and how far a kick could move both."""
        push = (1 + rules.RESTITUTION) * abs(vy)
        rolling, grip = (2 * vx + rim) / 3, rules.CIRCLE_FRICTION * push
        vx += clamp(rolling - vx, -grip, grip)
        airborne = 2 * rules.RESTITUTION * abs(vy) / rules.GRAVITY
        # In the air it can only spin so fast, which takes off no more than this.
        braked = min(self.motion.braking * airborne, self.top_rim / 2, abs(rolling))
        rolling -= math.copysign(braked, rolling)
        return vx * airborne, x + vx * airborne + self.motion.stopping(rolling), _KICK * push * airborne

    def _shadow(self, box: Box, ground: float) -> Span | None:
        y, radius = ground - self.radius, self.radius - _SQUEEZE
        dy = max(box.top - y, y - box.bottom, 0.0)
        if dy >= radius:
            return None
        half = math.sqrt(self.radius**2 - dy**2)
        return box.left - half, box.right + half


def _touched(near: list[tuple[int, Point]], x: float, y: float, reach: float, known: int = 0) -> int:
    """Those within `reach` of a point, apart from the `known` ones."""
    centre, furthest, found = (x, y), reach + rules.DIAMOND_TIP, 0
    for bit, diamond in near:
        if not bit & known and math.dist(centre, diamond) <= furthest and distance_to(diamond, x, y) < reach:
            found |= bit
    return found
