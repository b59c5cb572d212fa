"""Calls a node's service from outside the graph."""

import time
from typing import Any

from geofriends.msgs import topics
from geofriends.msgs.bus.bus import Bus, Left
from geofriends.msgs.bus.directory import Card
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.graph import Reply, Request
from geofriends.msgs.wire import Packet

CALLER = "/_call"

_STARTING = 2.0  # seconds for a node that may just be starting


class Refused(UserError):
    """The node answered with an error."""


def call(graph: str, node: str, service: str, arguments: dict[str, Any], timeout: float) -> Any:
    """The service's answer. A refusal is raised as `Refused`."""
    requests, replies = topics.REQUEST.under(node), topics.REPLY.under(node)
    with Bus(graph, CALLER, [requests], [replies]) as bus:
        deadline = time.monotonic() + timeout
        server = _find(bus, node)
        if not server.services:
            raise UserError(f"{node} has no services or parameters")
        bus.await_listeners([requests.name], timeout)
        bus.publish(requests.name, Request(id=bus.card.id, service=service, arguments=arguments))
        while (left := deadline - time.monotonic()) > 0:
            received = bus.receive(left)
            if received == Left(server.id):
                raise UserError(f"{node} ended before it answered")
            reply = received.message if isinstance(received, Packet) else None
            if isinstance(reply, Reply) and reply.id == bus.card.id:
                if reply.error is not None:
                    raise Refused(f"{node}: {reply.error}")
                return reply.value
    raise UserError(f"{node} did not answer within {timeout:g} s; it may still act on the request")


def _find(bus: Bus, node: str) -> Card:
    deadline = time.monotonic() + _STARTING
    while not (card := next((peer for peer in bus.peers.values() if peer.name == node), None)):
        if (left := deadline - time.monotonic()) <= 0:
            names = [peer.name for peer in bus.peers.values() if not peer.hidden]
            raise unknown(f"node in the graph {bus.directory.graph!r}", node, names)
        bus.receive(left)
    return card
