"""What every message has."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0, lt=2**31)]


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
    seq: Count
    time_ns: Annotated[int, Meta(ge=0, lt=2**63 - 1)] = 0
    causes: tuple[Cause, ...] = ()


class Message(Struct, kw_only=True, forbid_unknown_fields=True):
    """Episodes count from 1. A message of episode 0 was typed by hand, and means "now"."""

    episode: Count = 0
    frame: Count = 0
    header: Header | None = None


class Custom(Message, kw_only=True):
    """A message of a type that only its own nodes know. On the wire, `fields` stand beside the others."""

    fields: dict[str, Any] = {}


def node_name(sender: str) -> str:
    """A sender's id is its node's name, `#`, and a mark of the process."""
    return sender.partition("#")[0]
