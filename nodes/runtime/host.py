"""What every way of running a node shares: remapping, headers, and the record of its inputs."""

import itertools
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from geofriends.msgs import topics
from geofriends.msgs.bus.directory import EVERYTHING
from geofriends.msgs.errors import unknown
from geofriends.msgs.graph import NodeInfo
from geofriends.msgs.message import Cause, Event, Header, Heard, Message
from geofriends.msgs.roster import remapping
from geofriends.msgs.topics import M, Topic
from geofriends.nodes.runtime.node import Node

T = TypeVar("T")

_MAX_CAUSES = 1000  # a node that only listens reports its inputs after this many


class Host:
    """A node's `Port`, less the transport: subclasses say how to `send`."""

    def __init__(self, node: Node, sender: str) -> None:
        self.node, self.sender = node, sender
        node.port = self
        own = [topic.name for topic in (*node.publications, *node.subscriptions)]
        remap = remapping(node.spec)
        for name in remap:
            if name not in own:
                raise unknown(f"topic of {node.name}", name, own)
        self._names = {name: remap.get(name, name) for name in (*own, topics.NODES.name)}
        self.publications = [self._remapped(topic) for topic in (*node.publications, topics.NODES)]
        self.subscriptions = [self._remapped(topic) for topic in node.subscriptions]
        self._callbacks = {self._names[topic.name]: call for topic, call in node.subscriptions.items()}
        self._sent: Counter[str] = Counter()
        self._episodes = itertools.count(1)
        self._causes: list[Cause] = []
        self._first_parameters = node.parameters.values()

    def send(self, topic: str, message: Message) -> None:
        raise NotImplementedError

    def has_listener(self, topic: str) -> bool:
        raise NotImplementedError

    def set_alarm(self, seconds: float) -> None:
        raise NotImplementedError

    def count_episode(self) -> int:
        return next(self._episodes)

    def next_episode(self) -> int:
        return self.consult(self.count_episode, int)

    def start(self) -> None:
        self._announce()
        self.node.start()

    def deliver(self, topic: str, message: Message) -> None:
        if header := message.header:
            self._causes.append(Heard(header.sender, topic, header.seq))
        self._callbacks[topic](message)
        if len(self._causes) >= _MAX_CAUSES:
            self._announce()

    def notify(self, event: Event) -> None:
        self._causes.append(event)
        self.node.on_event(event)

    def publish(self, topic: Topic[M], message: M) -> None:
        name = self._names[topic.name]
        seq = self._sent[name] = self._sent[name] + 1
        message.header = Header(self.sender, seq, time.time_ns(), tuple(self._causes))
        self._causes.clear()
        self.send(name, message)

    def wanted(self, topic: Topic[Any]) -> bool:
        return self.has_listener(self._names[topic.name])

    def consult(self, outside: Callable[[], T], answer_type: Any) -> T:
        answer = outside()
        self._causes.append(Event("answer", msgspec.to_builtins(answer)))
        return answer

    def _announce(self) -> None:
        info = NodeInfo(
            spec=self.node.spec,
            parameters=self._first_parameters,
            publishes=tuple(topic.name for topic in self.publications),
            subscribes=(EVERYTHING,) if self.node.tap else tuple(topic.name for topic in self.subscriptions),
        )
        self.publish(topics.NODES, info)

    def _remapped(self, topic: Topic[M]) -> Topic[M]:
        return Topic(self._names[topic.name], topic.type, topic.latched)
