"""Where the level's geometry lets the two meet."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from geofriends.msgs.team import Track
from geofriends.nodes.agents.racer.team.pair import FLAT
from geofriends.sim import rules
from geofriends.sim.compiled.world import Body, World

FLAT_REACH = 100.0  # px from the flat rectangle's centre to a wall
_FOOTING = 14.0  # px from a centre to a ledge's end
OVERHANG, LEVEL = 50.0, 6.0  # px beyond a bay and off its ledge, within which the rectangle is in it

Span = tuple[float, float]


class Bay(NamedTuple):
    """A part of a track with room for a rider."""

    track: Track
    left: float
    right: float

    @property
    def span(self) -> Span:
        return self.left, self.right

    def bears(self, box: Body) -> bool:
        is_level = abs(box.y + box.size / 2 - self.track.floor) < LEVEL
        return is_level and self.left - OVERHANG < box.x < self.right + OVERHANG


def stretches(world: World, half_width: float, height: float) -> list[Track]:
    """Wherever the centre of a body of this size can slide."""
    left, top, right, _ = world.solids.T[:4]
    tracks = []
    for floor in np.unique(top[(top > rules.TOP) & (top <= rules.FLOOR)]).tolist():
        holes = _without((rules.LEFT, rules.RIGHT), zip(left[top == floor], right[top == floor], strict=True))
        blocked = [(a - _FOOTING, b + _FOOTING) for a, b in holes] + _walls(world, floor, half_width, height)
        tracks += [Track(floor, a, b) for a, b in _without((rules.LEFT, rules.RIGHT), blocked)]
    return tracks


def find_bays(circle: World, rectangle: World) -> list[Bay]:
    radius = rules.CIRCLE_RADIUS + 1
    return [
        Bay(track, *span)
        for track in stretches(rectangle, FLAT_REACH, FLAT + 1)
        for span in _without(
            (track.left, track.right), _walls(circle, track.floor - FLAT, radius, 2 * radius)
        )
    ]


def _walls(world: World, floor: float, half_width: float, height: float) -> list[Span]:
    """Where a body's centre cannot be."""
    solids = world.solids[(world.solids[:, 1] < floor) & (world.solids[:, 3] > floor - height), :4]
    return [(left - half_width, right + half_width) for left, _, right, _ in solids.tolist()]


def _without(span: Span, cuts: Iterable[Span]) -> list[Span]:
    (start, end), parts = span, []
    for left, right in sorted(cuts):
        if start < min(left, end):
            parts.append((float(start), float(min(left, end))))
        start = max(start, right)
    return [*parts, (float(start), end)] if start < end else parts
