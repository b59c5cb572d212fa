"""A launch's waits for its `[[program]]`s: before the clock starts, and after the level has ended."""

import contextlib
import os
import signal
import time
from collections.abc import Callable, Hashable, Iterator

import psutil

from geofriends.launch.graph.supervisor import LOOK_EVERY, Child, Supervisor
from geofriends.msgs.bus.bus import STARTING, Bus
from geofriends.msgs.bus.directory import Card

# All in seconds.
_QUIET = 3.0  # before the launch says what it is waiting for
_PATIENCE = 30.0  # with a program that may never do what is awaited
_STUCK = 60.0  # in one callback
_IN_FLIGHT = 0.2  # for a message to reach its subscriber's queue
_IDLE = 0.5  # a program that has not run for this long has nothing left to read


class Programs:
    def __init__(self, supervisor: Supervisor, bus: Bus, say: Callable[[str], None]) -> None:
        self._supervisor, self._bus, self._say = supervisor, bus, say

    @contextlib.contextmanager
    def joining(self) -> Iterator[None]:
        """Holds every node until all have joined. A program that calls a service has, as it needs them."""
        if not self._running():
            yield
            return
        directory = self._bus.directory
        with Bus(directory.graph, STARTING):
            yield
            late = self._wait(
                self._supervisor.running,
                "to join the graph",
                lambda child: any(_is_of(child, card) for card in directory.cards()),
                pause=time.sleep,  # the bus keeps its messages for the launch
            )
        for child in late:
            self._say(f"{child.name} has not joined within {_PATIENCE:g} s; the level starts without it")

    def finish(self) -> None:
        """Lets them handle all that was sent to them, and ends them. Raises if one of them fails."""
        for _ in self._running():  # each round takes a message one program further
            self._catch_up()
        self._await_rest([child for child in self._running() if not child.bookmark.done_ns])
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
        target = time.time_ns() + _IN_FLIGHT * 1e9
        for child in self._wait(
            self._running(),
            "to handle its last messages",
            lambda child: not 0 < child.bookmark.done_ns < target,
            lambda child: (child.bookmark.done_ns, child.bookmark.moment),
            _STUCK,
        ):
            raise child.death(f"one of its callbacks has not returned within {_STUCK:g} s")

    def _await_rest(self, programs: list[Child]) -> None:
        """Of a program without `spin`, all that can be known is whether it still runs."""
        last: dict[Child, tuple[Hashable, float]] = {}

        def is_idle(child: Child) -> bool:
            work = _work(child)
            if child not in last or last[child][0] != work:
                last[child] = work, time.monotonic()
            return time.monotonic() - last[child][1] >= _IDLE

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

    def _running(self) -> list[Child]:
        return [child for child in self._supervisor.running if child.kind == "program"]


def _is_of(program: Child, card: Card) -> bool:
    with contextlib.suppress(OSError):
        return card.name == program.name or os.getsid(card.pid) == program.process.pid
    return False


def _work(program: Child) -> Hashable:
    """What changes whenever one of its processes runs."""
    with contextlib.suppress(psutil.Error):
        family = psutil.Process(program.process.pid).children(recursive=True)
        return tuple((each.cpu_times(), each.num_ctx_switches()) for each in family)
    return object()
