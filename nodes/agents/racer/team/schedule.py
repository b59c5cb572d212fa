"""A beam search for who catches what, in which order, and where the two meet."""

import heapq
import math
from collections import Counter
from collections.abc import Container, Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from geofriends.msgs.game import CHARACTERS, Character
from geofriends.nodes.agents.racer.team.chart import Chart, members
from geofriends.nodes.agents.racer.team.joint.aim import BUSY, RIDE, SETTLING
from geofriends.nodes.agents.racer.team.joint.discovery import Meeting
from geofriends.nodes.agents.racer.team.roadmap import Rendezvous, Roadmap
from geofriends.nodes.agents.racer.team.tracks import Bay

_LOST = 20_000.0  # frames, for a diamond
_MOUNT = 150.0  # frames, with its risk
_BEAM, _NARROWEST = 100, 2  # states of a kind: over all diamonds, and for each diamond
_MOST_EXPANDED = 1500
_NEAREST = 4  # of many diamonds, that are tried next
_STUCK_PACE = 4.0
_DOUBT = 0.35  # the share by which times are varied, to get a different plan


class Errand(NamedTuple):
    character: Character
    caught: int


Step = Errand | Rendezvous | Meeting


class Moment(NamedTuple):
    """Each one's node and clock. While the circle rides in a `bay`, they are at `x`."""

    left: int
    circle: int
    rectangle: int
    circle_at: float = 0.0
    rectangle_at: float = 0.0
    caught_at: float = 0.0
    bay: Bay | None = None
    x: float = 0.0
    step: Step | None = None
    before: "Moment | None" = None


class Scheduler:
    """So that a plan that has failed is not made again, `random` varies the times, and whoever is `stuck`
    counts as much slower by itself.
    """

    def __init__(
        self,
        roadmap: Roadmap,
        rectangle: Chart,
        random: np.random.Generator | None,
        stuck: Container[Character] = (),
    ) -> None:
        self._pace = {who: _STUCK_PACE if who in stuck else 1.0 for who in CHARACTERS}
        self._roadmap, self._circle, self._rectangle = roadmap, roadmap.circle, rectangle
        self._doubt = cache(lambda _: 1 + _DOUBT * random.uniform(-1, 1) if random else 1.0)
        self._nodes = cache(lambda disc, box: (roadmap.circle.node_of(disc), rectangle.node_of(box)))
        self._hopes: dict[object, int] = {}
        self._exits: dict[object, tuple[int, dict[object, Moment]]] = {}

    def search(self, start: Moment) -> list[Moment]:
        """The moments of the best schedule, after the start."""
        layers: list[list[tuple[float, int, Moment]]] = [[] for _ in range(start.left.bit_count() + 1)]
        layers[-1].append((0.0, 0, start))
        beam, serial = max(_BEAM // len(layers), _NARROWEST), count(1)
        best, least = start, _LOST * start.left.bit_count()
        for layer in reversed(layers[1:]):
            seen, kinds = set(), Counter[object]()
            while layer and kinds.total() < _MOST_EXPANDED / len(layers):
                rank, _, moment = heapq.heappop(layer)
                kind, place = self._kind(moment), self._place(moment)
                if rank > least:
                    break
                if kinds[kind] >= beam or place in seen:
                    continue
                seen.add(place)
                kinds[kind] += 1
                for after in self.successors(moment):
                    clocks = sorted((after.circle_at, after.rectangle_at))
                    if (cost := _LOST * after.left.bit_count() + after.caught_at + BUSY * clocks[0]) < least:
                        best, least = after, cost
                    hopeless = (after.left & ~self.hope(after)).bit_count()
                    rank = _LOST * hopeless + clocks[1] + BUSY * clocks[0]
                    heapq.heappush(layers[after.left.bit_count()], (rank, next(serial), after))
        moments = []
        while best.before:
            moments.append(best)
            best = best.before
        return moments[::-1]

    def _kind(self, moment: Moment) -> object:
        """Moments of one kind have the same places within reach."""
        return moment.bay or (self._circle.region[moment.circle], self._rectangle.region[moment.rectangle])

    def _place(self, moment: Moment) -> object:
        if moment.bay:
            return moment.left, moment.bay, moment.x // 64
        nodes = (self._circle, moment.circle), (self._rectangle, moment.rectangle)
        return moment.left, self._kind(moment), *((chart.floor[i], chart.x[i] // 128) for chart, i in nodes)

    def hope(self, moment: Moment) -> int:
        """The diamonds that could still be caught, each by itself."""
        kind = self._kind(moment)
        if kind not in self._hopes:
            hope, found, queue = 0, {kind}, [moment]
            while queue:
                caught, exits = self._exits_from(queue.pop())
                hope |= caught
                queue += [after for other, after in exits.items() if other not in found]
                found.update(exits)
            self._hopes[kind] = hope
        return self._hopes[kind]

    def _exits_from(self, moment: Moment) -> tuple[int, dict[object, Moment]]:
        kind = self._kind(moment)
        if kind not in self._exits:
            nodes = () if moment.bay else ((self._circle, moment.circle), (self._rectangle, moment.rectangle))
            caught, exits = 0, {}
            for chart, node in nodes:
                caught |= chart.diamonds_in_reach[chart.region[node]]
            for after in self.successors(moment._replace(left=(1 << len(self._circle.world.diamonds)) - 1)):
                caught, exits[self._kind(after)] = caught | ~after.left, after
            self._exits[kind] = caught, exits
        return self._exits[kind]

    def successors(self, moment: Moment) -> Iterator[Moment]:
        if moment.bay:
            for meeting in self._roadmap.meetings(moment.bay):
                if meeting.onward != moment.bay or meeting.caught & moment.left:
                    ride = RIDE * math.sqrt(abs(meeting.box.x - moment.x))
                    yield self._after(moment, meeting, moment.circle_at + ride)
        else:
            yield from self._errands(moment)
            yield from self._meetings(moment)

    def _errands(self, now: Moment) -> Iterator[Moment]:
        left, circle, rectangle, circle_at, rectangle_at, caught_at = now[:6]
        walkers: list[tuple[Character, Chart, int, float]] = [
            ("circle", self._circle, circle, circle_at),
            ("rectangle", self._rectangle, rectangle, rectangle_at),
        ]
        for who, chart, node, clock in walkers:
            diamonds = chart.soonest(members(left & chart.diamonds_in_reach[chart.region[node]]), node)
            for diamond in diamonds[: _NEAREST if chart.has_many else None]:
                doubt = self._pace[who] * self._doubt((who, diamond))
                for frames, until_landed, end, caught in chart.fetches(diamond, node):
                    at = clock + doubt * until_landed
                    both = (
                        (end, rectangle, at, rectangle_at)
                        if who == "circle"
                        else (circle, end, circle_at, at)
                    )
                    latest = max(caught_at, clock + doubt * frames)
                    yield Moment(left & ~caught, *both, latest, None, 0.0, Errand(who, caught & left), now)

    def _meetings(self, now: Moment) -> Iterator[Moment]:
        circle, rectangle, rendezvous_points = self._circle, self._rectangle, self._roadmap.rendezvous_points
        goals = circle.goals_in_reach[circle.region[now.circle]]
        for goal in members(goals & rectangle.goals_in_reach[rectangle.region[now.rectangle]]):
            circle_at = now.circle_at + self._pace["circle"] * circle.frames_to(goal, now.circle)
            rectangle_at = now.rectangle_at + self._pace["rectangle"] * rectangle.frames_to(
                goal, now.rectangle
            )
            if goal < len(rendezvous_points):
                at = max(circle_at, rectangle_at) + _MOUNT * self._doubt(goal) ** 3
                bay, x = rendezvous = rendezvous_points[goal]
                yield Moment(now.left, 0, 0, at, at, now.caught_at, bay, x, rendezvous, now)
            else:
                meeting = self._roadmap.meetings(None)[goal - len(rendezvous_points)]
                yield self._after(now, meeting, max(circle_at, rectangle_at))

    def _after(self, now: Moment, meeting: Meeting, start: float) -> Moment:
        ending, left = meeting.ending, now.left & ~meeting.caught
        start += meeting.price * self._doubt(meeting) - max(ending.frames, ending.box_frames)
        caught_at = now.caught_at if left == now.left else start + ending.caught_at
        if meeting.onward:
            at = start + ending.frames + SETTLING / 2
            return Moment(left, 0, 0, at, at, caught_at, meeting.onward, ending.disc.x, meeting, now)
        nodes, clocks = (
            self._nodes(ending.disc, ending.box),
            (start + ending.frames, start + ending.box_frames),
        )
        return Moment(left, *nodes, *clocks, caught_at, None, 0.0, meeting, now)
