"""Draws the chance in a game's contacts from its seed."""

import math
import random
from array import array

from msgspec.structs import replace

from geofriends.msgs.game import Rectangle
from geofriends.sim import rules
from geofriends.sim.physics import polygon
from geofriends.sim.physics.polygon import Motion


class ContactNoise:
    def __init__(self, seed: int, scale: float) -> None:
        self._dice, self._scale = random.Random(seed), scale
        self._numbers = array("d")  # kept, so that going back is only setting `drawn`
        self.drawn = 0

    def shake_circle(self, motion: Motion, radius: float, push_x: float, push_y: float) -> Motion:
        if (push := math.hypot(push_x, push_y)) > polygon.BOUNCE:
            offset = polygon.CORNER * self._scale * polygon.side_of(self._random())
            return polygon.kicked(motion, radius, push_x, push_y, push, offset)
        if polygon.may_hop(motion[1], push_y):
            return polygon.hopped(motion, radius, self._scale, self._random())
        return motion

    def shake_rectangle(self, box: Rectangle) -> Rectangle:
        """A knock's outcome hangs on how deep the solver's step first finds it, which is chance."""
        early = (self._random() - 0.5) * self._scale * rules.SOLVER_STEP
        return replace(box, x=box.x + box.vx * early, y=box.y + box.vy * early)

    def _random(self) -> float:
        while self.drawn >= len(self._numbers):
            self._numbers.append(self._dice.random())
        self.drawn += 1
        return self._numbers[self.drawn - 1]
