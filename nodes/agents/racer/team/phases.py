"""Builds the phases that play a team's plan."""

import math
from functools import cache

import numpy as np

from geofriends.msgs.game import Level
from geofriends.msgs.team import Errands, Joint, Mount, Teamwork, Track
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.racer.model import build_world
from geofriends.nodes.agents.racer.team.apart import Apart
from geofriends.nodes.agents.racer.team.joint.kinds import KINDS
from geofriends.nodes.agents.racer.team.mounting import Mounting
from geofriends.nodes.agents.racer.team.pair import FLAT, Stage, is_near, rolling, standing, step_pair
from geofriends.nodes.agents.racer.team.phase import Now, Phase
from geofriends.nodes.agents.racer.team.pilots import CircleRunner, RectangleRunner, Runner, with_meeting
from geofriends.nodes.agents.racer.team.reflexes import carry, receive
from geofriends.nodes.agents.racer.team.senses import explain_knock
from geofriends.nodes.agents.racer.team.together import Together
from geofriends.sim.compiled.world import NONE, World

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

    idle = Runner(_idle(diamonds), level, "circle")
    circle, rectangle = route.alone.get("circle"), route.alone.get("rectangle")
    spares = (
        CircleRunner(circle, level, "circle") if circle else None,
        RectangleRunner(rectangle, level, "rectangle") if rectangle else None,
    )
    phases: list[Phase] = []
    errands, acts = (idle, idle), list(route.acts)
    while acts:  # from the last, since a meeting is played with the errands after it in view
        legs: list[Joint] = []
        while (
            acts and isinstance(leg := acts[-1], Joint) and (not legs or leg.onward == leg.bay == legs[0].bay)
        ):
            legs.insert(0, leg)
            acts.pop()
        stage = Stage.on(*worlds, legs[0].track if legs else _NO_TRACK)
        apart: Apart | None = None
        if acts and isinstance(act := acts[-1], Errands):
            acts.pop()
            if act.mount and legs:
                apart = Mounting(act, act.mount, legs[0].start, level, stage)
            else:
                apart = Apart(act, level, stage)
                if legs:
                    apart.meeting, apart.lies_low = (legs[0].x, stage.floor - FLAT), False
            apart.spares = spares
        phase = Together(legs, apart, errands, not phases, stage, level.seed) if legs else apart
        assert phase
        phases.insert(0, phase)
        errands = (apart.circle, apart.rectangle) if apart else (idle, idle)
    return phases


def _idle(diamonds: list[int]) -> ValueTable:
    return ValueTable(8.0, 1.0, diamonds, [0, 1], b"", b"")


@cache
def warm_up() -> None:
    """Loads the compiled code of every phase, so that no move in a later one is late."""
    level = Level(starts={}, diamonds=((640.0, 100.0),), time_limit=1.0)
    idle, track = _idle([0, 1]), Track(760.0, 140.0, 1140.0)
    bay = track.left, track.right
    acts: list[Errands | Joint] = [Errands(idle, idle, Mount(track, bay, 640.0, idle))]
    acts += [
        Joint(name, track, 640.0, 640.0, [0.0] * len(kind.fields), 0.0, 1, bay)
        for name, kind in KINDS.items()
    ]
    stage = Stage.on(build_world(level, "circle", [0]), build_world(level, "rectangle", [0]), track)
    disc, box = rolling(640.0, track.floor - FLAT, 40.0), standing(640.0, track.floor, FLAT)
    for phase in build_phases(Teamwork([0], acts), level):
        phase.step(Now(disc._replace(x=200.0), box, 1, 1, 1, math.inf))
        phase.step(Now(disc, box, 1, 1, 1, math.inf))
    for kind in KINDS.values():
        kind.play(stage, disc, box, np.zeros(1, kind.dtype)[0])
    explain_knock(stage, (disc, box), (NONE, NONE), (disc, box))
    step_pair(stage, disc, box, NONE, NONE, 0.0)
    is_near(disc, box)
    carry(stage, disc, box, 640.0)
    receive(stage, disc, box, 640.0, bay)
