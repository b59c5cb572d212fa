"""The rectangle has the right of way, except where the circle could not get out of its way."""

import math

from geofriends.msgs.team import Track
from geofriends.nodes.agents.racer.team.pair import FLAT, TALL, Stage, gap_above, half_width
from geofriends.nodes.agents.racer.team.phase import Now
from geofriends.nodes.agents.racer.team.pilots import CircleRunner, coasting
from geofriends.nodes.agents.racer.team.tracks import FLAT_REACH, LEVEL, stretches
from geofriends.sim.compiled.world import Body
from geofriends.sim.rules import CIRCLE_RADIUS

_LONGEST_WAIT, _PAUSE = 600, 30  # frames, and the least between two
_CLOSE, _PUSHING, _PASSING_ROOM = 130.0, 260.0, 230.0  # px
_ONCOMING = 50.0  # px/s


class RightOfWay:
    """While `side` is −1 or 1, the rectangle waits for the circle to leave that side of it."""

    def __init__(self, stage: Stage) -> None:
        self._tracks = stretches(stage.rectangle, FLAT / 2, FLAT)
        self._corridors = stretches(stage.circle, CIRCLE_RADIUS, 2 * CIRCLE_RADIUS)
        self._open = stretches(stage.circle, CIRCLE_RADIUS, TALL)
        self._frames = _LONGEST_WAIT  # since it began or ceased to wait
        self._flat_tracks = stretches(stage.rectangle, FLAT_REACH, FLAT)
        self.side = 0.0
        self.track: Track | None = None  # the one on which it waits, once the circle can jump onto it
        self.can_nudge = False  # whether the circle keeps its footing if the rectangle lies flat

    def update(self, now: Now, circle: CircleRunner, heading_for: float) -> bool:
        """Whether the rectangle waits. It is told where it would soon be."""
        disc, box = now.disc, now.box
        side, apart = math.copysign(1.0, disc.x - box.x), abs(disc.x - box.x) - half_width(box) - disc.size
        floor = box.y + box.size / 2
        self._frames += now.frames
        is_close = apart < _CLOSE and box.size < FLAT + LEVEL
        self.track = _find(self._flat_tracks, floor, box.x, LEVEL) if self.side and is_close else None
        if self.side:
            self.can_nudge = bool(
                _find(self._corridors, floor, box.x + side * (FLAT_REACH + 1.5 * disc.size))
            )
            is_overhead = (
                abs(gap_above(disc, box)) < LEVEL and apart < -disc.size - LEVEL
            )  # it goes on beneath
            has_passed = is_overhead or (side != self.side and apart > 0)
            if has_passed or self._frames > _LONGEST_WAIT or disc.y > box.y + box.size:
                self.side, self._frames = 0.0, _LONGEST_WAIT if has_passed else 0
        elif self._frames > _PAUSE and box.vx * side > 0 and abs(disc.y + disc.size - floor) < disc.size:
            stop = coasting(box)[-1, 0]
            is_closing = (box.vx - disc.vx) * side > 0 and apart < abs(stop - box.x) + disc.size
            is_pushing = -10 < apart < _PUSHING and (
                circle.is_in_danger or (is_closing and circle.fears_push(disc, now.left, box.vx))
            )
            is_head_on = disc.vx * side < -_ONCOMING and (heading_for - stop) * side > _PASSING_ROOM
            is_head_on &= self._frames > _LONGEST_WAIT / 2
            must_wait = is_pushing or (is_head_on and self._is_last_passing_place(disc, floor, stop, side))
            if must_wait and _find(self._tracks, floor, stop):
                self.side, self._frames = side, 0
        return bool(self.side)

    def _is_last_passing_place(self, disc: Body, floor: float, stop: float, side: float) -> bool:
        """Whether the two would otherwise meet under a roof that is too low for both."""
        here, corridor = _find(self._open, floor, stop), _find(self._corridors, floor, stop)
        if not here or not corridor or corridor is not _find(self._corridors, floor, disc.x):
            return False
        end = here.right if side > 0 else here.left
        has_roof = end not in (corridor.left, corridor.right)
        return has_roof and (end - stop) * side < _PASSING_ROOM and (disc.x - end) * side > -_PASSING_ROOM / 2


def _find(tracks: list[Track], floor: float, x: float, slack: float = 0.0) -> Track | None:
    return next(
        (
            each
            for each in tracks
            if abs(each.floor - floor) < LEVEL and each.left - slack <= x <= each.right + slack
        ),
        None,
    )
