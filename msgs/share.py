"""The plan of `racer` for one half of a team: what it does next, whatever its partner does."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from geofriends.msgs.agent import Route
from geofriends.msgs.game import Point
from geofriends.msgs.team import MAX_TEAM_DIAMONDS, Errands, Teamwork, Track
from geofriends.msgs.value_table import ValueTable


class Station(Struct, frozen=True):
    """The circle can leap from a rectangle that stands still at this `height`, from `left` to `right`.

    It takes off at `speed` with some `jumps`, which `hardness` prices in frames. It gets on at `stop`.
    """

    left: float
    right: float
    height: float
    speed: float
    jumps: int
    hardness: float
    stop: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    def distance_to(self, x: float) -> float:
        return max(self.left - x, x - self.right, 0.0)


class Lift(Struct, tag="lift"):
    """A leap for any of the `wanted` diamonds, or to a new ledge. The likeliest station is the first.

    The circle's plan has a table that takes it onto the rectangle, and one that prices its landings.
    """

    track: Track
    stations: Annotated[list[Station], Meta(min_length=1)]
    wanted: Annotated[int, Meta(ge=0, lt=1 << MAX_TEAM_DIAMONDS)]
    tables: tuple[ValueTable, ValueTable] | None = None
    needs_catch: bool = False  # whether the circle can get on only if the rectangle slides under it

    def bears(self, x: float, sole: float) -> bool:
        """Whether a rectangle is on the track, if perhaps tilted, or tall and beyond its end."""
        return abs(sole - self.track.floor) < 20 and self.track.left - 80 < x < self.track.right + 80


class Boost(Struct, frozen=True, tag="boost"):
    """The circle waits at the foot of a step, and the tall rectangle runs over it from `x`."""

    floor: float
    top: float
    edge: float
    way: Literal[-1, 1]
    x: float

    @property
    def foot(self) -> float:
        return self.edge - self.way * 44


class Share(Route, tag="share"):
    """Its own errand ends at the `meeting`, if there is one. The partner's is only to stay out of harm.

    It plays its half of `teamwork` instead, for as long as the partner plays the other.
    """

    diamonds: Annotated[list[int], Meta(max_length=MAX_TEAM_DIAMONDS)]
    errands: Errands
    meeting: Lift | Boost | None = None
    partners_diamond: Point | None = None  # the one that it hopes the partner will catch next
    teamwork: Teamwork | None = None
