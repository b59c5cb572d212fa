"""The work of `gf topic pub`: reads a message, waits for someone to hear it, and sends it."""

import itertools
import logging
import sys
import time
from typing import Any

import msgspec

from geofriends.launch.cli.options import parse_fields
from geofriends.launch.graph.launcher import LAUNCHER
from geofriends.msgs import topics, wire
from geofriends.msgs.agent import Offer, Plan, Replan
from geofriends.msgs.bus.bus import Bus
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Action, Level, State, Teleop
from geofriends.msgs.graph import NodeInfo
from geofriends.msgs.log import MAX_RECORD_BYTES
from geofriends.msgs.message import Custom, Message
from geofriends.msgs.topics import Topic
from geofriends.msgs.value_table import ValueTable
from geofriends.msgs.wire import Packet
from geofriends.nodes.runtime import reading

_QUIET = 0.5  # seconds before it says that it is waiting
_INPUTS = (Level, State, Offer, Replan, Plan, Action, Teleop)


def read_message(values: str | None, topic: Topic[Any]) -> Message:
    """From YAML or JSON, as `gf topic echo` prints them. With no `values`, it reads standard input."""
    try:
        text = sys.stdin.read(MAX_RECORD_BYTES + 1) if values is None else values
        if values is None and not text.strip():
            raise UserError("nothing came on standard input")
        if len(text) > MAX_RECORD_BYTES:
            raise ValueError(f"it is longer than the limit of {MAX_RECORD_BYTES:,} characters")
        fields = _fields(text, dict[str, Any] if topic.type is Custom else topic.type)
        msgspec.msgpack.encode(fields)  # it has to fit in a message
        if fields.get("header") is not None:
            raise UserError("the header is set by the bus; leave it out")
        message = wire.from_fields(fields, topic.type)
        if isinstance(message, Plan) and message.route and message.route.get("type") == "policy":
            table = msgspec.convert(message.route, ValueTable)  # JSON has its bytes as base64
            message.route = msgspec.to_builtins(table, builtin_types=(bytes,))
    except (ValueError, OverflowError, RecursionError) as error:
        raise UserError(f"not a valid {topic.type.__name__}: {error}") from None
    return message


def _fields(text: str, annotation: Any) -> dict[str, Any]:
    if len(text) <= reading.MAX_CHARACTERS:
        return parse_fields(text, annotation)
    if text.startswith('{"'):  # far quicker than as YAML
        return msgspec.convert(reading.fit(msgspec.json.decode(text), annotation), dict[str, Any])
    return msgspec.convert(reading.read(text, annotation, MAX_RECORD_BYTES), dict[str, Any])


def publish(graph: str, topic: Topic[Any], message: Message, rate: float, times: int | None) -> None:
    with Bus(graph, "/_pub", [topic], [topics.NODES], lossy=True) as bus:
        _await_listener(bus, topic.name, topic.type in _INPUTS)
        started = time.monotonic()
        for count in itertools.islice(itertools.count(), times):
            while (wait := started + count / rate - time.monotonic()) > 0:
                bus.receive(wait)
            bus.receive(0)
            bus.publish(topic.name, message)


def _await_listener(bus: Bus, topic: str, has_input_type: bool) -> None:
    recorders: set[str] = set()  # those that record this topic

    def is_heard() -> bool:
        if any(name not in (LAUNCHER, bus.card.name) for name in bus.subscribers(topic)):
            return True
        nodes = {card.id: card for card in bus.directory.cards() if not card.hidden or card.name == LAUNCHER}
        is_known = topic in topics.TOPICS or any(topic in card.publishes for card in nodes.values())
        if has_input_type and is_known and not recorders.issuperset(nodes):
            return False  # beside other nodes, an input is meant for a node that may be yet to start
        return not recorders.isdisjoint(nodes)

    bus.await_subscribers()
    started, said = time.monotonic(), False
    while not is_heard():
        if not said and time.monotonic() - started >= _QUIET:
            logging.getLogger("gf pub").info("waiting for a subscriber to %s", topic)
            said = True
        received = bus.receive(_QUIET)
        if isinstance(received, Packet) and isinstance(node := received.message, NodeInfo):
            only = node.parameters.get("topics")
            if node.spec.kind == "recorder" and (not only or topic in only):
                recorders.add(received.header.sender)
    bus.await_subscribers()
