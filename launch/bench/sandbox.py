"""A process that plays jobs, and may die with one. worker.py is its other end."""

import contextlib
import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import msgspec
import psutil
from msgspec.structs import replace

from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.rows import Row
from geofriends.msgs import topics, wire
from geofriends.msgs.allowance import Stopwatch
from geofriends.msgs.errors import UserError, describe_exit
from geofriends.msgs.game import State
from geofriends.msgs.graph import Crash
from geofriends.msgs.log.reader import Log
from geofriends.msgs.log.writer import LogWriter
from geofriends.msgs.message import Header

Outcome = tuple[Row, bytes]  # with the log, if the run failed and was recorded

TURN_BYTES = 64  # for a node's name
_OWN_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP)
_TRIES = 3
_LOADING = 600.0  # seconds for the imports, which are not part of a run
_SLICE = 0.25


class Played(msgspec.Struct):
    """A worker's answer."""

    row: Row
    crashed: bool = False  # whether a node raised, hung or died
    died: bool = False  # whether the run was lost with a process: the worker, or one of a planner's pool


class _Interrupted(Exception):
    """The process was ended by something other than the agent."""


class Sandbox:
    """Its process is kept from job to job, but plays one variant only: its caches would help another."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="geofriends-bench-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        self._process: subprocess.Popen[bytes] | None = None
        self._plays: object = None
        self._lock, self._closed = threading.Lock(), False

    def play(self, job: Job) -> Outcome:
        log = self.folder / "run.mcap"
        if self._plays != (
            plays := (set(job.composition.planners.values()), job.fingerprint.planners, job.lost.variant)
        ):
            self._plays = plays
            self._kill()
        for tries in range(1, _TRIES + 1):
            log.unlink(missing_ok=True)
            try:
                answer = self._ask(job, log)
                # A run is repeatable, so a death that is the agent's own doing happens again.
                if tries == 1 and isinstance(answer, Played) and answer.died:
                    raise _Interrupted(answer.row.error)
                break
            except _Interrupted as cause:
                self._kill()
                if tries == _TRIES or self._closed:
                    raise UserError(f"{job.lost.title}: {cause}, {tries} times running") from None
                logging.getLogger("gf bench").warning("%s: %s; playing it again", job.lost.title, cause)
        if isinstance(answer, str) or answer.row.error:
            self._kill()  # a hung planner's thread may live on
        if isinstance(answer, str):
            raise UserError(f"the benchmark stops at {job.lost.title}: {answer}")
        if answer.row.completed or not log.exists():
            return answer.row, b""
        return answer.row, _with_crash(log, answer.row.error) if answer.crashed else log.read_bytes()

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _kill(self) -> None:
        with self._lock:
            if process := self._process:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            self._process = None

    def _ask(self, job: Job, log: Path) -> Played | str:
        process, began = self._process or self._start(), False
        try:
            self._connection.send_bytes(msgspec.msgpack.encode((job, str(log))))
            while self._hears(process, job.patience if began else _LOADING):
                if answer := self._connection.recv_bytes():
                    return msgspec.msgpack.Decoder[Played | str](Played | str).decode(answer)
                began = True
            if not began:
                return f"its planner did not load within {_LOADING:g} s"
            return Played(replace(job.lost, error=f"hung: no progress for {job.patience:g} s"), crashed=True)
        except (EOFError, OSError):
            status = process.wait()
        if not began or (status < 0 and -status not in _OWN_CRASHES):
            raise _Interrupted(f"its worker {describe_exit(status)}")
        row = replace(job.lost, error=f"crashed: its process {describe_exit(status)}")
        return Played(row, crashed=True, died=True)

    def _hears(self, process: "subprocess.Popen[bytes]", seconds: float) -> bool:
        """Time in which the process is suspended, or waits for a core, does not count."""
        stopwatch = None
        while not self._connection.poll(_SLICE):
            if process.poll() is not None:
                raise EOFError  # a fork of it may hold the connection open
            stopwatch = stopwatch or Stopwatch(process.pid)
            with contextlib.suppress(psutil.Error):
                if (
                    stopwatch.read(skip=psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
                    > seconds
                ):
                    return False
        return True

    def _start(self) -> "subprocess.Popen[bytes]":
        self._connection, theirs = multiprocessing.Pipe()
        with self._lock, theirs:
            if self._closed:
                raise UserError("the benchmark has stopped")
            self._process = subprocess.Popen(
                [sys.executable, "-Pm", "geofriends.launch.bench.worker", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # a planner's prints must not mix with --json
                start_new_session=True,
                env=os.environ
                | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONBREAKPOINT": "0"}
                | {"TMPDIR": str(self.folder)},
            )
            return self._process


def turn_file(log: Path) -> Path:
    """Where a worker notes which node is running."""
    return log.with_suffix(".turn")


def _with_crash(path: Path, reason: str) -> bytes:
    """The log, with a last message that says which node ended the run. One that was cut short stays so."""
    node = turn_file(path).read_text().strip("\0 ")
    header = Header("/_bench", 1, time.time_ns())
    crash = Crash(node=node, reason=reason.removeprefix("crashed: "), header=header)
    log, copy = Log(path), path.with_name("crashed.mcap")
    copy.unlink(missing_ok=True)
    with contextlib.closing(LogWriter(copy)) as writer:
        for packet in log:
            writer.write(packet)
            if isinstance(state := packet.message, State):
                crash.episode, crash.frame = state.episode, state.frame
        writer.write(wire.Packet(topics.CRASH.name, wire.encode(crash), crash, header))
        writer.flush()
        if log.cut:
            return copy.read_bytes()
    return copy.read_bytes()
