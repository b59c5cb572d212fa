"""Makes a team's plan: charts the level, finds a schedule from where the two are, and writes its acts."""

import math

import numpy as np
from msgspec.structs import replace

from geofriends.msgs.agent import Failure, Marker
from geofriends.msgs.game import State
from geofriends.msgs.team import MAX_TEAM_DIAMONDS, Teamwork
from geofriends.nodes.agents.planner import Problem
from geofriends.nodes.agents.racer.estimation.estimator import Estimator
from geofriends.nodes.agents.racer.model import step
from geofriends.nodes.agents.racer.planning.value_table import rounded
from geofriends.nodes.agents.racer.team.acts import ActWriter
from geofriends.nodes.agents.racer.team.chart import Chart
from geofriends.nodes.agents.racer.team.pair import FLAT
from geofriends.nodes.agents.racer.team.roadmap import (
    Roadmap,
    Site,
    rectangle_chart,
    roadmap_of,
)
from geofriends.nodes.agents.racer.team.schedule import Moment, Scheduler
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, Body
from geofriends.sim.rules import FRAMES_PER_SECOND, RECTANGLE_AREA

_SETTLING = 600  # frames
_RIDING_GAP = 100.0  # px over the rectangle within which the circle counts as riding


_last: tuple[object, Teamwork | Failure, list[Marker]] | None = None


def make_teamwork(problem: Problem, lost_seconds: float) -> Teamwork | Failure:
    """A level's first plan does not depend on the seed, so the last one is kept."""
    global _last
    state = problem.state
    if state.frame:
        return _make(problem, state, lost_seconds)
    assert state.circle and state.rectangle
    state = replace(state, circle=rounded(state.circle), rectangle=rounded(state.rectangle))
    task = replace(problem.level, seed=0, episode=0, header=None), state.circle, state.rectangle, state.caught
    if not _last or _last[0] != (task, lost_seconds):
        _last = (task, lost_seconds), _make(problem, state, lost_seconds), list(problem.markers)
    problem.markers[:] = _last[2]
    return _last[1]


def survey(problem: Problem, state: State, may_be_flipped: bool) -> tuple[Site, Roadmap, Chart, Moment]:
    """The level's roadmap and the rectangle's chart, and where on them the two are."""
    assert state.circle and state.rectangle
    level = replace(problem.level, seed=0, episode=0, header=None)
    diamonds = list(range(len(level.diamonds)))
    if len(diamonds) > MAX_TEAM_DIAMONDS:
        here = state.circle.x, state.circle.y
        diamonds = sorted(
            sorted(problem.diamonds, key=lambda i: math.dist(here, level.diamonds[i]))[:MAX_TEAM_DIAMONDS]
        )
    site = Site(level, tuple(diamonds), float(state.circle.radius))
    roadmap = roadmap_of(site)
    box = Estimator(roadmap.rectangle_world, state.rectangle).body
    rectangle = rectangle_chart(site, round(2 * box.size) / 2 if may_be_flipped else 0.0)
    left = sum(1 << bit for bit, i in enumerate(diamonds) if not state.caught[i])
    return site, roadmap, rectangle, _start(roadmap, rectangle, state, box, left)


def _make(problem: Problem, state: State, lost_seconds: float) -> Teamwork | Failure:
    # Only a rectangle that has been played can be upside down, and no sensor says whether it is.
    site, roadmap, rectangle, start = survey(problem, state, state.frame > 0)
    random = np.random.default_rng(problem.seed) if state.frame else None
    moments = Scheduler(roadmap, rectangle, random).search(start)
    if not moments:
        return Failure("no_route", "no diamond that is left can be reached from here")
    writer = ActWriter(site.level, roadmap, rectangle, start, lost_seconds * FRAMES_PER_SECOND)
    acts = writer.write(moments)
    problem.markers += writer.markers()
    return Teamwork(list(site.diamonds), acts, writer.alone())


def _start(roadmap: Roadmap, rectangle: Chart, state: State, box: Body, left: int) -> Moment:
    disc = Estimator(roadmap.circle.world, state.body("circle")).body
    gap = box.y - box.size / 2 - disc.y - disc.size
    if -FLAT / 2 < gap < _RIDING_GAP and abs(disc.x - box.x) < RECTANGLE_AREA / 2 / box.size:
        for bay in roadmap.flights:
            if (
                abs(box.y + box.size / 2 - bay.track.floor) < 8
                and bay.left - FLAT < disc.x < bay.right + FLAT
            ):
                return Moment(left, 0, 0, bay=bay, x=box.x)
    return Moment(left, _landing(roadmap.circle, disc), _landing(rectangle, box))


def _landing(chart: Chart, body: Body) -> int:
    """The node at which a body that brakes first stands."""
    for _ in range(_SETTLING):
        if body.aloft == 0:
            break
        body = step(chart.world, body, NONE if abs(body.vx) < 20 else LEFT if body.vx > 0 else RIGHT, 0.0)
    if chart.world.is_circle:
        return chart.nearest(body.x, body.y + body.size, body.vx)
    return chart.nearest(body.x, body.y + body.size / 2, body.vx, body.size)
