"""A launch from start to end: starts the graph, shows its progress, and gives its results."""

import contextlib
import json
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from geofriends.launch.graph.description import Description
from geofriends.launch.graph.programs import Programs
from geofriends.launch.graph.summary import Summariser, Summary
from geofriends.launch.graph.supervisor import Died, Supervisor
from geofriends.msgs import topics
from geofriends.msgs.agent import Plan
from geofriends.msgs.bus import client, crashes
from geofriends.msgs.bus.bus import Bus, Left
from geofriends.msgs.bus.directory import Directory
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import GAMES, Clock, Level, Result
from geofriends.msgs.graph import NodeSpec

LAUNCHER = "/_launch"
_CHECK_EVERY = 0.1  # seconds
_ABANDON_WAIT = 10.0


class Progress:
    """On standard error: a line that updates on a terminal, and one for each diamond elsewhere."""

    def __init__(self) -> None:
        self._erase = "\r\033[K" if sys.stderr.isatty() else ""
        self._level: Level | None = None
        self._diamonds, self._shown = 0, 0.0
        self.under_way = False

    def say(self, line: str) -> None:
        sys.stderr.write(f"{self._erase}{line}\n")

    def clear(self) -> None:
        sys.stderr.write(self._erase)

    def begin(self, level: Level) -> None:
        self._level, self._diamonds = level, 0
        where = "" if level.game == "simulator" else f", in {GAMES[level.game]}"
        self.say(f"playing {level.world}, level {level.number}, seed {level.seed}{where}")

    def update(self, clock: Clock) -> None:
        self.under_way |= clock.seconds > 0
        if self._level is None:
            return
        line = f"{clock.seconds:6.2f} of {self._level.time_limit:g} s, "
        line += f"{clock.diamonds} of {len(self._level.diamonds)} diamonds{', paused' * clock.paused}"
        if self._erase and (clock.paused or time.monotonic() - self._shown > _CHECK_EVERY):
            self._shown = time.monotonic()
            sys.stderr.write(self._erase + line)
            sys.stderr.flush()
        elif not self._erase and clock.diamonds != self._diamonds:
            self.say(line)
        self._diamonds = clock.diamonds


def run_launch(
    description: Description,
    graph: str,
    without: Sequence[str],
    stay: bool,
    report: Callable[[Summary], None],
) -> None:
    """Ends after the first result, unless told to `stay`."""
    started = description.without(without)
    directory = Directory(graph)
    for spec in started.nodes:
        directory.check_free(spec.name)
    settings = description.simulator()
    summariser = Summariser(description.nodes, settings.characters, settings.realtime)
    progress, began_ns = Progress(), time.time_ns()

    watched: list[topics.Topic[Any]] = [
        topics.LEVEL,
        topics.CLOCK,
        summariser.result_topic,
        *summariser.plan_topics,
    ]
    with Supervisor(graph, progress.say) as supervisor:
        supervisor.spawn([*started.nodes, *started.programs])
        bus = Bus(graph, LAUNCHER, [topics.CRASH], watched)
        with bus, _sparing_old_log(started, bus, progress), announcing_crash(bus):
            programs = Programs(supervisor, bus, progress.say)
            supervisor.start(programs.joining)
            for spec in description.nodes:
                if spec not in started.nodes:
                    progress.say(f"{spec.name} is left to you: {_run_command(spec, graph)}")
            while not supervisor.all_ended:
                received = bus.receive(_CHECK_EVERY)
                supervisor.check()
                if received is None or isinstance(received, Left):
                    continue
                match received.message:
                    case Level() as level:
                        progress.begin(level)
                    case Clock() as clock:
                        progress.update(clock)
                    case Plan() as plan:
                        summariser.add_plan(received.topic, plan)
                    case Result() if received.header.time_ns < began_ns:
                        progress.say("that level is already over: gf service call /simulator/reset")
                    case Result() as result:
                        progress.clear()
                        if settings.realtime:
                            programs.await_agents()
                        report(summariser.summary(result))
                        if not stay:
                            programs.finish()
                            return
            supervisor.check()


@contextlib.contextmanager
def announcing_crash(bus: Bus) -> Iterator[None]:
    """Before the recorder and the viewer are stopped."""
    try:
        yield
    except Died as died:
        crashes.announce(bus, died.crash)
        raise


@contextlib.contextmanager
def _sparing_old_log(started: Description, bus: Bus, progress: Progress) -> Iterator[None]:
    """A launch that fails before any play has recorded nothing that is worth the file that it replaced."""
    try:
        yield
    except UserError:
        own = {spec.name for spec in started.nodes if spec.kind == "recorder"}
        for card in () if progress.under_way else bus.directory.cards():
            if card.name in own and "abandon" in card.services:
                with contextlib.suppress(UserError):  # the first error is the cause
                    client.call(bus.directory.graph, card.name, "abandon", {}, _ABANDON_WAIT)
        raise


def _run_command(spec: NodeSpec, graph: str) -> str:
    """What starts the node as the launch would have."""
    words = ["gf", "run", spec.kind, *(["--character", spec.character] if spec.character else [])]
    for planner in spec.planners:
        words += "--planner", planner
    if spec.follower:
        words += "--follower", spec.follower
    for name, value in spec.parameters.items():
        words += "-p", f"{name}:={value if isinstance(value, str) else json.dumps(value)}"
    for old, new in spec.remap.items():
        words += "-r", f"{old}:={new}"
    return shlex.join([*words, "--graph", graph])
