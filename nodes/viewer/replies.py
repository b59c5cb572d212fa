"""A reply comes from another process than its request does, and so may arrive first."""

from geofriends.msgs.graph import Reply, Request
from geofriends.msgs.wire import Packet

_KEPT = 100


class ReplyOrder:
    """Tells of such a reply at once, as its request may never come, and again after that request."""

    def __init__(self) -> None:
        self._replies: dict[str, Packet] = {}  # the latest, by request

    def add(self, packet: Packet) -> list[Packet]:
        match packet.message:
            case Reply(id=key):
                self._replies[key] = packet
                if len(self._replies) > _KEPT:
                    del self._replies[next(iter(self._replies))]
            case Request(id=key) if early := self._replies.pop(key, None):
                if early.header.time_ns >= packet.header.time_ns:  # and not to an older request with this id
                    return [packet, early]
        return [packet]
