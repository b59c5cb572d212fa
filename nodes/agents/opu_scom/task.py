"""What a task is (paper, IV.B): elementary actions, with a duration and a goal."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, NamedTuple

from msgspec import Meta, Struct

from geofriends.msgs import orders as o
from geofriends.msgs.game import Move, Rectangle
from geofriends.nodes.agents.body.rectangle import width_at
from geofriends.sim import rules

from .body import FINE, OVERSHOOT, UNDERSHOOT, UTMOST

DEAD_BAND = 1.5  # px/s; about what one frame's push gives
LOW = 75.0  # px of height


class Tuning(Struct):
    top_speed: Annotated[float, Meta(ge=50, le=1000, description="Fastest slide, in px/s")] = 420.0
    tolerance: Annotated[float, Meta(ge=1, le=50, description="How near a position counts, in px")] = 4.0
    corrections: Annotated[int, Meta(ge=0, le=100, description="Tries at an order before a new plan")] = 3
    blocked_frames: Annotated[int, Meta(ge=5, le=1000, description="Still this long means blocked")] = 40


class Check(NamedTuple):
    """One goal's outcome. `remedy` are the corrective orders; with none, only a new plan helps."""

    goal: str
    achieved: bool
    remedy: tuple[o.Order, ...] = ()


class Task:
    """`act` gives each frame's move, or None when the task is finished."""

    name: ClassVar[str]
    patience: ClassVar[float] = 1  # how many times `blocked_frames` it may be still
    duration = 300  # frames, after which it is finished whatever it says
    target_velocity = 0.0

    def begin(self, body: Rectangle, tuning: Tuning) -> None:
        pass

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        raise NotImplementedError

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        yield from ()

    def goal(self) -> dict[str, float]:
        return {}

    def _drive(self, body: Rectangle, velocity: float) -> Move:
        self.target_velocity = velocity
        error = velocity - body.vx
        return "move_right" if error > DEAD_BAND else "move_left" if error < -DEAD_BAND else "none"


def morph_towards(body: Rectangle, height: float) -> Move | None:
    """None once it is there. Steps up and down differ in size, so going back one refines the result."""
    if body.height > height + OVERSHOOT:
        return "morph_down" if body.height - rules.MORPH_STEP > rules.MIN_SIDE else "morph_up"
    if body.height < height - (UNDERSHOOT if height < UTMOST else FINE):
        taller = width_at(body.width - rules.MORPH_STEP)
        return "morph_up" if taller < min(height + OVERSHOOT, UTMOST) or body.height < 100 else "morph_down"
    return None


def nudge(body: Rectangle) -> Move:
    """The morph that changes the shape least."""
    return "morph_up" if body.height < LOW else "morph_down"
