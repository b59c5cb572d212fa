"""Messages about the graph itself: who a node is, and calls to its services."""

from typing import Any

from msgspec import Struct

from geofriends.msgs.game import Role
from geofriends.msgs.message import Message


class NodeSpec(Struct, forbid_unknown_fields=True):
    """All that it takes to make a node. `planners` and `follower` are never taken from a message."""

    kind: str
    character: Role | None = None
    parameters: dict[str, Any] = {}
    remap: dict[str, str] = {}
    planners: tuple[str, ...] = ()
    follower: str = ""  # a controller's own, as file.py:Class

    @property
    def name(self) -> str:
        return f"/{self.character}/{self.kind}" if self.character else f"/{self.kind}"


class NodeInfo(Message, kw_only=True):
    """A node's first message, with the value of every parameter as it started."""

    spec: NodeSpec
    parameters: dict[str, Any] = {}
    publishes: tuple[str, ...] = ()  # topics, after remapping
    subscribes: tuple[str, ...] = ()  # * is every topic


class Crash(Message, kw_only=True):
    """A node has died. Whatever started it says so, since it may not be able to.

    `episode` and `frame` are those of the message that it was handling, if it was handling one.
    """

    node: str
    reason: str
    output: tuple[str, ...] = ()  # the last lines that it printed, such as a traceback


class Request(Message, kw_only=True):
    """A call to one of a node's services. The caller chooses `id`."""

    id: str = ""
    service: str
    arguments: dict[str, Any] = {}
    lifespan: float | None = None  # seconds from its sending, after which the node refuses it


class Reply(Message, kw_only=True):
    """The answer to the request with this `id`. The call was refused if there is an `error`."""

    id: str = ""
    value: Any = None
    error: str | None = None
