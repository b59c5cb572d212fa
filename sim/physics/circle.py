"""The circle's body and moves."""

import math
from collections import deque

import pymunk
from msgspec.structs import replace

from geofriends.msgs.game import Circle, Point
from geofriends.sim import rules
from geofriends.sim.physics import arena, polygon
from geofriends.sim.physics.noise import ContactNoise
from geofriends.sim.physics.polygon import BOUNCED, PRESSED

_TOUCH = 0.3  # px
FORESEEN = 1.0  # px by which a prediction may miss; a jump that it lacks makes it miss by 3 or more
_GRAZED = 0.002  # px of overlap that no longer push a circle which is leaving a corner
_SAME_SPEED = 0.5  # px/s

Memory = tuple[float, bool]  # frames since it could push off something, and whether it can grow
_Saved = tuple[Circle, int, float, bool, tuple[tuple[int, Circle], ...]]


class CircleBody:
    def __init__(
        self, space: pymunk.Space, start: Point, force_scale: float, noise: ContactNoise | None
    ) -> None:
        self._space, self._noise = space, noise
        self._torque = rules.ROLL_TORQUE * force_scale
        self.body = pymunk.Body(1, 1)
        self._shape = pymunk.Circle(self.body, rules.CIRCLE_RADIUS)
        arena.add_body(space, self.body, self._shape, "circle")
        self._frame = 0
        self._contacts: deque[tuple[int, Circle]] = deque(maxlen=rules.JUMP_GRACE_FRAMES)
        self.place(Circle(*start))

    def place(self, state: Circle) -> None:
        arena.move(self.body, state)
        self._resize(state.radius)
        self.state = state
        self._took_off = -math.inf
        self._can_grow = True
        self._contacts.clear()
        self._contacts.append((self._frame, state))

    def save(self) -> _Saved:
        return self.state, self._frame, self._took_off, self._can_grow, tuple(self._contacts)

    def restore(self, saved: _Saved) -> None:
        """Leaves it to the caller to move the body."""
        self.state, self._frame, self._took_off, self._can_grow, contacts = saved
        self._contacts = deque(contacts, self._contacts.maxlen)
        self._resize(self.state.radius)

    def act(self, move: str) -> None:
        state = self.state
        self._free_vy = state.vy + rules.FALL
        if move == "roll_right":
            self._roll(1.0)
        elif move == "roll_left":
            self._roll(-1.0)
        elif move == "jump":
            self._jump()
        elif move == "grow":
            self._grow()

    def sense(self) -> Circle:
        """Reads the body after a frame's physics, adding what the official polygon would have done."""
        body, radius = self.body, self._radius
        (x, y), (vx, vy) = body.position, body.velocity
        state = Circle(x, y, vx, vy, body.angle, body.angular_velocity, radius)
        push_x, push_y = vx - self.state.vx, vy - self._free_vy
        self._frame += 1
        if abs(push_x) + abs(push_y) > 1e-6:
            self._contacts.append((self._frame, state))
            within, sunk = polygon.pressure(vx, state.spin, radius, math.hypot(push_x, push_y))
            if self._can_grow and within:
                self._can_grow = not self._is_pinched(state, within, sunk)
            motion = polygon.dragged((vx, vy, state.spin), radius, push_y)
            if self._noise:
                motion = self._noise.shake_circle(motion, radius, push_x, push_y)
            state.vx, state.vy, state.spin = motion
            body.velocity, body.angular_velocity = (state.vx, state.vy), state.spin
        self.state = state
        return state

    def correct(self, seen: Circle, is_predicted: bool, can_grow: bool | None) -> None:
        """Places it with a past: its own if it has played up to about this state, or else an inferred one."""
        own, _, took_off, could_grow, contacts = self.save()
        self.place(seen)
        self._contacts.clear()
        if is_predicted and math.dist((own.x, own.y), (seen.x, seen.y)) < FORESEEN:
            self._took_off, self._can_grow = took_off, could_grow or seen.radius > own.radius
            self._contacts += contacts
        else:
            self._infer_footing()
        if can_grow is not None:
            self._can_grow = can_grow

    def memory(self) -> Memory:
        """A jump from rest leaves the ground half-way through its frame."""
        aloft = self._frame - self._footing() + 0.5 * (self._took_off == self._frame - 1)
        return min(aloft, rules.JUMP_GRACE_FRAMES), self._can_grow

    def _infer_footing(self) -> None:
        """Traces its flight back, to the jump or the contact that began it."""
        for age in range(rules.JUMP_GRACE_FRAMES + 1):
            frame, then = self._frame - age, self._flown(self.state, -age * rules.DT)
            if age and abs(then.vy + rules.jump_speed(then.radius)) < _SAME_SPEED:
                self._took_off = frame
                if self._stands(then, PRESSED):  # a jump from the air has used up the grace
                    self._contacts.append((frame + 1, then))
                return
            if self._stands(then, 0.0):
                lasted = age > 0 and self._stands(self._flown(then, self._space.current_time_step), -_GRAZED)
                self._contacts.append((frame + lasted, then))
                return

    def _flown(self, state: Circle, seconds: float) -> Circle:
        """Where free flight takes it, as the solver's steps add it up."""
        drop = rules.GRAVITY * seconds * (seconds - self._space.current_time_step) / 2
        x, y = state.x + state.vx * seconds, state.y + state.vy * seconds + drop
        return replace(state, x=x, y=y, vy=state.vy + rules.GRAVITY * seconds)

    def _roll(self, direction: float) -> None:
        spin = self.state.spin * direction
        if spin >= rules.MAX_SPIN:
            return
        if polygon.is_too_heavy(spin, self._radius, self._torque) and self._stands(self.state, _TOUCH):
            return
        self.body.angular_velocity = direction * min(spin + self._spin_up, rules.MAX_SPIN)

    def _footing(self) -> float:
        """The last frame on which it could push off something."""
        footings = (frame for frame, state in reversed(self._contacts) if self._stands(state, BOUNCED))
        return next(footings, -math.inf)

    def _jump(self) -> None:
        footing = self._footing()
        if footing == self._frame and self._took_off != self._frame - 1:
            # A jump from the ground leaves the grace unused, and so allows a second.
            self._took_off = self._frame
            if self._stands(self.state, PRESSED):
                self._contacts.append((self._frame + 1, self.state))
        elif self._frame - footing < rules.JUMP_GRACE_FRAMES:
            self._contacts.clear()
        else:
            return
        self.body.velocity = self.state.vx, -rules.jump_speed(self._radius)
        self._free_vy = rules.FALL - rules.jump_speed(self._radius)

    def _grow(self) -> None:
        if not self._can_grow or self._radius >= rules.CIRCLE_MAX_RADIUS:
            return
        if self._is_pinched(self.state, 0.0, PRESSED):
            self._can_grow = False
            return
        self._resize(min(self._radius + 1, rules.CIRCLE_MAX_RADIUS))
        self.body.angle = 0.0  # the official game builds a new body
        self._can_grow = not self._is_pinched(replace(self.state, radius=self._radius, angle=0.0), 0.0, 0.0)

    def _is_pinched(self, state: Circle, within: float, sunk: float) -> bool:
        touching = self._touching(state, within)
        return any(polygon.is_pinch(dx, dy, state.angle, state.radius, sunk) for dx, dy in touching)

    def _resize(self, radius: float) -> None:
        mass = rules.circle_mass(radius)
        self._radius = radius
        self._shape.unsafe_set_radius(radius)
        self.body.mass, self.body.moment = mass, mass * radius**2 / 2
        self._spin_up = self._torque / self.body.moment * rules.DT

    def _stands(self, state: Circle, within: float) -> bool:
        return any(dy > state.radius * polygon.FOOTING for _, dy in self._touching(state, within))

    def _touching(self, state: Circle, within: float) -> list[Point]:
        """Offsets from the centre to each surface that is `within` reach."""
        hits = self._space.point_query((state.x, state.y), state.radius + within, self._shape.filter)
        return [(hit.point.x - state.x, hit.point.y - state.y) for hit in hits]
