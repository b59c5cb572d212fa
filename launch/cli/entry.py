"""`gf entry`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from geofriends.launch.cli.options import Overrides, OwnFollower, ParamsFiles, Planners, assignments
from geofriends.launch.cli.output import print_table, progress_bar
from geofriends.launch.entry.protocol import Entry, Platform
from geofriends.launch.graph.description import override
from geofriends.launch.graph.params_file import ParameterFiles
from geofriends.msgs.bus.directory import Directory
from geofriends.msgs.errors import UserError
from geofriends.msgs.files import check_free
from geofriends.msgs.plain import printable

_WAIT = 8  # ms


def entry(
    kit: Annotated[str, typer.Argument(metavar="KIT", help="The folder of GeometryFriends.exe.")],
    overrides: Overrides = None,
    params_file: ParamsFiles = None,
    planner: Planners = None,
    follower: OwnFollower = None,
    wait: Annotated[
        int, typer.Option(metavar="MS", min=0, max=1000, help="The longest that a frame waits for its move.")
    ] = _WAIT,
    graph: Annotated[
        str | None, typer.Option(help="The graph's name.", show_default="entry- and the game's process id")
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Replace a zip, or a geofriends.dll that this command did not build."
        ),
    ] = False,
    submission: Annotated[
        Path | None,
        typer.Option(metavar="OUT.zip", help="Write the zip that the organisers take, and no DLL."),
    ] = None,
    requirements: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More libraries for the zip, as pip reads them.")
    ] = None,
    platform: Annotated[
        Platform | None, typer.Option(help="The machine that is to run the zip.", show_default="linux-64")
    ] = None,
    rehearse: Annotated[
        Path | None, typer.Option(metavar="ZIP", help="Build and play a zip as the organisers would.")
    ] = None,
    world: Annotated[
        str | None, typer.Option(help="The world to rehearse on.", show_default="bundled levels")
    ] = None,
    level: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Rehearse only this level. Repeatable.")
    ] = None,
) -> None:
    """Build an entry for the official game: KIT/Agents/geofriends.dll, or a zip for the competition."""
    from geofriends.launch.entry.agents import choose_agents
    from geofriends.launch.entry.build import build
    from geofriends.sim.official.kit import find_kit

    folder = find_kit(kit)
    _refuse_idle("--submission", submission, requirements=requirements, platform=platform)
    _refuse_idle("--rehearse", rehearse, world=world)
    _refuse_idle("--world", world, level=level)
    if rehearse:
        if (
            overrides
            or params_file
            or planner
            or follower
            or graph
            or submission
            or overwrite
            or wait != _WAIT
        ):
            raise UserError("--rehearse plays a zip as it is, and takes only --world and --level")
        _rehearse(folder, rehearse, world, level)
        return
    if graph is not None:
        Directory(graph)  # refuses a bad name now, and not in the game
    agents = choose_agents(planner or (), assignments(overrides), follower)
    nodes = [spec for each in agents.values() for spec in each]
    typed = [(spec, name, value) for spec in nodes for name, value in spec.parameters.items()]
    ParameterFiles(params_file).apply(nodes, without=["planner"] if planner else [])
    for spec, name, value in typed:
        override(spec, name, value)
    if submission:
        check_free(submission, overwrite)
        _submit(submission, Entry(agents, graph), wait, requirements, platform or "linux-64")
    else:
        print(f"wrote {build(folder, Entry(agents, graph), wait, overwrite)}")


def _submit(target: Path, entry: Entry, wait: int, requirements: Path | None, platform: Platform) -> None:
    try:
        from geofriends.launch.entry.submission import write_submission
    except ModuleNotFoundError as error:
        raise UserError(f"a zip needs {error.name}; install geofriends with its `entry` extra") from None
    with progress_bar() as bar:
        write_submission(
            target,
            entry,
            wait,
            requirements,
            platform,
            _say,
            lambda files: bar.track(files, description="packing"),
        )
    print(f"wrote {target}, {target.stat().st_size / 1e6:.0f} MB, for {platform}")


def _rehearse(kit: Path, archive: Path, world: str | None, numbers: list[int] | None) -> None:
    from geofriends.launch.entry.rehearsal import rehearse
    from geofriends.sim import load_world

    levels = []
    if world:
        chosen = load_world(world)
        levels = [chosen.level(number) for number in numbers or chosen.numbers]
    results = list(rehearse(kit, archive, levels, _say))
    print_table(list(results[0]), ([*each.values()] for each in results))


def _refuse_idle(needed: str, value: object, **options: object) -> None:
    for name, given in options.items():
        if given and not value:
            raise UserError(f"--{name} has no effect without {needed}")


def _say(text: str) -> None:
    print(f"[gf entry] {printable(text)}", file=sys.stderr, flush=True)
