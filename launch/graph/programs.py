"""A launch's waits: for `[[program]]`s before the clock starts, and for them and agents after the level."""

import contextlib
import math
import os
import signal
import time
from collections.abc import Callable, Hashable, Iterator

import psutil

from geofriends.launch.graph.supervisor import LOOK_EVERY, Child, Supervisor
from geofriends.msgs import topics
from geofriends.msgs.bus.bus import STARTING, Bus
from geofriends.msgs.bus.client import CALLER
from geofriends.msgs.bus.directory import Card
from geofriends.msgs.graph import Request
from geofriends.msgs.wire import Packet

# All in seconds.
_QUIET = 3.0  # before the launch says what it is waiting for
_PATIENCE = 30.0  # with a program that may never do what is awaited
_STUCK = 60.0  # in one callback
_LAST_INPUTS = 3.0  # for an agent under a real-time clock
_IN_FLIGHT = 0.2  # for a message to reach its subscriber's queue
_IDLE = 0.5  # a program that has not run for this long has nothing left to read

_CATCHING_UP = "to handle its last messages"


class Programs:
    def __init__(self, supervisor: Supervisor, bus: Bus, say: Callable[[str], None]) -> None:
        self._supervisor, self._bus, self._say = supervisor, bus, say

    @contextlib.contextmanager
    def joining(self) -> Iterator[None]:
        """Holds every node until all have joined, or one has asked for frames to be played."""
        if not self._running():
            yield
            return
        directory, is_stepped = self._bus.directory, False

        def listen(seconds: float) -> None:
            nonlocal is_stepped
            match hold.receive(seconds):
                case Packet(message=Request(service="step")):
                    is_stepped = True

        with Bus(directory.graph, STARTING, subscribes=[topics.REQUEST.under("/simulator")]) as hold:
            yield
            late = self._wait(
                self._supervisor.running,
                "to join the graph",
                lambda child: is_stepped or any(_is_of(child, card) for card in directory.cards()),
                pause=listen,  # the launch's own bus keeps its messages for later
            )
        for child in late:
            self._say(f"{child.name} has not joined within {_PATIENCE:g} s; the level starts without it")

    def await_agents(self) -> None:
        """Lets them handle their last inputs, as a real-time clock has not. Raises if one fails."""
        for kind in ("controller", "planner"):
            self._wait(
                self._running(kind), _CATCHING_UP, _caught_up(), patience=_LAST_INPUTS, pause=time.sleep
            )
        self._wait(
            self._running("planner"),
            "to finish its plan",
            lambda child: not any(child.bookmark.moment),
            patience=math.inf,  # it fails by itself at its timeout
            pause=time.sleep,
        )

    def finish(self) -> None:
        """Lets them handle all that was sent to them, and ends them. Raises if one of them fails."""
        for _ in self._running():  # each round takes a message one program further
            self._catch_up()
        for child in self._running():
            child.bookmark.must_end = child.bookmark.threads > 0
        self._await_rest([c for c in self._running() if c.bookmark.must_end or not c.bookmark.done_ns])
        programs = self._running()
        nodes = [child for child in programs if child.bookmark.done_ns]
        for child in programs:
            child.is_dismissed = child not in nodes  # what status it gives on a signal is its own affair
            child.signal(signal.SIGTERM)
        for child in self._wait(programs, "to end"):
            self._say(f"{child.name} has not ended within {_PATIENCE:g} s of SIGTERM, and is killed")
            child.is_dismissed = True
            child.reap(0)

    def _catch_up(self) -> None:
        for child in self._wait(
            self._running(),
            _CATCHING_UP,
            _caught_up(),
            lambda child: (child.bookmark.done_ns, child.bookmark.moment),
            _STUCK,
        ):
            raise child.death(f"one of its callbacks has not returned within {_STUCK:g} s")

    def _await_rest(self, programs: list[Child]) -> None:
        """Of a program that is not in `spin`, all that can be known is whether it still runs."""
        last: dict[Child, tuple[Hashable, float]] = {}

        def is_idle(child: Child) -> bool:
            work = _work(child)
            if child not in last or last[child][0] != work:
                last[child] = work, time.monotonic()
            return not child.bookmark.threads and time.monotonic() - last[child][1] >= _IDLE

        for child in self._wait(programs, "to end, or to come to rest", is_idle):
            self._say(f"{child.name} is still busy {_PATIENCE:g} s after the level, and is cut short")

    def _wait(
        self,
        programs: list[Child],
        purpose: str,
        is_done: Callable[[Child], bool] = lambda _: False,
        progress: Callable[[Child], Hashable] = lambda _: None,
        patience: float = _PATIENCE,
        pause: Callable[[float], object] | None = None,
    ) -> list[Child]:
        """Until each is done or has ended. Gives those that are left after `patience` with no progress."""
        began = moved = time.monotonic()
        seen, has_said = None, False
        while True:
            programs = [child for child in programs if child.is_running and not is_done(child)]
            self._supervisor.check()
            now, before, seen = time.monotonic(), seen, [progress(child) for child in programs]
            moved = moved if seen == before or not any(seen) else now
            if not programs or now - moved > patience:
                return programs
            if now - began > _QUIET and not has_said:
                has_said = True
                names = " and ".join(child.name for child in programs)
                self._say(f"waiting for {names} {purpose}; Ctrl-C ends the launch")
            (pause or self._bus.receive)(LOOK_EVERY)

    def _running(self, kind: str = "program") -> list[Child]:
        return [child for child in self._supervisor.running if child.kind == kind]


def _caught_up() -> Callable[[Child], bool]:
    """Tells whether a node has handled all that has been sent by now."""
    target = time.time_ns() + _IN_FLIGHT * 1e9
    return lambda child: not 0 < child.bookmark.done_ns < target


def _is_of(program: Child, card: Card) -> bool:
    """A call to a service is no joining: the subscriptions may be yet to come."""
    with contextlib.suppress(OSError):
        return card.name == program.name or (
            card.name != CALLER and os.getsid(card.pid) == program.process.pid
        )
    return False


def _work(program: Child) -> Hashable:
    """What changes whenever one of its processes runs."""
    with contextlib.suppress(psutil.Error):
        family = psutil.Process(program.process.pid).children(recursive=True)
        return tuple((each.cpu_times(), each.num_ctx_switches()) for each in family)
    return object()
