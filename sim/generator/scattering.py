"""Makes levels for learners by the thousand: boxes at random, and diamonds where the map of ledges leads.

They are far quicker to make than those of `generate`, and more varied, but nothing proves them solvable.
"""

import math
import random

import numpy as np

from geofriends.msgs.game import Character, Level, Obstacle, Point
from geofriends.sim import rules
from geofriends.sim.levels.ledges import CATCH, FIRST, REACH, START, X, Y, map_ledges

_GRID = 8  # px
_LEFT, _TOP, _RIGHT, _FLOOR = map(int, (rules.LEFT, rules.TOP, rules.RIGHT, rules.FLOOR))
_SECONDS, _SECONDS_A_DIAMOND = 20.0, 10.0
_CANDIDATES, _MOST_DIAMONDS, _MOST_HARD = 10, 4, 2  # places for diamonds
_STARTS, _EASY_CHANCE, _CLEARANCE = 4, 0.2, 120
_LIFT: dict[Character, int] = {"circle": 8, "rectangle": 32}  # px from a spot up to the start
_HIGHEST: dict[Character, int] = {"circle": 370, "rectangle": 180}  # px from a diamond down to its spot


class _Shapes:
    """Each method draws one kind of thing."""

    def __init__(self, character: Character, dice: random.Random) -> None:
        self._dice, self._is_circle = dice, character == "circle"

    def _between(self, low: int, high: int) -> int:
        return self._dice.randrange(low, high + 1, _GRID)

    def platform(self) -> list[Obstacle]:
        width = self._between(64, self._dice.choice([240, 480, 800]))
        x = self._between(_LEFT - width // 2, _RIGHT - width // 2)
        return [Obstacle(x, self._between(160, 640), width, self._between(24, 56))]

    def shelf(self) -> list[Obstacle]:
        width = self._between(120, 1080)
        return [Obstacle(self._dice.choice([_LEFT, _RIGHT - width]), self._between(160, 640), width, 32)]

    def storey(self) -> list[Obstacle]:
        """A floor with a hole in it."""
        x, y = self._between(200, 900), self._between(200, 600)
        far = x + self._between(96 if self._is_circle else 64, 320)
        return [Obstacle(_LEFT, y, x - _LEFT, 32), Obstacle(far, y, _RIGHT - far, 32)]

    def block(self) -> list[Obstacle]:
        width, height = self._between(32, self._dice.choice([160, 640])), self._between(32, 480)
        return [Obstacle(self._between(0, _RIGHT - width // 2), _FLOOR - height, width, height)]

    def wall(self) -> list[Obstacle]:
        return [Obstacle(self._between(160, 1080), self._between(_TOP, 520), 32, self._between(80, 360))]

    def stairs(self) -> list[Obstacle]:
        x, rise = self._between(160, 1000), self._between(24, 120 if self._is_circle else 64)
        tread, heading = self._between(48 if self._is_circle else 120, 240), self._dice.choice([-1, 1])
        steps = range(1, self._dice.randint(2, 5))
        return [Obstacle(x + heading * n * tread, _FLOOR - n * rise, tread, n * rise) for n in steps]


def scatter(character: Character, seed: int) -> Level:
    """The level's number is its seed."""
    from geofriends.sim.compiled.loops import Compiled

    if character not in _HIGHEST:
        raise ValueError(f"a scattered level is for 'circle' or 'rectangle', not {character!r}")
    dice = random.Random(f"scatter {character} {seed}")
    shapes, may_be_easy = _Shapes(character, dice), dice.random() < _EASY_CHANCE
    kinds = [shapes.platform, shapes.shelf, shapes.storey, shapes.block, shapes.wall, shapes.stairs]
    while True:
        drawn = dice.choices(kinds, [6, 3, 1, 3, 1, 1], k=dice.randint(1, 7))
        boxes = tuple(box for kind in drawn for box in kind())
        places = tuple(_place(dice, boxes, character) for _ in range(_CANDIDATES))
        draft = Level(starts={}, diamonds=places, obstacles=boxes, time_limit=0)
        _, spots, hops = map_ledges(draft, character, Compiled())
        for spot in spots[dice.choices(range(len(spots)), k=_STARTS if len(spots) else 0)].tolist():
            start = spot[X], spot[Y] - _LIFT[character]
            # Those come first that cannot be caught straight from the start's ledge.
            easy = np.bitwise_or.reduce(hops[spots[hops[:, START], FIRST] == spot[FIRST], CATCH])
            hard = _chosen(places, spot[REACH] & ~easy)[:_MOST_HARD]
            others = [each for each in _chosen(places, easy) if math.dist(each, start) > _CLEARANCE]
            diamonds = (*hard, *others)[: dice.randint(1, _MOST_DIAMONDS)]
            level = Level(
                world=f"scattered-{character}",
                number=seed,
                starts={character: start},
                diamonds=diamonds,
                obstacles=boxes,
                time_limit=_SECONDS + _SECONDS_A_DIAMOND * len(diamonds),
            )
            if diamonds and (hard or may_be_easy) and _has_room(start, boxes, character):
                return level


def _chosen(places: tuple[Point, ...], diamonds: int) -> list[Point]:
    return [each for i, each in enumerate(places) if diamonds >> i & 1]


def _has_room(start: Point, boxes: tuple[Obstacle, ...], character: Character) -> bool:
    half = rules.CIRCLE_RADIUS if character == "circle" else rules.RECTANGLE_SIDE / 2
    return not any(_is_inside(start, box, half) for box in (*boxes, *rules.border(rules.LEFT)))


def _place(dice: random.Random, boxes: tuple[Obstacle, ...], character: Character) -> Point:
    """Over a box or the floor, or a little beside it; as often low as high."""
    while True:
        box = dice.choice([*boxes, Obstacle(_LEFT, _FLOOR, _RIGHT - _LEFT, 0)])
        height, aside = dice.choice([(dice.randint(40, 90), 0), (dice.randint(40, _HIGHEST[character]), 160)])
        x, y = dice.randint(int(box.x) - aside, int(box.right) + aside), box.y - height
        if (
            _LEFT + 30 < x < _RIGHT - 30
            and y > _TOP + 30
            and not any(_is_inside((x, y), each, 25) for each in boxes)
        ):
            return x, y


def _is_inside(point: Point, box: Obstacle, margin: float) -> bool:
    return box.x - margin < point[0] < box.right + margin and box.y - margin < point[1] < box.bottom + margin
