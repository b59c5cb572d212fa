"""The plan of `racer` for a team: acts, which the two characters play one after the other."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from geofriends.msgs.agent import Route
from geofriends.msgs.game import Character
from geofriends.msgs.value_table import MAX_DIAMONDS, ValueTable

MAX_TEAM_DIAMONDS = MAX_DIAMONDS - 1  # in a value table, getting to the meeting counts as one more


class Track(Struct, frozen=True):
    """A stretch of ledge at height `floor`, on which the flat rectangle's centre can slide."""

    floor: float
    left: float
    right: float


class Mount(Struct, tag="mount"):
    """The rectangle waits at `x`, and `table` takes the circle onto it, somewhere within `bay`."""

    track: Track
    bay: tuple[float, float]
    x: float
    table: ValueTable = field(name="policy")  # as logs have it


class Boost(Struct, frozen=True, tag="boost"):
    """The circle waits at the foot of a step, and the rectangle runs over it from `x`."""

    floor: float
    top: float
    edge: float
    way: Literal[-1, 1]
    x: float


class Errands(Struct, tag="errands"):
    """Each character catches its own diamonds, and then goes to the meeting."""

    circle: ValueTable
    rectangle: ValueTable
    meeting: Mount | Boost | None = None


class Leap(Struct, tag="leap"):
    """The circle rides to about `x`, and goes from there for the `wanted` diamonds and the next act.

    `frames_after` is what the circle's next value table should promise where it lands.
    """

    track: Track
    x: float
    height: float
    wanted: Annotated[int, Meta(ge=0, lt=1 << MAX_TEAM_DIAMONDS)]
    frames_after: float = 0.0


class Teamwork(Route, tag="teamwork"):
    """In every set of diamonds, bit i is `diamonds[i]`, which is an index in the level.

    A character plays its value table in `alone` when its partner makes no progress.
    """

    diamonds: Annotated[list[int], Meta(max_length=MAX_TEAM_DIAMONDS)]
    acts: Annotated[list[Errands | Leap], Meta(min_length=1)]
    alone: dict[Character, ValueTable] = {}
