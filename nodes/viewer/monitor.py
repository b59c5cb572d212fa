"""Who is in the graph, how each node stands, which topics join them, and how fast those run."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from geofriends.msgs.bus.directory import Card
from geofriends.msgs.game import Clock, Level
from geofriends.msgs.graph import Crash, NodeInfo, NodeSpec, Reply, Request
from geofriends.msgs.message import Heard, node_name
from geofriends.msgs.wire import Packet
from geofriends.nodes.viewer.marks import changes_in

_NEEDED = ("simulator", "planner", "controller")  # any other kind of node may end without harm


@dataclass
class _Node:
    id: str = ""
    state: str = "running"
    spec: NodeSpec = field(default_factory=lambda: NodeSpec(kind=""))
    reason: str = ""  # why it died
    revision: int = 0  # of its parameters, so that the page knows when to read them again
    declared: bool = False  # whether its topics are all known; if not, its messages tell of them
    publishes: set[str] = field(default_factory=set)
    subscribes: set[str] = field(default_factory=set)

    def declare(self, publishes: Collection[str], subscribes: Collection[str]) -> None:
        self.publishes, self.subscribes, self.declared = set(publishes), set(subscribes), True


class GraphMonitor:
    def __init__(self) -> None:
        self._nodes: dict[str, _Node] = {}  # by name
        self._processes: dict[str, _Node] = {}  # by id: a node that has been started again has several
        self._counts: Counter[str] = Counter()
        self._rates: dict[str, float] = {}
        self._harmless: set[str] = set()  # open requests that change no parameter
        self._paused = False

    def add(self, packet: Packet) -> None:
        self._counts[packet.topic] += 1
        node = self._process(packet.header.sender)
        if not node.declared:
            node.publishes.add(packet.topic)
            node.subscribes.update(cause.topic for cause in packet.header.causes if isinstance(cause, Heard))
        match message := packet.message:
            case Clock() if message.paused != self._paused:
                self._paused = message.paused
                node.revision += 1
            case Level():
                node.revision += 1
            case NodeInfo():
                node.spec = message.spec
                if message.publishes:
                    node.declare(message.publishes, message.subscribes)
                if message.spec.kind == "simulator" and packet.header.seq == 1:  # a new launch
                    self._nodes = {name: each for name, each in self._nodes.items() if self.is_alive(name)}
            case Request() if not changes_in(message):
                self._harmless.add(message.id)
            case Reply() if message.id in self._harmless:
                self._harmless.remove(message.id)
            case Reply():  # also to a request that the viewer has missed
                node.revision += 1
            case Crash() if node.spec.kind != "player":  # whose crashes are another run's
                dead = self._nodes.setdefault(message.node, _Node())
                dead.state, dead.reason = "dead", message.reason

    def add_card(self, card: Card) -> None:
        self._process(card.id).declare(card.publishes, card.subscribes)

    def remove(self, sender: str) -> None:
        if (node := self._processes.get(sender)) and node.state == "running":
            node.state = "dead" if node.spec.kind in _NEEDED else "ended"

    def is_alive(self, name: str) -> bool:
        return name in self._nodes and self._nodes[name].state == "running"

    def spec_of(self, name: str) -> NodeSpec:
        return self._nodes.get(name, _Node()).spec

    def publisher_of(self, topic: str) -> str | None:
        """A live one, if there is one."""
        names = [name for name, node in self._nodes.items() if topic in node.publishes]
        return max(names, key=self.is_alive, default=None)

    def measure(self, seconds: float) -> None:
        """Takes the topics' rates over the `seconds` since the last call."""
        self._rates = {name: round(count / seconds, 2) for name, count in self._counts.items()}
        self._counts = Counter(dict.fromkeys(self._counts, 0))

    def snapshot(self, awaited: Collection[str] = (), activities: Mapping[str, str] = {}) -> dict[str, Any]:
        """`activities` say more of running nodes, such as that one is compiling."""
        nodes = {name: _Node(state="not started") for name in awaited} | self._nodes
        described = [
            {
                "name": name,
                "id": node.id,
                "kind": node.spec.kind,
                "agent": node.spec.character,
                "alive": self.is_alive(name),
                "state": activities.get(name, node.state) if self.is_alive(name) else node.state,
                "reason": node.reason,
                "awaited": name in awaited,
                "revision": node.revision,
                "publishes": sorted(node.publishes),
                "subscribes": sorted(node.subscribes),
            }
            for name, node in sorted(nodes.items())
        ]
        return {"nodes": described, "rates": self._rates}

    def _process(self, sender: str) -> _Node:
        if sender.startswith("/_"):  # a tool, which is not shown
            return _Node()
        if sender not in self._processes:
            self._processes[sender] = self._nodes[node_name(sender)] = _Node(sender)
        return self._processes[sender]
