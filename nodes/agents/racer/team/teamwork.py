"""Makes a team's plan: charts the level, finds a schedule from where the two are, and writes its acts."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from geofriends.msgs.agent import Failure, Marker
from geofriends.msgs.game import CHARACTERS, Level, State
from geofriends.msgs.team import MAX_TEAM_DIAMONDS, Teamwork
from geofriends.nodes.agents.planner import Problem
from geofriends.nodes.agents.racer.control.follower import uncaught
from geofriends.nodes.agents.racer.estimation.estimator import Estimator
from geofriends.nodes.agents.racer.model import step
from geofriends.nodes.agents.racer.planning.value_table import rounded, unseeded
from geofriends.nodes.agents.racer.team.acts import ActWriter
from geofriends.nodes.agents.racer.team.chart import Chart
from geofriends.nodes.agents.racer.team.follower import FLIPPED, NO_PROGRESS
from geofriends.nodes.agents.racer.team.joint.kind import Kind
from geofriends.nodes.agents.racer.team.joint.kinds import KINDS
from geofriends.nodes.agents.racer.team.pair import half_width
from geofriends.nodes.agents.racer.team.roadmap import Roadmap, Site, rectangle_chart, roadmap_of
from geofriends.nodes.agents.racer.team.schedule import Moment, Scheduler
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, Body
from geofriends.sim.rules import FRAMES_PER_SECOND

_SETTLING, _SLOW = 600, 1200  # frames in which a body lands, and beyond which a diamond is worth a meeting


def make_teamwork(problem: Problem, lost_seconds: float) -> Teamwork | Failure:
    state = problem.state
    if state.frame:
        plan, markers = _make(problem, lost_seconds)
    else:
        assert state.circle and state.rectangle
        state = State(circle=rounded(state.circle), rectangle=rounded(state.rectangle), caught=state.caught)
        plan, markers = _first_plan(_Opening(unseeded(problem.level), state, lost_seconds))
    problem.markers += markers
    return plan


@dataclass(frozen=True)
class _Opening:
    """All that a level's first plan depends on."""

    level: Level
    state: State
    lost_seconds: float

    def __hash__(self) -> int:
        return hash(self.level.obstacles)


@lru_cache(1)
def _first_plan(opening: _Opening) -> tuple[Teamwork | Failure, list[Marker]]:
    return _make(Problem(opening.level, opening.state, "both"), opening.lost_seconds)


def survey(
    problem: Problem, kinds: tuple[Kind, ...], may_be_flipped: bool
) -> tuple[Site, Roadmap, Chart, Moment]:
    """The level's roadmap and the rectangle's chart, and where on them the two are."""
    state, level = problem.state, unseeded(problem.level)
    assert state.circle and state.rectangle
    diamonds = list(range(len(level.diamonds)))
    if len(diamonds) > MAX_TEAM_DIAMONDS:
        here = state.circle.x, state.circle.y
        diamonds = sorted(
            sorted(problem.diamonds, key=lambda i: math.dist(here, level.diamonds[i]))[:MAX_TEAM_DIAMONDS]
        )
    site = Site(level, tuple(diamonds), float(state.circle.radius), kinds)
    roadmap = roadmap_of(site)
    disc = Estimator(roadmap.circle.world, state.circle).body
    box = Estimator(roadmap.rectangle.world, state.rectangle).body
    rectangle = rectangle_chart(site, round(2 * box.size) / 2) if may_be_flipped else roadmap.rectangle
    left = uncaught(diamonds, state)
    landed, box = _landed(roadmap.circle, disc), _landed(rectangle, box)
    is_over = abs(disc.x - box.x) < half_width(box) and disc.y < box.y - box.size / 2 < landed.y + disc.size
    for bay in roadmap.bays if is_over else ():
        if bay.bears(box):
            return site, roadmap, rectangle, Moment(left, 0, 0, bay=bay, x=box.x)
    return site, roadmap, rectangle, Moment(left, roadmap.circle.node_of(landed), rectangle.node_of(box))


def _make(problem: Problem, lost_seconds: float) -> tuple[Teamwork | Failure, list[Marker]]:
    """A first plan looks for meetings only if one of the two is stuck without them.

    A plan with meetings is made a second time if its rehearsal shows that another character gets stuck.
    """
    under_way, every_kind = problem.state.frame > 0, tuple(KINDS.values())
    stuck = {who for who in CHARACTERS if f"the {who} {NO_PROGRESS}" in problem.reason}
    for kinds in [()] * (not under_way) + [every_kind] * 2:
        site, roadmap, rectangle, start = survey(problem, kinds, FLIPPED in problem.reason)
        random = np.random.default_rng(problem.seed) if under_way else None
        moments = Scheduler(roadmap, rectangle, random, stuck).search(start)
        if not kinds and (not moments or moments[-1].left or any(map(_is_slow, moments))):
            continue
        if not moments:
            return Failure("no_route", "no diamond that is left can be reached from here"), []
        writer = ActWriter(site.level, roadmap, rectangle, start, lost_seconds * FRAMES_PER_SECOND)
        acts = writer.write(moments)
        if not writer.stuck or (kinds and writer.stuck <= stuck):
            break
        stuck |= writer.stuck
    return Teamwork(list(site.diamonds), acts, writer.alone()), list(writer.markers())


def _is_slow(moment: Moment) -> bool:
    assert moment.before
    before = moment.before
    return max(moment.circle_at - before.circle_at, moment.rectangle_at - before.rectangle_at) > _SLOW


def _landed(chart: Chart, body: Body) -> Body:
    """Where a body that brakes first stands, if the other is not in its way."""
    for _ in range(_SETTLING):
        if body.aloft == 0:
            break
        body = step(chart.world, body, NONE if abs(body.vx) < 20 else LEFT if body.vx > 0 else RIGHT, 0.0)
    return body
