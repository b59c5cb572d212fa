"""Builds the phases that play a team's plan."""

import math
from functools import cache

from geofriends.msgs.game import Level
from geofriends.msgs.team import Errands, Leap, Mount, Teamwork, Track
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.racer.model import build_world
from geofriends.nodes.agents.racer.team import leaps
from geofriends.nodes.agents.racer.team.apart import Apart
from geofriends.nodes.agents.racer.team.leaping import Leaping
from geofriends.nodes.agents.racer.team.leaps import Script
from geofriends.nodes.agents.racer.team.meetings import Boosting, Mounting
from geofriends.nodes.agents.racer.team.pair import FLAT, TALL, Stage, would_tip
from geofriends.nodes.agents.racer.team.phase import Now, Phase
from geofriends.nodes.agents.racer.team.pilots import CircleRunner, RectangleRunner, with_meeting
from geofriends.nodes.agents.racer.team.reflexes import carry, receive
from geofriends.sim.compiled.world import Body, World

_NO_TRACK = Track(0.0, 0.0, 0.0)


def build_phases(route: Teamwork, level: Level) -> list[Phase]:
    """Raises ValueError for a plan that does not fit the level."""
    if not all(0 <= i < len(level.diamonds) for i in route.diamonds):
        raise ValueError("it names a diamond that the level does not have")
    diamonds = [*route.diamonds, len(level.diamonds)]
    level = with_meeting(level)
    worlds: tuple[World, World] = (
        build_world(level, "circle", diamonds),
        build_world(level, "rectangle", diamonds),
    )

    def stage(track: Track = _NO_TRACK) -> Stage:
        return Stage(*worlds, track.floor, track.left, track.right)

    idle = CircleRunner(_idle(diamonds), level, "circle")
    circle, rectangle = route.alone.get("circle"), route.alone.get("rectangle")
    spares = (
        CircleRunner(circle, level, "circle") if circle else None,
        RectangleRunner(rectangle, level, "rectangle") if rectangle else None,
    )
    phases: list[Phase] = []
    following: Leap | Apart | None = None
    for act in reversed(route.acts):
        if isinstance(act, Leap):
            phases.append(Leaping(act, following, idle, stage(act.track), level.seed))
            following = act
            continue
        if isinstance(act.meeting, Mount):
            onward = following.x if isinstance(following, Leap) else act.meeting.x
            following = Mounting(act, act.meeting, onward, level, stage(act.meeting.track))
        else:
            following = (
                Boosting(act, act.meeting, level, stage()) if act.meeting else Apart(act, level, stage())
            )
        following.spares = spares
        phases.append(following)
    return phases[::-1]


def _idle(diamonds: list[int]) -> ValueTable:
    return ValueTable(8.0, 1.0, diamonds, [0, 1], b"", b"")


@cache
def warm_up() -> None:
    """Loads the compiled code of every phase, so that no move in a later one is late."""
    level = Level(starts={}, diamonds=((640.0, 100.0),), time_limit=1.0)
    idle, track = _idle([0, 1]), Track(760.0, 140.0, 1140.0)
    acts: list[Errands | Leap] = [
        Errands(idle, idle, Mount(track, (140.0, 1140.0), 640.0, idle)),
        Leap(track, 640.0, TALL, 1),
    ]
    disc, box = (
        Body(640.0, 668.0, 0.0, 0.0, 0.0, 0.0, 40.0, 0.0, 0.0, 0.0),
        Body(640.0, 734.0, 0.0, 0.0, 0.0, 0.0, FLAT, 0.0, 0.0, 0.0),
    )
    for phase in build_phases(Teamwork([0], acts), level):
        phase.step(Now(disc, box, 1, 1, 1, math.inf))
    stage = Stage(
        build_world(level, "circle", [0]), build_world(level, "rectangle", [0]), 760.0, 140.0, 1140.0
    )
    would_tip(stage, disc, box)
    carry(stage, disc, box, 640.0)
    receive(stage, disc, box, 640.0, (140.0, 1140.0))
    leaps.play(stage, disc, box, Script(*[0] * len(Script._fields)))
