"""All that a program needs to be a node: subclass `OwnNode`, and `spin` it."""

import inspect
import io
import logging
import os
import sys
from typing import Annotated

import typer

from geofriends.launch.cli.options import DEFAULT_GRAPH, Graph, ParamsFiles, pairs, settings
from geofriends.launch.params_file import FOR_PROGRAMS, ParameterFiles
from geofriends.msgs.errors import UserError
from geofriends.msgs.graph import NodeSpec
from geofriends.msgs.message import Message
from geofriends.msgs.topics import topic_name
from geofriends.nodes.runtime.kinds import KINDS
from geofriends.nodes.runtime.own import OwnNode
from geofriends.nodes.runtime.parameters import Parameters
from geofriends.nodes.runtime.process import ProcessHost

__all__ = ["Message", "OwnNode", "UserError", "spin"]


def spin(kind: type[OwnNode]) -> None:
    """Reads the command line, runs the node until Ctrl-C or until it is `finished`, and ends the program."""
    try:
        inspect.signature(kind).bind("spec", "graph")
    except TypeError:
        sys.exit(f"unlike in rclpy, {kind.__name__} needs no __init__: give it a `name`, and write `setup`")
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

    @app.command(help=kind.__doc__, context_settings={"help_option_names": ["-h", "--help"]})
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

        ProcessHost(node).spin(graph, on_started)

    logging.basicConfig(format="%(message)s")  # a launch puts the node's name before each line
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # or a launch would show a print only at the end
    try:
        app()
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
