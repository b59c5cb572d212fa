"""Finds a level's meetings: tries random scripts, and has the follower's search make the best ones sure."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from geofriends.msgs.team import Track
from geofriends.nodes.agents.racer.control.search import Table
from geofriends.nodes.agents.racer.team.chart import Chart, members
from geofriends.nodes.agents.racer.team.joint.aim import LEG, MISS, NOWHERE, Aim, Ending, Prospect
from geofriends.nodes.agents.racer.team.joint.kind import Kind, Place, Script, Venue
from geofriends.nodes.agents.racer.team.pair import Stage
from geofriends.nodes.agents.racer.team.tracks import Bay
from geofriends.sim.compiled.world import Body

_NEIGHBOURHOOD = 200.0  # px within which one start is kept
_ROUNDS, _EFFORT = 3, 12_000  # searches and frames of the model for each, at the least
_JITTER = 3.0  # px by which each search's start differs
_LIKELY, _SURE = 0.5 * MISS, 0.3 * MISS  # the price of a script's misses at most, and less than that if sure


@dataclass(frozen=True, eq=False)
class Meeting:
    """A script that works from these two bodies at rest. `price` is its frames with their risk."""

    kind: Kind
    track: Track
    bay: Bay | None  # in which the circle rides at the start
    disc: Body
    box: Body
    x: float
    script: Script
    ending: Ending
    onward: Bay | None  # in which it rides at the end
    caught: int
    price: float

    @property
    def price_each(self) -> float:
        return self.price / max(self.caught.bit_count(), 1)


class Discovery:
    def __init__(self, kinds: tuple[Kind, ...], circle: Chart, rectangle: Chart, bays: list[Bay]) -> None:
        self._kinds, self._charts, self._bays = kinds, (circle, rectangle), bays
        self._prospect = cache(_prospect)

    def meetings(self, bay: Bay | None) -> list[Meeting]:
        """Those that start with the circle riding in this bay, or in none."""
        self._random, found = np.random.default_rng(0), list[Meeting]()
        for kind in self._kinds:
            for venue in kind.venues(self._random, *self._charts, bay, self._bays):
                stage = Stage.on(self._charts[0].world, self._charts[1].world, venue.track)
                found += self._sure_ones(stage, self._explore(kind, stage, bay, venue))
        return found

    def _sure_ones(self, stage: Stage, finds: Iterator[tuple[Meeting, Place]]) -> Iterator[Meeting]:
        """The best first. One is passed over if others do all that it does as quickly, and end alike."""
        prices: dict[object, float] = defaultdict(lambda: math.inf)
        for lucky, place in sorted(finds, key=lambda find: find[0].price_each):
            deeds: list[object] = [(place, i) for i in members(lucky.caught)]
            deeds = deeds or [(lucky.box.x // _NEIGHBOURHOOD, place)]
            is_better = any(lucky.price_each < prices[deed] for deed in deeds)
            if is_better and (meeting := self._make_sure(stage, lucky, place)):
                prices.update({deed: min(prices[deed], meeting.price_each) for deed in deeds})
                yield meeting

    def _explore(
        self, kind: Kind, stage: Stage, bay: Bay | None, venue: Venue
    ) -> Iterator[tuple[Meeting, Place]]:
        """The quickest script for each neighbourhood, catch and place of ending."""
        best: dict[tuple[Place, int, float], Meeting] = {}
        for disc, box, x in venue.starts:
            scripts = kind.draw(self._random, kind.tries, disc, box, x, self._random.random() < 0.5)
            for script, played in zip(scripts, scripts.copy(), strict=True):
                ending = kind.roll_out(stage, disc, box, played, -1, False, 0.0)
                place, caught = self._place(ending), ending.caught & venue.diamonds
                if place is None or not (caught or venue.is_new(place)):
                    continue
                key = place, caught, box.x // _NEIGHBOURHOOD if bay else 0.0
                price, least = _frames(ending) + played["risk"], best[key].price if key in best else math.inf
                for noise in (1.0, -1.0) if price < least else ():
                    other = kind.roll_out(stage, disc, box, script.copy(), -1, False, noise)
                    price += _LIKELY * (self._place(other) != place or caught & ~other.caught != 0)
                if price < least:
                    onward = place if isinstance(place, Bay) else None
                    start = kind, venue.track, bay, disc, box, x
                    best[key] = Meeting(*start, script, ending, onward, caught, price)
        return ((meeting, key[0]) for key, meeting in best.items())

    def _make_sure(self, stage: Stage, lucky: Meeting, place: Place) -> Meeting | None:
        kind, disc, box, script = lucky.kind, lucky.disc, lucky.box, lucky.script
        ledges = (0, 0) if isinstance(place, Bay) else place
        spans = [bay.span if bay else NOWHERE for bay in (lucky.bay, lucky.onward)]
        legs = np.array([(lucky.x, 0.0, lucky.caught)], LEG)
        circle, rectangle = map(self._prospect, self._charts, ledges)
        aim = Aim(legs, lucky.caught, False, spans[0], spans[1], MISS, circle, rectangle)
        bar, proofs, best = _frames(lucky.ending) + _LIKELY, 0, (0, -math.inf, script)
        for _ in range(_ROUNDS * (1 + 2 * kind.proofs)):
            situation = stage, aim, disc, box._replace(x=box.x + self._random.uniform(-_JITTER, _JITTER))
            effort, before = _EFFORT * (1 + kind.proofs), script
            script, price = kind.search(self._random, situation, lucky.x, (script, best[2]), effort, math.inf)
            proofs = proofs + 1 if script == before and price < bar - _SURE else 0
            best = max(best, (proofs, -price, script), key=lambda each: each[:2])
            if proofs >= kind.proofs and price < bar - _SURE:
                break
        _, gain, script = best
        ending = kind.roll_out(stage, disc, box, script.copy(), -1, False, 0.0)
        if -gain > bar or self._place(ending) != place or lucky.caught & ~ending.caught:
            return None
        return replace(lucky, script=script, ending=ending, price=-gain)

    def _place(self, ending: Ending) -> Place | None:
        box, (circle, rectangle) = ending.box, self._charts
        if not ending.is_sound:
            return None
        if ending.rides:
            return next((bay for bay in self._bays if bay.bears(box)), None)
        ledges = circle.ledge_of(ending.disc), rectangle.ledge_of(box)
        return ledges if all(ledges) else None


def _frames(ending: Ending) -> int:
    return max(ending.frames, ending.box_frames)


def _prospect(chart: Chart, ledge: int) -> Prospect:
    """An errand that is done anywhere on one ledge."""
    values = MISS * np.column_stack([chart.ledge * 0, chart.ledge != ledge])
    return Prospect(chart.lattice, Table(np.array([0, 1]), values.astype(np.float32)), 1, 0.0)
