"""Who is in the graph, how fast each topic runs, and whom the run is waiting for."""

from collections import Counter
from typing import Any

from geofriends.msgs.agent import Plan, Replan
from geofriends.msgs.game import Action, Character, Clock, Level, State
from geofriends.msgs.graph import NodeInfo, Reply, Request
from geofriends.msgs.message import node_name
from geofriends.msgs.wire import Packet


class Census:
    def __init__(self) -> None:
        self._senders: dict[str, str | None] = {}  # by node name; None once it has died
        self._counts: Counter[str] = Counter()
        self._characters: list[Character] = []
        self._controlled: list[Character] = []  # as the simulator was told, if it was
        self._running = self._paused = False
        self._last: dict[str, tuple[int, int]] = {}  # each topic's latest episode and frame
        self._changes = 0  # of parameters, so that the page knows when to read them again
        self._changing: set[str] = set()

    def add(self, packet: Packet) -> None:
        sender, message = packet.header.sender, packet.message
        if not sender.startswith("/_"):
            self._senders[node_name(sender)] = sender
        if not isinstance(message, Request | Reply):
            self._counts[packet.topic] += 1
        match message:
            case State():
                self._running = not message.over
            case Clock():
                self._paused = message.paused
            case Level():
                self._characters = list(message.starts)
                self._changes += 1
            case NodeInfo() if message.spec.kind == "simulator":
                self._controlled = message.parameters.get("characters", [])
            case Request() if message.service == "set_parameter":
                self._changing.add(message.id)
            case Reply() if message.id in self._changing:
                self._changing.remove(message.id)
                self._changes += 1
        if isinstance(message, State | Action | Replan | Plan):
            self._last[packet.topic] = message.episode, message.frame

    def add_own(self, name: str) -> None:
        self._senders[name] = name

    def remove(self, sender: str) -> None:
        if self._senders.get(node_name(sender)) == sender:
            self._senders[node_name(sender)] = None

    def is_alive(self, name: str) -> bool:
        return bool(self._senders.get(name))

    def take(self, seconds: float) -> dict[str, Any]:
        """The graph, with the rates over the `seconds` since the last call."""
        stalled = self._running and not self._paused and not self._counts["/state"]
        awaited = self._awaited() if stalled else []
        nodes = [
            {
                "name": name,
                "alive": self.is_alive(name),
                "seen": name in self._senders,
                "awaited": name in awaited,
            }
            for name in sorted({*self._senders, *awaited})
        ]
        topics = [{"name": name, "hz": count / seconds} for name, count in sorted(self._counts.items())]
        self._counts = Counter(dict.fromkeys(self._counts, 0))
        return {"nodes": nodes, "topics": topics, "changes": self._changes}

    def _awaited(self) -> list[str]:
        never, names = (0, -1), []
        if not self.is_alive("/simulator"):
            return []
        for who in self._controlled or self._characters:
            action, asked, plan = (
                self._last.get(f"/{who}/{topic}", never) for topic in ("action", "replan", "plan")
            )
            if action < self._last["/state"]:
                planning = self.is_alive(f"/{who}/controller") and (asked > plan or plan == never)
                names.append(f"/{who}/{'planner' if planning else 'controller'}")
        return names
