"""Makes levels from a seed.

A level is a chain of features, each of which the character can get past from the ledge before it. A feature
reserves the room that this takes, and nothing solid is put there later. So the diamonds can be caught in the
order in which they were placed. Levels for both characters come from `team_level`.
"""

import math
import random

from msgspec.structs import replace

from geofriends.msgs.game import Character, Level, Obstacle, Point, Role
from geofriends.sim import rules
from geofriends.sim.generator.features import BUILDS, THICKNESS, Feature, Features, Span
from geofriends.sim.generator.team import DIAMOND_SPACING, team_level

_FEWEST_FEATURES, _MOST_FEATURES, _ATTEMPTS = 2, 6, 120
_SECONDS, _SECONDS_A_FEATURE = 30.0, 15.0
_DIAMOND_CHANCE, _COLOR_CHANCE = 0.6, 0.2
_DIAMOND_ATTEMPTS = 12
_INSIDE = Obstacle(rules.LEFT, rules.TOP, rules.RIGHT - rules.LEFT, rules.FLOOR - rules.TOP)


class _Draft:
    """A level under construction."""

    def __init__(self, character: Character, dice: random.Random) -> None:
        self._character, self._build, self._dice = character, BUILDS[character], dice
        on_floor = dice.random() < (0.6 if character == "circle" else 0.3)
        width, top = dice.randint(240, 520), rules.FLOOR if on_floor else dice.randint(270, 520)
        self._ledge = Obstacle(rules.LEFT + dice.choice([0, 1200 - width]), top, width, THICKNESS)
        self._solids, self._room = [self._ledge], [_above(self._ledge, self._build.headroom)]
        self._start = self._ledge.x + dice.randint(60, width - 60), top - self._build.half - 2
        self._passable: list[Obstacle] = []
        self._diamonds: list[Point] = []
        self.features: list[str] = []

    def extend(self, name: str, feature: Feature) -> bool:
        """Adds a feature at one end of the last ledge, if it fits."""
        ledge, heading = self._ledge, feature.heading or self._dice.choice([-1, 1])
        edge = ledge.right if heading > 0 else ledge.x

        def box(span: Span) -> Obstacle:
            left = min(edge + heading * span.near, edge + heading * span.far)
            return Obstacle(left, ledge.y - span.high, span.far - span.near, span.high - span.low)

        landing, solids, room = ledge, [*map(box, feature.solids)], [*map(box, feature.room)]
        if feature.landing:
            landing = box(feature.landing)
            solids, room = [landing, *solids], [_above(landing, self._build.headroom), *room]
        diamonds = (
            [(edge + heading * feature.diamond[0], ledge.y - feature.diamond[1])] if feature.diamond else []
        )
        blocked = _overlap(solids, self._room) or _overlap(room, self._solids + rules.border(1000))
        if blocked or ledge.width < feature.run_up or not all(map(self._is_free, diamonds)):
            return False
        self._ledge, self._solids, self._room = landing, self._solids + solids, self._room + room
        self.features.append(name)
        self._passable += map(box, feature.passable)
        self._diamonds += diamonds
        self._room += map(_spot, diamonds)
        if not diamonds and self._dice.random() < _DIAMOND_CHANCE:
            self._add_diamond()
        return True

    def _is_free(self, place: Point) -> bool:
        """Whether a diamond may go there."""
        is_apart = all(math.dist(place, other) >= DIAMOND_SPACING for other in self._diamonds)
        return is_apart and not _overlap([_spot(place)], self._solids + rules.border(1000))

    def _add_diamond(self) -> None:
        """Puts one over the last ledge, unless that is crowded with diamonds already."""
        ledge = self._ledge
        for _ in range(_DIAMOND_ATTEMPTS):
            x = ledge.x + self._dice.randint(60, int(ledge.width) - 60)
            height = self._dice.randint(self._build.half, self._build.reach)
            column = Obstacle(x - 55, ledge.y - height - 30, 110, height + 30)
            is_clear = not _overlap([column], self._solids + rules.border(1000))
            place = x, ledge.y - (height if is_clear else self._build.half)
            if self._is_free(place):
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
            if _overlap([box], [_INSIDE])
        ]
        passable = [
            replace(box, color="yellow" if is_circle else "green")
            for box in self._passable + [self._clutter() for _ in range(dice.randint(0, 2))]
        ]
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

    A `hard` level is the rectangle's. It has one hard feature, and so may have no solution.
    """
    if hard and role != "rectangle":
        raise ValueError("only the rectangle has hard levels")
    dice = random.Random(f"{role} {seed}")
    if role == "both":
        return team_level(seed, dice)
    features = Features(role, dice)
    kinds = features.ordinary()
    theme = dice.choice(kinds)  # or those that fit most easily would crowd out the rest
    if hard:
        kinds.append(theme := dice.choice(features.hard()))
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


def _spot(place: Point) -> Obstacle:
    return Obstacle(place[0] - 1, place[1] - 1, 2, 2)


def _cropped(box: Obstacle) -> Obstacle:
    """The official game's menu would draw the rest outside the level's preview."""
    left, top = max(box.x, 0), max(box.y, 0)
    right, bottom = min(box.right, rules.ARENA_WIDTH), min(box.bottom, rules.ARENA_HEIGHT)
    return Obstacle(left, top, right - left, bottom - top, box.color)


def _overlap(these: list[Obstacle], those: list[Obstacle]) -> bool:
    pairs = ((a, b) for a in these for b in those)
    return any(a.x < b.right and b.x < a.right and a.y < b.bottom and b.y < a.bottom for a, b in pairs)
