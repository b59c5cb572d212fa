"""What the two characters' flight models share."""

from typing import NamedTuple

from geofriends.msgs.game import Point
from geofriends.nodes.agents.rrt.terrain import Ledge

TICK = 0.025  # seconds in a step of the models
MAX_TICKS = 240
TRAIL_TICKS = 5
RISK_SECONDS = 20.0  # the price of a move that is as likely to fail as not


class Flight(NamedTuple):
    """A flight up to its touchdown at `x`. Braking from there ends at `rest`, which may be off the ledge."""

    ledge: Ledge
    x: float
    rest: float
    seconds: float
    diamonds: int
    risk: float  # from 0 to about 1
    trail: tuple[Point, ...]

    @property
    def cost(self) -> float:
        return self.seconds + RISK_SECONDS * self.risk
