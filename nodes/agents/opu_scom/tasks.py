"""The tasks that orders are made of (paper, IV.B)."""

import math
from collections.abc import Iterator

from geofriends.msgs import orders as o
from geofriends.msgs.game import Move, Rectangle
from geofriends.nodes.agents.body.geometry import clamp
from geofriends.nodes.agents.body.rectangle import width_at
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.nodes.agents.body.upright import CLEAR_OF_EDGE, IN_AIR, UprightBox, leave, steer
from geofriends.sim import rules

from .body import FLATTEST, LANDING_TOLERANCE, SLIDING, TALLEST, UTMOST
from .task import DEAD_BAND, LOW, Check, Task, Tuning, morph_towards, nudge

_OFF_COURSE = 30.0  # px lost on the way to a goal
_STOPPED = 8.0  # px/s
_APPROACH = 9.0  # px/s for each px left, over the last few
_JOLT = 20.0  # px/s in one frame
_RESTING, _LEVEL, _BOUNCING = 3.0, 12.0, 60.0  # px/s up or down
_FREE_FALL = 0.3  # px/s by which a frame may differ from one
_RIGHT_HEIGHT = 5.0  # px
_SPARE_FRAMES, _SETTLING_FRAMES = 80, 10
_STEADY_EVERY, _MAX_LAG = 4, 5  # frames
_ENOUGH_SPEED = 0.85  # of that asked for
_WRIGGLE_SPEED, _FIRST_SWING = 90.0, 90  # px/s, and frames


class Wait(Task):
    name, patience = "wait", math.inf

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
        self._least = math.inf
        self._vx, self._shape, self._steadying = body.vx, body.height, False
        distance = abs(self.x - body.x) + abs(SLIDING.stopping(body.vx))
        seconds = max(2 * math.sqrt(distance / SLIDING.acceleration), distance / tuning.top_speed)
        self.duration = round((seconds + abs(body.vx) / SLIDING.braking) / rules.DT) + _SPARE_FRAMES

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        jolted, self._vx = abs(body.vx - self._vx) > _JOLT, body.vx
        stalled = frame % (2 * _STEADY_EVERY) == _STEADY_EVERY and abs(body.vx) < DEAD_BAND
        if self._shape < LOW and (jolted or stalled):  # its nose has caught on the far side of a hole
            self._steadying = True
            return nudge(body)
        if self._steadying:
            self._steadying = False
            return morph_towards(body, self._shape) or "morph_down"

        ahead = self.x - body.x
        left = abs(ahead)
        to_go = left + (abs(SLIDING.stopping(body.vx)) if ahead * body.vx < 0 else 0)
        self._least = min(self._least, to_go)
        if to_go > self._least + _OFF_COURSE:
            return None
        if self.speed:
            if ahead * self._direction <= 0 or (self.exact and self._falls_short(body)):
                return None
            speed = math.sqrt(self.speed**2 + 2 * SLIDING.braking * left)
        elif left < tuning.tolerance * self._precision and abs(body.vx) < _STOPPED * self._precision:
            return None
        else:
            speed = min(math.sqrt(2 * SLIDING.braking * left), _APPROACH * left)
        limit = max(tuning.top_speed, self.speed)
        return self._drive(body, math.copysign(min(speed, limit), ahead))

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        if not self.speed:
            yield Check("position", abs(self.x - body.x) <= tuning.tolerance, (o.MoveTo(self.x),))
        elif self.exact and self._falls_short(body):
            start = clamp(self.x - self._direction * SLIDING.run_up(self.speed), rules.LEFT, rules.RIGHT)
            yield Check("speed", False, (o.MoveTo(start), o.SpeedTo(self.x, self.speed)))
        else:
            passed = (self.x - body.x) * self._direction <= 0
            yield Check("position", passed, (o.SpeedTo(self.x, self.speed if self.exact else None),))

    def goal(self) -> dict[str, float]:
        return {"x": self.x, "speed": self.speed}

    def _falls_short(self, body: Rectangle) -> bool:
        """Whether the speed is out of reach, while there is still room to stop."""
        left, speed = (self.x - body.x) * self._direction, body.vx * self._direction
        needed = SLIDING.run_up(_ENOUGH_SPEED * self.speed) - SLIDING.run_up(speed)
        return SLIDING.stopping(speed) < left < needed


class Resize(Task):
    """To `height`, or until the top is at `top`. Only a morph that works proves that it is upright."""

    name = "morph"

    def __init__(self, height: float = 100.0, top: float | None = None, floor: float | None = None) -> None:
        self.height, self._top, self._floor = height, top, floor

    def begin(self, body: Rectangle, tuning: Tuning) -> None:
        self._first = self._last = body.height
        self._upright, self._wait_until = False, 0
        self._aim(body)

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        if not self._upright:
            if body.height == self._first:  # either morph may be the one that is barred
                move = morph_towards(body, self.height) or "morph_down"
                other: Move = "morph_up" if move == "morph_down" else "morph_down"
                return other if frame % 2 else move
            self._upright = True
            self._aim(body)
        changed, self._last = body.height != self._last, body.height
        if max(body.width - width_at(self.height), body.height - self.height) > _MAX_LAG * rules.MORPH_STEP:
            return morph_towards(body, self.height)
        # Moves may act late, as in real time, so the last few go one by one.
        if changed:
            self._wait_until = frame + 1
        if frame < self._wait_until:
            return "none"
        self._wait_until = frame + _MAX_LAG
        return morph_towards(body, self.height)

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        reached = self._upright and morph_towards(body, self.height) is None
        yield Check("height", reached, (o.Morph(self.height),))
        yield Check("position", abs(body.x - self._x) < LANDING_TOLERANCE, (o.MoveTo(self._x),))

    def goal(self) -> dict[str, float]:
        return {"height": self.height} if self._top is None else {"top": self._top}

    def _aim(self, body: Rectangle) -> None:
        self._x = body.x
        if self._top is not None:
            floor = body.y + body.height / 2 if self._floor is None else self._floor
            self.height = floor - self._top
        self.height = clamp(self.height, FLATTEST, UTMOST)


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
    """Falls as the toolkit's flight model does: it keeps its speed until it is clear, then steers for `x`.

    It ends when the base passes `y`, or if it `lands` when it has settled there. After each knock it
    morphs a little, since a morph cancels spin.
    """

    name, duration = "steer", 800

    def __init__(
        self, upright: UprightBox, x: float, y: float, lands: bool, height: float | None, onto: Ledge | None
    ) -> None:
        self._onto = onto
        self._upright, self.x, self.y, self._lands, self._height = upright, x, y, lands, height

    def begin(self, body: Rectangle, tuning: Tuning) -> None:
        self._launch, self._shape, self._vy = body, body.height, body.vy
        self._fell_from = body.y if abs(body.vy) < _BOUNCING else -math.inf
        self._quiet, self._steadied, self._knocked, self._landed = 0, -_STEADY_EVERY, False, False

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        drop, ahead = self.y - body.y - body.height / 2, self.x - body.x
        self._knocked |= abs(body.vy) > _RESTING and abs(body.vy - self._vy - rules.FALL) > _FREE_FALL
        self._landed |= drop < 1 or (body.vy < self._vy - _JOLT and drop < TALLEST / 2)
        self._vy, self._quiet = body.vy, self._quiet + 1 if abs(body.vy) < _LEVEL else 0
        clear = body.y > self._fell_from + CLEAR_OF_EDGE or self._landed or abs(self._launch.vx) < _STOPPED
        near = self._landed and abs(ahead) < LANDING_TOLERANCE / 2
        settled = self._quiet > _SETTLING_FRAMES and abs(body.vx) < 2 * _STOPPED
        if body.y > self.y or (settled and near if self._lands else drop < 0):
            return None
        if clear and self._quiet > 3 * _SETTLING_FRAMES and self._stands_elsewhere(body):
            return None

        if (move := self._reshape(body)) is not None:
            return move
        if self._knocked and frame - self._steadied >= _STEADY_EVERY - 1:
            self._knocked, self._steadied = False, frame
            hemmed_in = not self._landed and not self._upright.can_widen(body.x, body.y, body.height)
            if hemmed_in and body.width - rules.MORPH_STEP > rules.MIN_SIDE:
                return "morph_up"
            return morph_towards(body, self._shape) or nudge(body)
        base = body.y + body.height / 2
        if not clear:
            return self._drive(body, leave(self._launch.vx, body.x, base, self.x, self._onto))
        return self._drive(body, 0.0 if near else steer(body.x, base, body.vy, self.x, self._onto))

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        if self._lands:
            yield Check("position", abs(body.x - self.x) < LANDING_TOLERANCE, (o.MoveTo(self.x),))
        else:
            yield Check("depth", body.y + body.height / 2 >= self.y)

    def goal(self) -> dict[str, float]:
        return {"x": self.x, "y": self.y}

    def _reshape(self, body: Rectangle) -> Move | None:
        if self._height is None or -4 * _RIGHT_HEIGHT < body.height - self._height < _RIGHT_HEIGHT:
            return None
        if body.height > self._height and not self._upright.can_flatten(
            body.x, body.y, body.height, self._fell_from
        ):
            return None
        self._shape = self._height
        return morph_towards(body, self._height)

    def _stands_elsewhere(self, body: Rectangle) -> bool:
        ledge = self._upright.terrain.ledge_under(body.x, body.y)
        return ledge is not None and ledge.y < self.y and abs(ledge.y - body.y - body.height / 2) < 1


class Tip(Task):
    """Pushes into a step until the centre is over its corner."""

    name, patience, duration = "tip", 2, 450

    def __init__(self, order: o.FallOver, direction: float) -> None:
        self._order, self._direction = order, direction

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        return None if self._is_over(body) else self._drive(body, self._direction * IN_AIR.top_speed)

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        yield Check("position", self._is_over(body))

    def goal(self) -> dict[str, float]:
        return {"x": self._order.x, "y": self._order.y}

    def _is_over(self, body: Rectangle) -> bool:
        return (body.x - self._order.x) * self._direction > min(20, self._order.beyond / 2)


class Wriggle(Task):
    """Frees a body that cannot morph: it pushes each way in turn, ever longer, until a morph works."""

    name, patience, duration = "wriggle", math.inf, 700

    def __init__(self, direction: float) -> None:
        self._direction = direction

    def begin(self, body: Rectangle, tuning: Tuning) -> None:
        self._first = body.height

    def act(self, body: Rectangle, frame: int, tuning: Tuning) -> Move | None:
        if frame > 25:
            if body.height != self._first:
                return None
            if frame % 6 == 0:
                return nudge(body)
        if frame > self.duration / 2:  # rocking builds up more than one push can give
            return "move_right" if body.vx > 0 else "move_left"
        swing = int(math.sqrt(frame / _FIRST_SWING))
        return self._drive(body, self._direction * (-1) ** swing * _WRIGGLE_SPEED)

    def checks(self, body: Rectangle, tuning: Tuning) -> Iterator[Check]:
        yield Check("upright", body.height != self._first)
