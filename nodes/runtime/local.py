"""Runs nodes together in one process, with no sockets and no waiting."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from geofriends.msgs import topics
from geofriends.msgs.graph import NodeSpec, Reply, Request
from geofriends.msgs.message import Event, Header, Message
from geofriends.msgs.topics import M, Topic
from geofriends.nodes.runtime.host import Host
from geofriends.nodes.runtime.kinds import make_node
from geofriends.nodes.runtime.node import Node

Tap = Callable[[str, Message], None]


class LocalGraph:
    """Messages are delivered one at a time, in the order of their publication."""

    def __init__(self, specs: Iterable[NodeSpec], tap: Tap | None = None) -> None:
        """`tap` is shown every message, as a recorder would be."""
        self.tap = tap
        self.queue: deque[tuple[Callable[[Any], None], Any]] = deque()
        self.listeners: dict[str, list[Callable[[Any], None]]] = defaultdict(list)
        self.hosts = {spec.name: _LocalHost(make_node(spec), self) for spec in specs}
        self.on_turn: Callable[[str], None] | None = None  # is told each node's name before that node runs
        self._owners: dict[Callable[[Any], None], str] = {}
        self._published = 0
        for name, host in self.hosts.items():
            deliveries = {topic: partial(host.deliver, topic.name) for topic in host.subscriptions}
            for topic, deliver in deliveries.items():
                self.listen(topic, deliver)
            start = partial(Host.start)
            self._owners |= dict.fromkeys((start, host.notify, *deliveries.values()), name)
            self.queue.append((start, host))

    def listen(self, topic: Topic[M], callback: Callable[[M], None]) -> None:
        self.listeners[topic.name].append(callback)

    def publish(self, topic: Topic[M], message: M) -> None:
        """Sends a message from outside the nodes."""
        self._published += 1
        message.header = Header("/outside", self._published)
        self.send(topic.name, message)

    def call(self, node: str, service: str, **arguments: Any) -> Reply:
        """Calls a service, and runs the graph until it has answered."""
        replies: list[Reply] = []
        topic = topics.REPLY.under(node)
        self.listen(topic, replies.append)
        self.publish(topics.REQUEST.under(node), Request(service=service, arguments=arguments))
        self.run(until=lambda: bool(replies))
        self.listeners[topic.name].pop()
        return replies[0]

    def send(self, topic: str, message: Message) -> None:
        if self.tap:
            self.tap(topic, message)
        for listener in self.listeners.get(topic, ()):
            self.queue.append((listener, message))

    def run(self, until: Callable[[], bool] | None = None) -> None:
        """Runs until nothing is left to deliver, which is when the level is over or paused."""
        queue = self.queue
        while queue and not (until and until()):
            callback, argument = queue.popleft()
            if self.on_turn and callback in self._owners:
                self.on_turn(self._owners[callback])
            callback(argument)


class _LocalHost(Host):
    def __init__(self, node: Node, graph: LocalGraph) -> None:
        super().__init__(node, node.name)
        self._graph = graph

    def send(self, topic: str, message: Message) -> None:
        self._graph.send(topic, message)

    def has_listener(self, topic: str) -> bool:
        return self._graph.tap is not None or bool(self._graph.listeners.get(topic))

    def set_alarm(self, seconds: float) -> None:
        self._graph.queue.append((self.notify, Event("alarm")))
