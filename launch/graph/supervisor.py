"""Starts a launch's processes, notices when one dies, and stops them all."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Self

import msgspec

from geofriends.launch.graph.description import Program
from geofriends.msgs.errors import UserError, describe_exit
from geofriends.msgs.graph import Crash, NodeSpec
from geofriends.nodes.runtime import bookmark

LOOK_EVERY = 0.02  # seconds
_GRACE = 3.0  # seconds to end after SIGTERM
_RECORDER_GRACE = 60.0  # it may have a backlog to write
_ENDS_BY_ITSELF = ("player",)
_LAST_LINES, _LINE_LENGTH = 200, 500  # of a dead node's output


class Died(UserError):
    def __init__(self, text: str, crash: Crash) -> None:
        super().__init__(text)
        self.crash = crash


class Child:
    """A process detached from the terminal, so that Ctrl-C reaches only the supervisor. See child.py."""

    def __init__(self, spec: NodeSpec | Program, graph: str, show: Callable[[str], None]) -> None:
        self.name = spec.name
        self.kind = spec.kind if isinstance(spec, NodeSpec) else "program"
        self.is_dismissed = False  # once it is, how its process ends is no crash
        self._shared = tempfile.NamedTemporaryFile(prefix="gf-bookmark-")  # noqa: SIM115 (`reap` closes it)
        self.bookmark = bookmark.Bookmark.open(self._shared.name)
        self._control, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-Pum",
                    "geofriends.launch.graph.child",
                    str(theirs.fileno()),
                    graph,
                    self.name,
                ],
                pass_fds=[theirs.fileno()],
                env=os.environ | {bookmark.VARIABLE: self._shared.name},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                text=True,
                errors="replace",
            )
        self._words = self._control.makefile("rb", buffering=0)  # unbuffered, so that `select` sees all
        self._output: deque[str] = deque(maxlen=_LAST_LINES)
        self._relay = threading.Thread(target=self._show_output, args=[show], daemon=True)
        self._relay.start()
        self.tell(
            f"{'node' if isinstance(spec, NodeSpec) else 'program'} {msgspec.json.encode(spec).decode()}"
        )

    def tell(self, line: str) -> None:
        with contextlib.suppress(OSError):  # `expect` and `check` report a death
            self._control.sendall(line.encode() + b"\n")

    def expect(self, word: str) -> None:
        if (line := self._hear()) != word:
            raise self.death(line.removeprefix("error "))

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def check(self) -> None:
        """Raises if the node has failed, or its process has died."""
        status = self.process.poll()
        while select.select([self._control], [], [], 0)[0] and (line := self._hear()):
            if line.startswith("error "):
                raise self.death(line.removeprefix("error "))
        if self.bookmark.has_failed:
            raise self.death("its node raised an exception in a thread")
        may_end = status == 0 and self.kind in ("program", *_ENDS_BY_ITSELF)
        if status is not None and not (may_end or self.is_dismissed):
            raise self.death()

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def reap(self, grace: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        self.signal(signal.SIGKILL)  # also ends whatever it started
        self.process.wait()
        self._relay.join(_GRACE)
        self._shared.close()

    def death(self, error: str = "") -> Died:
        """A node that has told its `error` is left in the graph, where it holds a lockstep clock still."""
        episode, frame = self.bookmark.moment
        when = f" at frame {frame}" if episode else ""
        if error:
            self._relay.join(_GRACE)
            text = f"{self.name}{when}: {error}"
        else:
            self.reap(_GRACE)
            ending = describe_exit(self.process.returncode)
            text, error = f"{self.name} {ending}{when}", f"its process {ending}"
        output = tuple(self._output)
        return Died(text, Crash(episode=episode, frame=frame, node=self.name, reason=error, output=output))

    def _hear(self) -> str:
        """Its next line, or nothing if it has ended."""
        with contextlib.suppress(OSError):
            return self._words.readline().decode().strip()
        return ""

    def _show_output(self, show: Callable[[str], None]) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self._output.append(line.rstrip()[:_LINE_LENGTH])
            show(f"[{self.name}] {line.rstrip()}")


class Supervisor:
    def __init__(self, graph: str, show: Callable[[str], None]) -> None:
        self._graph, self._show = graph, show
        self._recorders: list[Child] = []
        self._others: list[Child] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        """Stops the recorder last, and raises if it could not finish its log."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        self._end_threads()
        for children, grace in ((self._others, _GRACE), (self._recorders, _RECORDER_GRACE)):
            for child in children:
                child.signal(signal.SIGTERM)
                child.signal(signal.SIGCONT)
            for child in children:
                child.reap(grace)
        for recorder in self._recorders:
            if recorder.process.returncode != 0 and error_type is None:
                recorder.check()

    def _end_threads(self) -> None:
        """SIGTERM would end their programs without calling their `stop`."""
        deadline = time.monotonic() + _GRACE
        while time.monotonic() < deadline and (left := [c for c in self.running if c.bookmark.threads]):
            for child in left:
                child.bookmark.must_end = True
            time.sleep(LOOK_EVERY)

    def spawn(self, specs: Sequence[NodeSpec | Program]) -> None:
        for spec in specs:
            child = Child(spec, self._graph, self._show)
            (self._recorders if child.kind == "recorder" else self._others).append(child)

    def start(self, joining: Callable[[], AbstractContextManager[None]] = contextlib.nullcontext) -> None:
        """No node joins until all have checked their settings. Recorders go first, the rest in `joining`."""
        for child in self._others + self._recorders:
            child.expect("ready")
        for recorder in self._recorders:
            recorder.tell("go")
            recorder.expect("started")
        with joining():
            for child in self._others:
                child.tell("go")

    @property
    def running(self) -> list[Child]:
        return [child for child in self._others if child.is_running]

    def check(self) -> None:
        for child in self._recorders + self._others:
            child.check()

    @property
    def all_ended(self) -> bool:
        return bool(self._others) and not self.running
