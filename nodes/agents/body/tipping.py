"""How the rectangle gets onto a step: it runs into it tall, and tips over."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from geofriends.nodes.agents.body.rectangle import half_width
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.nodes.agents.body.upright import TALL, UprightBox

CARRIES = 100.0  # px past the edge of the step at which it usually stops
_MAY_CARRY = 140.0
_OVERSHOOT_RISK = 0.3
_MARGIN = 4.0  # px
_ARC = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25)  # radians from upright at which its top must be clear


class Tip(NamedTuple):
    highest_step: float
    size: float
    speed: float
    risk: float


# What it takes to tip onto a step, from trials in the simulator. Slower rows are for short run-ups.
TIPS = (
    Tip(18, 100.0, 170.0, 0.05),
    Tip(34, 140.0, 150.0, 0.03),
    Tip(50, TALL, 130.0, 0.0),
    Tip(50, TALL, 70.0, 0.05),
    Tip(66, TALL, 180.0, 0.05),
    Tip(66, TALL, 110.0, 0.15),
    Tip(82, TALL, 290.0, 0.6),
    Tip(82, TALL, 220.0, 1.0),
)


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
    for upper in (upper for row in upright.terrain.ledges.values() for upper in row):
        edge, rise = upper.end(-way), ledge.y - upper.y
        if not (upper.drops(-way) and ledge.left <= edge <= ledge.right):
            continue
        for tip in (tip for tip in TIPS if 0 < rise <= tip.highest_step):
            swing = tip.size - rise + _MARGIN
            arc = ((edge + way * swing * math.sin(a), upper.y - swing * math.cos(a)) for a in _ARC)
            if all(upright.is_clear(*top, _MARGIN, _MARGIN) for top in arc):
                risk = tip.risk + _OVERSHOOT_RISK * (upper.margin(edge + way * _MAY_CARRY) < 0)
                yield Climb(upper, edge, edge - way * half_width(tip.size), tip.size, way * tip.speed, risk)
