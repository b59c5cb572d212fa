"""The shapes in which the rectangle can slide along one of the toolkit's ledges."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from geofriends.msgs.game import Point, Rectangle
from geofriends.nodes.agents.body.geometry import Box, Span, clamp, merged
from geofriends.nodes.agents.body.rectangle import half_width
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.nodes.agents.body.tipping import Climb
from geofriends.nodes.agents.body.upright import TALL

from .body import FINE, FLATTEST, HEIGHTS, TALLEST, UNDERSHOOT, UTMOST

HIGH_STEP = 74.0  # px
MARGIN = 14.0  # px that it keeps from a lane's ends when it stops
_CLEARANCE = 2.0  # px from roofs and walls
_BRIDGE_GRIP = 3.0  # px of its nose must be over a gap's far side before its centre leaves the near one
_REACH = 32.0  # px from a diamond's centre, along the axes, that is sure to touch it
_GRAZE = 34.5  # px at which it just touches, for a diamond that pokes through a roof or a floor
_MAX_ROOFS = 6  # with a lane that just fits under them
_LEVEL, _RESTING = 3.0, 40.0  # px from the floor, and px/s up or down
_MORPH_COST, _MORPH_COST_PER_PX = 80.0, 0.7  # in px of sliding


class Lane(NamedTuple):
    """The stretch that the centre can slide along at one height."""

    height: float
    left: float
    right: float

    def end(self, direction: int) -> float:
        return self.right if direction > 0 else self.left

    def holds(self, x: float, slack: float = 0.0) -> bool:
        return self.left - slack <= x <= self.right + slack


class Ground:
    """A ledge with its lanes: the lowest, and those that morphs lead to from there."""

    def __init__(self, ledge: Ledge, boxes: Sequence[Box]) -> None:
        self.ledge, self.y = ledge, ledge.y
        roofs = (ledge.y - box.bottom for box in boxes if box.left < ledge.right and ledge.left < box.right)
        snug = {roof - _CLEARANCE for roof in roofs if FLATTEST < roof - _CLEARANCE < TALLEST}
        self._heights = sorted({*HEIGHTS, *sorted(snug)[:_MAX_ROOFS]})
        self._morphs = cache(self._morphs_from)
        self.lanes = [lane for height in self._heights for lane in _lanes(ledge, height, boxes)]
        if self.lanes:
            reached = self.lanes[:1]
            for lane in reached:
                reached += [other for other in self._morphs(lane) if other not in reached]
            self.lanes = reached

    def lanes_at(self, x: float) -> list[Lane]:
        return [lane for lane in self.lanes if lane.holds(x)]

    def nearest_lane(self, x: float, height: float) -> Lane:
        return min(self.lanes, key=lambda n: abs(clamp(x, n.left, n.right) - x) + abs(n.height - height))

    def lane_for(self, climb: Climb) -> Lane:
        """A step must meet the body under its centre, so the highest take all the height that it has."""
        utmost = self.nearest_lane(climb.x, UTMOST)
        fits = utmost.height == UTMOST and utmost.holds(climb.x, MARGIN)
        is_high = climb.size > TALL or self.y - climb.upper.y > HIGH_STEP
        return utmost if is_high and fits else self.nearest_lane(climb.x, climb.size)

    def height_of(self, body: Rectangle) -> float:
        """It may lie on its side, which only the height of its centre shows."""
        return min(body.height, body.width, key=lambda height: abs(body.y + height / 2 - self.y))

    def bears(self, body: Rectangle) -> bool:
        """Whether the body rests squarely on it."""
        level = abs(body.y + self.height_of(body) / 2 - self.y) < _LEVEL
        return level and abs(body.vy) < _RESTING and self.ledge.left <= body.x <= self.ledge.right

    def within_reach(self, diamond: Point) -> dict[Lane, Span]:
        """Where in each lane the body is sure to touch a diamond, or failing that grazes it."""
        return self._touches(diamond, _REACH, UNDERSHOOT) or self._touches(diamond, _GRAZE, 0.0)

    def _touches(self, diamond: Point, distance: float, undershoot: float) -> dict[Lane, Span]:
        spans = {}
        for lane in self.lanes:
            top = self.y - clamp(lane.height - undershoot, FLATTEST, UTMOST - FINE)
            spare = distance - max(top - diamond[1], diamond[1] - self.y, 0)
            reach = half_width(lane.height) + spare
            low, high = inset((lane.left, lane.right), MARGIN / 2)
            low, high = max(low, diamond[0] - reach), min(high, diamond[0] + reach)
            if spare >= 0 and low <= high:
                spans[lane] = low, high
        return spans

    def morphs_to(self, x: float, lane: Lane, goals: Mapping[Lane, Span]) -> list[tuple[Lane, Span]]:
        """The morphs from `x` in `lane` into one of the goals, and where each has room."""

        def effort(morphs: list[tuple[Lane, Span]]) -> float:
            at, last, total = x, lane, 0.0
            for other, room in morphs:
                to = clamp(at, *inset(room))
                total += abs(to - at) + _MORPH_COST + _MORPH_COST_PER_PX * abs(other.height - last.height)
                at, last = to, other
            return total + (abs(clamp(at, *inset(goals[last])) - at) if last in goals else 0.0)

        ways: dict[Lane, list[tuple[Lane, Span]]] = {lane: []}  # the easiest to each lane
        for last in (queue := [lane]):
            for other, room in self._morphs(last).items():
                way = [*ways[last], (other, room)]
                if other not in ways or effort(way) < effort(ways[other]):
                    ways[other] = way
                    queue.append(other)
        return min((ways[goal] for goal in goals), key=effort)

    def _morphs_from(self, lane: Lane) -> dict[Lane, Span]:
        """Each lane that one morph leads to, and where every shape on the way has room."""
        rooms = {}
        for step in (-1, 1):
            reached = [(lane, (lane.left, lane.right))]
            for last, (low, high) in reached:
                rank = self._heights.index(last.height) + step
                for other in self.lanes:
                    room = max(low, other.left), min(high, other.right)
                    if room[0] <= room[1] and self._heights.index(other.height) == rank:
                        reached.append((other, room))
                        rooms[other] = room
        return rooms


def inset(span: Span, margin: float = MARGIN) -> Span:
    """Less a margin at each end, or just its middle if it is too short."""
    margin = min(margin, (span[1] - span[0]) / 2)
    return span[0] + margin, span[1] - margin


def _lanes(ledge: Ledge, height: float, boxes: Sequence[Box]) -> Iterator[Lane]:
    half, roof = half_width(height), ledge.y - height - _CLEARANCE
    room = half + _CLEARANCE
    blocked = [(b.left - room, b.right + room) for b in boxes if b.top < ledge.y and b.bottom > roof]
    blocked += [(a, b) for a, b in ledge.gaps if height > FLATTEST and b - a > half - _BRIDGE_GRIP]
    left = ledge.left
    for low, high in merged(blocked):  # the arena's walls are the first and the last
        if left < min(low, ledge.right):
            yield Lane(height, left, min(low, ledge.right))
        left = max(left, high)
