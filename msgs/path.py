"""The RRT planner's plan: a list of typed points."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from geofriends.msgs.agent import Route
from geofriends.msgs.game import Point

PointType = Literal["turning_point", "fall", "morph", "diamond_above", "gap", "jump", "double_jump"]
ABBREVIATIONS: dict[PointType, str] = {
    "turning_point": "TP",
    "fall": "F",
    "morph": "M",
    "diamond_above": "DA",
    "gap": "G",
    "jump": "J",
    "double_jump": "DJ",
}
LETTERS = {letters: kind.replace("_", " ") for kind, letters in ABBREVIATIONS.items()}  # for a picture's key

_Diamonds = tuple[Annotated[int, Meta(ge=0)], ...]


class PathPoint(Struct, frozen=True, forbid_unknown_fields=True):
    """Where the character's centre should be, and what it does there. Omitted values follow from the type."""

    x: Annotated[float, Meta(ge=0, le=1280)]
    y: Annotated[float, Meta(ge=0, le=800)]
    type: PointType = "turning_point"
    size: Annotated[float, Meta(gt=0, le=200)] | None = None  # the rectangle's height, or the circle's radius
    velocity: Annotated[float, Meta(ge=-1000, le=1000)] | None = None  # required here; negative is leftwards
    threshold: Annotated[float, Meta(gt=0, le=1280)] | None = None  # the special move starts this near
    landing: Point | None = None  # where the centre comes down after a jump, fall or gap
    passes: _Diamonds = ()  # the level's diamonds to catch on the way here, by index
    catches: _Diamonds = ()  # and those that the special move catches


class Path(Route, tag="path"):
    points: Annotated[list[PathPoint], Meta(min_length=1)]
