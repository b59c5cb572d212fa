"""A phase plays one act in closed loop, and says when it is over or has failed."""

from typing import NamedTuple

from geofriends.msgs.game import Point
from geofriends.nodes.agents.body.braking import AT_REST
from geofriends.nodes.agents.racer.team.pair import Stage
from geofriends.nodes.agents.racer.team.tracks import LEVEL
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, Body
from geofriends.sim.rules import MORPH_MAX_TILT

_OVERRUN = 80.0  # px beyond a track's end, where a taller rectangle may be


class Now(NamedTuple):
    disc: Body
    box: Body
    left: int  # the diamonds
    frames: int  # since the last step
    effort: int
    patience: float  # frames without progress


class Phase:
    name = ""
    waiting = ""  # who waits for whom
    meeting: Point | None = None
    failure: str | None = None

    def is_over(self, now: Now) -> bool:
        raise NotImplementedError

    def step(self, now: Now) -> tuple[int, int]:
        """The circle's move and the rectangle's."""
        raise NotImplementedError


def brake(speed: float) -> int:
    return NONE if abs(speed) < AT_REST else LEFT if speed > 0 else RIGHT


def is_on_track(stage: Stage, box: Body) -> bool:
    """Whether the rectangle stands on the track."""
    is_level = abs(box.y + box.size / 2 - stage.floor) < LEVEL and abs(box.angle) < MORPH_MAX_TILT
    return is_level and stage.left - _OVERRUN < box.x < stage.right + _OVERRUN
