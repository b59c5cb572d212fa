"""Makes levels from a seed.

A level is a chain of features, each of which the character can get past from the ledge before it. A feature
reserves the room that this takes, and nothing solid is put there later. So the diamonds can be caught in the
order in which they were placed. Levels for both characters come from `team_levels`.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from geofriends.msgs.game import Character, Level, Obstacle, Point, Role
from geofriends.sim import rules
from geofriends.sim.generator.team import DIAMOND_SPACING, team_level

_FEWEST_FEATURES, _MOST_FEATURES, _ATTEMPTS = 2, 6, 120
_THICKNESS = 24  # px of thickness
_SECONDS, _SECONDS_A_FEATURE = 30.0, 15.0
_DIAMOND_CHANCE, _COLOR_CHANCE = 0.6, 0.2
_DIAMOND_ATTEMPTS = 12


class _Build(NamedTuple):
    """What a character needs and can do, in px. A pair is a range."""

    half: int  # from its centre to its sole
    headroom: int
    reach: int  # the highest diamond over a ledge
    step: tuple[int, int]
    gap: tuple[int, int]
    hole: tuple[int, int]
    tunnel: tuple[int, int]


_BUILDS: dict[Character, _Build] = {
    "circle": _Build(40, 130, 340, (30, 120), (90, 280), (96, 140), (90, 120)),
    "rectangle": _Build(50, 215, 200, (24, 56), (60, 150), (64, 96), (60, 90)),
}


class _Span(NamedTuple):
    """A box as seen from the end of the last ledge: how far ahead, and how far above."""

    near: int
    far: int
    low: int
    high: int


@dataclass
class _Feature:
    landing: _Span  # the platform that it ends on
    room: list[_Span] = field(default_factory=list)
    solids: list[_Span] = field(default_factory=list)
    run_up: int = 0
    diamond: tuple[int, int] | None = None
    heading: int = 0  # -1 or 1 if it may only be passed leftwards or rightwards


class _Features:
    """Each method draws one kind of feature."""

    def __init__(self, character: Character, dice: random.Random) -> None:
        self._is_circle, self._build, self._between = character == "circle", _BUILDS[character], dice.randint

    def all(self) -> list[Callable[[], _Feature]]:
        either = [self.stairs, self.low_ledge, self.gap, self.drop, self.hole, self.shaft, self.tunnel]
        return either + ([self.ledge, self.high_ledge, self.chimney] if self._is_circle else [])

    def _platform(self, near: int, top: int) -> _Span:
        return _Span(near, near + self._between(180 if self._is_circle else 240, 460), top - _THICKNESS, top)

    def _climb(self, near: int, rise: int) -> _Feature:
        top = rise + self._build.headroom
        room = [_Span(-160, near, 0, top), _Span(near, near + 120, rise, top)]
        return _Feature(self._platform(near, rise), room)

    def stairs(self) -> _Feature:
        rise, tread = self._between(*self._build.step), self._between(100 if self._is_circle else 220, 260)
        count, headroom = self._between(1, 3), self._build.headroom
        steps = [_Span(i * tread, (i + 1) * tread, -_THICKNESS, (i + 1) * rise) for i in range(count)]
        room = [_Span(step.near - 160, step.far, step.high, step.high + headroom) for step in steps]
        last = self._platform(steps[-1].near, steps[-1].high)._replace(low=-_THICKNESS)
        return _Feature(last, [_Span(-160, 0, 0, rise), *room], steps[:-1], run_up=220)

    def low_ledge(self) -> _Feature:
        """The rectangle only just gets onto it, and climbs higher leftwards."""
        if self._is_circle:
            return self._floating(96, 104)
        return self._floating(96, 100, heading=-1) if self._between(0, 1) else self._floating(64, 80)

    def hard_ledge(self) -> _Feature:
        """A little higher than the rectangle is known to climb."""
        return self._floating(101, 104, -1) if self._between(0, 1) else self._floating(81, 104, 1)

    def _floating(self, lowest: int, highest: int, heading: int = 0) -> _Feature:
        feature = self._climb(0, self._between(lowest, highest))
        feature.heading = heading
        feature.solids, feature.run_up = [_Span(0, 200, -_THICKNESS, 0)], 0 if self._is_circle else 400
        return feature

    def ledge(self) -> _Feature:
        return self._climb(self._between(0, 140), self._between(110, 280))

    def high_ledge(self) -> _Feature:
        """It takes the circle's second jump."""
        return self._climb(0, self._between(330, 360))

    def gap(self) -> _Feature:
        width, fall = self._between(*self._build.gap), self._between(0, 60)
        headroom = 2 * self._build.headroom if self._is_circle else self._build.headroom
        room = [_Span(-160, width + 160, 0, headroom), _Span(0, width, -fall - _THICKNESS, 0)]
        return _Feature(self._platform(width, -fall), room, run_up=280)

    def drop(self) -> _Feature:
        fall = self._build.headroom + self._between(_THICKNESS, 120)
        landing = self._platform(0, -fall)._replace(near=-self._between(0, 400))
        return _Feature(landing, [_Span(0, 200, -fall, self._build.headroom)])

    def hole(self, depth: int = _THICKNESS) -> _Feature:
        width, headroom = self._between(*self._build.hole), self._build.headroom
        fall = depth + headroom + self._between(0, 60)
        landing = _Span(-self._between(120, 400), width + self._between(120, 300), -fall - _THICKNESS, -fall)
        room = [_Span(0, width, -fall, 0), _Span(0, width + 120, 0, headroom)]
        return _Feature(landing, room, [_Span(-60, 0, -depth, 0), _Span(width, width + 120, -depth, 0)])

    def shaft(self) -> _Feature:
        return self.hole(self._between(80, 200))

    def tunnel(self) -> _Feature:
        length, height = self._between(80, 260), self._between(*self._build.tunnel)
        roof = _Span(0, length, height, height + self._between(60, 200))
        solids = [_Span(0, length, -_THICKNESS, 0), roof]
        return _Feature(self._platform(length, 0), [_Span(0, length, 0, height)], solids, run_up=220)

    def chimney(self) -> _Feature:
        """A diamond up a narrow shaft, which is open below."""
        far, height = _THICKNESS + self._between(100, 150), self._between(240, 340)
        walls = [_Span(near, near + _THICKNESS, 130, height + 40) for near in (0, far)]
        room = [_Span(0, far + _THICKNESS, 0, 130), _Span(_THICKNESS, far, 0, height + 40)]
        solids, diamond = (
            [_Span(0, far + _THICKNESS, -_THICKNESS, 0), *walls],
            ((_THICKNESS + far) // 2, height),
        )
        return _Feature(self._platform(far + _THICKNESS, 0), room, solids, diamond=diamond)


class _Draft:
    """A level under construction."""

    def __init__(self, character: Character, dice: random.Random) -> None:
        self._character, self._build, self._dice = character, _BUILDS[character], dice
        on_floor = dice.random() < (0.6 if character == "circle" else 0.3)
        width, top = dice.randint(240, 520), rules.FLOOR if on_floor else dice.randint(270, 520)
        self._ledge = Obstacle(rules.LEFT + dice.choice([0, 1200 - width]), top, width, _THICKNESS)
        self._solids, self._room = [self._ledge], [_above(self._ledge, self._build.headroom)]
        self._start = self._ledge.x + dice.randint(60, width - 60), top - self._build.half - 2
        self._diamonds: list[Point] = []
        self.features: list[str] = []

    def extend(self, name: str, feature: _Feature) -> bool:
        """Adds a feature at one end of the last ledge, if it fits."""
        ledge, heading = self._ledge, feature.heading or self._dice.choice([-1, 1])
        edge = ledge.right if heading > 0 else ledge.x

        def box(span: _Span) -> Obstacle:
            left = min(edge + heading * span.near, edge + heading * span.far)
            return Obstacle(left, ledge.y - span.high, span.far - span.near, span.high - span.low)

        landing = box(feature.landing)
        solids = [landing, *map(box, feature.solids)]
        room = [_above(landing, self._build.headroom), *map(box, feature.room)]
        blocked = _overlap(solids, self._room) or _overlap(room, self._solids + rules.border(1000))
        if blocked or ledge.width < feature.run_up:
            return False
        self._ledge, self._solids, self._room = landing, self._solids + solids, self._room + room
        self.features.append(name)
        if feature.diamond:
            self._diamonds.append((edge + heading * feature.diamond[0], ledge.y - feature.diamond[1]))
        elif self._dice.random() < _DIAMOND_CHANCE:
            self._add_diamond()
        return True

    def _add_diamond(self) -> None:
        """Puts one over the last ledge, unless that is crowded with diamonds already."""
        ledge = self._ledge
        for _ in range(_DIAMOND_ATTEMPTS):
            x = ledge.x + self._dice.randint(60, int(ledge.width) - 60)
            height = self._dice.randint(self._build.half, self._build.reach)
            column = Obstacle(x - 55, ledge.y - height - 30, 110, height + 30)
            is_clear = not _overlap([column], self._solids + rules.border(1000))
            place = x, ledge.y - (height if is_clear else self._build.half)
            if all(math.dist(place, other) >= DIAMOND_SPACING for other in self._diamonds):
                self._room += [column] if is_clear else []
                self._diamonds.append(place)
                return

    def _clutter(self) -> Obstacle:
        between = self._dice.randint
        sides = [between(80, 360), between(16, 48)]
        self._dice.shuffle(sides)
        return Obstacle(between(40, 1160), between(80, 700), sides[0], sides[1])

    def finish(self, seed: int) -> Level:
        """Adds the last diamond, platforms off the route, and colours."""
        self._add_diamond()
        dice, is_circle = self._dice, self._character == "circle"
        spare = [box for box in (self._clutter() for _ in range(4)) if not _overlap([box], self._room)]
        solids = [
            replace(box, color="green" if is_circle else "yellow") if dice.random() < _COLOR_CHANCE else box
            for box in self._solids + spare
            if box.y < rules.FLOOR
        ]
        count = dice.randint(0, 2)
        passable = [replace(self._clutter(), color="yellow" if is_circle else "green") for _ in range(count)]
        return Level(
            world=f"generated-{self._character}",
            number=seed,
            description=", ".join(self.features),
            starts={self._character: self._start},
            diamonds=tuple(self._diamonds),
            obstacles=tuple(map(_cropped, solids + passable)),
            time_limit=_SECONDS + _SECONDS_A_FEATURE * len(self.features),
        )


def generate(role: Role, seed: int, hard: bool = False) -> Level:
    """The level's number is its seed, and its description lists its features in order.

    A `hard` level is the rectangle's. It has a hard ledge, and so may have no solution.
    """
    if hard and role != "rectangle":
        raise ValueError("only the rectangle has hard levels")
    dice = random.Random(f"{role} {seed}")
    if role == "both":
        return team_level(seed, dice)
    features = _Features(role, dice)
    kinds = features.all()
    theme = dice.choice(kinds)  # or those that fit most easily would crowd out the rest
    if hard:
        kinds.append(theme := features.hard_ledge)
    while True:
        draft, unused = _Draft(role, dice), list(kinds)
        for _ in range(_ATTEMPTS):
            kind = dice.choice(unused)
            if len(draft.features) < _MOST_FEATURES and draft.extend(kind.__name__.replace("_", " "), kind()):
                unused.remove(kind)
        if len(draft.features) >= _FEWEST_FEATURES and theme not in unused:
            return draft.finish(seed)


def _above(ledge: Obstacle, height: int) -> Obstacle:
    return Obstacle(ledge.x, ledge.y - height, ledge.width, height)


def _cropped(box: Obstacle) -> Obstacle:
    """The official game's menu would draw the rest outside the level's preview."""
    left, top = max(box.x, 0), max(box.y, 0)
    right, bottom = min(box.right, rules.ARENA_WIDTH), min(box.bottom, rules.ARENA_HEIGHT)
    return Obstacle(left, top, right - left, bottom - top, box.color)


def _overlap(these: list[Obstacle], those: list[Obstacle]) -> bool:
    pairs = ((a, b) for a in these for b in those)
    return any(a.x < b.right and b.x < a.right and a.y < b.bottom and b.y < a.bottom for a, b in pairs)
