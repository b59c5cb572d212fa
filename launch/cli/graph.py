"""`gf node`, `gf param` and `gf service`."""

from typing import Annotated, Any, TypedDict

import msgspec
import typer

from geofriends.launch.cli.options import DEFAULT_GRAPH, Graph, parse_fields
from geofriends.launch.cli.output import as_json, as_yaml, print_table
from geofriends.launch.cli.planners import meaning
from geofriends.launch.graph import params_file
from geofriends.launch.graph.description import absolute
from geofriends.msgs.bus.directory import Card, Directory
from geofriends.msgs.errors import UserError, unknown
from geofriends.nodes.runtime.parameters import Parameters

node = typer.Typer(name="node", help="List and inspect the running nodes.")
param = typer.Typer(name="param", help="Read and change a running node's parameters.")
service = typer.Typer(name="service", help="List and call services, such as /simulator/pause.")

AnyNode = Annotated[str | None, typer.Argument(metavar="[NODE]", help="By default, every node.")]
NodeName = Annotated[str, typer.Argument(metavar="NODE", help="As in /circle/controller.")]
ParameterName = Annotated[str, typer.Argument(help="As in pid.kp.")]
Timeout = Annotated[float, typer.Option(min=0.1, help="Seconds to wait for the answer.")]
_TIMEOUT = 60.0


class _Texts(TypedDict, total=False):
    """The arguments of our own services that are sent as typed: a world may well be named 2014."""

    name: str
    value: str
    world: str


@node.command("list")
def list_nodes(graph: Graph = DEFAULT_GRAPH) -> None:
    """List the running nodes."""
    for card in _nodes(graph):
        print(card.name)


@node.command()
def info(name: NodeName, graph: Graph = DEFAULT_GRAPH) -> None:
    """Show a node's topics and services."""
    cards = {card.name: card for card in _nodes(graph)}
    if (card := cards.get(absolute(name))) is None:
        raise unknown(f"node in the graph {graph!r}", name, cards)
    print(f"{card.name} (process {card.pid})")
    services = {f"{card.name}/{each}": text for each, text in card.services.items()}
    sections = {"Subscribers": card.subscribes, "Publishers": card.publishes, "Services": services}
    for title, entries in sections.items():
        print(f"  {title}:")
        for entry, about in sorted(entries.items()):
            print(f"    {entry}: {about}" if about else "    every topic")


@param.command("list")
def list_parameters(
    name: AnyNode = None,
    graph: Graph = DEFAULT_GRAPH,
    timeout: Timeout = _TIMEOUT,
) -> None:
    """List parameters with their values."""
    names = _chosen_nodes(name, graph)
    for each in names:
        parameters = _call(graph, each, "list_parameters", {}, timeout)
        print_table([each, "", ""], ([f"  {p['name']}", as_json(p["value"]), meaning(p)] for p in parameters))


@param.command()
def get(
    name: NodeName, parameter: ParameterName, graph: Graph = DEFAULT_GRAPH, timeout: Timeout = _TIMEOUT
) -> None:
    """Print one parameter's value."""
    print(as_yaml(_call(graph, name, "get_parameter", {"name": parameter}, timeout)))


@param.command("set", context_settings={"ignore_unknown_options": True})  # the value may be negative
def set_parameter(
    name: NodeName,
    parameter: ParameterName,
    value: Annotated[str, typer.Argument(help="Text, a number, on or off, or a list or map in YAML.")],
    graph: Graph = DEFAULT_GRAPH,
    timeout: Timeout = _TIMEOUT,
) -> None:
    """Change a parameter while the level plays. Setting a planner node's `planner` swaps it."""
    _call(graph, name, "set_parameter", {"name": parameter, "value": value}, timeout)
    print("Set parameter successful")


@param.command()
def dump(
    name: AnyNode = None,
    graph: Graph = DEFAULT_GRAPH,
    timeout: Timeout = _TIMEOUT,
) -> None:
    """Print parameters as a file for `gf param load` and --params-file."""
    names = _chosen_nodes(name, graph)
    if not names:
        raise UserError(f"no node with parameters is running in the graph {graph!r}")
    nodes = {each: _values(graph, each, timeout) for each in names}
    # People pause in order to tune, and the next run should not start paused for that.
    for clock in nodes.keys() & {"/simulator", "/player"}:
        nodes[clock].pop("paused", None)
    print(as_yaml({each: params_file.section_for(nodes[each]) for each in names}, whole=True, to_edit=True))


@param.command()
def load(
    name: NodeName,
    path: Annotated[str, typer.Argument(metavar="FILE", help="Parameters in YAML, as from `gf param dump`.")],
    no_wildcard: Annotated[
        bool, typer.Option("--no-use-wildcard", help="Leave out what is under a wildcard such as /**.")
    ] = False,
    graph: Graph = DEFAULT_GRAPH,
    timeout: Timeout = _TIMEOUT,
) -> None:
    """Set those of a file's parameters that differ from the node's. One bad value refuses them all."""
    from geofriends.msgs.bus.client import Refused

    name, files = absolute(name), params_file.ParameterFiles([path], wildcards=not no_wildcard)
    old = _values(graph, name, timeout)
    files.require([name])
    wanted = files.values_for(name, _untyped(old))
    try:
        if changes := _call(graph, name, "check_parameters", {"values": wanted}, timeout):
            _call(graph, name, "set_parameters_atomically", {"values": changes}, timeout)
    except Refused as error:
        raise UserError(f"{path}: {error}; nothing was set") from None
    said = [f"Set parameter {each} successful" for each in changes]
    print("\n".join(said) or f"Nothing to set: {name} already has these values")


@service.command("list")
def list_services(
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show what each takes and does.")] = False,
    graph: Graph = DEFAULT_GRAPH,
) -> None:
    """List the services."""
    for card in _nodes(graph):
        for name, about in sorted(card.services.items()):
            print(f"{card.name}/{name}" + (f"  {about}" if verbose else ""))


@service.command()
def call(
    name: Annotated[str, typer.Argument(metavar="SERVICE", help="As in /simulator/step.")],
    arguments: Annotated[str, typer.Argument(help="In YAML, as in '{frames: 10}'.")] = "{}",
    graph: Graph = DEFAULT_GRAPH,
    timeout: Timeout = _TIMEOUT,
) -> None:
    """Call a service and print its answer."""
    owner, _, short = absolute(name).rpartition("/")
    if not owner:
        raise UserError(f"name the service's node too, as in /simulator/{short}")
    takes_text = short in ("get_parameter", "set_parameter", "load_level")
    fields = parse_fields(arguments, _Texts) if takes_text else parse_fields(arguments)
    answer = _call(graph, owner, short, fields, timeout)
    print("ok" if answer is None else as_yaml(answer))


def _nodes(graph: str) -> list[Card]:
    return [card for card in Directory(graph).cards() if not card.hidden]


def _chosen_nodes(name: str | None, graph: str) -> list[str]:
    return [absolute(name)] if name else [card.name for card in _nodes(graph) if card.services]


def _values(graph: str, name: str, timeout: float) -> dict[str, Any]:
    return {each["name"]: each["value"] for each in _call(graph, name, "list_parameters", {}, timeout)}


def _untyped(values: dict[str, Any]) -> Parameters:
    """Enough of a running node's parameters to look their names up."""
    groups: dict[str, list[tuple[str, Any, None]]] = {}
    for name in values:
        group, _, field = name.rpartition(".")
        groups.setdefault(group, []).append((field, Any, None))
    return Parameters({group: msgspec.defstruct("Group", fields)() for group, fields in groups.items()})


def _call(graph: str, name: str, short: str, arguments: dict[str, Any], timeout: float) -> Any:
    from geofriends.msgs.bus import client

    return client.call(graph, absolute(name), short, arguments, timeout)
