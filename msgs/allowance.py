"""Time for limits that must not depend on how busy the machine is."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path

_LONGEST_IDLE = 0.5  # seconds between two readings; any more, and the reader itself was suspended


class Stopwatch:
    """The seconds that a process and its descendants would have taken with free cores.

    Computing and sleeping count, and queueing for a core does not. Only Linux tells the two apart.
    Read it several times a second, since a thread that has ended can no longer be asked.
    """

    def __init__(self, pid: int | None = None) -> None:
        self._pid = pid or os.getpid()
        self._threads = {thread: (ran, queued) for thread, ran, queued in _schedule(self._pid)}
        self._last = time.perf_counter()
        self._passed = self._wanted = self._queued = 0.0

    def read(self, skip: bool = False) -> float:
        """With `skip`, the time since the last reading does not count."""
        wanted = queueing = 0.0
        reader = str(threading.get_native_id())
        for thread, ran, queued in _schedule(self._pid):
            if thread == reader:  # it queues to look, which delays no work
                continue
            ran_before, queued_before = self._threads.get(thread, (0.0, 0.0))
            self._threads[thread] = ran, queued
            queueing += queued - queued_before
            wanted += ran - ran_before + queued - queued_before
        passed, self._last = (now := time.perf_counter()) - self._last, now
        if not skip:
            self._passed += min(passed, wanted + _LONGEST_IDLE)
            self._wanted += wanted
            self._queued += queueing
        # Threads that queue side by side lose that time only once.
        return self._passed * (1 - self._queued / max(self._passed, self._wanted, 1e-9))


def _schedule(pid: int) -> Iterator[tuple[str, float, float]]:
    """Each thread, with its seconds on a core and in the queue for one."""
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                ran, queued, _ = (thread / "schedstat").read_bytes().split()
                yield thread.name, int(ran) / 1e9, int(queued) / 1e9
                for child in (thread / "children").read_bytes().split():
                    yield from _schedule(int(child))
