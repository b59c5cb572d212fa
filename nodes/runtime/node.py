"""The base of every node: callbacks on typed topics, parameters and services."""

import inspect
import logging
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec import Struct

from geofriends.msgs import topics
from geofriends.msgs.errors import FatalError, UserError, unknown
from geofriends.msgs.game import Role
from geofriends.msgs.graph import NodeSpec, Reply, Request
from geofriends.msgs.message import Event, Message
from geofriends.msgs.topics import M, Topic
from geofriends.msgs.wire import Packet
from geofriends.nodes.runtime.parameters import Parameters
from geofriends.nodes.runtime.reading import fit

T = TypeVar("T")

LATER = object()  # returned by a service that will reply by itself


class Port(Protocol):
    """A node's only way to the outside, so that it runs alike over ZeroMQ, in one process or from a log."""

    def publish(self, topic: Topic[M], message: M) -> None: ...

    def wanted(self, topic: Topic[Any]) -> bool:
        """Whether anyone listens."""

    def set_alarm(self, seconds: float) -> None:
        """Asks for one `alarm` event, this long after the last one was due."""

    def next_episode(self) -> int:
        """A number that no episode in this graph has had."""

    def consult(self, outside: Callable[[], T], answer_type: Any) -> T:
        """Calls `outside`, which may read files, and keeps its answer for replays.

        A callback must do this, and `next_episode`, before it publishes: a replay has only the answers that
        came with the callback's first message.
        """


class Node:
    """Its outputs must be a function of its inputs and their order: no wall clock, no unseeded chance."""

    port: Port
    request: Request  # the one being served
    lossy = False  # whether it would rather skip messages than hold up their publishers
    tap: Callable[[Packet], None] | None = None  # if set, it is shown every message in the graph
    interruptible = True  # whether a signal may end it in the middle of a callback
    finished = False  # set it to end the node

    def __init__(self, spec: NodeSpec, parameter_groups: Mapping[str, Struct]) -> None:
        self.spec, self.name = spec, spec.name
        self.log = logging.getLogger(self.name)
        spellings = spec.kind, self.name.removeprefix("/"), self.name
        self.parameters = Parameters(parameter_groups, spellings).changed(spec.parameters)
        self.publications: list[Topic[Any]] = []
        self.subscriptions: dict[Topic[Any], Callable[[Any], None]] = {}
        self.services: dict[str, Callable[..., Any]] = {
            "list_parameters": self.list_parameters,
            "get_parameter": self.get_parameter,
            "set_parameter": self.set_parameter,
            "check_parameters": self.check_parameters,
            "set_parameters_atomically": self.set_parameters_atomically,
        }
        self._replies = self.advertise(topics.REPLY.under(self.name))
        self.subscriptions[topics.REQUEST.under(self.name)] = self._serve

    def advertise(self, topic: Topic[M]) -> Topic[M]:
        self.publications.append(topic)
        return topic

    def start(self) -> None:
        """Called once, when the node can publish."""

    def stop(self) -> None:
        """Called once, at the end of a node that has started."""

    def on_event(self, event: Event) -> None:
        """An alarm rang, or a peer left."""

    def waiting_for(self) -> str | None:
        """What the node cannot go on without, in words."""
        return None

    def list_parameters(self) -> list[dict[str, Any]]:
        """Every parameter with its value, type and range."""
        return self.parameters.describe()

    def get_parameter(self, name: str) -> Any:
        """One parameter's value."""
        return self.parameters.values()[self.parameters.full_names(name)[0]]

    def set_parameter(self, name: str, value: Any) -> Any:
        """Changes one parameter, between two frames."""
        return self.set_parameters_atomically({name: value})

    def check_parameters(self, values: dict[str, Any]) -> dict[str, Any]:
        """Gives those of the values that would be changes, or refuses them. It sets nothing."""
        return self.parameters.changes(values)

    def set_parameters_atomically(self, values: dict[str, Any]) -> Any:
        """Changes several parameters between two frames: all of them, or none."""
        return self.reconfigure(self.parameters.changed(values))

    def reconfigure(self, parameters: Parameters) -> Any:
        """Takes changed parameters into use, or refuses them with a `UserError`."""
        self.parameters = parameters

    def reply(self, request: Request, value: Any = None, error: str | None = None) -> None:
        self.port.publish(self._replies, Reply(id=request.id, value=value, error=error))

    def _serve(self, request: Request) -> None:
        self.request = request
        try:
            if request.lifespan is not None and self.port.consult(partial(_has_expired, request), bool):
                raise UserError("it was halted or busy for too long, so the request was dropped")
            if request.service not in self.services:
                raise unknown("service", request.service, self.services)
            value = _bind(self.services[request.service], request.arguments)()
        except UserError as error:
            self.reply(request, error=str(error))
            if isinstance(error, FatalError):
                raise
        else:
            if value is not LATER:
                self.reply(request, value)


def role_in(spec: NodeSpec) -> Role:
    if spec.character is None:
        raise UserError(f"a {spec.kind} needs a character")
    return spec.character


def sender_of(message: Message) -> str:
    return message.header.sender if message.header else ""


def _has_expired(request: Request) -> bool:
    sent = request.header.time_ns if request.header else 0
    return sent > 0 and (time.time_ns() - sent) / 1e9 > (request.lifespan or 0)


def _bind(service: Callable[..., Any], arguments: dict[str, Any]) -> Callable[[], Any]:
    """Checks a request's arguments against the service's own signature."""
    signature = inspect.signature(service, eval_str=True)
    try:
        signature.bind(**arguments)
        hints = {
            name: p.annotation for name, p in signature.parameters.items() if p.annotation is not p.empty
        }
        types = dict.fromkeys(arguments, Any) | hints
        typed = {name: msgspec.convert(fit(v, types[name]), types[name]) for name, v in arguments.items()}
    except (TypeError, ValueError, RecursionError) as error:
        takes = ", ".join(signature.parameters) or "no arguments"
        raise UserError(f"{error}; the service takes: {takes}") from None
    return partial(service, **typed)
