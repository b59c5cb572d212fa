"""Contact noise, shaped and sized like the official game's. docs/physics.md compares the two."""

import math
import random
from array import array

from msgspec.structs import replace

from geofriends.msgs.game import Circle, Rectangle
from geofriends.sim import rules

CORNER = math.sin(math.pi / rules.CIRCLE_SIDES)  # a corner's furthest offset from a contact, in radii
_HOP = 0.08  # a rolling circle's highest hop, as a share of its speed
BOUNCE = 20.0  # px/s of velocity change; less is rolling or resting


def rolling_speed(circle: Circle) -> float:
    """Neither a circle that is carried nor one that spins on the spot is rolling."""
    return min(abs(circle.vx), abs(circle.spin * circle.radius))


class ContactNoise:
    def __init__(self, seed: int, scale: float) -> None:
        self._dice, self._scale = random.Random(seed), scale
        self._numbers = array("d")  # kept, so that going back is only setting `drawn`
        self.drawn = 0

    def shake_circle(self, circle: Circle, push_x: float, push_y: float) -> None:
        """The official circle is a polygon, which lands on a corner a little to one side.

        This takes the velocity change that a frame's contacts caused, and edits the state.
        """
        push = math.hypot(push_x, push_y)
        rim_speed = circle.spin * circle.radius
        if push > BOUNCE:
            normal_x, normal_y = push_x / push, push_y / push
            side = 2 * self._random() - 1
            offset = CORNER * self._scale * math.copysign(math.sqrt(abs(side)), side)
            roll = push * offset / 1.5  # the impulse's moment, over a disc's inertia about its rim
            lift = (1 + rules.RESTITUTION) * rim_speed * offset / 2  # the corner's own approach speed
            circle.vx += lift * normal_x - roll * normal_y
            circle.vy += lift * normal_y + roll * normal_x
            circle.spin += roll / circle.radius
        elif push_y < 0 and circle.vy > -BOUNCE / 4:
            hop = _HOP * self._scale * rolling_speed(circle) * self._random() ** 2
            # The hop is a push from the ground, and grips as any other does.
            most = rules.CIRCLE_FRICTION * hop
            grip = min(max((rim_speed - circle.vx) / 3, -most), most)
            circle.vx += grip
            circle.vy -= hop
            circle.spin -= 2 * grip / circle.radius

    def shake_rectangle(self, box: Rectangle) -> Rectangle:
        """A knock's outcome hangs on how deep the solver's step first finds it, which is chance."""
        early = (self._random() - 0.5) * self._scale * rules.SOLVER_STEP
        return replace(box, x=box.x + box.vx * early, y=box.y + box.vy * early)

    def _random(self) -> float:
        while self.drawn >= len(self._numbers):
            self._numbers.append(self._dice.random())
        self.drawn += 1
        return self._numbers[self.drawn - 1]
