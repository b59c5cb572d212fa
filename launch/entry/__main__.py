"""The process that an entry starts: `python -m geofriends.launch.entry ROLE`. It runs ROLE's graph."""

import contextlib
import logging
import os
import select
import sys
import threading
import time

from geofriends.launch.cli.posix import require_posix

require_posix()

# ruff: noqa: E402
from geofriends.launch.entry.node import GameNode
from geofriends.launch.entry.protocol import Entry, Pipes
from geofriends.launch.graph.supervisor import Supervisor
from geofriends.msgs.bus.directory import Directory
from geofriends.msgs.errors import UserError, describe
from geofriends.msgs.game import characters_of
from geofriends.nodes.runtime.process import ProcessHost

_GRACE = 5.0  # seconds to end in good order after the game has


def main(role: str) -> int:
    pipes = Pipes(sys.stdin.fileno(), sys.stdout.fileno())
    logging.basicConfig(format="[%(name)s] %(message)s", level=logging.INFO)
    threading.Thread(target=_follow_game, daemon=True).start()
    try:
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            _play(pipes.entry(), role, pipes)
    except Exception as error:
        pipes.error(str(error) if isinstance(error, UserError) else describe(error))
        return 1
    return 0


def _play(entry: Entry, role: str, pipes: Pipes) -> None:
    nodes = next((nodes for each, nodes in entry.agents.items() if each == role), None)
    if not nodes:
        raise UserError(f"this entry's planner cannot play the {role}; run `gf entry` with another")
    graph = entry.graph or f"entry-{os.getppid()}"
    played = {who for spec in nodes if spec.character for who in characters_of(spec.character)}
    with Supervisor(graph, _show) as supervisor:
        node = GameNode(pipes, played, supervisor.check, Directory(graph).compiling)
        for spec in (node.spec, *nodes):
            Directory(graph).check_free(spec.name)
        supervisor.spawn(nodes)
        supervisor.start()
        ProcessHost(node).spin(graph, on_started=lambda: node.log.info("running in the graph %r", graph))


def _show(line: str) -> None:
    with contextlib.suppress(OSError):
        sys.stderr.write(f"{line}\n")


def _follow_game() -> None:
    """Ends this process, and so its nodes, even if it is held up by one that hangs."""
    watch = select.poll()
    watch.register(sys.stdin, select.POLLHUP)
    watch.poll()
    time.sleep(_GRACE)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
