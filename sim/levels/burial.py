"""Finds a diamond that no character can touch, because all of it is outside the arena or inside blocks."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from geofriends.msgs.game import Level, Obstacle, Point, Rectangle
from geofriends.sim import rules
from geofriends.sim.physics.diamonds import touches

Burial = Literal["outside the arena", "inside a block"]

_SEAM = 1e-6  # px of rounding between boxes that join


class _Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, diamond: Point) -> bool:
        width, height = self.right - self.left, self.bottom - self.top
        box = Rectangle(self.left + width / 2, self.top + height / 2, width=width, height=height)
        return min(width, height) > _SEAM and touches(box, diamond)

    def without(self, box: Obstacle) -> Iterator["_Area"]:
        """What is left on each side of the box. A piece may be empty."""
        left, right = max(self.left, box.x), min(self.right, box.right)
        if left >= right or box.y >= self.bottom or box.bottom <= self.top:
            yield self
            return
        yield from (self._replace(right=left), self._replace(left=right))
        yield from (_Area(left, self.top, right, box.y), _Area(left, box.bottom, right, self.bottom))


_ARENA = _Area(rules.LEFT, rules.TOP, rules.RIGHT, rules.FLOOR)


def burial(level: Level, diamond: Point) -> Burial | None:
    """None if any part of the diamond is in space that is open to one of the level's characters."""
    if not _ARENA.meets(diamond):
        return "outside the arena"
    is_open = any(_pokes_out(diamond, level.obstacles_for(who)) for who in level.starts)
    return None if is_open else "inside a block"


def _pokes_out(diamond: Point, blocks: list[Obstacle]) -> bool:
    areas = [_ARENA]
    for box in blocks:
        areas = [piece for area in areas for piece in area.without(box) if piece.meets(diamond)]
    return bool(areas)
