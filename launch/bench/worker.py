"""The process that plays a benchmark's jobs: `python -m geofriends.launch.bench.worker FD`.

Over the connection FD it gets a job and a scratch path for its log. It sends an empty message once the
nodes are made, and more while it makes progress. Then it sends the row, or the reason that there is none.
"""

import contextlib
import mmap
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.sandbox import TURN_BYTES, Played, turn_file
from geofriends.launch.bench.sources import fingerprint
from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs import wire
from geofriends.msgs.agent import Plan, Replan
from geofriends.msgs.errors import FatalError, UserError, explain, machine_fault
from geofriends.msgs.game import Clock
from geofriends.msgs.log.writer import LogWriter
from geofriends.msgs.message import Message
from geofriends.nodes.controller.node import ControllerNode
from geofriends.nodes.planner.watchdog import is_untimed
from geofriends.nodes.runtime.local import LocalGraph
from geofriends.sim import LevelError

_BEAT = 0.5  # seconds
_SIMULATOR = "/simulator"


class Worker:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self._jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._turn, self._progressed = "", False

    def serve(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a death from outside, not the planner's exception
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            job, log_path = msgspec.msgpack.decode(self._jobs.get(), type=tuple[Job, str])
            answer: Played | str
            try:
                answer = self._play(job, Path(log_path))
            except Exception as error:
                answer = explain(error)
            self._send(msgspec.msgpack.encode(answer))

    def _play(self, job: Job, log_path: Path) -> Played:
        """Raises for whatever is not the agent's own doing."""
        _check(job)
        graph = local_graph(
            job.world, job.lost.level, job.composition.planners, job.lost.seed, job.composition.nodes
        )
        for host in graph.hosts.values():
            host.node.log.disabled = True  # the row tells how the run went
        with contextlib.ExitStack() as cleanup:
            if job.record:
                log = cleanup.enter_context(contextlib.closing(LogWriter(log_path)))
                graph.tap = lambda topic, message: _record(log, topic, message)
            graph.on_turn = cleanup.enter_context(self._noting_turns(turn_file(log_path)))
            self._send(b"")
            cleanup.callback(graph.hosts[_SIMULATOR].node.stop)
            played = _outcome(job, graph)
        _check(job)
        return played

    @contextlib.contextmanager
    def _noting_turns(self, path: Path) -> Iterator[Callable[[str], None]]:
        """Keeps the running node's name in a mapped file, which costs little and outlives the process."""
        path.write_bytes(bytes(TURN_BYTES))
        with path.open("r+b") as file, mmap.mmap(file.fileno(), TURN_BYTES) as memory:

            def note(node: str) -> None:
                self._turn, self._progressed = node, True
                memory[:] = node.encode().ljust(TURN_BYTES)

            yield note
        self._turn = ""

    def _listen(self) -> None:
        """Also ends the process when its parent has gone, whatever the main thread is stuck in."""
        with contextlib.suppress(EOFError, OSError):
            while True:
                if self._connection.poll(_BEAT):
                    self._progressed = False
                    self._jobs.put(self._connection.recv_bytes())
                elif self._progressed or self._is_excused():
                    self._progressed = False
                    self._send(b"")
        os.killpg(0, signal.SIGKILL)

    def _is_excused(self) -> bool:
        """The simulator has a limit of its own for the official game, which is not the agent's."""
        return self._turn == _SIMULATOR or any(map(is_untimed, threading.enumerate()))

    def _send(self, data: bytes) -> None:
        with self._sending:
            self._connection.send_bytes(data)


def _outcome(job: Job, graph: LocalGraph) -> Played:
    try:
        summary = msgspec.structs.asdict(play(graph)) | {"planner": job.lost.planner}
        if not summary["completed"]:  # a plan that cannot be played is the planner's fault, and no mere loss
            nodes = (host.node for host in graph.hosts.values() if isinstance(host.node, ControllerNode))
            summary["error"] = next((node.refusal for node in nodes if node.refusal), "")
        return Played(msgspec.structs.replace(job.lost, **summary))
    except (FatalError, LevelError):
        raise
    except BaseException as error:
        if fault := machine_fault(error):
            raise UserError(f"{fault.strerror}: {explain(error)}") from None
        return Played(msgspec.structs.replace(job.lost, error=explain(error)), True, _lost_a_pool(error))


def _lost_a_pool(error: BaseException | None) -> bool:
    while error and not isinstance(error, BrokenExecutor):
        error = error.__cause__ or error.__context__
    return error is not None


def _check(job: Job) -> None:
    found = fingerprint(job.world, job.composition)
    if not job.record:  # with no folder to resume, a cluster may be of another kind than its client
        found.versions = found.versions | {
            name: job.fingerprint.versions[name] for name in ("python", "machine")
        }
        found.planners = {name: found.planners.get(name, "") for name in job.fingerprint.planners}
    if difference := job.fingerprint.difference(found):
        raise UserError(difference)


def _record(log: LogWriter, topic: str, message: Message) -> None:
    assert message.header
    log.write(wire.Packet(topic, wire.encode(message), message, message.header))
    if isinstance(message, Replan | Plan) or (isinstance(message, Clock) and message.frame % 100 == 0):
        log.flush()  # the process may be about to die


if __name__ == "__main__":
    Worker(Connection(int(sys.argv[1]))).serve()
