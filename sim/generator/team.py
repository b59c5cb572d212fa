"""Makes levels for both characters.

A level is a row of parts: an opening, one or two passages that both must get through, and an ending with a
diamond for each. A part has the room and the sizes with which its manoeuvre is known to work, and leaves the
two on open floor. So the diamonds can be caught from the opening to the ending. Half of the levels are
mirrored.
"""

import contextlib
import math
import random
from collections.abc import Callable

from geofriends.msgs.game import Character, Color, Level, Obstacle, Point
from geofriends.sim import rules

DIAMOND_SPACING = 120  # px

_TOP = 720  # heights are in px above the floor
_END = int(rules.RIGHT)
_WALL = 24
_DECKS = (0, 0), (130, 140), (200, 230), (460, 480)  # the heights at which the floor may begin
_HIGHEST_LIFT = 140  # from a higher deck, the circle reaches the ceiling alone
_HEADROOM = 110  # over what the circle must get onto
_ATTEMPTS = 40  # at fitting one choice of parts into the arena
_SECONDS, _SECONDS_A_FEATURE = 40.0, 20.0
_TEAMWORK = {"catch", "changing places", "lift", "step", "wall", "ferry", "shelf"}


class _MisfitError(Exception):
    """A part does not fit where the row has got to."""


def _require(condition: object) -> None:
    if not condition:
        raise _MisfitError


class _Row:
    """A level under construction, from left to right."""

    def __init__(self, dice: random.Random) -> None:
        self._between = dice.randint
        self._x, self._deck = int(rules.LEFT), dice.randint(*dice.choice(_DECKS))
        self._run_up = 0  # the open, level floor behind x
        self._is_mirrored = dice.random() < 0.5
        self.starts: dict[Character, Point] = {}
        self.diamonds: list[Point] = []
        self.obstacles: list[Obstacle] = []
        self.features: list[str] = []

    # Openings

    def together(self) -> None:
        near = self._between(100, 160)
        far = near + self._between(170, 220)
        circle, rectangle = (near, far) if self._between(0, 1) else (far, near)
        self._start((circle, self._deck), (rectangle, self._deck))
        self._floor(self._between(400, 440))
        self._lift(self._between(180, 320))

    def perch(self) -> None:
        """The circle starts on a ledge above the rectangle."""
        end, top = self._ledge("perch", self._between(160, 260))
        self._start((end - 60, top), (self._between(120, 300), self._deck))

    def balcony(self) -> None:
        """The rectangle starts on a ledge above the circle."""
        end, top = self._ledge("balcony", self._between(280, 340))
        self._start((self._between(100, 300), self._deck), (end - 90, top))

    def catch(self) -> None:
        """The circle starts under a yellow floor, behind a green wall that it cannot clear from there."""
        _require(200 <= self._deck <= 230)
        self.features.append("catch")
        end = self._between(440, 540)
        self._start((self._between(280, end - 80), 0), (self._between(120, 160), self._deck))
        self._box(self._x, end, self._deck - 16, self._deck, "yellow")
        self._box(end, end + _WALL, self._deck, self._between(460, 480), "green")
        if self._between(0, 1):
            self._diamond(self._between(90, 160), 48)
        self._x, self._run_up = end, 180

    def changing_places(self) -> None:
        """Under a low roof, the circle is between the rectangle and its diamond."""
        _require(self._deck <= 230)
        self.features.append("changing places")
        end, roof = self._between(520, 560), self._deck + self._between(200, 240)
        self._start((220, self._deck), (420, self._deck))
        self._diamond(80, self._deck + 48)
        self._box(140, 140 + _WALL, self._deck, roof, "green")
        self._box(self._x, end, roof, _TOP)
        self._floor(end)
        self._run_up = 180

    # Passages

    def step(self) -> None:
        _require(self._deck <= 230)
        self._approach("step", 440)
        self._deck += self._between(88, 96)

    def drop(self) -> None:
        _require(0 < self._deck <= 230)
        self._approach("drop", 380)
        self._deck = 0

    def wall(self) -> None:
        """The rectangle goes through it, and the circle has to be lifted over."""
        _require(self._deck <= _HIGHEST_LIFT)
        self._approach("wall", 440)
        self._box(self._x, self._x + _WALL, self._deck, self._deck + self._between(420, 440), "green")

    def hurdle(self) -> None:
        """The rectangle ducks under it, and the circle jumps over."""
        _require(self._deck <= 330)
        self._approach("hurdle", 300)
        end = self._x + self._between(40, 160)
        self._box(self._x, end, self._deck + self._between(64, 74), self._deck + self._between(140, 260))
        self._floor(end)
        self._run_up = 0

    def pit(self) -> None:
        """The rectangle crosses it on a yellow bridge, and the circle fetches a diamond from its bottom."""
        _require(0 < self._deck <= 230)
        self._approach("pit", 300)
        width = self._between(160, 280)
        self._diamond(self._x + width // 2, 40)
        self._bridge(width)

    def ferry(self) -> None:
        """The ceiling is too low for the circle to jump the bridge, and the pit too deep to leave."""
        _require(self._deck >= 460)
        self._approach("ferry", 360)
        self._bridge(self._between(380, 440))
        self._run_up = 100

    # Endings

    def gate(self) -> None:
        """The rectangle's diamond is behind a green wall, and the circle's on the roof."""
        near, top = self._roofed("gate", self._between(180, 280))
        self._box(near, near + _WALL, self._deck, top - 20, "green")
        self._box(near, _END, top - 20, top)
        self._diamond(self._between(near + 110, _END - 50), self._deck + 48)

    def tunnel(self) -> None:
        """The rectangle's diamond is where the circle is too tall to go, and the circle's on the roof."""
        near, top = self._roofed("tunnel", self._between(180, 300))
        self._box(near, _END, self._deck + self._between(64, 74), top)
        self._diamond(_END - self._between(45, 70), self._deck + 32)

    def slot(self) -> None:
        """The rectangle's diamond is where the circle is too wide to go, and the circle's high above."""
        _require(130 <= self._deck <= 330)
        near, width = _END - self._between(180, 300), self._between(66, 74)
        self._arrive("slot", near, 200)
        self._diamond(near + width // 2, self._deck - self._between(100, min(160, self._deck - 30)))
        self._diamond(self._between(near - 100, _END - 60), self._deck + self._between(290, 350))
        self._x += width
        self._floor(_END)

    def _ledge(self, name: str, width: int) -> tuple[int, int]:
        """Returns its end and its top. It has a diamond behind whoever starts there."""
        _require(self._deck <= 230)
        self.features.append(name)
        end, top = self._x + width, self._deck + self._between(230, 340)
        self._box(self._x, end, top - _WALL, top)
        if width > 220:
            self._diamond(self._x + 45, top + 48)
        self._floor(end + 200)
        self._run_up = 300
        return end, top

    def _bridge(self, width: int) -> None:
        self._box(self._x, self._x + width, self._deck - _WALL, self._deck, "yellow")
        self._x += width

    def _roofed(self, name: str, width: int) -> tuple[int, int]:
        """Returns where the roof begins, and its top. A shelf is a roof too high for the circle alone."""
        near, is_shelf = _END - width, self._deck < _HIGHEST_LIFT and self._between(0, 1)
        highest = min(280, _TOP - _HEADROOM - self._deck)
        top = self._deck + (self._between(440, 460) if is_shelf else self._between(130, highest))
        self._arrive(name, near, 300 if is_shelf else 240)
        self.features += ["shelf"] if is_shelf else []
        self._floor(_END)
        self._diamond(self._between(near + 110, _END - 50), top + 48)
        return near, top

    def _approach(self, name: str, run_up: int) -> None:
        self._arrive(name, self._x + max(0, run_up - self._run_up) + self._between(0, 140), run_up)

    def _arrive(self, name: str, x: int, run_up: int) -> None:
        """Lays the floor up to a part. A long stretch may get a diamond."""
        start = self._x
        self._floor(x)
        _require(self._run_up >= run_up)
        if x - start >= 320 and self._between(0, 1):
            self._lift((start + x) // 2)
        elif x - start >= 200 and self._between(0, 1):
            height = min(self._deck + self._between(48, 320), _TOP - 40)
            self._diamond(self._between(start + 80, x - 80), height)
        self.features.append(name)
        self._run_up = 0

    def _lift(self, x: int) -> None:
        if self._deck <= _HIGHEST_LIFT and self._between(0, 2):
            self.features.append("lift")
            self._diamond(x, min(self._deck + self._between(550, 590), _TOP - 30))

    def _start(self, circle: tuple[int, int], rectangle: tuple[int, int]) -> None:
        """Each is an x, and the height of the ground there."""
        self.starts = {
            "circle": self._point(circle[0], circle[1] + 42),
            "rectangle": self._point(rectangle[0], rectangle[1] + 52),
        }

    def _floor(self, end: int) -> None:
        _require(self._x <= end <= _END)
        if self._deck and end > self._x:
            self._box(self._x, end, 0, self._deck)
        self._x, self._run_up = end, self._run_up + end - self._x

    def _diamond(self, x: int, height: int) -> None:
        place = self._point(x, height)
        _require(all(math.dist(place, other) >= DIAMOND_SPACING for other in self.diamonds))
        self.diamonds.append(place)

    def _box(self, near: int, far: int, low: int, high: int, color: Color = "black") -> None:
        left, top = min(self._point(near, high), self._point(far, high))
        self.obstacles.append(Obstacle(left, top, far - near, high - low, color))

    def _point(self, x: int, height: int) -> Point:
        return rules.ARENA_WIDTH - x if self._is_mirrored else x, rules.FLOOR - height


_Part = Callable[[_Row], None]
_OPENINGS: list[_Part] = [_Row.together, _Row.perch, _Row.balcony, _Row.catch, _Row.changing_places]
_PASSAGES: list[_Part] = [_Row.step, _Row.drop, _Row.wall, _Row.hurdle, _Row.pit, _Row.ferry]
_ENDINGS: list[_Part] = [_Row.gate, _Row.tunnel, _Row.slot]


def team_level(seed: int, dice: random.Random) -> Level:
    row = _fitting_row(dice)
    return Level(
        world="generated-both",
        number=seed,
        description=", ".join(row.features),
        starts=row.starts,
        diamonds=tuple(row.diamonds),
        obstacles=tuple(row.obstacles),
        time_limit=_SECONDS + _SECONDS_A_FEATURE * len(row.features),
    )


def _fitting_row(dice: random.Random) -> _Row:
    theme = dice.choice(_PASSAGES)  # or those that fit most easily would crowd out the rest
    while True:
        passages = dice.sample([theme, dice.choice(_PASSAGES)], 2) if dice.random() < 0.7 else [theme]
        parts = [dice.choice(_OPENINGS), *passages, dice.choice(_ENDINGS)]
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(_MisfitError):
                row = _Row(dice)
                for part in parts:
                    part(row)
                _require(_TEAMWORK.intersection(row.features))
                return row
