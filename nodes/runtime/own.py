"""The base of a user's own node, with the method names of rclpy. docs/nodes.md has an example."""

import functools
import inspect
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic

from msgspec import Struct

from geofriends.msgs.bus import client
from geofriends.msgs.errors import FatalError, UserError
from geofriends.msgs.graph import NodeSpec, Request
from geofriends.msgs.message import Event, Message
from geofriends.msgs.plain import plain, typed
from geofriends.msgs.topics import TOPICS, TYPES, M, Topic, topic_name, typed_topic
from geofriends.nodes.runtime.node import Node


class NoSettings(Struct):
    pass


@dataclass(frozen=True)
class Publisher(Generic[M]):
    node: Node
    topic: Topic[M]

    def publish(self, message: M) -> None:
        """Raises if a field has the wrong type, since a subscriber could only drop such a message."""
        if not isinstance(message, self.topic.type):
            raise TypeError(
                f"{self.topic.name} takes {self.topic.type.__name__}, not {type(message).__name__}"
            )
        if not hasattr(self.node, "port"):
            raise UserError(f"cannot publish on {self.topic.name} in setup(); do it in start() or a callback")
        self.node.port.publish(self.topic, typed(plain(message), self.topic.type))


@dataclass
class _Timer:
    period: float
    callback: Callable[[], object]
    due: float = 0.0  # it first rings one period after the node has started


class OwnNode(Node):
    """Give a subclass a `name`, and write `setup`. Its callbacks run one at a time, in one thread."""

    parameter_type: ClassVar[type[Struct]] = NoSettings  # its fields, each with a default, are the parameters

    def __init__(self, spec: NodeSpec, graph: str) -> None:
        super().__init__(spec, {"": self.parameter_type()})
        self._graph = graph
        self._timers: list[_Timer] = []
        for hook in (self.setup, self.start, self.stop):
            _plain(hook)
        self.setup()

    def setup(self) -> None:
        """Called once, before the node joins the graph: create its publishers, subscriptions and services."""

    @property
    def settings(self) -> Any:
        """The parameters as they are now, as an instance of `parameter_type`."""
        return self.parameters.groups[""]

    def create_publisher(self, kind: type[M], topic: str) -> Publisher[M]:
        return Publisher(self, self.advertise(self._topic(kind, topic)))

    def create_subscription(self, kind: type[M], topic: str, callback: Callable[[M], Any]) -> None:
        if any(each.name == topic_name(topic) for each in self.subscriptions):
            raise UserError(f"{self.name} already subscribes to {topic}; do both things in one callback")
        self.subscriptions[self._topic(kind, topic)] = _plain(callback)

    def create_service(self, name: str, callback: Callable[..., Any]) -> None:
        """The callback's arguments are the request, and what it returns is the answer."""
        self._check_in_setup()
        if not name.isidentifier() or name in self.services:
            raise UserError(f"{name!r} cannot name a service: it must be one word, and not taken")
        self.services[name] = _plain(callback)

    def create_timer(self, seconds: float, callback: Callable[[], object]) -> None:
        """Calls back this often, by the wall clock."""
        self._check_in_setup()
        if not 0 < seconds < math.inf:
            raise UserError(f"a timer's period must be a positive number of seconds, not {seconds}")
        self._timers.append(_Timer(seconds, _plain(callback)))

    def call(self, service: str, /, timeout: float = 60.0, **arguments: Any) -> Any:
        """Calls another node's service, such as /simulator/pause, and waits for the answer."""
        node, _, name = topic_name(service).rpartition("/")
        if node in ("", self.name):
            raise UserError(f"{service} is not another node's service, as /simulator/pause is")
        return client.call(self._graph, node, name, plain(arguments), timeout)

    def reply(self, request: Request, value: Any = None, error: str | None = None) -> None:
        super().reply(request, plain(value), error)

    def on_event(self, event: Event) -> None:
        if event.kind == "alarm":
            self.run_timers()

    def run_timers(self) -> None:
        """Runs those that are due, and asks to be woken for the next."""
        for timer in self._timers:
            now = time.monotonic()
            if not timer.due:
                timer.due = now + timer.period
            elif now >= timer.due:
                timer.due += timer.period * (1 + (now - timer.due) // timer.period)  # skips what it missed
                timer.callback()
        if self._timers:
            self.port.set_alarm(max(0, min(timer.due for timer in self._timers) - time.monotonic()))

    def _topic(self, kind: type[M], name: str) -> Topic[M]:
        self._check_in_setup()
        if not (isinstance(kind, type) and issubclass(kind, Message)):
            raise UserError(f"{kind!r} is not a subclass of Message; give the type first, and then the topic")
        if TYPES.get(kind.__name__, kind) is not kind:
            raise UserError(f"geofriends has a message type named {kind.__name__}; give yours another name")
        topic = typed_topic(topic_name(name), kind)
        if (known := TOPICS.get(topic.name)) and known.type is not kind:
            raise UserError(f"{topic.name} carries {known.type.__name__}, not {kind.__name__}")
        return topic

    def _check_in_setup(self) -> None:
        if hasattr(self, "port"):
            raise UserError("create publishers, subscriptions, services and timers in setup()")


def _plain(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Refuses a callback whose body a call would not run. A lambda hides that until it is called."""
    if not callable(callback):
        raise UserError(f"a callback must be a function, not {callback!r}; leave out the () after its name")
    name = getattr(callback, "__name__", "a callback")
    advice = f"{name} is async, but a node has no event loop; write it with a plain def"
    for function in (callback, type(callback).__call__):
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise UserError(advice)
        if inspect.isgeneratorfunction(function):
            raise UserError(f"{name} has a yield, so calling it would not run it")

    @functools.wraps(callback)
    def checked(*arguments: Any, **named: Any) -> Any:
        if inspect.iscoroutine(answer := callback(*arguments, **named)):
            answer.close()
            raise FatalError(advice.replace(name, answer.__name__, 1))
        return answer

    return checked
