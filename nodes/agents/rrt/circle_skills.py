"""The circle's special moves: the jump, with its live landing prediction, and the fall."""

import math

from geofriends.msgs.game import Move, State
from geofriends.nodes.agents.body.disc import SECOND_JUMP, Disc
from geofriends.nodes.agents.body.flight import seconds_to_fall
from geofriends.nodes.agents.body.geometry import clamp, sign
from geofriends.sim import rules

from .skills import Miss, Routine, Skills, Target

_TOUCHING = 2.5  # px above the ground
_BOUNCE = 8.0  # px/s of velocity change that gravity does not explain
_DOWN_AGAIN = 1.0  # px/s by which it falls faster than it hopped up, once it is sure to be down
_SETTLED = 45.0  # px/s upwards, after a bounce
_CLOSE, _CLOSE_ENOUGH = 5.0, 40.0  # px between the predicted and the planned landing
_ON_SPEED = 5.0  # px/s
_SAFE = 0.06  # of risk
_NUDGE = 40.0  # px/s
_AT_LIMIT = 0.9
_SHOVE = 40  # frames
_GENTLY = 0.6  # of the usual speed, while it bounces
_FAR = 220.0  # px to the next point, from which it need not wait for the bouncing to end
_KEEP_OFF = 45.0  # px from a drop, while it bounces
_GUESSED_LANDING = 20.0  # px of error allowed when the landing is just the next point


class CircleSkills(Skills):
    """`velocity` is the one at which it would roll, (2 vx + rim) / 3, which it controls in the air too."""

    pushes = ("none", "roll_right", "roll_left")
    point_types = ("turning_point", "fall", "diamond_above", "jump", "double_jump")

    def __init__(self, disc: Disc, notes: list[str]) -> None:
        super().__init__(disc.terrain, disc.motion, notes)
        self._disc = disc
        self._vx, self._rim = 0.0, math.nan
        self._bounced = self._rolling = False
        self._hop = 0.0  # the upward speed with which it left its last contact

    def sense(self, state: State, last_move: Move, frames: int) -> None:
        body, disc = state.body("circle"), self._disc
        push_x, push_y = body.vx - self._vx, body.vy - self.vy - rules.FALL * frames
        push = math.hypot(push_x, push_y)
        rim = self._rim
        if way := (last_move == "roll_right") - (last_move == "roll_left"):
            rim = clamp(rim + way * disc.spin_up * rules.DT * frames, -disc.top_rim, disc.top_rim)
        self._bounced = push > _BOUNCE and last_move != "jump"
        self._rolling = 0.5 < push <= _BOUNCE
        if self._rolling or self._bounced:
            self._hop = -body.vy
        if math.isnan(rim):
            rim = body.vx
        elif self._rolling:  # friction at its limit means that it slips, trading speed for spin
            slips = abs(push_x) > _AT_LIMIT * rules.CIRCLE_FRICTION * (self.vy + rules.FALL)
            rim = rim - 2 * push_x if slips else body.vx
        elif self._bounced and abs(push_y) > 1.2 * abs(push_x):  # a floor or a ceiling
            slid = abs(rim + self._vx * sign(push_y)) / 3 > rules.CIRCLE_FRICTION * abs(push_y)
            rim = rim + 2 * push_x * sign(push_y) if slid else -body.vx * sign(push_y)
        elif self._bounced:
            rim -= 2 * push_y * sign(push_x)
        self.x, self.y, self._vx, self.vy, self._rim = body.x, body.y, body.vx, body.vy, rim
        self.velocity = (2 * body.vx + rim) / 3

    def perform(self, target: Target) -> Routine:
        point = target.point
        if point.type == "turning_point":
            yield from self.turn(target)
        elif point.type == "fall":
            yield from self._fall(target)
        elif not (point.type == "diamond_above" and point.catches and self.has(point.catches)):
            yield from self._jump(target)

    def wriggle(self) -> Routine:
        way = 1 if self.frame % 2 else -1
        for _ in range(_SHOVE):
            yield way * self.motion.top_speed
        yield "jump"

    def _jump(self, target: Target) -> Routine:
        x, way = target.point.x, sign(target.velocity)
        approach = self.run_at(target) if way else self._hover(target)
        for command in approach:
            distance = (x - self._take_off()) * way if way else abs(x - self.x)
            last_chance = distance < 0 if way else distance < _TOUCHING and abs(self._vx) < _ON_SPEED
            if distance < target.threshold and self._vx * way >= 0 and self._lands_well(target, last_chance):
                self.notes.append("jump")
                again = self.frame + int(SECOND_JUMP / rules.DT)
                yield "jump"
                if target.point.type == "double_jump":
                    while self.frame < again:
                        yield 0.0
                    yield "jump"
                while "jump" in self.late:  # until then, it would take the ground for its landing
                    yield "none"
                yield from self._land(target)
                return
            yield command
        raise Miss("missed the jump: the predicted landing was never right")

    def _take_off(self) -> float:
        """Where a jump that is chosen now will start."""
        return self.x + self._vx * rules.DT * len(self.late)

    def _hover(self, target: Target) -> Routine:
        while True:
            yield self.towards(target, self.motion.to_stop(target.point.x - self.x))

    def _lands_well(self, target: Target, last_chance: bool) -> bool:
        point, radius = target.point, self._disc.radius
        if abs(target.ground - radius - self.y) > _TOUCHING or abs(self.vy) > _SETTLED:
            return False
        if point.type == "double_jump" and not self._will_touch():
            return False
        if target.landing is None:
            return last_chance or (not target.velocity and abs(self._vx) < _BOUNCE)
        jump = self._disc.double_jump if point.type == "double_jump" else self._disc.jump
        flight = jump(self._take_off(), self.y, self._vx)
        if flight is None:
            return last_chance and point.landing is None
        self.landing = flight.x, flight.ledge.y - radius
        if point.landing is None:
            aimed_at = self.terrain.ledge_under(*target.landing)
            near = abs(flight.x - target.landing[0]) < _GUESSED_LANDING
            return last_chance or (near and flight.ledge == aimed_at)
        if last_chance and (abs(self._vx - target.velocity) < _ON_SPEED or not target.velocity):
            return True  # it is where the plan wanted it, and the plan weighed the risk
        if abs(self.landing[1] - target.landing[1]) > 1:
            return False
        if last_chance and not self._can_stop(target):
            return True  # any jump that lands is better than rolling off
        catches = all(self.caught[i] or flight.diamonds >> i & 1 for i in point.catches)
        tolerance = _CLOSE_ENOUGH if last_chance or not target.velocity else _CLOSE
        return catches and flight.risk < _SAFE and abs(flight.x - target.landing[0]) < tolerance

    def _will_touch(self) -> bool:
        """Whether a jump that is chosen now will find it on the ground, and not in one of its small hops."""
        if not self.late:
            return self._rolling or self._bounced
        return self.vy + rules.FALL * len(self.late) > self._hop + _DOWN_AGAIN

    def _can_stop(self, target: Target) -> bool:
        ledge = self.terrain.ledge_at(target.point.x, target.ground)
        return ledge is None or ledge.margin(self.x + self.motion.stopping(self._vx)) > 0

    def _fall(self, target: Target) -> Routine:
        if target.velocity:
            yield from self.run_over_edge(target)
            while self.y < target.ground and not (self._bounced and self.vy < 0):
                self.watch()
                yield "none" if self.y > target.ground - self._disc.radius + 1 else target.velocity
        if flight := self._disc.fly(self.x, self.y, self._vx, self.vy):
            self.landing = flight.x, flight.ledge.y - self._disc.radius
        yield from self._land(target)

    def _land(self, target: Target) -> Routine:
        """Spins so as to land dead, and then keeps away from the drops until the bouncing ends."""
        radius, ledge = self._disc.radius, None
        while ledge is None:
            self.watch()
            perched = self._rolling and abs(self.vy) < _BOUNCE  # on a corner, where braking would hold it
            yield _NUDGE * sign(target.landing[0] - self.x) if perched and target.landing else 0.0
            if self.vy < rules.FALL and (self._bounced or self.vy > -rules.FALL):
                ledge = self.terrain.ledge_under(self.x, self.y)
                if ledge and ledge.y - self.y > radius + 2 * _TOUCHING:
                    ledge = None
        if target.point.landing and abs(ledge.y - radius - target.point.landing[1]) > 1:
            raise Miss(f"missed the {target.point.type.replace('_', ' ')}: landed on another platform")
        then = self.x if target.then is None else target.then
        if abs(then - self.x) > _FAR and ledge.margin(self.x + self._vx) > _KEEP_OFF:
            return
        inset = min(_KEEP_OFF, (ledge.right - ledge.left) / 2)
        safe = min(max(then, ledge.left + inset * ledge.drops_left), ledge.right - inset * ledge.drops_right)
        while abs(self.vy) > _SETTLED or ledge.y - self.y > radius + _TOUCHING:
            if self.y > ledge.y:
                raise Miss(f"missed the {target.point.type.replace('_', ' ')}: bounced off the platform")
            self.watch()
            # The spin only tells at the next bounce, so steer from where that will be.
            airborne = seconds_to_fall(max(0.0, ledge.y - radius - self.y), self.vy)
            yield _GENTLY * self.motion.to_stop(safe - self.x - self._vx * airborne)
