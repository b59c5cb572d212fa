"""Screens the circle's flights from a bay: which diamonds each catches, and where it can end."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from geofriends.nodes.agents.racer.control.manoeuvres import is_settled
from geofriends.nodes.agents.racer.model import step_disc
from geofriends.nodes.agents.racer.team.chart import Chart
from geofriends.nodes.agents.racer.team.leaps import SECOND_JUMP
from geofriends.nodes.agents.racer.team.pair import FLAT, TALL
from geofriends.nodes.agents.racer.team.tracks import Bay
from geofriends.sim.compiled.jit import kernel
from geofriends.sim.compiled.world import NONE, UP, Array, Body, World, is_clear, touched
from geofriends.sim.rules import RECTANGLE_AREA, RECTANGLE_SIDE

_SPACING, _NEIGHBOURHOOD = 32.0, 200.0  # px between stations, and between those that are kept
_LIFTS = {FLAT: 0.0, RECTANGLE_SIDE: 32.0, TALL: 60.0}  # frames, by height
_RUN_UPS = {0.0: 0.0, 50.0: 0.0, 110.0: 130.0, 170.0: 300.0}  # px, by speed
_RUN_ON_TOP = 110.0  # px/s that the circle reaches on the flat rectangle
_SHIFT, _SPEED_ERROR, _SAG = 7.0, 8.0, 8.0  # px, px/s and px by which a take-off may be off
_SPEED_PRICE, _SECOND_JUMP_PRICE = 0.4, 300.0  # frames for each px/s, and for a second jump
_WORTH = 300.0  # frames that a diamond on the way saves
_OVERHANG = 50.0  # px beyond the bay at which the rectangle still catches
_LONGEST = 600  # frames

_END = np.dtype(
    [("caught", "i8"), ("caught_at", "i8"), ("frames", "i8"), ("x", "f8"), ("floor", "f8"), ("vx", "f8")]
)

TakeOff = tuple[float, float, float, int]  # x, the rectangle's height, the circle's speed, and its jumps


class Flight(NamedTuple):
    """From the station at `x` and `height`, to the circle's `node`; or with none, back to the rectangle."""

    x: float
    height: float
    caught: int
    until_caught: float
    frames: float
    node: int | None
    landing: float


def find_flights(chart: Chart, rectangle: World, bay: Bay) -> list[Flight]:
    """The quickest for each neighbourhood, catch and place of landing."""
    stations = np.linspace(bay.left, bay.right, 1 + math.ceil((bay.right - bay.left) / _SPACING)).tolist()
    speeds = sorted({way * speed for speed in _RUN_UPS for way in (-1, 1)})
    takeoffs = [
        (x, height, vx, jumps)
        for x, height, vx, jumps in product(stations, _LIFTS, speeds, range(3))
        if _can_take_off(bay, x, height, vx, jumps)
    ]
    # Of many diamonds, only those that the circle cannot catch alone tell flights apart.
    alone = chart.diamonds_in_reach[chart.region[chart.nearest(bay.left, bay.track.floor)]]
    notable = ~alone if chart.has_many else -1
    best: dict[tuple[object, ...], Flight] = {}
    for flight in screen(chart, rectangle, bay, takeoffs):
        key = flight.x // _NEIGHBOURHOOD, flight.caught & notable, place_of(chart, flight)
        if key not in best or _price(flight) < _price(best[key]):
            best[key] = flight
    return list(best.values())


def screen(chart: Chart, rectangle: World, bay: Bay, takeoffs: list[TakeOff]) -> Iterator[Flight]:
    """Each take-off's flight back to the rectangle, and its flight to a ledge, if they come to anything."""
    ends = np.zeros((len(takeoffs), 2, 2), _END)  # by take-off, error, and riding or apart
    _fly(chart.world, rectangle, bay.track.floor, chart.lattice.radius, np.array(takeoffs, float), ends)
    apart = ends[:, :, 1].ravel()
    nodes = (chart.nodes_at(apart["x"], apart["floor"], apart["vx"]) * (apart["frames"] > 0)).reshape(-1, 2)
    worse = nodes[np.arange(len(nodes)), chart.stranded[nodes].argmax(axis=1)].tolist()
    is_caught = (ends["frames"][:, :, 0] > 0) & (
        abs(ends["x"][:, :, 0] - (bay.left + bay.right) / 2) < (bay.right - bay.left) / 2 + _OVERHANG
    )
    for (x, height, vx, jumps), (one, other), node, rides in zip(
        takeoffs, ends.tolist(), worse, is_caught.all(axis=1), strict=True
    ):
        price = _LIFTS[height] + _SPEED_PRICE * abs(vx) + _SECOND_JUMP_PRICE * (jumps > 1)
        for kind, end in enumerate((None, node)):
            caught = one[kind][0] & other[kind][0]
            if (end or caught) if kind else (rides and caught):
                _, caught_at, frames, landing, _, _ = one[kind]
                yield Flight(x, height, caught, price + caught_at, price + frames, end, landing)


def place_of(chart: Chart, flight: Flight) -> object:
    """The same for all flights that end on one level of one region, or back on the rectangle."""
    return flight.node is not None and (chart.region[flight.node], chart.floor[flight.node])


def _price(flight: Flight) -> float:
    return flight.frames + flight.until_caught - _WORTH * flight.caught.bit_count()


def _can_take_off(bay: Bay, x: float, height: float, vx: float, jumps: int) -> bool:
    if jumps > 1 and abs(vx) > 60:
        return False
    if height == FLAT and abs(vx) <= _RUN_ON_TOP:
        return True
    behind, ahead = (x - bay.left, bay.track.right - x) if vx > 0 else (bay.right - x, x - bay.track.left)
    return behind >= _RUN_UPS[abs(vx)] and ahead >= _RUN_UPS[abs(vx)] / 4


@kernel
def _fly(circle: World, rectangle: World, floor: float, radius: float, takeoffs: Array, ends: Array) -> None:
    """Notes how each flight stands as it comes down past the flat rectangle's top, and as it lands."""
    for i in range(len(takeoffs)):
        x, height, vx, jumps = takeoffs[i, 0], takeoffs[i, 1], takeoffs[i, 2], takeoffs[i, 3]
        y, lifted = floor - height - radius, (height - FLAT) / 2
        if not is_clear(rectangle, x, floor - height / 2, RECTANGLE_AREA / 2 / height, height / 2 - 1, 0.0):
            continue
        if not is_clear(circle, x, y, 0.0, 0.0, radius) or not is_clear(
            circle, x, y + lifted, 0.0, lifted, radius - 1
        ):
            continue
        box = Body(x, floor - height / 2, 0.0, 0.0, 0.0, 0.0, height, 0.0, 0.0, 0.0)
        for k in range(2):
            error = 2.0 * k - 1
            disc = Body(
                x + _SHIFT * error,
                y + _SAG * (jumps > 0),
                vx + _SPEED_ERROR * error,
                0.0,
                0.0,
                0.0,
                radius,
                0.0,
                0.0,
                0.0,
            )
            caught, caught_at = touched(rectangle, box, -1), 0
            for frame in range(1, _LONGEST):
                is_up = (frame == 1 and jumps > 0) or (jumps > 1 and frame == 1 + SECOND_JUMP)
                disc = step_disc(circle, disc, UP if is_up else NONE, error)
                found = touched(circle, disc, ~caught)
                if found:
                    caught, caught_at = caught | found, frame
                landed = is_settled(circle, disc)
                if landed or (disc.vy > 0 and disc.y + radius > floor - FLAT and not ends[i, k, 0]["frames"]):
                    end = ends[i, k, 1 if landed else 0]
                    end["caught"], end["caught_at"], end["frames"] = caught, caught_at, frame
                    end["x"], end["floor"], end["vx"] = disc.x, disc.y + radius, disc.vx
                if landed:
                    break
