"""Messages between a planner and its controller, and what the two show of their thinking."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from geofriends.msgs.game import Character, Move, Point, State
from geofriends.msgs.message import Message

# How a controller's notes on its plans begin. Viewers and pictures read them, also from old logs.
PLAN_TAKEN, PLAN_FAILED, PLAN_DROPPED = "new plan from ", "no plan: ", "dropped a stale plan"


class Route(Struct, tag_field="type", forbid_unknown_fields=True):
    """Base of the plan types. Each subclass has a tag, which a plan carries as its `type`."""


class Failure(Struct):
    """Why there is no plan: a short name such as `no_route`, and a sentence for people."""

    name: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.detail}"


class Offer(Message, kw_only=True):
    """A planner has started or changed. The controller answers by asking it for a plan."""


class Replan(Message, kw_only=True):
    """A request for a plan from `state`, or from the level's start if there is none."""

    reason: str = ""
    state: State | None = None


class Plan(Message, kw_only=True):
    """A `Route` as plain data, or a failure. It was made for the character at `start` on `frame`.

    `follower` plays it; with none, the route's type decides. `revision` counts the times that the planner
    node has read its code again. A plan that is already under way lists the states that it has `played`.
    """

    planner: str = ""
    follower: str = ""
    revision: int = 0
    route: dict[str, Any] | None = None
    failure: Failure | None = None
    start: Point | dict[Character, Point] | None = None  # by character, for a team
    played: tuple[State, ...] = ()
    wall_seconds: float = 0.0


class Marker(Struct):
    """Something to draw. `segments` and `boxes` take points in pairs; `labels` go with dots or boxes."""

    layer: str
    shape: Literal["path", "segments", "dots", "boxes"]
    points: list[Point]
    color: Annotated[str, Meta(pattern="^#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?$")] = "#d6336c"
    size: Annotated[float, Meta(gt=0, le=100)] = 3.0
    labels: list[str] = []


class Markers(Message, kw_only=True):
    """The picture of the latest plan. It replaces the one before."""

    planner: str = ""
    markers: list[Marker] = []


class PartnerRequest(Struct, frozen=True):
    """What an agent asks of whoever plays the other character: a few plain words, and where they apply."""

    words: Annotated[str, Meta(max_length=80)]
    mark: Point | None = None


class Insight(Struct):
    """A follower's inside: `signals` are plotted over time, and `detail` is shown as it is."""

    signals: dict[str, float] = {}
    detail: dict[str, Any] = {}
    markers: list[Marker] = []
    request: PartnerRequest | None = None


class Status(Message, kw_only=True):
    """The controller on one frame. `notes` are what happened on it, such as a correction."""

    planner: str = ""
    follower: str = ""
    plan_frame: int = 0
    move: Move | dict[Character, Move] = "none"
    notes: list[str] = []
    signals: dict[str, float] = {}
    detail: dict[str, Any] = {}
    markers: list[Marker] = []
    request: PartnerRequest | None = None
