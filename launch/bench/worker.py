"""The process that plays a benchmark's jobs: `python -m geofriends.launch.bench.worker FD`.

Over the connection FD it gets a job and a scratch path for its log.
It sends empty messages while it makes progress, and then the row.
"""

import contextlib
import hashlib
import os
import queue
import sys
import threading
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from geofriends.launch.bench.jobs import Job, Row
from geofriends.launch.runs import local_graph, play
from geofriends.msgs import topics, wire
from geofriends.msgs.agent import Plan, Replan
from geofriends.msgs.errors import UserError, describe
from geofriends.msgs.game import Clock
from geofriends.msgs.log.writer import LogWriter
from geofriends.msgs.message import Message
from geofriends.nodes.agents.registry import is_file
from geofriends.nodes.watchdog import is_untimed

_BEAT = 0.5  # seconds


class Worker:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self._jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._progressed = False

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            job, log_path = msgspec.msgpack.decode(self._jobs.get(), type=tuple[Job, str])
            try:
                row = self._play(job, Path(log_path))
            except BaseException as error:
                reason = str(error) if isinstance(error, UserError) else describe(error)
                row = msgspec.structs.replace(job.lost, error=reason)
            self._send(msgspec.msgpack.encode(row))

    def _play(self, job: Job, log_path: Path) -> Row:
        world, planners = job.world, job.planners
        if job.files:
            moved = _unpack(job.files, log_path.parent)
            world = moved.get(world, world)
            planners = {who: _moved_planner(spec, moved) for who, spec in planners.items()}
        graph = local_graph(world, job.lost.level, planners, job.lost.seed, tap=None, **job.parameters)
        for host in graph.hosts.values():
            host.node.log.disabled = True  # the row tells how the run went
        with contextlib.ExitStack() as cleanup:
            if job.record:
                log = cleanup.enter_context(contextlib.closing(LogWriter(log_path, overwrite=True)))
                graph.tap = lambda topic, message: _record(log, topic, message)
            graph.listen(topics.CLOCK, self._on_progress)
            for who in planners:
                graph.listen(topics.PLAN.under(who), self._on_progress)
            return Row(**msgspec.structs.asdict(play(graph)))

    def _on_progress(self, _: Message) -> None:
        self._progressed = True

    def _listen(self) -> None:
        """Also ends the process when its parent has gone, whatever the main thread is stuck in."""
        with contextlib.suppress(EOFError, OSError):
            while True:
                if self._connection.poll(_BEAT):
                    self._jobs.put(self._connection.recv_bytes())
                elif self._progressed or any(map(is_untimed, threading.enumerate())):
                    self._progressed = False
                    self._send(b"")
        os._exit(0)

    def _send(self, data: bytes) -> None:
        with self._sending:
            self._connection.send_bytes(data)


def _record(log: LogWriter, topic: str, message: Message) -> None:
    assert message.header
    log.write(wire.Packet(topic, wire.encode(message), message, message.header))
    if isinstance(message, Replan | Plan) or (isinstance(message, Clock) and message.frame % 100 == 0):
        log.flush()  # the process may be about to die


def _unpack(files: dict[str, bytes], folder: Path) -> dict[str, str]:
    """Writes the files under a folder named by their content, as a planner file is imported only once."""
    root = folder / hashlib.sha256(msgspec.msgpack.encode(files)).hexdigest()[:16]
    moved = {name: root / Path(os.path.normpath(name)).relative_to("/") for name in files}
    for name, path in moved.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files[name])
    return {name: str(path) for name, path in moved.items()}


def _moved_planner(spec: str, moved: dict[str, str]) -> str:
    path, _, name = spec.rpartition(":")
    return f"{moved[path]}:{name}" if is_file(spec) else spec


if __name__ == "__main__":
    Worker(Connection(int(sys.argv[1]))).serve()
