"""`gf entry`."""

from typing import Annotated

import typer

from geofriends.launch.cli.options import Overrides, OwnFollower, ParamsFiles, Planners, assignments
from geofriends.launch.graph.description import override
from geofriends.launch.graph.params_file import ParameterFiles
from geofriends.msgs.bus.directory import Directory


def entry(
    kit: Annotated[str, typer.Argument(metavar="KIT", help="The folder of GeometryFriends.exe.")],
    overrides: Overrides = None,
    params_file: ParamsFiles = None,
    planner: Planners = None,
    follower: OwnFollower = None,
    wait: Annotated[
        int, typer.Option(metavar="MS", min=0, max=1000, help="The longest that a frame waits for its move.")
    ] = 8,
    graph: Annotated[
        str | None, typer.Option(help="The graph's name.", show_default="entry- and the game's process id")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a geofriends.dll that this command did not build.")
    ] = False,
) -> None:
    """Build KIT/Agents/geofriends.dll, a competition entry that the official game loads."""
    from geofriends.launch.entry.agents import choose_agents
    from geofriends.launch.entry.build import build
    from geofriends.launch.entry.protocol import Entry
    from geofriends.sim.official.kit import find_kit

    folder = find_kit(kit)
    if graph is not None:
        Directory(graph)  # refuses a bad name now, and not in the game
    agents = choose_agents(planner or (), assignments(overrides), follower)
    nodes = [spec for each in agents.values() for spec in each]
    typed = [(spec, name, value) for spec in nodes for name, value in spec.parameters.items()]
    ParameterFiles(params_file).apply(nodes, without=["planner"] if planner else [])
    for spec, name, value in typed:
        override(spec, name, value)
    print(f"wrote {build(folder, Entry(agents, graph), wait, overwrite)}")
