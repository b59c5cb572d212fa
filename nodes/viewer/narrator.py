"""Turns a graph's messages into the facts that the page shows, in the same way live and from a log."""

from collections import deque
from collections.abc import Iterator

from msgspec.structs import replace

from geofriends.msgs.agent import Markers, Plan, Replan, Status
from geofriends.msgs.game import Character, Clock, Level, Move, Result, Role, State, Teleop, characters_of
from geofriends.msgs.graph import Crash, NodeInfo, NodeSpec, Reply, Request
from geofriends.msgs.log.plans import PlanInForce, Proposal
from geofriends.msgs.log.teleop import HeldMoves
from geofriends.msgs.message import Event, Message, node_name
from geofriends.msgs.roster import Roster
from geofriends.msgs.wire import Packet
from geofriends.nodes.runtime.reports import clock_of
from geofriends.nodes.viewer.entries import Entry, fact
from geofriends.nodes.viewer.marks import ChangeMarks, PlanMarks, mark


class _Agent:
    def __init__(self, name: Role) -> None:
        self.name, self.marks, self.plans = name, PlanMarks(name), PlanInForce()
        self._drawn: Proposal | None = None

    def redraw(self, frame: int) -> Iterator[Entry]:
        if (current := self.plans.current) is not self._drawn:
            self._drawn = current
            planner, markers = (current.name[0], current.markers) if current else ("", [])
            yield fact("Picture", self.name, frame, planner=planner, markers=markers)


class Narrator:
    def __init__(self) -> None:
        self.roster = Roster()
        self.level: Level | None = None
        self._early: deque[Packet] = deque(maxlen=100)  # messages that may have overtaken their level
        self._changes = ChangeMarks()
        # Those that have spoken in this simulator's time. Survivors tell of any other's ending too late.
        self._present: set[str] = set()
        self._gone: deque[str] = deque(maxlen=100)  # whose last messages may still come
        self._game = ""  # the sender of the level
        self._held = HeldMoves()
        self._forget_episode()

    def add(self, packet: Packet) -> Iterator[Entry]:
        message = packet.message
        self._held.add(packet)
        if isinstance(message, NodeInfo):
            self.roster.add(message.spec)
        for cause in packet.header.causes:
            if isinstance(cause, Event) and cause.kind == "left":
                yield from self.left(str(cause.value))
        sender = packet.header.sender
        if isinstance(message, Level) and sender != self._game:
            if self._game:
                yield from self.left(self._game)
                self._present.clear()
            self._game = sender
        if not (sender.startswith("/_") or sender in self._gone):
            self._present.add(sender)
        if isinstance(message, Level):
            yield from self._begin(message)
        elif self.level and (message.episode in (0, self.level.episode) or isinstance(message, Crash)):
            yield from self._tell(packet, self.level)
        else:
            self._early.append(packet)

    def left(self, sender: str) -> Iterator[Entry]:
        if sender not in self._gone:
            self._gone.append(sender)
        if sender not in self._present:
            return
        self._present.remove(sender)
        self._changes.forget(node := node_name(sender))
        if self.level:
            yield mark("ending", self._frame, f"{node} ended")
        for agent in self._agents.values():
            if node == NodeSpec("controller", agent.name).name:
                agent.plans.add(Status())
                yield from agent.redraw(self._frame)

    def _forget_episode(self) -> None:
        self._frame = 0
        self._caught: tuple[bool, ...] | None = None
        self._paused: bool | None = None
        self._teleop: dict[Character, Move] = {}
        self._agents: dict[Role, _Agent] = {}

    def _begin(self, level: Level) -> Iterator[Entry]:
        self.level, early = level, list(self._early)
        self._early.clear()
        self._forget_episode()
        yield _as_it_is(level)
        for packet in early:
            if packet.message.episode in (0, level.episode):
                yield from self._tell(packet, level)

    def _tell(self, packet: Packet, level: Level) -> Iterator[Entry]:
        match message := packet.message:
            case State():
                yield from self._on_state(message, level)
            case Status() | Markers() | Plan() | Replan() if name := self.roster.agent_of(packet.topic):
                agent = self._agents.get(name) or self._agents.setdefault(name, _Agent(name))
                yield from self._on_agent(message, agent)
            case Clock():
                if message.paused != self._paused:
                    self._paused = message.paused
                    yield fact("Clock", "", message.frame, paused=message.paused)
                yield from self._on_teleop(message.frame)
            case Teleop():
                yield from self._on_teleop(self._frame)
            case Result():  # the official game's own count may be ahead of its last state
                yield _score(message.frame, message.diamonds, message.score, message.completed)
            case Request() | Reply():
                yield from self._changes.add(packet, self._frame)
            case Crash():
                frame = message.frame if message.episode == level.episode else self._frame
                yield mark("crash", frame, describe_crash(message), output=message.output)

    def _on_state(self, state: State, level: Level) -> Iterator[Entry]:
        self._frame, caught = state.frame, sum(state.caught)
        yield _as_it_is(state)
        if state.caught != self._caught or state.over:
            completed = all(state.caught) if state.over else None
            yield _score(state.frame, caught, clock_of(level, state, False).score, completed)
            if self._caught is not None and caught > sum(self._caught):
                yield mark("catch", state.frame, f"caught a diamond, {caught} of {len(state.caught)}")
            self._caught = state.caught
        for agent in self._agents.values():
            yield from agent.redraw(state.frame)

    def _on_agent(self, message: Status | Markers | Plan | Replan, agent: _Agent) -> Iterator[Entry]:
        told: list[Entry] = []
        if isinstance(message, Status):
            yield _as_it_is(message, agent.name)
            told += agent.marks.add(message)
            if message.notes:
                told.append(fact("Note", agent.name, message.frame, text="; ".join(message.notes)))
        elif not isinstance(message, Markers):
            told += agent.marks.add(message, self._changes.is_changing(NodeSpec("planner", agent.name).name))
        if not self._teleop.keys() >= set(characters_of(agent.name)):  # or it plays on, to no effect
            yield from told
        if not isinstance(message, Replan):
            agent.plans.add(message)
        if isinstance(message, Status | Plan):
            yield from agent.redraw(message.frame if isinstance(message, Status) else self._frame)

    def _on_teleop(self, frame: int) -> Iterator[Entry]:
        if (moves := self._held.moves) != self._teleop:
            yield fact("Teleop", "", frame, moves=moves)
            for who in sorted(moves.keys() ^ self._teleop.keys()):
                yield mark("keyboard", frame, f"a person {'took' if who in moves else 'gave back'} the {who}")
            self._teleop = moves


def describe_crash(crash: Crash) -> str:
    return f"{crash.node} died: {crash.reason}"


def _score(frame: int, diamonds: int, score: float, completed: bool | None) -> Entry:
    return fact("Score", "", frame, diamonds=diamonds, score=score, completed=completed)


def _as_it_is(message: Message, agent: str = "") -> Entry:
    return Entry(type(message).__name__, agent, message.frame, replace(message, header=None))
