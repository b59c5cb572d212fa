"""Plays jobs on this machine's cores or on a Dask cluster, each in a process that may die with it."""

import logging
import multiprocessing
import os
import queue
import signal
import subprocess
import sys
import tempfile
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import msgspec

from geofriends.launch.bench.jobs import Job, Row, files_of
from geofriends.launch.bench.sources import code_digest
from geofriends.msgs.errors import UserError

Outcome = tuple[Row, bytes]  # with the log, if the run failed and was recorded

_CONNECT_SECONDS = 10


class Sandbox:
    """A worker process, kept from job to job and replaced after a fault. See worker.py."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="geofriends-bench-")
        self._process: subprocess.Popen[bytes] | None = None

    def play(self, job: Job) -> Outcome:
        log = Path(self._folder.name, "run.mcap")
        log.unlink(missing_ok=True)
        row = self._ask(job, log)
        if row.error:
            self.kill()  # a hung planner's thread may live on
            self._process = None
        return row, log.read_bytes() if not row.completed and log.exists() else b""

    def kill(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()

    def _ask(self, job: Job, log: Path) -> Row:
        process = self._process or self._start()
        try:
            self._connection.send_bytes(msgspec.msgpack.encode((job, str(log))))
            while self._connection.poll(job.patience):
                if answer := self._connection.recv_bytes():
                    return msgspec.msgpack.decode(answer, type=Row)
            error = f"hung: no progress for {job.patience:g} s"
        except (EOFError, OSError):
            status = process.wait()
            error = f"crashed with {signal.Signals(-status).name if status < 0 else f'exit status {status}'}"
        return msgspec.structs.replace(job.lost, error=error)

    def _start(self) -> "subprocess.Popen[bytes]":
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-Pm", "geofriends.launch.bench.worker", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # a planner's prints must not mix with --json
                start_new_session=True,
                env=os.environ
                | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONBREAKPOINT": "0"},
            )
        return self._process


def play_here(jobs: Sequence[Job], processes: int) -> Generator[Outcome, None, None]:
    """Outcomes as they come."""
    sandboxes = [Sandbox() for _ in range(min(processes, len(jobs)))]
    idle: queue.SimpleQueue[Sandbox] = queue.SimpleQueue()
    for sandbox in sandboxes:
        idle.put(sandbox)
    threads = ThreadPoolExecutor(processes)
    try:
        futures = as_completed([threads.submit(_play_unchanged, idle, job) for job in jobs])
        yield from (future.result() for future in futures)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for sandbox in sandboxes:
            sandbox.kill()


def play_on_cluster(jobs: Sequence[Job], address: str) -> Generator[Outcome, None, None]:
    """Dask itself gives a lost worker's jobs to another."""
    try:
        import distributed
    except ImportError:
        raise UserError("--scheduler needs Dask: install geofriends with its `dask` extra") from None
    packed = [msgspec.msgpack.encode(msgspec.structs.replace(job, files=files_of(job))) for job in jobs]
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            logging.getLogger("gf bench").warning("waiting for a Dask worker to join %s", address)
        futures = distributed.as_completed(client.map(_play_packed, packed, digest=code_digest(), pure=False))
        for future in futures:
            try:
                row, log = future.result()
            except Exception as error:
                raise UserError(
                    f"the cluster could not play a run: {type(error).__name__}: {error}"
                ) from None
            future.release()
            yield msgspec.msgpack.decode(row, type=Row), log


def _play_unchanged(idle: "queue.SimpleQueue[Sandbox]", job: Job) -> Outcome:
    """Here the files are used in place, so that a planner finds its data beside it."""
    outcome = _play_in(idle, job)
    for name, data in files_of(job).items():
        if Path(name).read_bytes() != data:
            raise UserError(f"{name} has changed, so the benchmark stops here: its rows would be mixed")
    return outcome


def _play_in(idle: "queue.SimpleQueue[Sandbox]", job: Job) -> Outcome:
    try:
        sandbox = idle.get_nowait()
    except queue.Empty:
        sandbox = Sandbox()
    try:
        return sandbox.play(job)
    finally:
        idle.put(sandbox)


_idle_on_worker: "queue.SimpleQueue[Sandbox]" = queue.SimpleQueue()


def _play_packed(packed: bytes, digest: str) -> tuple[bytes, bytes]:
    if digest != code_digest():
        raise UserError("a worker has other geofriends code than this machine; install the same on both")
    row, log = _play_in(_idle_on_worker, msgspec.msgpack.decode(packed, type=Job))
    return msgspec.msgpack.encode(row), log
