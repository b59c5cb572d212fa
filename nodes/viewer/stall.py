"""Which nodes a live run is waiting for."""

import time

from geofriends.msgs import topics
from geofriends.msgs.agent import Plan, Replan
from geofriends.msgs.game import Action, Character, Clock, Level, Role, State
from geofriends.msgs.graph import NodeInfo, NodeSpec, Reply, Request
from geofriends.msgs.message import node_name
from geofriends.msgs.roster import Roster, remapping
from geofriends.msgs.wire import Packet
from geofriends.nodes.viewer.monitor import GraphMonitor

_STALL = 0.4  # seconds without a frame
_SLOWEST_FRAME = 1.5  # seconds; a simulator that has all its actions and takes longer is itself the cause
_SIMULATOR = NodeSpec("simulator").name


class Stall:
    def __init__(self, graph: GraphMonitor, roster: Roster) -> None:
        self._graph, self._roster = graph, roster
        self._game = _SIMULATOR  # the node that publishes the states
        self._characters: list[Character] = []
        self._controlled: list[Character] = []  # as the simulator was told, if it was
        self._state, self._clock = State(), Clock(seconds=0, diamonds=0, score=0, paused=False)
        self._since = time.monotonic()  # the last frame, or the clock's start
        self._steps: set[str] = set()  # open requests
        self._acted: dict[str, tuple[int, int]] = {}  # the episode and frame, by topic
        self._planning: dict[tuple[type, Role | None], int] = {}  # the time of sending, by type and agent

    def add(self, packet: Packet) -> None:
        match message := packet.message:
            case State():
                self._state, self._since = message, time.monotonic()
            case Action():
                self._acted[packet.topic] = message.episode, message.frame
            case Clock():
                self._clock, self._since = message, time.monotonic()
            case Replan() | Plan():
                self._planning[type(message), self._roster.agent_of(packet.topic)] = packet.header.time_ns
            case Level():
                self._game, self._characters = node_name(packet.header.sender), list(message.starts)
                self._steps.clear()
            case NodeInfo() if message.spec.kind == "simulator":
                self._controlled = message.parameters.get("characters", [])
            case Request(service="step"):
                self._steps.add(message.id)
            case Reply():
                self._steps.discard(message.id)

    def awaited(self) -> set[str]:
        seconds = time.monotonic() - self._since
        if seconds < _STALL or self._state.over or (self._clock.paused and not self._steps):
            return set()
        if self._graph.spec_of(self._game).kind == "player":  # which waits for nobody, and ends by itself
            return set()
        if not self._graph.is_alive(self._game):
            return {self._game}
        renamed, late = remapping(self._graph.spec_of(self._game)), set()
        for character in set(self._controlled or self._characters) - set(self._clock.teleop):
            topic = topics.ACTION.under(character).name
            topic = renamed.get(topic, topic)
            if self._acted.get(topic, (0, 0)) < (self._state.episode, self._state.frame):
                late.add(self._cause(character, topic))
        return late or ({self._game} if seconds > _SLOWEST_FRAME else set())

    def _cause(self, character: Character, topic: str) -> str:
        """The node that should publish the action, or the planner that this node waits for in turn."""
        agent = self._roster.players.get(character, character)
        controller, planner = NodeSpec("controller", agent).name, NodeSpec("planner", agent).name
        actor = self._graph.publisher_of(topic) or controller
        if actor != controller or not self._graph.is_alive(controller):
            return actor
        asked, planned = (self._planning.get((kind, agent), 0) for kind in (Replan, Plan))
        if self._graph.is_alive(planner):
            return planner if asked > planned or not planned else controller
        return planner if self._state.frame == 0 else controller  # later on, it plays without one
