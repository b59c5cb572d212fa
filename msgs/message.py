"""What every message has."""

from typing import Any, Literal

from msgspec import Struct


class Heard(Struct, frozen=True, array_like=True, tag="heard", gc=False):
    """A message that a node took in."""

    sender: str
    topic: str
    seq: int


class Event(Struct, frozen=True, array_like=True, tag="event"):
    """An input that is no message: a timer, a peer that `left`, the `answer` of the file system."""

    kind: Literal["alarm", "left", "answer"]
    value: Any = None


Cause = Heard | Event


class Header(Struct, gc=False):
    """Set by the bus. `causes` are the sender's inputs, in order, since its last message."""

    sender: str
    seq: int
    time_ns: int = 0
    causes: tuple[Cause, ...] = ()


class Message(Struct, kw_only=True, forbid_unknown_fields=True):
    """Episodes count from 1. A message of episode 0 was typed by hand, and means "now"."""

    episode: int = 0
    frame: int = 0
    header: Header | None = None
