"""Tasks (paper, IV.B): elementary actions, each with a duration and a goal."""

import math
from collections.abc import Iterator
from typing import Annotated, ClassVar, NamedTuple

from msgspec import Meta, Struct

from geofriends.msgs import orders as o
from geofriends.msgs.game import Move, Rectangle
from geofriends.nodes.agents.opu_scom import body as model
from geofriends.nodes.agents.opu_scom.body import BRAKING, FLAT, OVERSHOOT, TALL, UNDERSHOOT, clamp, width_at
from geofriends.sim import rules

LANDING_TOLERANCE = 40.0  # px
_STOPPED = 8.0  # px/s
_DEAD_BAND = 1.5  # px/s; about what one frame's push gives
_APPROACH = 9.0  # px/s for each px left, over the last few
_SPARE_FRAMES = 80
_STEADY_EVERY = 4  # frames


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
    can_block: ClassVar[bool] = True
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
        return "move_right" if error > _DEAD_BAND else "move_left" if error < -_DEAD_BAND else "none"


class Wait(Task):
    name, can_block = "wait", False

    def __init__(self, seconds: float) -> None:
        self.duration = round(seconds * rules.FRAMES_PER_SECOND)

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        return "none"


class Slide(Task):
    """To `x`, where it stops or has slowed to `speed`. An `exact` speed must also be reached."""

    name = "slide"

    def __init__(self, x: float, speed: float = 0.0, exact: bool = False, precision: float = 1.0) -> None:
        self.x, self.speed, self.exact, self._precision = x, speed, exact, precision

    def begin(self, body: Rectangle, tuning: Tuning) -> None:
        self._direction = math.copysign(1, self.x - body.x)
        distance = abs(self.x - body.x) + abs(model.stopping_distance(body.vx))
        seconds = max(2 * math.sqrt(distance / model.ACCELERATION), distance / tuning.top_speed)
        self.duration = round((seconds + abs(body.vx) / BRAKING) / rules.DT) + _SPARE_FRAMES

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        ahead = self.x - body.x
        left = abs(ahead)
        if self.speed:
            if ahead * self._direction <= 0 or (self.exact and self._falls_short(body)):
                return None
            speed = math.sqrt(self.speed**2 + 2 * BRAKING * left)
        elif left < tuning.tolerance * self._precision and abs(body.vx) < _STOPPED * self._precision:
            return None
        else:
            speed = min(math.sqrt(2 * BRAKING * left), _APPROACH * left)
        limit = max(tuning.top_speed, self.speed) if self.exact else tuning.top_speed
        return self._drive(body, math.copysign(min(speed, limit), ahead))

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        if not self.speed:
            yield Check("position", abs(self.x - body.x) <= tuning.tolerance, (o.MoveTo(self.x),))
        elif self.exact and self._falls_short(body):
            start = clamp(self.x - self._direction * model.run_up(self.speed), rules.LEFT, rules.RIGHT)
            yield Check("speed", False, (o.MoveTo(start), o.SpeedTo(self.x, self.speed)))
        else:
            passed = (self.x - body.x) * self._direction <= 0
            yield Check("position", passed, (o.SpeedTo(self.x, self.speed if self.exact else None),))

    def goal(self) -> dict[str, float]:
        return {"x": self.x, "speed": self.speed}

    def _falls_short(self, body: Rectangle) -> bool:
        """Whether the speed is out of reach, while there is still room to stop."""
        left, speed = (self.x - body.x) * self._direction, body.vx * self._direction
        return model.stopping_distance(speed) < left < model.run_up(0.85 * self.speed) - model.run_up(speed)


class Resize(Task):
    """To `height`, or until the top is at `top`. Only a morph that works proves that it is upright."""

    name = "morph"

    def __init__(self, height: float = 100.0, top: float | None = None, floor: float | None = None) -> None:
        self.height, self._top, self._floor = height, top, floor

    def begin(self, body: Rectangle, tuning: Tuning) -> None:
        self._first, self._upright = body.height, False
        self._x = body.x + body.vx * abs(body.vx) / (2 * rules.RECTANGLE_FRICTION * rules.GRAVITY)
        self._aim(body)

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        if not self._upright:
            if body.height == self._first:  # either morph may be the one that is barred
                move = morph_towards(body, self.height) or "morph_down"
                return move if frame % 2 == 0 else "morph_up" if move == "morph_down" else "morph_down"
            self._upright = True
            self._aim(body)
        return morph_towards(body, self.height)

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        reached = self._upright and morph_towards(body, self.height) is None
        yield Check("height", reached, (o.Morph(self.height),))
        yield Check("position", abs(body.x - self._x) < LANDING_TOLERANCE, (o.MoveTo(self._x),))

    def goal(self) -> dict[str, float]:
        return {"height": self.height} if self._top is None else {"top": self._top}

    def _aim(self, body: Rectangle) -> None:
        if self._top is not None:
            floor = body.y + body.height / 2 if self._floor is None else self._floor
            self.height = floor - self._top
        self.height = clamp(self.height, FLAT, TALL)


class Squeeze(Task):
    """Narrows over a hole until it slips in."""

    name, duration = "squeeze", 120

    def __init__(self, x: float, height: float) -> None:
        self.x, self.height = x, height

    def begin(self, body: Rectangle, tuning: Tuning) -> None:
        self._floor = body.y + body.height / 2

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        slim = body.height >= self.height or body.width - rules.MORPH_STEP <= rules.MIN_SIDE
        return None if slim or body.y > self._floor else "morph_up"

    def goal(self) -> dict[str, float]:
        return {"height": self.height}


class Steer(Task):
    """Falls so that the base passes `x`, `y`, or if it `lands` comes to rest from there.

    It morphs now and then, since a morph cancels whatever spin a ledge or a bounce has given it.
    """

    name, duration = "steer", 600

    def __init__(self, x: float, y: float, height: float | None, lands: bool) -> None:
        self.x, self.y, self._height, self._lands = x, y, height, lands

    def begin(self, body: Rectangle, tuning: Tuning) -> None:
        self._shape = clamp(self._height or body.height, FLAT, TALL)
        self._launch, self._vy, self._quiet, self._landed = body, body.vy, 0, False
        self._on_ledge = abs(body.vy) < 30 < abs(body.vx)

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        drop = self.y - body.y - body.height / 2
        jolted, self._vy = body.vy < self._vy - 20, body.vy
        self._quiet = self._quiet + 1 if abs(body.vy) < 12 else 0
        self._on_ledge &= abs(body.x - self._launch.x) < body.width / 2 and body.vy < 120
        if self._on_ledge:
            move = self._drive(body, self._launch.vx)
        elif self._lands and (self._landed or drop < 1 or (jolted and drop < TALL / 2)):
            self._landed = True
            if self._quiet > 10 and abs(body.vx) < _STOPPED:
                return None
            move = self._drive(body, 0.0)
        elif drop < 0 or body.y > self.y:
            return None
        else:
            seconds = (math.sqrt(body.vy**2 + 2 * rules.GRAVITY * drop) - body.vy) / rules.GRAVITY
            velocity = (self.x - body.x) / max(seconds, 0.05)
            off_course = abs(velocity - body.vx) * seconds > tuning.tolerance
            move = self._drive(body, velocity) if off_course else "none"
        spreading = abs(body.height - self._shape) > 20
        if jolted or spreading or (frame % _STEADY_EVERY == 0 and (self._on_ledge or self._quiet < 3)):
            return morph_towards(body, self._shape) or _nudge(body)
        return move

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        if not self._lands:
            yield Check("depth", body.y + body.height / 2 >= self.y)

    def goal(self) -> dict[str, float]:
        return {"x": self.x, "y": self.y}


class Tip(Task):
    """Pushes into a step until the centre is over its corner."""

    name, duration = "tip", 350

    def __init__(self, order: o.FallOver, direction: float) -> None:
        self._order, self._direction = order, direction

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        return None if self._is_over(body) else self._drive(body, self._direction * self._order.speed)

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        yield Check("position", self._is_over(body))

    def goal(self) -> dict[str, float]:
        return {"x": self._order.x, "y": self._order.y}

    def _is_over(self, body: Rectangle) -> bool:
        return (body.x - self._order.x) * self._direction > min(20, self._order.beyond / 2)


class Wriggle(Task):
    """Frees a body that cannot morph: it pushes each way in turn, ever longer, until a morph works."""

    name, can_block, duration = "wriggle", False, 700

    def __init__(self, direction: float) -> None:
        self._direction = direction

    def begin(self, body: Rectangle, tuning: Tuning) -> None:
        self._first = body.height

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        if frame > 25:
            if body.height != self._first:
                return None
            if frame % 6 == 0:
                return _nudge(body)
        swing = int(math.sqrt(frame / 90))
        return self._drive(body, self._direction * (-1) ** swing * 90)

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        yield Check("upright", body.height != self._first)


def morph_towards(body: Rectangle, height: float) -> Move | None:
    """None once it is there. Steps up and down differ in size, so going back one refines the result."""
    if body.height > height + OVERSHOOT:
        return "morph_down" if body.height - rules.MORPH_STEP > rules.MIN_SIDE else "morph_up"
    if body.height < height - UNDERSHOOT:
        taller = width_at(body.width - rules.MORPH_STEP)
        return "morph_up" if taller <= height + OVERSHOOT or body.height < 100 else "morph_down"
    return None


def _nudge(body: Rectangle) -> Move:
    """The morph that changes the shape least."""
    return "morph_up" if body.height < 75 else "morph_down"
