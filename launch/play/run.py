"""Plays one level in real time. Each has a graph of its own, so that its log is whole and can be verified."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.rows import Row
from geofriends.launch.graph.launcher import announcing_crash
from geofriends.launch.graph.runs import specs_for
from geofriends.launch.graph.summary import Summariser
from geofriends.launch.graph.supervisor import Supervisor
from geofriends.launch.play.sitting import Sitting
from geofriends.msgs import topics
from geofriends.msgs.agent import PartnerRequest, Plan, Status
from geofriends.msgs.bus.bus import Bus
from geofriends.msgs.game import CHARACTERS, Character, Move, Result, State, Teleop
from geofriends.msgs.graph import NodeSpec, Request
from geofriends.msgs.wire import Packet
from geofriends.nodes.runtime.reading import quoted

_LOOK_EVERY = 0.03  # seconds, while the clock stands still
_CLOCK = {"speed": 1.0, "realtime": True, "paused": True}  # no agent's thinking may hold a person up
_REQUESTS = topics.REQUEST.under("/simulator")


class Run:
    def __init__(self, job: Job, sitting: Sitting, shows_requests: bool) -> None:
        self._job, self._sitting, self._shows_requests = job, sitting, shows_requests
        agents, people = job.composition.planners, job.composition.people
        self._specs = specs_for(
            job.world,
            job.lost.level,
            list(job.level.starts),
            agents,
            job.lost.seed,
            job.composition.nodes,
            {"simulator": _CLOCK},
        )
        self._summariser = Summariser(self._specs, list(job.level.starts), realtime=True)
        self._agents = {topics.STATUS.under(who): who for who in CHARACTERS if who in agents}
        self._teleop = {who: topics.TELEOP.under(who) for who in people}
        self._unready = {topics.STATE.name, *(each.name for each in self._agents)}  # not yet heard
        self._requests: dict[Character, PartnerRequest] = {}
        self._held: dict[Character, Move] = {}
        self._is_running = False
        self.has_begun = False

    def play(self, log: Path | None, keep: Callable[[Row], None]) -> None:
        """`keep` gets the row the moment that the level ends, since stopping the nodes takes a while."""
        graph, recorder = f"play-{os.getpid()}", NodeSpec("recorder", parameters={"log": quoted(str(log))})
        heard: list[topics.Topic[Any]] = [
            topics.STATE,
            topics.RESULT,
            *self._summariser.plan_topics,
            *self._agents,
        ]
        with _keeping_signals(), Supervisor(graph, lambda line: print(line, file=sys.stderr)) as supervisor:
            supervisor.spawn([*self._specs, *([recorder] if log else [])])
            bus = Bus(graph, "/_play", [topics.CRASH, _REQUESTS, *self._teleop.values()], heard)
            with bus, announcing_crash(bus):
                supervisor.start()
                while not (result := self._listen(bus)):
                    supervisor.check()
                summary = msgspec.structs.asdict(self._summariser.summary(result))
                keep(msgspec.structs.replace(self._job.lost, **summary | {"planner": self._job.lost.planner}))

    def _listen(self, bus: Bus) -> Result | None:
        """Until the next frame, or for a moment if none comes."""
        while isinstance(packet := bus.receive(_LOOK_EVERY), Packet):
            if self._unready == {packet.topic}:
                self._sitting.set_ready(self._job)
            self._unready.discard(packet.topic)
            match message := packet.message:
                case Result():
                    return message
                case Plan():
                    self._summariser.add_plan(packet.topic, message)
                case Status() if self._shows_requests:
                    speaker = self._agents[topics.typed_topic(packet.topic, Status)]
                    self._requests = {speaker: message.request} if message.request else {}
                case State() if message.frame:  # until then the page may still show the last level's result
                    self.has_begun = True
                    self._sitting.show(message, self._requests)
                    break
        if not self._unready:
            self._pass_on(bus)
        return None

    def _pass_on(self, bus: Bus) -> None:
        is_playing = self._sitting.is_playing
        if is_playing:
            for who, move in self._sitting.take_moves().items():
                if self._held.get(who) != move:
                    self._held[who] = move
                    bus.publish(self._teleop[who].name, Teleop(move=move))
        if is_playing != self._is_running:
            self._is_running = is_playing
            bus.publish(_REQUESTS.name, Request(service="resume" if is_playing else "pause"))


@contextlib.contextmanager
def _keeping_signals() -> Iterator[None]:
    """A supervisor leaves them ignored, as a launch ends with it."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
