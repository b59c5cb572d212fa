"""Turns a schedule into acts, with the value tables that play them and the routes that they take."""

from collections.abc import Iterator

import numpy as np

from geofriends.msgs.agent import Marker
from geofriends.msgs.game import CHARACTERS, Character, Level, Point
from geofriends.msgs.team import Errands, Joint, Mount
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.racer.planning.mdp import START
from geofriends.nodes.agents.racer.planning.value_table import ROUTE_STEP, rehearse
from geofriends.nodes.agents.racer.team.approach import ARRIVED
from geofriends.nodes.agents.racer.team.chart import MANY, Chart, Goal, members
from geofriends.nodes.agents.racer.team.joint.discovery import Meeting
from geofriends.nodes.agents.racer.team.pair import FLAT, Stage, step_pair
from geofriends.nodes.agents.racer.team.pilots import Runner, with_meeting
from geofriends.nodes.agents.racer.team.roadmap import Rendezvous, Roadmap, circle_start, parked
from geofriends.nodes.agents.racer.team.schedule import Errand, Moment
from geofriends.sim.compiled.world import Array
from geofriends.sim.rules import RECTANGLE_AREA

_EAGERNESS = 2.0  # how much a frame of the mount outweighs a frame on the way to waiting for it
_MOUNT_DOUBT = 20.0  # frames added to the table's mounts, so that the pilot prefers a real one
_UNFINISHED = 200.0  # frames to go
_SPARE = 100.0  # frames that the rectangle must have in hand to get out of the way
_IN_THE_WAY, _ELBOW_ROOM = 1500.0, 220.0  # frames, and px between the rectangle and the circle's route
_COLORS = {"circle": "#e8a200", "rectangle": "#2b8a3e"}


class ActWriter:
    """`stuck` has each character that did not get to the end of an errand when it was rehearsed."""

    def __init__(
        self, level: Level, roadmap: Roadmap, rectangle: Chart, start: Moment, lost_frames: float
    ) -> None:
        self._level, self._roadmap, self._lost_frames = with_meeting(level), roadmap, lost_frames
        self._charts: dict[Character, Chart] = {"circle": roadmap.circle, "rectangle": rectangle}
        self._start = self._parted = start  # and the moment at which the present errands began
        self._orders: dict[Character, list[int]] = {who: [] for who in CHARACTERS}
        self._routes: dict[Character, list[Point]] = {who: [] for who in CHARACTERS}
        self._meetings: list[tuple[Point, str]] = []
        self.stuck: set[Character] = set()
        self._acts: list[Errands | Joint] = []

    def write(self, moments: list[Moment]) -> list[Errands | Joint]:
        for moment, following in zip(moments, [*moments[1:], None], strict=True):
            assert moment.before
            match moment.step:
                case Errand(character, caught):
                    self._orders[character] += members(caught)
                    continue
                case Rendezvous() as rendezvous:
                    assert following and isinstance(following.step, Meeting)
                    self._mount(rendezvous, following.step.box.x, moment.before.circle)
                case Meeting() as meeting:
                    self._join(meeting, meeting.caught & moment.before.left, following is None)
            self._parted = moment
        if any(self._orders.values()):
            self._finish(moments[-1])
        return self._acts

    def _join(self, meeting: Meeting, wanted: int, is_last: bool) -> None:
        track, start, ending = meeting.track, meeting.box.x, meeting.ending
        if not meeting.bay:
            circle = self._errand("circle", circle_start(self._roadmap.circle, meeting))
            rectangle = self._errand("rectangle", parked(self._charts["rectangle"], start, track.floor))
            self._acts.append(Errands(circle, rectangle))
        frames = meeting.price - (ending.frames - ending.caught_at) * is_last
        script, x = list(map(float, meeting.script.tolist())), meeting.x
        bay, onward = (each.span if each else None for each in (meeting.bay, meeting.onward))
        self._acts.append(Joint(meeting.kind.name, track, start, x, script, frames, wanted, bay, onward))
        self._meetings.append((meeting.disc[:2], meeting.kind.name))
        self._trace(meeting, ending.caught_at if is_last else max(ending.frames, ending.box_frames))

    def _trace(self, meeting: Meeting, frames: int) -> None:
        stage = Stage.on(self._charts["circle"].world, self._charts["rectangle"].world, meeting.track)
        disc, box, script = meeting.disc, meeting.box, meeting.script.copy()
        for frame in range(frames):
            if frame % ROUTE_STEP == 0:
                for who, body in zip(CHARACTERS, (disc, box), strict=True):
                    self._routes[who].append((round(body.x, 1), round(body.y, 1)))
            disc, box, _ = step_pair(stage, disc, box, *meeting.kind.play(stage, disc, box, script), 0.0)

    def _mount(self, rendezvous: Rendezvous, onward: float, node: int) -> None:
        chart, (track, left, right) = self._roadmap.circle, rendezvous.bay
        mounts = self._roadmap.mounts(rendezvous, onward)
        mounting = chart.value_table([], Goal(mounts.nodes, mounts.frames + _MOUNT_DOUBT), self._lost_frames)
        circle = self._errand("circle", _waiting(chart, mounting, node))
        rectangle = self._errand("rectangle", parked(self._charts["rectangle"], rendezvous.x, track.floor))
        self._acts.append(Errands(circle, rectangle, Mount(track, (left, right), rendezvous.x, mounting)))
        self._meetings.append(((rendezvous.x, track.floor - FLAT), "mount"))

    def _finish(self, last: Moment) -> None:
        before = len(self._routes["circle"])
        circle, goal = self._errand("circle", None), None
        if last.rectangle_at + _SPARE < last.circle_at:
            goal = _out_of_the_way(self._charts["rectangle"], last.rectangle, self._routes["circle"][before:])
        self._acts.append(Errands(circle, self._errand("rectangle", goal)))

    def _errand(self, who: Character, goal: Goal | None) -> ValueTable:
        """The value table for its diamonds since the two last parted, and then the goal."""
        chart, node = self._charts[who], getattr(self._parted, who)
        table, self._orders[who] = chart.value_table(self._orders[who], goal, self._lost_frames), []
        if self._acts and isinstance(joint := self._acts[-1], Joint):
            frames, (circle, rectangle) = float(values_of(table)[node, -1]), joint.promised
            joint.promised = (frames, rectangle) if who == "circle" else (circle, frames)
        pilot = Runner(table, self._level, who)
        self._routes[who] += rehearse(pilot, chart.body_at(node), table.stages[-1], ARRIVED)
        if pilot.frames_to_go > _UNFINISHED:
            self.stuck.add(who)
        return table

    def alone(self) -> dict[Character, ValueTable]:
        """For each, the diamonds that it can catch by itself without leaving anything out of reach."""
        tables = {}
        for who, chart in self._charts.items() if not self._start.bay else ():
            node = getattr(self._start, who)
            diamonds = members(self._start.left & chart.diamonds_in_reach[chart.region[node]])
            ends = {each: chart.fetches(each, node)[-1].node for each in chart.soonest(diamonds, node)[:MANY]}
            safe = [each for each, end in ends.items() if chart.stranded[end] <= chart.stranded[node]]
            if safe:
                home = Goal(np.flatnonzero(chart.stranded <= chart.stranded[node]), np.zeros(1))
                tables[who] = chart.value_table(safe, home, self._lost_frames)
        return tables

    def markers(self) -> Iterator[Marker]:
        for who, route in self._routes.items():
            yield Marker(f"{who} route", "path", route, _COLORS[who])
        places = [place for place, _ in self._meetings]
        labels = [f"{number} {name}" for number, (_, name) in enumerate(self._meetings, 1)]
        yield Marker("meetings", "dots", places, "#7048e8", 6, labels)


def values_of(table: ValueTable) -> Array:
    """By node and stage."""
    values = np.frombuffer(table.values, "<f4").reshape(-1, len(table.stages))
    return np.vstack([np.full((START + 1, len(table.stages)), table.lost_frames), values])


def _waiting(chart: Chart, mounting: ValueTable, node: int) -> Goal:
    """The circle waits at rest, where the mount is soonest of all places that are no worse to be in."""
    frames = values_of(mounting)[:, 1]
    rests = (chart.speed == 0) & (chart.layer == 0) & (frames < mounting.lost_frames / 2)
    nearby = rests & (chart.region == chart.region[node])
    soonest = frames[nearby].min() if nearby.any() else 0.0
    return Goal(np.flatnonzero(rests), _EAGERNESS * (frames[rests] - soonest))


def _out_of_the_way(chart: Chart, node: int, route: list[Point]) -> Goal:
    """Where the rectangle can rest, clear of the circle's route and with all still in its reach."""
    nodes = np.flatnonzero((chart.speed == 0) & ~chart.is_flipped & np.isfinite(chart.floor))
    x, y = np.array(route).T
    across = (abs(chart.x[nodes, None] - x) - RECTANGLE_AREA / FLAT / 2).clip(0)
    above = (chart.floor[nodes, None] - FLAT - y).clip(0) + 4 * (y - chart.floor[nodes, None]).clip(0)
    nearness = (1 - np.hypot(across, 2 * above).min(axis=1) / _ELBOW_ROOM).clip(0)
    price = _IN_THE_WAY * nearness + 2 * chart.stranded[nodes]
    return Goal(nodes, price - price[chart.region[nodes] == chart.region[node]].min(initial=price.max()))
