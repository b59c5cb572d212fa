"""Works out a fall that a possibility asks for: its height, speed and steering, inside the reduced map."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from geofriends.nodes.agents.body.flight import RISK_SECONDS, Flight
from geofriends.nodes.agents.body.geometry import clamp, sign
from geofriends.nodes.agents.body.rectangle import half_width, width_at
from geofriends.nodes.agents.body.terrain import Ledge, indices, overlapping
from geofriends.nodes.agents.body.upright import IN_AIR, TALL, UprightBox, lands_flat

from .body import FLATTEST, HEIGHTS, SLIDING, squeezed_height
from .budget import Budget
from .cells import Cell
from .grounds import MARGIN, Ground, Lane, inset
from .launches import Launch
from .leaps import leap

_SPEEDS = (60.0, 100.0, 150.0, 200.0, 260.0, 320.0, 400.0, 480.0)
_LAUNCH_HEIGHTS = (FLATTEST, 100.0, 140.0)  # and the tallest that fits
_AIMS = (0.0, 50.0, -50.0, 120.0, -120.0, 250.0, -250.0, 500.0, -500.0)  # px from where braking would end
_ERRORS = ((0.92, -8.0), (1.08, 8.0))  # a factor on the speed, and px on the aim
_STRAY_SECONDS = 1.0  # for each point of a flight's trail at which the body is outside the reduced map
_AIMING_WORK, _TERRAIN_WORK, _LOOK_WORK = 30, 0.25, 0.06  # for a ground, a unit of `Terrain.work`, and a cell


class TakeOff(NamedTuple):
    """The centre's state as the fall begins, and the `lane` of the run-up if there is one."""

    x: float
    y: float
    vx: float
    vy: float
    height: float
    lane: Lane | None = None


class Fall(NamedTuple):
    """It steers so as to stop at `aim`, in `lane` of `ground`. If it `leaps`, it tips onto that ground."""

    take_off: TakeOff
    aim: float
    flattens: bool
    ground: Ground
    lane: Lane
    flight: Flight
    leaps: bool = False


class Falls:
    def __init__(self, upright: UprightBox, grounds: Sequence[Ground], budget: Budget) -> None:
        self._upright, self._diamonds, self._grounds = upright, upright.terrain.diamonds, grounds
        self._fly, self._budget = cache(self._flight), budget

    def work_out(
        self,
        launch: Launch,
        diamonds: int,
        landing: Ground | None,
        reduced_map: list[Cell],
        seconds_around: Callable[[Fall], float],
    ) -> Fall | None:
        """The best fall that catches `diamonds` and ends on `landing`, or if that is None on any ground."""

        def cost(fall: Fall) -> float:
            halves = half_width(fall.take_off.height), fall.take_off.height / 2
            self._budget.spend(_LOOK_WORK * len(reduced_map) * len(fall.flight.trail))
            strays = sum(not overlapping(reduced_map, *at, *halves) for at in fall.flight.trail)
            return fall.flight.cost + seconds_around(fall) + _STRAY_SECONDS * strays

        grounds = [landing] if landing else [ground for ground in self._grounds if ground.y > launch.y]
        falls = (f for at in _take_offs(launch) for on in grounds for f in self._onto(on, at, diamonds))
        best, least = None, math.inf
        for seconds, fall in sorted(((cost(fall), fall) for fall in falls), key=lambda priced: priced[0]):
            if seconds >= least:
                break
            risk = 0.0 if fall.leaps else self._risk_of_errors(fall)
            if seconds + RISK_SECONDS * risk < least:
                least = seconds + RISK_SECONDS * risk
                best = fall._replace(flight=fall.flight._replace(risk=fall.flight.risk + risk))
        return best

    def _flight(self, at: TakeOff, aim: float, flattens: bool, onto: Ledge) -> Flight | None:
        before = self._upright.terrain.work
        flight = self._upright.fly(*at[:5], aim, flattens, onto)
        self._budget.spend(_TERRAIN_WORK * (self._upright.terrain.work - before))
        return flight

    def _onto(self, ground: Ground, at: TakeOff, diamonds: int) -> Iterator[Fall]:
        self._budget.spend(_AIMING_WORK)
        jump = at.lane and leap(self._upright, at.x, at.y, at.vx, at.height, ground.ledge)
        if jump and not diamonds & ~jump.diamonds:
            lying = ground.nearest_lane(jump.rest, min(at.height, width_at(at.height)))
            yield Fall(at, clamp(jump.rest, *inset(lying[1:], 2 * MARGIN)), False, ground, lying, jump, True)
        if at.lane and ground.y <= at.y + at.height / 2:
            return
        natural = at.x + sign(at.vx) * half_width(at.height) + IN_AIR.stopping(at.vx)
        aims = [natural + offset for offset in _AIMS] + [self._diamonds[i][0] for i in indices(diamonds)]
        height = min(HEIGHTS, key=lambda height: abs(height - at.height))
        lanes = [lane for lane in ground.lanes if lane.height == height]
        if height > FLATTEST and (ground.ledge.gaps or not lanes or not at.lane):
            lanes.append(ground.lanes[0])
        for lane in lanes:
            flattens, room = lane.height < height, inset((lane.left, lane.right), 3 * MARGIN)
            for aim in sorted({round(clamp(aim, *room)) for aim in aims}):
                if lane.height > FLATTEST and lands_flat(ground.ledge, aim):
                    continue
                flight = self._fly(at, aim, flattens, ground.ledge)
                arrives = flight and flight.ledge == ground.ledge and lane.holds(flight.x, 2 * MARGIN)
                if flight and arrives and not diamonds & ~flight.diamonds:
                    yield Fall(at, aim, flattens, ground, lane, flight._replace(diamonds=diamonds))

    def _risk_of_errors(self, fall: Fall) -> float:
        at, rest = fall.take_off, (fall.flattens, fall.ground.ledge)
        others = (self._fly(at._replace(vx=at.vx * k), fall.aim + off, *rest) for k, off in _ERRORS)
        return sum(map(fall.flight.risk_from, others))


def _take_offs(launch: Launch) -> Iterator[TakeOff]:
    if body := launch.body:
        yield TakeOff(body.x, body.y, body.vx, body.vy, body.height)
    elif launch.hole:  # its top stays where it was when it slipped in
        height = squeezed_height(launch.hole)
        yield TakeOff(launch.x, launch.y - width_at(launch.hole) + height / 2, 0.0, 0.0, height)
    elif launch.ground:
        lanes, way = launch.ground.lanes_at(launch.x), sign(sum(launch.velocities))
        tallest = max(lanes, key=lambda lane: min(lane.height, TALL))
        for lane in (lane for lane in lanes if lane.height in _LAUNCH_HEIGHTS or lane == tallest):
            fastest = math.isqrt(int(2 * SLIDING.acceleration * max(lane.right - lane.left - MARGIN, MARGIN)))
            for speed in sorted({min(speed, fastest) for speed in _SPEEDS}):
                yield TakeOff(launch.x, launch.y - lane.height / 2, way * speed, 0.0, lane.height, lane)
