"""Starts a launch's processes, notices when one dies, and stops them all."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Self

import msgspec

from geofriends.launch.description import Program
from geofriends.msgs.errors import UserError, describe_exit
from geofriends.msgs.graph import Crash, NodeSpec

_GRACE = 3.0  # seconds to end after SIGTERM
_RECORDER_GRACE = 60.0  # it may have a backlog to write
_ENDS_BY_ITSELF = ("player",)
_LAST_LINES, _LINE_LENGTH = 30, 500  # of a dead node's output


class Died(UserError):
    def __init__(self, text: str, crash: Crash) -> None:
        super().__init__(text)
        self.crash = crash


class Child:
    """A process detached from the terminal, so that Ctrl-C reaches only the supervisor. See child.py."""

    def __init__(self, spec: NodeSpec | Program, graph: str, show: Callable[[str], None]) -> None:
        self.name = spec.name
        self.kind = spec.kind if isinstance(spec, NodeSpec) else "program"
        self._control, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-Pum", "geofriends.launch.child", str(theirs.fileno()), graph, self.name],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                text=True,
                errors="replace",
            )
        self._words = self._control.makefile()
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
        if (line := self._words.readline().strip()) != word:
            raise self._failure(line)

    def check(self) -> None:
        """Raises if the process has died."""
        status = self.process.poll()
        if status is not None and (status != 0 or self.kind not in ("program", *_ENDS_BY_ITSELF)):
            raise self._failure()

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def reap(self, grace: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        self.signal(signal.SIGKILL)  # also ends whatever it started
        self.process.wait()
        self._relay.join(_GRACE)

    def _failure(self, said: str = "") -> Died:
        self.reap(_GRACE)
        with contextlib.suppress(OSError):
            said = said or self._words.read()
        error, ending = said.partition("error ")[2].strip(), describe_exit(self.process.returncode)
        crash = Crash(node=self.name, reason=error or f"its process {ending}", output=tuple(self._output))
        return Died(f"{self.name}: {error}" if error else f"{self.name} {ending}", crash)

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
        for children, grace in ((self._others, _GRACE), (self._recorders, _RECORDER_GRACE)):
            for child in children:
                child.signal(signal.SIGTERM)
                child.signal(signal.SIGCONT)
            for child in children:
                child.reap(grace)
        for recorder in self._recorders:
            if recorder.process.returncode != 0 and error_type is None:
                recorder.check()

    def spawn(self, specs: Sequence[NodeSpec | Program]) -> None:
        for spec in specs:
            child = Child(spec, self._graph, self._show)
            (self._recorders if child.kind == "recorder" else self._others).append(child)

    def start(self) -> None:
        """No node joins the graph until all have checked their settings, and the recorder joins first."""
        for child in self._others + self._recorders:
            child.expect("ready")
        for recorder in self._recorders:
            recorder.tell("go")
            recorder.expect("started")
        for child in self._others:
            child.tell("go")

    def check(self) -> None:
        for child in self._recorders + self._others:
            child.check()

    @property
    def all_ended(self) -> bool:
        return bool(self._others) and all(child.process.poll() is not None for child in self._others)
