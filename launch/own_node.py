"""All that a program needs to be a node: subclass `OwnNode`, and `spin` it."""

import contextlib
import inspect
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from geofriends.launch.cli.options import DEFAULT_GRAPH, Graph, ParamsFiles, pairs, settings
from geofriends.launch.graph.params_file import FOR_PROGRAMS, ParameterFiles
from geofriends.msgs.errors import UserError
from geofriends.msgs.graph import NodeSpec
from geofriends.msgs.message import Message
from geofriends.msgs.topics import topic_name
from geofriends.nodes.runtime.kinds import KINDS
from geofriends.nodes.runtime.own import OwnNode
from geofriends.nodes.runtime.parameters import Parameters
from geofriends.nodes.runtime.process import ProcessHost

__all__ = ["Message", "OwnNode", "UserError", "spin"]


def spin(kind: type[OwnNode], args: Sequence[str] | None = None) -> None:
    """Runs the node until Ctrl-C or until it is `finished`. `args` take the place of the command line.

    It then ends the program, except in a notebook, at a prompt or in a thread, where it returns.
    """
    in_thread, in_notebook = threading.current_thread() is not threading.main_thread(), _is_kernel()
    if not (in_thread or in_notebook or hasattr(sys, "ps1")):
        return _run(kind, args, in_thread)
    with contextlib.nullcontext() if in_thread else _restoring_signals():
        try:
            _run(kind, () if args is None and in_notebook else args, in_thread)
        except SystemExit as end:
            if isinstance(end.code, str):
                print(end.code, file=sys.stderr)


def _is_kernel() -> bool:
    """Whether the command line is that of a notebook's kernel."""
    return "ipykernel" in sys.modules and any("kernel" in part for part in Path(sys.argv[0]).parts[-2:])


@contextlib.contextmanager
def _restoring_signals() -> Iterator[None]:
    with contextlib.ExitStack() as cleanup:
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
            cleanup.callback(signal.signal, number, signal.getsignal(number) or signal.SIG_DFL)
        yield


def _follow_main_thread(node: OwnNode) -> None:
    """Ctrl-C reaches only the main thread, which would then wait for the node's for ever."""
    threading.main_thread().join()
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        node.finished = True


def _run(kind: type[OwnNode], args: Sequence[str] | None, in_thread: bool) -> None:
    try:
        inspect.signature(kind).bind("spec", "graph")
    except TypeError:
        sys.exit(f"unlike in rclpy, {kind.__name__} needs no __init__: give it a `name`, and write `setup`")
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    # A program that spins in a thread may have options of its own.
    lenient = dict.fromkeys(("ignore_unknown_options", "allow_extra_args"), in_thread and args is None)

    @app.command(help=kind.__doc__, context_settings={"help_option_names": ["-h", "--help"], **lenient})
    def run(
        parameter: Annotated[
            list[str] | None, typer.Option("--param", "-p", metavar="name:=value", help="Set a parameter.")
        ] = None,
        params_file: ParamsFiles = None,
        remap: Annotated[
            list[str] | None,
            typer.Option("--remap", "-r", metavar="old:=new", help="Rename a topic, or __node:=NAME."),
        ] = None,
        graph: Graph = DEFAULT_GRAPH,
    ) -> None:
        node = kind(_describe(kind, settings(parameter), params_file, pairs(remap)), graph)
        node.log.setLevel(logging.INFO)

        def on_started() -> None:
            node.log.info("running in the graph %r", graph)
            node.run_timers()

        if in_thread:
            threading.Thread(target=_follow_main_thread, args=[node], daemon=True).start()
        ProcessHost(node).spin(graph, on_started)

    logging.basicConfig(format="%(message)s")  # a launch puts the node's name before each line
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # or a launch would show a print only at the end
    try:
        app(args)
    except UserError as error:
        sys.exit(str(error))


def _describe(
    kind: type[OwnNode], typed: dict[str, str], paths: list[str] | None, remap: dict[str, str]
) -> NodeSpec:
    name = topic_name(remap.pop("__node", getattr(kind, "name", kind.__name__.lower())))
    if name[1:] in KINDS:  # `gf bag verify` would take it for that node
        raise UserError(f"{name} is the name of a node of geofriends; choose another")
    try:
        parameters = Parameters({"": kind.parameter_type()}, (name[1:], name))
        parameters.describe()
    except TypeError as error:
        raise UserError(f"every parameter needs a plain type and a default: {error}") from None
    own, launch = ParameterFiles(paths), ParameterFiles(os.environ.get(FOR_PROGRAMS, "").splitlines())
    own.require([name])
    values = own.values_for(name, parameters)
    values |= {parameters.full_names(each)[0]: text for each, text in typed.items()}
    values |= launch.values_for(name, parameters)  # under a launch, what is typed comes from its launch file
    return NodeSpec(name[1:], parameters=values, remap=remap)
