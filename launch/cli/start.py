"""`gf launch` and `gf run`."""

import bdb
import contextlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from geofriends.launch.cli.options import (
    DEFAULT_GRAPH,
    Graph,
    Json,
    Official,
    Overrides,
    Overwrite,
    OwnFollower,
    ParamsFiles,
    Planners,
    assignments,
    kit_parameter,
    pairs,
    settings,
)
from geofriends.launch.cli.output import as_json
from geofriends.launch.graph.description import (
    Description,
    check_spec,
    given_twice,
    load_launch,
    matches,
)
from geofriends.launch.graph.pairs import is_pair
from geofriends.launch.graph.params_file import FOR_PROGRAMS, ParameterFiles
from geofriends.launch.graph.summary import Summary
from geofriends.msgs.bus.directory import Directory
from geofriends.msgs.errors import UserError, already_exists, explain, print_traceback, unknown
from geofriends.msgs.game import ROLES, Role, characters_of
from geofriends.msgs.graph import Crash, NodeSpec
from geofriends.nodes.runtime.kinds import KINDS, PER_CHARACTER, make_node
from geofriends.nodes.runtime.reading import quoted

World = Annotated[str | None, typer.Option(help="A level file, or a bundled world from `gf levels`.")]
LevelNumber = Annotated[int | None, typer.Option(help="The level's number.", show_default="1")]


def launch(
    what: Annotated[
        str,
        typer.Argument(
            metavar="circle|rectangle|both|FILE", help="A launch file.", autocompletion=lambda: ROLES
        ),
    ],
    overrides: Overrides = None,
    params_file: ParamsFiles = None,
    world: World = None,
    level: LevelNumber = None,
    planner: Planners = None,
    follower: OwnFollower = None,
    official: Official = None,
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
    from geofriends.launch.graph.launcher import run_launch

    description = load_launch(what, planner or ())
    description.seat_people()
    description.follow_with(follower)
    if record is not None:
        if Path(record).expanduser().exists() and not overwrite:
            raise already_exists(record)
        description.add("recorder")
    elif overwrite and not any(spec.kind == "recorder" for spec in description.nodes):
        raise UserError("--overwrite has no effect without --record")
    if view:
        description.add("viewer")
    chosen_here = ["characters", *(["planner"] if planner else [])]  # the launch's agents are its characters
    programs = [program.name for program in description.programs]
    ParameterFiles(params_file).apply(description.nodes, chosen_here, programs)
    os.environ[FOR_PROGRAMS] = "\n".join(
        str(Path(each).expanduser().absolute()) for each in params_file or ()
    )
    flags = {
        "--world": ("simulator.world", world and quoted(world)),
        "--level": ("simulator.level", level),
        "--seed": ("simulator.seed", seed),
        "--speed": ("simulator.speed", speed),
        "--realtime": ("simulator.realtime", realtime or None),
        "--no-noise": ("simulator.noise", 0.0 if no_noise else None),
        "--official": ("simulator.official", kit_parameter(official)),
        "--record": ("recorder.log", record and quoted(record)),
        "--overwrite": ("recorder.overwrite", overwrite or None),
    }
    _set(description, flags, assignments(overrides), planner)
    description.check_followers()
    chosen = description.simulator()
    if any(spec.kind == "simulator" for spec in description.without(without or ()).nodes):
        chosen.load_level()  # refused before any log is made

    def report(summary: Summary) -> None:
        print(as_json(summary) if json else summary.sentence(), flush=True)

    viewed = any(spec.kind == "viewer" for spec in description.nodes)
    run_launch(description, graph, without or (), stay or viewed, report)


def run(
    node: Annotated[
        str,
        typer.Argument(
            metavar="simulator|planner|controller|recorder|player|viewer", autocompletion=lambda: list(KINDS)
        ),
    ],
    character: Annotated[
        str | None,
        typer.Option(
            metavar="circle|rectangle|both", help="By default, the one that the graph lacks this node for."
        ),
    ] = None,
    parameter: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="name:=value", help="Set a parameter.")
    ] = None,
    params_file: ParamsFiles = None,
    remap: Annotated[
        list[str] | None, typer.Option("--remap", "-r", metavar="old:=new", help="Rename a topic.")
    ] = None,
    planner: Planners = None,
    follower: OwnFollower = None,
    world: World = None,
    level: LevelNumber = None,
    official: Official = None,
    log: Annotated[
        str | None, typer.Option("--log", metavar="LOG", help="The log to write, play or view.")
    ] = None,
    graph: Graph = DEFAULT_GRAPH,
) -> None:
    """Run one node in the foreground, where breakpoint() works. Nodes may start in any order."""
    namespace, _, kind = node.strip("/").rpartition("/")
    who = _parse_role(character or namespace) if character or namespace else None
    if character and namespace and character != namespace:
        raise UserError(f"{node} is not the {character}'s; leave out --character")
    if kind in PER_CHARACTER:
        spec = NodeSpec(kind, who or _missing_role(kind, graph))
    elif kind == "simulator" and who:
        spec = NodeSpec(kind, parameters={"world": who, "characters": characters_of(who)})
    else:
        spec = NodeSpec(kind, who)
    spec.remap, spec.planners = pairs(remap), tuple(planner or ())
    spec.follower = follower or ""
    check_spec(spec)
    if pair := next(filter(is_pair, spec.planners), None):
        raise UserError(f"{pair} is two planners, and a node belongs to one agent; name one of them")
    ParameterFiles(params_file).apply(
        [spec], [*spec.parameters, *(["planner"] if planner else [])], alone=True
    )
    flags = {
        "--world": (f"{kind}.world", world and quoted(world)),
        "--level": (f"{kind}.level", level),
        "--official": (f"{kind}.official", kit_parameter(official)),
        "--log": (f"{kind}.log", log and quoted(log)),
    }
    words = (word if matches(word.partition(".")[0], spec) else f"{kind}.{word}" for word in parameter or ())
    settings(parameter)  # so that a bad word is shown as it was typed
    _set(Description([spec]), flags, assignments(words), planner)
    if kind == "viewer" and spec.parameters.get("log"):
        graph = f"log-{os.getpid()}"  # it needs no other node, and so should not take a graph's viewer's name
    spin(spec, graph)


def spin(spec: NodeSpec, graph: str) -> None:
    from geofriends.nodes.planner.setup import PlannerFault
    from geofriends.nodes.runtime.process import ProcessHost

    Directory(graph).check_free(spec.name)
    host = ProcessHost(make_node(spec))
    try:
        host.spin(graph, on_started=lambda: host.node.log.info("running in the graph %r", graph))
    except Exception as error:
        if isinstance(error, PlannerFault):  # any other traceback is printed as the program ends
            print_traceback(error)
        if host.sender and not isinstance(error, bdb.BdbQuit):  # it had joined the graph
            episode, frame = host.bookmark.moment
            if episode:
                host.node.log.error("failed at frame %d", frame)
            _announce_crash(graph, Crash(episode=episode, frame=frame, node=spec.name, reason=explain(error)))
        raise


def _announce_crash(graph: str, crash: Crash) -> None:
    from geofriends.msgs import topics
    from geofriends.msgs.bus import crashes
    from geofriends.msgs.bus.bus import Bus

    with contextlib.suppress(UserError, OSError), Bus(graph, "/_run", [topics.CRASH]) as bus:
        crashes.announce(bus, crash)


def _parse_role(name: str) -> Role:
    for role in ROLES:
        if role == name:
            return role
    raise unknown("character", name, ROLES)


def _missing_role(kind: str, graph: str) -> Role:
    """The agent that is half there, else the circle."""
    names = {card.name for card in Directory(graph).cards()}
    playing = [role for role in ROLES if any(NodeSpec(each, role).name in names for each in PER_CHARACTER)]
    lacking = [role for role in playing if NodeSpec(kind, role).name not in names]
    return next(iter(lacking or playing), "circle")


def _set(
    description: Description,
    flags: Mapping[str, tuple[str, Any]],
    overrides: dict[str, str],
    planners: list[str] | None,
) -> None:
    """Sets the parameters that flags stand for, and then those that are named."""
    names = {key: flag for flag, (key, value) in flags.items() if value is not None}
    for key in overrides:
        if key in names:
            raise given_twice(names[key], key)
    description.set_parameters({key: flags[flag][1] for key, flag in names.items()} | overrides, names)
    chosen = [key for key in overrides if re.fullmatch(r"[\w/]*planner\.planner", key)]
    choosers = {spec.name for key in chosen for spec in description.select(key.partition(".")[0])}
    if planners and chosen and len(choosers) == len(description.select("planner")):
        raise UserError(f"--planner and {chosen[-1]} both choose the planner; the first --planner plays")
