"""`gf launch` and `gf run`."""

import os
import traceback
from pathlib import Path
from typing import Annotated, Any

import typer

from geofriends.launch.cli.options import (
    DEFAULT_GRAPH,
    Graph,
    Json,
    Overwrite,
    Planners,
    assignments,
    pairs,
    parse_value,
)
from geofriends.launch.cli.output import as_json
from geofriends.launch.description import Description, load_description
from geofriends.launch.tally import Summary
from geofriends.msgs.bus.directory import Directory
from geofriends.msgs.errors import already_exists, unknown
from geofriends.msgs.game import CHARACTERS, Character
from geofriends.msgs.graph import NodeSpec

World = Annotated[str | None, typer.Option(help="A level file, or a bundled world from `gf levels`.")]
LevelNumber = Annotated[int | None, typer.Option(help="The level's number.", show_default="1")]


def launch(
    what: Annotated[str, typer.Argument(metavar="circle|rectangle|both|FILE", help="A launch file.")],
    overrides: Annotated[
        list[str] | None, typer.Argument(metavar="[node.parameter:=value]...", help="As in controller.kp:=4.")
    ] = None,
    world: World = None,
    level: LevelNumber = None,
    planner: Planners = None,
    seed: Annotated[int | None, typer.Option(help="One seed always gives one run.", show_default="0")] = None,
    speed: Annotated[
        str | None, typer.Option(metavar="X|max", help="Game seconds a second.", show_default="1")
    ] = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="Never wait for a controller.")] = False,
    no_noise: Annotated[bool, typer.Option("--no-noise", help="Turn contact noise off.")] = False,
    record: Annotated[
        str | None, typer.Option(metavar="LOG", help="Write every message to this file.")
    ] = None,
    overwrite: Overwrite = False,
    view: Annotated[bool, typer.Option("--view", help="Watch in a browser. Implies --stay.")] = False,
    stay: Annotated[
        bool, typer.Option("--stay", help="Keep the graph up after the level, until Ctrl-C.")
    ] = False,
    without: Annotated[
        list[str] | None, typer.Option(metavar="NODE", help="Leave this node for you to start with `gf run`.")
    ] = None,
    graph: Graph = DEFAULT_GRAPH,
    json: Json = False,
) -> None:
    """Start a graph of nodes, play a level and print the result."""
    from geofriends.launch.launcher import run_launch

    description = load_description(what)
    flags = {
        "world": world,
        "level": level,
        "seed": seed,
        "speed": None if speed is None else parse_value(speed),
        "realtime": realtime or None,
        "noise": 0.0 if no_noise else None,
    }
    description.set_parameters(
        {f"simulator.{name}": value for name, value in flags.items() if value is not None}
    )
    for spec in description.nodes:
        if planner and spec.character:
            spec.planners = (*planner, *spec.planners)
            spec.parameters.pop("planner", None)
    if record is not None:
        if Path(record).expanduser().exists() and not overwrite:
            raise already_exists(record)
        _add(description, "recorder").parameters |= {"log": record, "overwrite": overwrite}
    if view:
        _add(description, "viewer")
    description.set_parameters(assignments(overrides))
    _check_level(description.without(without or ()))

    def report(summary: Summary) -> None:
        print(as_json(summary) if json else _sentence(summary), flush=True)

    viewed = any(spec.kind == "viewer" for spec in description.nodes)
    run_launch(description, graph, without or (), stay or viewed, report)


def run(
    node: Annotated[str, typer.Argument(metavar="simulator|planner|controller|recorder|player|viewer")],
    character: Annotated[
        str | None,
        typer.Option(
            metavar="circle|rectangle", help="By default, the one that the graph lacks this node for."
        ),
    ] = None,
    parameter: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="name:=value", help="Set a parameter.")
    ] = None,
    remap: Annotated[
        list[str] | None, typer.Option("--remap", "-r", metavar="old:=new", help="Rename a topic.")
    ] = None,
    planner: Planners = None,
    world: World = None,
    level: LevelNumber = None,
    log: Annotated[
        str | None, typer.Option("--log", metavar="LOG", help="The log to write, play or view.")
    ] = None,
    graph: Graph = DEFAULT_GRAPH,
) -> None:
    """Run one node in the foreground, where breakpoint() works. Nodes may start in any order."""
    from geofriends.nodes.kinds import PER_CHARACTER

    namespace, _, kind = node.strip("/").rpartition("/")
    who = parse_character(character or namespace) if character or namespace else None
    flags: dict[str, Any] = {"world": world, "level": level, "log": log}
    parameters = {name: value for name, value in flags.items() if value is not None} | assignments(parameter)
    if kind == "simulator" and who:
        parameters = {"world": who, "characters": [who]} | parameters
    who = (who or _missing_character(kind, graph)) if kind in PER_CHARACTER else None
    if kind == "viewer" and parameters.get("log"):
        graph = f"log-{os.getpid()}"  # it needs no other node, and so should not take a graph's viewer's name
    spin(NodeSpec(kind, who, parameters, pairs(remap), tuple(planner or ())), graph)


def spin(spec: NodeSpec, graph: str) -> None:
    from geofriends.nodes.kinds import make_node
    from geofriends.nodes.planning import PlannerFault
    from geofriends.nodes.process import ProcessHost

    Directory(graph).check_free(spec.name)
    host = ProcessHost(make_node(spec))
    try:
        host.spin(graph, on_started=lambda: host.node.log.info("running in the graph %r", graph))
    except PlannerFault as fault:
        if fault.__cause__:  # the user's own code, which they are here to debug
            traceback.print_exception(fault.__cause__)
        raise


def parse_character(name: str) -> Character:
    for character in CHARACTERS:
        if character == name:
            return character
    raise unknown("character", name, CHARACTERS)


def _missing_character(kind: str, graph: str) -> Character:
    """The character whose agent is half there, else the circle."""
    names = {card.name for card in Directory(graph).cards()}
    playing = [who for who in CHARACTERS if any(name.startswith(f"/{who}/") for name in names)]
    return next(
        (who for who in playing if f"/{who}/{kind}" not in names), playing[0] if playing else "circle"
    )


def _add(description: Description, kind: str) -> NodeSpec:
    if not any(spec.kind == kind for spec in description.nodes):
        description.nodes.append(NodeSpec(kind))
    return description.select(kind)[0]


def _check_level(description: Description) -> None:
    """Refuses a bad level before any process starts, or any log is made."""
    from geofriends.sim import load_world

    for spec in description.nodes:
        world, level = spec.parameters.get("world"), spec.parameters.get("level", 1)
        if spec.kind == "simulator" and isinstance(world, str) and isinstance(level, int):
            characters = str(spec.parameters.get("characters", ""))
            load_world(world).level(level, *(who for who in CHARACTERS if who in characters))


def _sentence(run: Summary) -> str:
    outcome = f"completed in {run.seconds:g} s" if run.completed else f"out of time at {run.seconds:g} s"
    player = f"{run.character} with {run.planner}" if run.planner else run.character
    return (
        f"{run.world}, level {run.level}, {player}: {outcome}, "
        f"{run.diamonds} of {run.total_diamonds} diamonds, score {run.score:.0f} "
        f"(planning took {run.plan_seconds:.2f} s)"
    )
