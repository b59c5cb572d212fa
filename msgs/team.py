"""The plan of `racer` for a team: acts, which the two characters play one after the other."""

from typing import Annotated

from msgspec import Meta, Struct

from geofriends.msgs.agent import Route
from geofriends.msgs.game import Character
from geofriends.msgs.value_table import MAX_DIAMONDS, ValueTable

MAX_TEAM_DIAMONDS = MAX_DIAMONDS - 1  # in a value table, getting to the meeting counts as one more


class Track(Struct, frozen=True):
    """A stretch of ledge at height `floor`, on which the flat rectangle's centre can slide."""

    floor: float
    left: float
    right: float


class Mount(Struct):
    """The rectangle waits at `x`, and `table` takes the circle onto it, somewhere within `bay`."""

    track: Track
    bay: tuple[float, float]
    x: float
    table: ValueTable


class Errands(Struct, tag="errands"):
    """Each character catches its own diamonds, and then goes to where the next act starts."""

    circle: ValueTable
    rectangle: ValueTable
    mount: Mount | None = None


class Joint(Struct, tag="joint"):
    """A manoeuvre of both, at about `x`. Its `script` takes `frames`, with the rectangle from `start`.

    The circle rides in `bay` before it, and in `onward` after it. If the two part, `promised` is what their
    next value tables should say where they land.
    """

    kind: str
    track: Track
    start: float
    x: float
    script: list[float]
    frames: float
    wanted: Annotated[int, Meta(ge=0, lt=1 << MAX_TEAM_DIAMONDS)]
    bay: tuple[float, float] | None = None
    onward: tuple[float, float] | None = None
    promised: tuple[float, float] = 0.0, 0.0


class Teamwork(Route, tag="teamwork"):
    """In every set of diamonds, bit i is `diamonds[i]`, which is an index in the level.

    A character plays its value table in `alone` when its partner makes no progress.
    """

    diamonds: Annotated[list[int], Meta(max_length=MAX_TEAM_DIAMONDS)]
    acts: Annotated[list[Errands | Joint], Meta(min_length=1)]
    alone: dict[Character, ValueTable] = {}
