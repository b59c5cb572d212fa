"""A node's process in a launch: `python -m geofriends.launch.graph.child FD GRAPH NAME`.

Over the socket FD it gets its description, says `ready`, waits for `go`, and says `started` or `error ...`.
A node that fails in play stays in the graph until it is stopped, so that no other plays on without it.
The socket closes when the supervisor dies, however it dies, and that ends this process.
"""

import contextlib
import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import TextIO

import msgspec

from geofriends.launch.graph.description import Program
from geofriends.msgs.errors import UserError, describe_exit, explain, print_traceback
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.runtime import bookmark
from geofriends.nodes.runtime.kinds import PLAYING, make_node
from geofriends.nodes.runtime.process import ProcessHost

_QUIET = 5.0  # seconds before a node says what it is waiting for: longer than a plan usually takes
_LOOK_EVERY = 0.02
_PR_SET_PDEATHSIG = 1
_GRACE = 3.0  # seconds for an orphan to end by itself


def main(descriptor: str, graph: str) -> int:
    control = socket.socket(fileno=int(descriptor))
    control.set_inheritable(False)
    orders = control.makefile()
    if sys.platform == "linux":  # a stopped process must wake to see that its supervisor has died
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGCONT))
    logging.basicConfig(format="%(message)s")
    sys.breakpointhook = _skip_breakpoint

    def say(line: str) -> None:
        with contextlib.suppress(OSError):
            control.sendall(" ".join(line.split()).encode(errors="replace") + b"\n")

    def hold(error: Exception) -> None:
        say(f"error {explain(error)}")
        print_traceback(error)
        with Path(os.devnull).open("w") as nowhere:  # the supervisor reads the output to its end
            for stream in (1, 2):
                os.dup2(nowhere.fileno(), stream)
        while not host.node.finished:
            time.sleep(_LOOK_EVERY)
        sys.exit(1)

    try:
        kind, _, description = orders.readline().partition(" ")
        if kind == "program":
            say("ready")
            return _run_program(msgspec.json.decode(description, type=Program), graph) if _go(orders) else 0
        if kind == "node":
            host = ProcessHost(make_node(msgspec.json.decode(description, type=NodeSpec)))
            host.node.log.setLevel(logging.INFO)
            say("ready")
            if _go(orders):
                host.spin(graph, quiet=_QUIET, on_started=lambda: say("started"), on_failed=hold)
            if (
                host.signal and (kind := host.node.spec.kind) in PLAYING
            ):  # heard only if the launch did not send it
                advice = f"to stop and start it by yourself, launch with --without {kind}"
                say(f"error it was stopped by {signal.Signals(host.signal).name}; {advice}")
    except Exception as error:
        if not isinstance(error, UserError):
            print_traceback(error)
        say(f"error {explain(error)}")
        return 1
    return 0


def _go(orders: TextIO) -> bool:
    def follow_supervisor() -> None:
        with contextlib.suppress(OSError):
            orders.read()
        _remove_bookmark()
        os.killpg(0, signal.SIGTERM)
        time.sleep(_GRACE)
        os.killpg(0, signal.SIGKILL)

    if go := bool(orders.readline()):
        threading.Thread(target=follow_supervisor, daemon=True).start()
    else:
        _remove_bookmark()
    return go


def _remove_bookmark() -> None:
    """For a supervisor that has died."""
    Path(os.environ[bookmark.VARIABLE]).unlink(missing_ok=True)


def _run_program(program: Program, graph: str) -> int:
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())  # the program gets it too; stay to see it end
    command = [sys.executable if program.command[0] == "python" else program.command[0], *program.command[1:]]
    try:
        status = subprocess.call(command, cwd=program.folder, env=os.environ | {"GF_GRAPH": graph})
    except OSError as error:
        raise UserError(f"cannot run {command[0]}: {error.strerror}") from None
    if stopped.is_set() and status in (-signal.SIGTERM, 128 + signal.SIGTERM):
        return 0
    if status < 0:  # which this process cannot pass on as its own status
        raise UserError(f"its process {describe_exit(status)}")
    return status


def _skip_breakpoint(*_: object, **__: object) -> None:
    logging.warning("skipped breakpoint(): start this node with `gf run`, beside `gf launch --without`")
    sys.breakpointhook = lambda *_, **__: None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
