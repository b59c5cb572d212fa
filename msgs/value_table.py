"""The plan of `racer`: how long the level takes to finish, from every state that it can stand in."""

from typing import Annotated

from msgspec import Meta

from geofriends.msgs.agent import Route

MAX_DIAMONDS = 60  # in one plan, since a set of them is one integer
MAX_STAGES = 64


class ValueTable(Route, tag="policy"):  # the tag is as logs have it
    """`values` is a little-endian float32 table of frames to go, a row a node and a column a stage."""

    spacing: Annotated[float, Meta(ge=4, le=1200)]  # px between the lattice's columns
    lost_frames: Annotated[float, Meta(gt=0, le=1e6)]  # the price of a diamond that is never caught
    diamonds: Annotated[list[int], Meta(max_length=MAX_DIAMONDS)]  # their indices in the level
    stages: Annotated[list[int], Meta(max_length=MAX_STAGES)]  # sets left to catch; bit i is `diamonds[i]`
    nodes: bytes  # each row's place in the lattice, as little-endian int32
    values: bytes
