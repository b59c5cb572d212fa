"""Who is in the graph, how fast each topic runs, and whom the run is waiting for."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from geofriends.msgs import topics
from geofriends.msgs.agent import Plan, Replan
from geofriends.msgs.game import Action, Character, Clock, Level, Role, State
from geofriends.msgs.graph import NodeInfo, NodeSpec, Reply, Request
from geofriends.msgs.message import node_name
from geofriends.msgs.roster import Roster, remapping
from geofriends.msgs.wire import Packet

_NEVER = (0, -1)  # as an episode and a frame


class GraphMonitor:
    def __init__(self, *own_nodes: str) -> None:
        self.roster = Roster()
        self._specs: dict[str, NodeSpec] = {}  # of the nodes that have announced themselves
        self._senders: dict[str, str | None] = {name: name for name in own_nodes}  # ids; None once dead
        self._counts: Counter[str] = Counter()
        self._characters: list[Character] = []
        self._controlled: list[Character] = []  # as the simulator was told, if it was
        self._running = self._paused = False
        self._now = _NEVER
        self._acted: dict[str, tuple[int, int]] = {}  # by topic
        self._planning: dict[tuple[type, Role | None], tuple[int, int]] = {}  # by type and agent
        self._changes = 0  # of parameters, so that the page knows when to read them again
        self._changing: set[str] = set()

    def add(self, packet: Packet) -> None:
        sender, message = packet.header.sender, packet.message
        if not sender.startswith("/_"):
            self._senders[node_name(sender)] = sender
        if not isinstance(message, Request | Reply):
            self._counts[packet.topic] += 1
        when = message.episode, message.frame
        match message:
            case State():
                self._now, self._running = when, not message.over
            case Action():
                self._acted[packet.topic] = when
            case Replan() | Plan():
                self._planning[type(message), self.roster.agent_of(packet.topic)] = when
            case Clock():
                self._paused = message.paused
            case Level():
                self._characters = list(message.starts)
                self._changes += 1
            case NodeInfo(spec=spec):
                self.roster.add(spec)
                self._specs[spec.name] = spec
                if spec.kind == "simulator":
                    self._controlled = message.parameters.get("characters", [])
            case Request() if message.service.startswith("set_parameter"):
                self._changing.add(message.id)
            case Reply() if message.id in self._changing:
                self._changing.remove(message.id)
                self._changes += 1

    def remove(self, sender: str) -> None:
        if self._senders.get(node_name(sender)) == sender:
            self._senders[node_name(sender)] = None

    def is_alive(self, name: str) -> bool:
        return bool(self._senders.get(name))

    def snapshot(self, seconds: float) -> dict[str, Any]:
        """The graph, with the rates over the `seconds` since the last call."""
        stalled = self._running and not self._paused and not self._counts["/state"]
        awaited = set(self._awaited()) if stalled and self.is_alive("/simulator") else set()
        nodes = [self._describe(name, name in awaited) for name in sorted({*self._senders, *awaited})]
        rates = [{"name": name, "hz": count / seconds} for name, count in sorted(self._counts.items())]
        self._counts = Counter(dict.fromkeys(self._counts, 0))
        return {"nodes": nodes, "topics": rates, "players": self.roster.players, "changes": self._changes}

    def _describe(self, name: str, awaited: bool) -> dict[str, Any]:
        spec = self._specs.get(name, NodeSpec(kind=""))
        life = {"alive": self.is_alive(name), "seen": name in self._senders, "awaited": awaited}
        return {"name": name, "kind": spec.kind, "agent": spec.character} | life

    def _awaited(self) -> Iterator[str]:
        renamed = remapping(self._specs.get("/simulator", NodeSpec("simulator")))
        for character in self._controlled or self._characters:
            topic = topics.ACTION.under(character).name
            if self._acted.get(renamed.get(topic, topic), _NEVER) < self._now:
                agent = self.roster.players.get(character, character)
                controller, planner = NodeSpec("controller", agent).name, NodeSpec("planner", agent).name
                asked, planned = (self._planning.get((kind, agent), _NEVER) for kind in (Replan, Plan))
                lacks_plan = asked > planned or planned == _NEVER
                yield planner if lacks_plan and self.is_alive(controller) else controller
