"""The rectangle's body and moves."""

import cmath
import math

import pymunk

from geofriends.msgs.game import Circle, Point, Rectangle
from geofriends.sim import rules
from geofriends.sim.physics import arena
from geofriends.sim.physics.contacts import LEAN, Touch
from geofriends.sim.physics.knocks import Impulses, Knocks, Solid, encounters, touching
from geofriends.sim.physics.noise import ContactNoise

_DIRECTIONS = {"move_left": -1.0, "move_right": 1.0}
_KNOCK = 15.0  # px/s that contacts change a frame's velocity by; less is sliding, tipping or resting
_SQUEEZED = 0.1  # px of overlap
_NEAR_CIRCLE = 8.0  # px; closer, the circle may have touched it during the frame

_Saved = tuple[Rectangle, bool, bool, Impulses, bool]


class RectangleBody:
    state: Rectangle

    def __init__(
        self,
        space: pymunk.Space,
        solids: list[Solid],
        start: Point,
        force_scale: float,
        noise: ContactNoise | None,
        upside_down_lock: bool,
    ) -> None:
        self._solids, self._noise, self._knocks = solids, noise, Knocks(solids)
        self._force = rules.MOVE_FORCE * force_scale
        self._upside_down_lock = upside_down_lock
        self.body = pymunk.Body(rules.RECTANGLE_MASS, 1)
        self._shape = pymunk.Poly.create_box(self.body)
        arena.add_body(space, self.body, self._shape, "rectangle")
        self.place(Rectangle(*start))

    def place(self, state: Rectangle) -> None:
        self._move(state)
        self._resize(state.width, state.height)
        self._knocked = False
        self._squeezed = self._is_squeezed()

    def save(self) -> _Saved:
        return self.state, self._knocked, self._squeezed, self._knocks.impulses, self._knocks.overhead

    def restore(self, saved: _Saved) -> None:
        """Leaves it to the caller to move the body."""
        self.state, self._knocked, self._squeezed, self._knocks.impulses, self._knocks.overhead = saved
        self._resize(self.state.width, self.state.height)

    def act(self, move: str) -> float:
        """Morphs, and returns the sideways force to apply throughout the frame."""
        if move == "morph_up" or move == "morph_down":
            self._morph(up=move == "morph_up")
        self._push = self._force * _DIRECTIONS.get(move, 0.0)
        return self._push

    def sense(self, circle: Circle | None) -> Rectangle:
        """Reads the body after a frame's physics. A frame with a knock or a squeeze is played again."""
        body, before = self.body, self.state
        vx, vy = body.velocity
        knock = math.hypot(vx - before.vx, vy - before.vy - rules.FALL)
        if (self._squeezed or knock > _KNOCK) and not (circle and self._is_near(circle)):
            self._play_knock()
        else:
            self.state = Rectangle(
                *body.position, vx, vy, body.angle, body.angular_velocity, before.width, before.height
            )
            self._knocked = self._squeezed = False
        return self.state

    def _play_knock(self) -> None:
        before = self.state
        if not self._knocked:
            self._knocks.forget()
            if self._noise:
                before = self._noise.shake_rectangle(before)
        pymunk.Body.update_position(self.body, 0)  # drops pymunk's own correction of the overlap
        self._move(self._knocks.play(before, self._push / rules.RECTANGLE_MASS))
        self._knocked, self._squeezed = True, self._knocks.depth > _SQUEEZED

    def _morph(self, up: bool) -> None:
        state = self.state
        width, height = state.width, state.height
        lying = rules.is_lying(state.angle)
        if not lying and not rules.is_upright(state.angle, self._upside_down_lock):
            return
        if lying:
            width, height = height, width

        y, new_width, new_height = rules.morphed(state.y, width, height, up)
        if new_height != height and not (up and self._is_capped()):
            self._stand(new_width, new_height, y)
        elif lying:
            self._stand(width, height, state.y)

    def _stand(self, width: float, height: float, y: float) -> None:
        state = self.state
        self.state = Rectangle(state.x, y, state.vx, state.vy, 0.0, 0.0, width, height)
        self.body.position = state.x, y
        self.body.angle = self.body.angular_velocity = 0.0
        self._resize(width, height)
        self._knocks.forget()
        self._squeezed = self._is_squeezed()

    def _move(self, state: Rectangle) -> None:
        self.state = state
        arena.move(self.body, state)

    def _resize(self, width: float, height: float) -> None:
        x, y = width / 2, height / 2
        self._shape.unsafe_set_vertices([(-x, -y), (x, -y), (x, y), (-x, y)])
        self.body.moment = rules.RECTANGLE_MASS * (width**2 + height**2) / 12

    def _is_near(self, circle: Circle) -> bool:
        return self._shape.point_query((circle.x, circle.y)).distance < circle.radius + _NEAR_CIRCLE

    def _is_capped(self) -> bool:
        """Whether a solid touches it above its centre."""
        if self._knocked:
            return self._knocks.overhead
        return any(offset.imag < -1 for _, offset, _, _ in self._touches(LEAN))

    def _is_squeezed(self) -> bool:
        """Whether it overlaps anything but the ground."""
        return any(way_out.imag > -0.99 for _, _, way_out, _ in self._touches())

    def _touches(self, lean: float = 0.0) -> list[Touch]:
        box = self.state
        # It leans about its left side, so that no corner rises.
        centre, turn = complex(box.x, box.y + lean * box.width / 2), cmath.rect(1, box.angle + lean)
        half = complex(box.width, box.height) / 2
        return [
            touch
            for _, touch in touching(encounters(self._solids, centre, turn, half, 0.0), centre, turn, half)
        ]
