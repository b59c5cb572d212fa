"""The `gf` command. Little is imported here, so that Ctrl-C is in hand before the slow imports."""

import os

from geofriends.launch.cli.posix import require_posix


def main() -> None:
    require_posix()
    from geofriends.msgs.signals import on_ending

    on_ending(_end_at_once)
    from geofriends.launch.cli import commands, interrupts, streams

    streams.guard()
    try:
        with interrupts.unwinding():
            commands.run()
    finally:
        on_ending(_end_at_once)


def _end_at_once(number: int, _: object) -> None:
    """Before and after the command, there is nothing to clean up."""
    os._exit(128 + number)


def __getattr__(name: str) -> object:
    """`app`, the typer application, is made on demand."""
    if name != "app":
        raise AttributeError(name)
    from geofriends.launch.cli.commands import app

    return app
