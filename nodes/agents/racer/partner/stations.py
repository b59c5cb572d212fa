"""The meetings that ask little of a partner: leaps from a rectangle that stands still, and plain boosts."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Literal

import numpy as np

from geofriends.msgs.share import Boost, Station
from geofriends.nodes.agents.racer.control.manoeuvres import BRAKE
from geofriends.nodes.agents.racer.team.joint.aim import Ending
from geofriends.nodes.agents.racer.team.joint.discovery import Meeting
from geofriends.nodes.agents.racer.team.joint.leap import CATCH, LEAP
from geofriends.nodes.agents.racer.team.joint.throw import THROW
from geofriends.nodes.agents.racer.team.pair import FLAT, TALL, Stage, half_width, rolling, standing
from geofriends.nodes.agents.racer.team.roadmap import Roadmap, Site, roadmap_of
from geofriends.nodes.agents.racer.team.tracks import FLAT_REACH, Bay, stretches
from geofriends.sim.compiled.world import Body, World
from geofriends.sim.rules import RECTANGLE_SIDE

_SPACING = 16.0  # px between the places that are tried
_NARROWNESS = 4000.0  # frames, divided by a window's px
_STEPS = 60.0, 144.0  # px that a boost can climb
_RUN_UP, _SHORTEST_RUN_UP, _FOOTING = 370.0, 220.0, 14.0  # px from the step, twice, and from a ledge's end
_BOOST = 700  # frames, with its risk
_WAYS: tuple[Literal[-1, 1], ...] = -1, 1

# The frames that a take-off is charged for being hard, by its height, speed and jumps. The tall rectangle
# leaves the most to spare, and is what a stranger waits for.
_HARDNESS = {
    (FLAT, 0.0, 0): 0.0,
    (TALL, 0.0, 0): 20.0,
    (TALL, 0.0, 1): 40.0,
    (FLAT, 80.0, 0): 100.0,
    (RECTANGLE_SIDE, 0.0, 1): 160.0,
    (FLAT, 0.0, 1): 220.0,
    (TALL, 45.0, 1): 180.0,
    (TALL, 60.0, 1): 260.0,
    (TALL, 35.0, 1): 260.0,
    (TALL, 80.0, 1): 320.0,
    (RECTANGLE_SIDE, 60.0, 1): 340.0,
    (FLAT, 50.0, 1): 340.0,
    (FLAT, 100.0, 1): 380.0,
    (TALL, 0.0, 2): 700.0,
    (TALL, 55.0, 2): 900.0,
    (FLAT, 50.0, 2): 1000.0,
}


@lru_cache(32)
def plain_meetings(site: Site, bay: Bay) -> dict[Meeting, Station | Boost]:
    """To the scheduler, a boost is one more thing that the two can do once they have met in a bay."""
    roadmap = roadmap_of(site)
    meetings: dict[Meeting, Station | Boost] = dict(_boosts(roadmap, bay))
    for (height, speed, jumps), hardness in _HARDNESS.items():
        for vx in sorted({-speed, speed}):
            for window in _windows(roadmap, bay, height, vx, jumps):
                if vx and not jumps:  # rolling off is surest from near the ledge
                    window = window[len(window) // 2 :] if vx > 0 else window[: len(window) // 2 + 1]
                middle, left, right = window[len(window) // 2], window[0].x, window[-1].x
                price = hardness + _NARROWNESS / (right - left + _SPACING)
                meeting = replace(middle, price=middle.price + price)
                meetings[meeting] = Station(left, right, height, vx, jumps, price, middle.x)
    return meetings


def _windows(roadmap: Roadmap, bay: Bay, height: float, vx: float, jumps: int) -> list[list[Meeting]]:
    """The runs of places from which one take-off has one outcome."""
    chart, floor = roadmap.circle, bay.track.floor
    stage = Stage.on(chart.world, roadmap.rectangle.world, bay.track)
    after = BRAKE if vx and not jumps else CATCH
    runs: dict[object, list[list[Meeting]]] = defaultdict(list)
    for x in np.linspace(*bay.span, 1 + math.ceil((bay.right - bay.left) / _SPACING)).tolist():
        disc, box = rolling(x, floor - height, chart.lattice.radius, vx), standing(x, floor, height)
        if not _has_room(stage, disc, box):
            continue
        script = LEAP.scripts(x=[x], jump=jumps > 0, second_jump=jumps > 1, rim=vx, after=after)[0]
        ending = LEAP.roll_out(stage, disc, box, script.copy(), -1, False, 0.0)
        ledge = 0 if ending.rides else chart.ledge_of(ending.disc)
        if ending.is_sound and (ending.caught if ending.rides else ledge):
            onward, alike = bay if ending.rides else None, runs[ending.caught, ledge]
            if not alike or x - alike[-1][-1].x > 1.5 * _SPACING:
                alike.append([])
            frames = max(ending.frames, ending.box_frames)
            start = LEAP, bay.track, bay, disc, box, x
            alike[-1].append(Meeting(*start, script, ending, onward, ending.caught, frames))
    return [run for alike in runs.values() for run in alike]


def _has_room(stage: Stage, disc: Body, box: Body) -> bool:
    """For the rectangle to lift the circle from flat to where the two are."""

    def is_free(world: World, reach: float, top: float, bottom: float) -> bool:
        left, upper, right, lower = world.solids.T[:4]
        return not ((left < box.x + reach) & (right > box.x - reach) & (upper < bottom) & (lower > top)).any()

    return is_free(stage.circle, disc.size, disc.y - disc.size, stage.floor - FLAT) and is_free(
        stage.rectangle, half_width(box) - 1, stage.floor - box.size, stage.floor - 1
    )


def _boosts(roadmap: Roadmap, bay: Bay) -> Iterator[tuple[Meeting, Boost]]:
    """The steps at a bay's ends that have a run-up for the tall rectangle, and room for it to lie on top."""
    world, floor = roadmap.rectangle.world, bay.track.floor
    runs = [run for run in stretches(world, FLAT / 2 + 2, TALL + 2) if run.floor == floor]
    tops = [
        top for top in stretches(world, FLAT_REACH, FLAT + 1) if _STEPS[0] < floor - top.floor <= _STEPS[1]
    ]
    for run, top, way in product(runs, tops, _WAYS):
        edge = top.left - _FOOTING if way > 0 else top.right + _FOOTING
        near, far = (run.right, run.left) if way > 0 else (run.left, run.right)
        length = min((edge - far) * way - FLAT / 2, _RUN_UP)
        is_in_bay = bay.left < edge - way * _SHORTEST_RUN_UP < bay.right
        if abs(edge - near) < FLAT and length >= _SHORTEST_RUN_UP and is_in_bay:
            boost = Boost(floor, top.floor, edge, way, edge - way * length)
            disc = rolling(edge - way * FLAT, floor, roadmap.circle.lattice.radius)
            box, up = standing(boost.x, floor, FLAT), standing(edge + way * FLAT_REACH, top.floor, FLAT)
            ending = Ending(disc, up, False, True, _BOOST, _BOOST, 0, 0, 0)
            yield Meeting(THROW, bay.track, bay, disc, box, disc.x, None, ending, None, 0, _BOOST), boost
