"""The player node: publishes a log's messages again, in their order."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from geofriends.msgs import topics
from geofriends.msgs.agent import PLAN_DROPPED, Plan, Status
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.game import Level, State
from geofriends.msgs.graph import NodeInfo, NodeSpec
from geofriends.msgs.log.plans import PlanInForce
from geofriends.msgs.log.reader import Log
from geofriends.msgs.log.timeline import timed
from geofriends.msgs.message import Event, Message
from geofriends.msgs.roster import Roster
from geofriends.msgs.wire import Packet
from geofriends.nodes.runtime.node import Node, Port
from geofriends.nodes.runtime.parameters import Parameters


class Settings(Struct):
    log: Annotated[str, Meta(description="The file to play")] = ""
    rate: Annotated[float, Meta(ge=0.001, description="Game seconds a second, or max")] | Literal["max"] = 1.0
    loop: Annotated[bool, Meta(description="Start again at the end")] = False
    topics: Annotated[tuple[str, ...], Meta(description="Only these; by default, all")] = ()
    exclude_topics: Annotated[tuple[str, ...], Meta(description="All but these")] = ()
    paused: Annotated[bool, Meta(description="Whether playing is stopped")] = False
    start_offset: Annotated[float, Meta(ge=0, description="Game seconds to skip")] = 0.0


class PlayerNode(Node):
    def __init__(self, spec: NodeSpec) -> None:
        super().__init__(spec, {"": Settings()})
        settings = self._settings
        if not settings.log:
            raise UserError("the player needs a log, as in -p log:=run.mcap")
        self._source = Log(settings.log)
        length = max((seconds for seconds, _ in timed(self._source)), default=0.0)  # also finds its topics
        if (offset := settings.start_offset) > length:
            raise UserError(f"the offset of {offset:g} s is past the log's end, at {length:g} s")
        self._source.warn_if_cut()
        recorded = self._source.topics
        for name in (*settings.topics, *settings.exclude_topics):
            if name not in recorded:
                raise unknown(f"topic in {settings.log}", name, recorded)
        left_out = {*settings.exclude_topics, topics.NODES.name, *(topic.name for topic in self.publications)}
        self._topics = {name: recorded[name] for name in settings.topics or recorded if name not in left_out}
        if not self._topics:
            raise UserError(f"{settings.log} has no messages to play")
        self.publications += self._topics.values()
        for service in (self.pause, self.resume, self.step):
            self.services[service.__name__] = service
        self._frames = self._play()

    @property
    def _settings(self) -> Settings:
        settings: Settings = self.parameters.groups[""]
        return settings

    def start(self) -> None:
        self.port.set_alarm(0)

    def pause(self) -> None:
        """Stops playing."""
        self.set_parameter("paused", True)

    def resume(self) -> None:
        """Plays on."""
        self.set_parameter("paused", False)

    def step(self, frames: Annotated[int, Meta(ge=1)] = 1) -> None:
        """Plays this many frames, and pauses."""
        self.pause()
        for _ in range(frames):
            if self._next_frame() is None:
                break

    def reconfigure(self, parameters: Parameters) -> None:
        old, new = self.parameters.values(), parameters.values()
        for name in old:
            if old[name] != new[name] and name not in ("rate", "loop", "paused"):
                raise UserError(f"{name} is fixed once the player has started")
        self.parameters = parameters
        self.port.set_alarm(0)

    def waiting_for(self) -> str | None:
        return "gf service call /player/resume (or /player/step)" if self._settings.paused else None

    def on_event(self, event: Event) -> None:
        if event.kind == "alarm" and not self._settings.paused and (gap := self._next_frame()) is not None:
            rate = self._settings.rate
            self.port.set_alarm(0 if rate == "max" else gap / rate)

    def _next_frame(self) -> float | None:
        gap = next(self._frames, None)
        self.finished = gap is None
        return gap

    def _play(self) -> Iterator[float]:
        """Publishes a frame's messages, then yields the game seconds until the next frame's."""
        while True:
            skipped, now = _Skipped(self._topics), None
            for seconds, packet in timed(self._source):
                if seconds < self._settings.start_offset:
                    skipped.add(packet)
                elif packet.topic in self._topics:
                    if now is not None and seconds > now:
                        yield seconds - now
                    now = seconds
                    skipped.flush(self.port)
                    self.port.publish(self._topics[packet.topic], packet.message)
            skipped.flush(self.port)
            if not self._settings.loop:
                return
            yield 0.01


class _Skipped:
    """What a node still needs of the messages before the offset."""

    def __init__(self, played: Mapping[str, topics.Topic[Any]]) -> None:
        self._played = played
        self._latched: dict[str, Message] = {}
        self._plans = {name: PlanInForce() for name, topic in played.items() if topic.type is Plan}
        self._newest: dict[str, Plan] = {}  # with a route, by topic, unless the controller has dropped it
        self._states: list[State] = []
        self._roster = Roster()

    def add(self, packet: Packet) -> None:
        topic, message = self._played.get(packet.topic), packet.message
        if isinstance(message, NodeInfo):
            self._roster.add(message.spec)
        elif isinstance(message, Level):
            self._states = []
        elif isinstance(message, State):
            self._states.append(replace(message, header=None))
        if topic and topic.latched and topic.type is not State:
            self._latched.pop(topic.name, None)  # keeps them in the order of sending
            self._latched[topic.name] = message
        agent = self._roster.agent_of(packet.topic)
        for name, plans in self._plans.items():
            if isinstance(message, Plan) and message.route and name == packet.topic:
                plans.add(message)
                self._newest[name] = message
            elif isinstance(message, Status) and agent == self._roster.agent_of(name):
                plans.add(message)
                if PLAN_DROPPED in message.notes:
                    self._newest.pop(name, None)

    def flush(self, port: Port) -> None:
        for name, message in self._latched.items():
            port.publish(self._played[name], (name in self._plans and self._under_way(name)) or message)
        self._latched.clear()

    def _under_way(self, topic: str) -> Plan | None:
        """With the states that it has played. In real time, a log may run ahead of the statuses."""
        plans = self._plans[topic]
        in_force = plans.current and plans.current.plan
        if not (plan := self._newest.get(topic, in_force)):
            return None
        since = (plans.taking if plans.taking and plan is in_force else plan).frame
        played = tuple(s for s in self._states if s.frame >= since and s.episode == plan.episode)
        return replace(plan, played=played, start=None) if played else plan
