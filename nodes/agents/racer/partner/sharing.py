"""Chooses what one half does next. It counts on nothing that the partner has not shown."""

import math
from itertools import takewhile

from geofriends.msgs.agent import Failure, Marker
from geofriends.msgs.game import Character, partner_of
from geofriends.msgs.share import Boost, Lift, Share
from geofriends.msgs.team import Errands
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.planner import Problem
from geofriends.nodes.agents.racer.partner import remarks
from geofriends.nodes.agents.racer.partner.lifts import LiftWriter
from geofriends.nodes.agents.racer.partner.prospects import Prospects
from geofriends.nodes.agents.racer.planning.stages import ANY_ORDER
from geofriends.nodes.agents.racer.team.acts import ActWriter
from geofriends.nodes.agents.racer.team.chart import Goal
from geofriends.nodes.agents.racer.team.roadmap import parked
from geofriends.nodes.agents.racer.team.schedule import Errand
from geofriends.nodes.agents.racer.team.teamwork import make_teamwork
from geofriends.sim.rules import FRAMES_PER_SECOND

_HIGH_STEP = 80.0  # px that the rectangle climbs more surely with help
_AT_FOOT = 70.0  # px
_DETOUR = 500.0  # frames by which a diamond may take it further from the next meeting


def make_share(problem: Problem, lost_seconds: float) -> Share | Failure:
    may_be_twin = problem.state.frame == 0 or remarks.IN_STEP in problem.reason
    teamwork = make_teamwork(problem, lost_seconds) if may_be_twin else None
    me, prospects, lost_frames = problem.character, Prospects(problem), lost_seconds * FRAMES_PER_SECOND
    if isinstance(teamwork, Failure) or not (teamwork or prospects.schedule):
        return Failure("no_route", "no diamond that is left can be reached from here")
    chores, meeting, goal = _next_job(problem, prospects)
    partner, charts, diamonds = partner_of(me), prospects.charts, list(prospects.site.diamonds)
    own = charts[me].value_table(chores, goal, lost_frames)
    other = charts[partner].value_table([], prospects.home(partner), lost_frames)
    theirs = [] if chores or meeting else prospects.first_errands(partner)
    if theirs and me == "rectangle":
        own = _out_of_the_way(prospects, lost_frames) or own
    if chores and not teamwork:
        places = [problem.level.diamonds[diamonds[each]] for each in chores]
        problem.markers.append(Marker("own diamonds", "dots", places, "#7048e8", 6))
    errands = Errands(own, other) if me == "circle" else Errands(other, own)
    hint = problem.level.diamonds[diamonds[theirs[0]]] if theirs else None
    return Share(diamonds, errands, meeting, hint, teamwork)


def _next_job(problem: Problem, prospects: Prospects) -> tuple[list[int], Lift | Boost | None, Goal]:
    """Diamonds to fetch, or a meeting; and where that takes it.

    A partner that is ready comes first, then what can be done alone, and then the next meeting.
    """
    me, is_let_down = problem.character, remarks.LET_DOWN in problem.reason
    lifts, boost, chores = LiftWriter(problem, prospects), _boost(prospects), _chores(prospects, me)
    if remarks.STUCK in problem.reason and (boost or lifts.leaps):
        chores = []
    if lifts.is_partner_ready and not (chores and is_let_down):
        return [], *lifts.write()
    if boost and me == "rectangle":
        ends, floors = prospects.safe_errands(me), prospects.charts[me].floor
        if abs(problem.state.body("circle").x - boost.foot) < _AT_FOOT or not is_let_down:
            chores = [each for each in chores if each not in ends or floors[ends[each].rectangle] > boost.top]
    if chores or not (boost or lifts.leaps):
        return chores, None, prospects.home(me)
    partner = problem.state.body(partner_of(me)).x
    to_lift = abs(partner - lifts.leaps[0][0].x) if lifts.leaps else math.inf
    if boost and abs(partner - (boost.x if me == "circle" else boost.foot)) < to_lift:
        return [], boost, parked(prospects.charts[me], boost.foot if me == "circle" else boost.x, boost.floor)
    return [], *lifts.write()


def _chores(prospects: Prospects, me: Character) -> list[int]:
    """Its own part of the schedule, or else any diamond that it can fetch at little cost to the team."""
    planned, safe = prospects.first_errands(me), prospects.safe_errands(me)
    soon = prospects.frames_to_meet(prospects.start) + _DETOUR
    free = [each for each, after in safe.items() if prospects.frames_to_meet(after) < soon]
    last = [] if prospects.next_meeting else planned
    return ([each for each in planned if each in safe] or free or last)[:ANY_ORDER]


def _boost(prospects: Prospects) -> Boost | None:
    """The one that is next in the schedule, or one up a high step that the rectangle has to climb first."""
    chart, boosts = prospects.charts["rectangle"], []
    for _, boost, after in prospects.meetings:
        if isinstance(boost, Boost):
            if after.step is prospects.next_meeting:
                return boost
            boosts.append(boost)
    start = prospects.start.rectangle
    first = next((each for each in prospects.schedule if each.bay or each.rectangle != start), None)
    if not first:
        return None
    here, node = chart.floor[start], first.rectangle
    x, floor = (first.x, first.bay.track.floor) if first.bay else (chart.x[node], chart.floor[node])
    high = (each for each in boosts if round(each.floor) == here and floor - 1 < each.top < here - _HIGH_STEP)
    on_the_way = (each for each in high if (x - each.edge) * each.way > 0)
    return min(on_the_way, key=lambda each: abs(x - each.edge), default=None)


def _out_of_the_way(prospects: Prospects, lost_frames: float) -> ValueTable | None:
    """Where the team's plan would park a rectangle that has nothing to do."""
    rectangle = prospects.charts["rectangle"]
    writer = ActWriter(prospects.site.level, prospects.roadmap, rectangle, prospects.start, lost_frames)
    circles = takewhile(
        lambda each: isinstance(each.step, Errand) and each.step.character == "circle", prospects.errands
    )
    moments = list(circles)
    act = writer.write(moments)[0] if moments else None
    return act.rectangle if isinstance(act, Errands) else None
