"""The process that the supervisor starts for each node: `python -m geofriends.launch.child FD GRAPH NAME`.

Over the socket FD it gets its description, says `ready`, waits for `go`, and says `started` or `error ...`.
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
import traceback
from typing import TextIO

import msgspec

from geofriends.launch.description import Program
from geofriends.msgs.errors import UserError, describe, describe_exit
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.runtime.kinds import make_node
from geofriends.nodes.runtime.process import ProcessHost

_QUIET = 5.0  # seconds before a node says what it is waiting for: longer than a plan usually takes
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
                host.spin(graph, quiet=_QUIET, on_started=lambda: say("started"))
    except UserError as error:
        say(f"error {error}")
        return 1
    except Exception as error:
        traceback.print_exc()
        say(f"error {describe(error)}")
        return 1
    return 0


def _go(orders: TextIO) -> bool:
    def follow_supervisor() -> None:
        with contextlib.suppress(OSError):
            orders.read()
        os.killpg(0, signal.SIGTERM)
        time.sleep(_GRACE)
        os.killpg(0, signal.SIGKILL)

    if go := bool(orders.readline()):
        threading.Thread(target=follow_supervisor, daemon=True).start()
    return go


def _run_program(program: Program, graph: str) -> int:
    signal.signal(signal.SIGTERM, lambda *_: None)  # the program gets it too; stay to see that it ends
    command = [sys.executable if program.command[0] == "python" else program.command[0], *program.command[1:]]
    try:
        status = subprocess.call(command, cwd=program.folder, env=os.environ | {"GF_GRAPH": graph})
    except OSError as error:
        raise UserError(f"cannot run {command[0]}: {error.strerror}") from None
    if status < 0:  # which this process cannot pass on as its own status
        raise UserError(f"its process {describe_exit(status)}")
    return status


def _skip_breakpoint(*_: object, **__: object) -> None:
    logging.warning("skipped breakpoint(): start this node with `gf run`, beside `gf launch --without`")
    sys.breakpointhook = lambda *_, **__: None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
