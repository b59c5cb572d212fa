"""What one half learns of its partner from the sensors. It outlasts the plans."""

import math

from geofriends.msgs.game import Character, Level, State
from geofriends.nodes.agents.body.progress import Progress
from geofriends.nodes.agents.racer.team.pair import gap_above, half_width
from geofriends.nodes.agents.racer.team.senses import Senses
from geofriends.nodes.agents.racer.team.tracks import LEVEL
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, Body

_PUSH = 1.1  # px/s gained in a frame, which friction alone does not explain
_STIRRED = {"circle": 30.0, "rectangle": 10.0}  # px
_CREEP = 22.0  # px/s
_OFF = 15.0  # px under the rectangle's top
_JUMPING = -300.0  # px/s


def is_down(disc: Body) -> bool:
    """Whether the circle stands on something, and has not just jumped from it."""
    return disc.aloft < 3 and disc.vy > _JUMPING


class Watch:
    def __init__(self, level: Level, state: State, partner: Character) -> None:
        self.senses, self.partner, self._state = Senses(level, state), partner, state
        self.is_riding = False  # from when the circle touches the rectangle's top until it is off for good
        self.is_let_down = False
        self.spurned: list[
            float
        ] = []  # the places at which the circle would not be lifted for its next diamond
        self.take_offs: list[float] = []  # the circle's px/s at each jump from the rectangle
        self._progress = Progress(state.frame, _STIRRED[partner])

    @property
    def still_frames(self) -> int:
        """For which the partner has kept its place, and a rectangle its shape."""
        return self._progress.still_frames

    def update(self, state: State, expected: int | None) -> int:
        """Gives the frames that have passed. With no move `expected` of the partner, it guesses one."""
        frames, estimator = max(state.frame - self._state.frame, 1), getattr(self.senses, self.partner)
        gain = (state.body(self.partner).vx - self._state.body(self.partner).vx) / frames
        guess = NONE if abs(gain) < _PUSH else RIGHT if gain > 0 else LEFT
        estimator.sent(guess if expected is None else expected)
        if expected is None:
            estimator.overrule(guess, estimator.lag)
        if state.caught != self._state.caught:
            self.spurned.clear()
        before = self.senses.disc.vy
        self.senses.update(state, frames)
        self._state, disc, box = state, self.senses.disc, self.senses.box
        gap, beyond = gap_above(disc, box), abs(disc.x - box.x) - half_width(box)
        if abs(gap) < LEVEL and beyond < 0:
            self.is_riding = True
        elif gap < -_OFF or (disc.aloft == 0 and math.hypot(gap, max(beyond, 0)) > disc.size):
            self.is_riding = False
        if self.is_riding and disc.vy < _JUMPING < before:
            self.take_offs.append(disc.vx)
        place = (disc.x, disc.y) if self.partner == "circle" else (box.x, box.y + box.size * 2)
        self._progress.update(state.frame, place)
        if abs(state.body(self.partner).vx) > _CREEP:
            self._progress.reset_stillness()
        return frames
