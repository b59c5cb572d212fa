"""How the rectangle gets onto a step: it runs into it tall, and tips over."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from geofriends.nodes.agents.body.rectangle import half_width
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.nodes.agents.body.upright import STRETCHED, TALL, UprightBox

CARRIES = 100.0  # px past the edge of the step at which it usually stops
_MAY_CARRY = 140.0
_OVERSHOOT_RISK = 0.3
_MARGIN = 4.0  # px
_ARC = (0.0, 0.25, 0.5, 0.75, 1.0)  # radians from upright at which its top must be clear


class Tip(NamedTuple):
    highest_step: float
    size: float
    speed: float
    risk: float
    ways: tuple[int, ...] = (-1, 1)


# What it takes to tip onto a step, from trials in the simulator. Slower rows are for short run-ups.
# A knock spins the rectangle more readily leftwards, so it climbs higher that way.
TIPS = (
    Tip(18, 100.0, 170.0, 0.05),
    Tip(18, 140.0, 40.0, 0.05),
    Tip(34, 140.0, 150.0, 0.03),
    Tip(34, 140.0, 90.0, 0.1),
    Tip(34, 120.0, 190.0, 0.1),
    Tip(50, 140.0, 240.0, 0.15),
    Tip(50, 165.0, 130.0, 0.07),
    Tip(50, 165.0, 75.0, 0.2),
    Tip(50, TALL, 130.0, 0.0),
    Tip(50, TALL, 70.0, 0.05),
    Tip(50, TALL, 25.0, 0.15),
    Tip(66, TALL, 180.0, 0.05),
    Tip(66, TALL, 110.0, 0.15),
    Tip(66, TALL, 70.0, 0.2),
    Tip(74, TALL, 170.0, 0.1),
    Tip(82, TALL, 225.0, 0.6),
    Tip(84, STRETCHED, 215.0, 0.3),
    Tip(82, TALL, 225.0, 0.15, (-1,)),
    Tip(82, TALL, 190.0, 0.45, (-1,)),
    Tip(82, STRETCHED, 140.0, 0.5, (-1,)),
    Tip(90, STRETCHED, 220.0, 0.4, (-1,)),
    Tip(100, STRETCHED, 240.0, 0.8, (-1,)),
)
# The same for the whole rise of stairs whose treads are too short to stop on.
_STAIR_TIPS = (Tip(66, TALL, 170.0, 0.3), Tip(100, TALL, 280.0, 0.8), Tip(130, TALL, 340.0, 1.1))
_SHORT_TREAD, _HIGHEST_STAIR = 110.0, 50.0  # px


class Climb(NamedTuple):
    """With its centre at `x`, `size` tall and at `velocity`, it meets the step `upper` and tips onto it."""

    upper: Ledge
    edge: float
    x: float
    size: float
    velocity: float
    risk: float


def climbs(upright: UprightBox, ledge: Ledge, way: int) -> Iterator[Climb]:
    """Each tip that has room to swing, moving in the direction `way`. The caller checks the run-up."""
    for upper in _steps(upright, ledge, way):
        yield from _tips(upright, TIPS, ledge, upper.end(-way), upper, way)


def stair_climbs(upright: UprightBox, ledge: Ledge, way: int) -> Iterator[Climb]:
    """Each run that carries it up several short treads at once. `edge` is that of the first."""

    def onwards(edge: float, below: Ledge, tread: Ledge) -> Iterator[Climb]:
        if tread.right - tread.left < _SHORT_TREAD and below.y - tread.y <= _HIGHEST_STAIR:
            for upper in _steps(upright, tread, way):
                if tread.y - upper.y <= _HIGHEST_STAIR:
                    yield from _tips(upright, _STAIR_TIPS, ledge, edge, upper, way)
                    yield from onwards(edge, tread, upper)

    for first in _steps(upright, ledge, way):
        yield from onwards(first.end(-way), ledge, first)


def _steps(upright: UprightBox, ledge: Ledge, way: int) -> Iterator[Ledge]:
    for upper in (upper for y, row in upright.terrain.ledges.items() if y < ledge.y for upper in row):
        if upper.drops(-way) and ledge.left <= upper.end(-way) <= ledge.right:
            yield upper


def _tips(
    upright: UprightBox, tips: tuple[Tip, ...], ledge: Ledge, edge: float, upper: Ledge, way: int
) -> Iterator[Climb]:
    rise, corner = ledge.y - upper.y, upper.end(-way)
    for tip in (tip for tip in tips if rise <= tip.highest_step and way in tip.ways):
        swing = tip.size - rise + _MARGIN
        arc = ((corner + way * swing * math.sin(a), upper.y - swing * math.cos(a)) for a in _ARC)
        if all(upright.is_clear(*top, _MARGIN, _MARGIN) for top in arc):
            risk = tip.risk + _OVERSHOOT_RISK * (upper.margin(corner + way * _MAY_CARRY) < 0)
            yield Climb(upper, edge, edge - way * half_width(tip.size), tip.size, way * tip.speed, risk)
