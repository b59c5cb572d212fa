"""What the two could still do from where they are, by the plain meetings alone."""

from functools import cached_property
from itertools import takewhile

import numpy as np

from geofriends.msgs.game import Character
from geofriends.msgs.share import Boost, Station
from geofriends.nodes.agents.planner import Problem
from geofriends.nodes.agents.racer.partner.stations import plain_meetings
from geofriends.nodes.agents.racer.team.chart import Chart, Goal, members
from geofriends.nodes.agents.racer.team.follower import FLIPPED
from geofriends.nodes.agents.racer.team.joint.discovery import Meeting
from geofriends.nodes.agents.racer.team.joint.leap import LEAP
from geofriends.nodes.agents.racer.team.pair import FLAT
from geofriends.nodes.agents.racer.team.roadmap import Rendezvous
from geofriends.nodes.agents.racer.team.schedule import Errand, Moment, Scheduler
from geofriends.nodes.agents.racer.team.teamwork import survey
from geofriends.nodes.agents.racer.team.tracks import Bay

_BESIDE = 200.0  # px within which a rider has ground to get down on


class Prospects:
    """A step is safe if every diamond that the team could catch before it can still be caught after it."""

    def __init__(self, problem: Problem) -> None:
        self.site, roadmap, rectangle, start = survey(problem, (LEAP,), FLIPPED in problem.reason)
        self.charts: dict[Character, Chart] = {"circle": roadmap.circle, "rectangle": rectangle}
        self.roadmap = roadmap._replace(
            meetings=lambda bay: list(plain_meetings(self.site, bay)) if bay else []
        )
        self.ridden = start.bay
        if start.bay:
            circle, floor = roadmap.circle, start.bay.track.floor
            start = start._replace(
                circle=circle.nearest(start.x, floor), rectangle=rectangle.nearest(start.x, floor, 0.0, FLAT)
            )
            if circle.floor[start.circle] == round(floor) and abs(circle.x[start.circle] - start.x) < _BESIDE:
                start = start._replace(bay=None)
        self.start, self._scheduler = start, Scheduler(self.roadmap, rectangle, None)
        self.schedule = self._scheduler.search(start)
        self.errands = list(takewhile(lambda moment: isinstance(moment.step, Errand), self.schedule))
        self.next_meeting = next(
            (each.step for each in self.schedule if isinstance(each.step, Meeting)), None
        )

    @cached_property
    def _options(self) -> list[Moment]:
        return list(self._scheduler.successors(self.start))

    @cached_property
    def stops(self) -> list[Rendezvous]:
        """Where the circle could get on."""
        return [each.step for each in self._options if isinstance(each.step, Rendezvous)]

    @cached_property
    def meetings(self) -> list[tuple[Bay, Station | Boost, Moment]]:
        """Those that the two could go to now, with what each leads to. All are safe, or are next in turn."""
        bays = dict.fromkeys([*filter(None, [self.ridden]), *(stop.bay for stop in self.stops)])
        return [
            (bay, plain_meetings(self.site, bay)[after.step], after)
            for bay in bays
            for after in self._scheduler.successors(Moment(self.start.left, 0, 0, bay=bay))
            if isinstance(after.step, Meeting) and (self.is_safe(after) or self.is_due(after))
        ]

    def is_safe(self, moment: Moment) -> bool:
        return not moment.left & self._scheduler.hope(self.start) & ~self._scheduler.hope(moment)

    def is_due(self, moment: Moment) -> bool:
        return moment.step is self.next_meeting and not self.errands

    def first_errands(self, who: Character) -> list[int]:
        """The diamonds that the schedule gives it before the next meeting."""
        errands = (moment.step for moment in self.errands if isinstance(moment.step, Errand))
        return [each for errand in errands if errand.character == who for each in members(errand.caught)]

    def safe_errands(self, who: Character) -> dict[int, Moment]:
        """The diamonds that it can fetch safely, the soonest first, each with what that leads to."""
        return {
            each: moment
            for moment in self._options
            if isinstance(moment.step, Errand) and moment.step.character == who and self.is_safe(moment)
            for each in members(moment.step.caught)
        }

    def frames_to_meet(self, moment: Moment) -> float:
        """Until the two could be in the bay of their next meeting, if both set out then."""
        afresh, bay = Moment(0, moment.circle, moment.rectangle), self.next_meeting and self.next_meeting.bay
        return min(
            (each.circle_at for each in self._scheduler.successors(afresh) if each.bay == bay), default=0.0
        )

    def home(self, who: Character) -> Goal:
        """Anywhere that leaves no less in its reach than it has now."""
        chart = self.charts[who]
        nodes = np.flatnonzero(np.isfinite(chart.floor))
        return Goal(nodes, (chart.stranded[nodes] - chart.stranded[getattr(self.start, who)]).clip(0))
