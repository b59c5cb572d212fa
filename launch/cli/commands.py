"""The table of `gf`'s commands. Each imports its heavy parts only when it runs."""

import bdb
import contextlib
import logging
import sys
from typing import Annotated

import typer

from geofriends.launch.cli import (
    bag,
    bench,
    draw,
    entry,
    graph,
    interface,
    levels,
    planners,
    play,
    report,
    start,
    topic,
)
from geofriends.launch.cli.words import OnceEach
from geofriends.msgs.errors import UserError

_OWN_LOGGERS = ("/", "gf ", "geofriends")  # libraries may only warn

app = typer.Typer(
    cls=OnceEach,
    help="Geometry Friends as a graph of nodes. Try: gf launch circle",
    no_args_is_help=True,
    add_completion=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"geofriends {version('geofriends')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


app.command()(start.launch)
app.command()(play.play)
app.command()(start.run)
app.command()(levels.levels)
app.command()(levels.generate)
app.command()(planners.planners)
app.command()(draw.draw)
app.command()(bench.bench)
app.command()(report.report)
app.command()(entry.entry)
for group in (topic.app, graph.node, graph.param, graph.service, interface.app, bag.app):
    app.add_typer(group, no_args_is_help=True)


def run() -> None:
    """Runs the command line, and gives what the user can mend as one line."""
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: record.levelno > logging.INFO or record.name.startswith(_OWN_LOGGERS))
    logging.basicConfig(format="[%(name)s] %(message)s", level=logging.INFO, handlers=[handler])
    try:
        try:
            app(prog_name="gf")
        finally:
            with contextlib.suppress(SystemExit):  # a reader that has left does not change the verdict
                sys.stdout.flush()
    except UserError as error:
        sys.exit(f"gf: {error}")
    except bdb.BdbQuit:
        sys.exit("gf: stopped from the debugger")
    except OSError as error:
        if not error.strerror:
            raise
        sys.exit(f"gf: {error.filename}: {error.strerror}" if error.filename else f"gf: {error.strerror}")
