"""Puts messages from several senders in an order in which every cause precedes its effect."""

import math
from collections import deque
from collections.abc import Iterator

from geofriends.msgs.message import Heard
from geofriends.msgs.wire import Packet


class CausalOrder:
    def __init__(self) -> None:
        self._queues: dict[str, deque[tuple[float, Packet]]] = {}
        self._released: dict[tuple[str, str], int] = {}

    def add(self, packet: Packet, now: float) -> None:
        sender = packet.header.sender
        (self._queues.get(sender) or self._queues.setdefault(sender, deque())).append((now, packet))

    def release(self, give_up_before: float) -> Iterator[Packet]:
        """All that is ready. A cause may never come, so what arrived before that time stops waiting."""
        queues, released = self._queues, self._released
        while queues:
            # Of the senders whose next message is ready, the one that sent it first.
            chosen, earliest = None, math.inf
            for queue in queues.values():
                if (sent := queue[0][1].header.time_ns) < earliest and self._is_ready(queue[0][1]):
                    chosen, earliest = queue, sent
            if chosen is None:
                if min(queue[0][0] for queue in queues.values()) >= give_up_before:
                    return
                chosen = min(queues.values(), key=lambda queue: queue[0][1].header.time_ns)
            _, packet = chosen.popleft()
            released[packet.header.sender, packet.topic] = packet.header.seq
            if not chosen:
                del queues[packet.header.sender]
            yield packet

    def _is_ready(self, packet: Packet) -> bool:
        for cause in packet.header.causes:
            if isinstance(cause, Heard) and self._released.get((cause.sender, cause.topic), 0) < cause.seq:
                return False
        return True
