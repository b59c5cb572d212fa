"""`gf draw`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from geofriends.launch.cli.options import Overrides, Overwrite, ParamsFiles, assignments
from geofriends.launch.cli.output import print_table
from geofriends.launch.graph.description import is_launch_file
from geofriends.launch.graph.params_file import ParameterFiles
from geofriends.msgs.errors import UserError
from geofriends.msgs.files import check_free


def draw(
    source: Annotated[
        str,
        typer.Argument(
            metavar="WORLD|LAUNCH.toml|LOG", help="A level file or a bundled world, a launch file, or a log."
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .png, .svg or, for a log, .gif.")
    ] = None,
    overrides: Overrides = None,
    params_file: ParamsFiles = None,
    level: Annotated[int | None, typer.Option(help="The level of a world.", show_default="1")] = None,
    planner: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also draw this planner's plan.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The planner's seed.", show_default="0")] = None,
    episode: Annotated[
        int | None, typer.Option(min=1, help="Which level of a log, counting from 1.", show_default="1")
    ] = None,
    frame: Annotated[
        int | None, typer.Option(min=0, help="Draw a log as it was on this frame, and not the whole run.")
    ] = None,
    layer: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Of the plan's and the follower's layers, only this; repeatable."),
    ] = None,
    hide: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave out this layer; repeatable.")
    ] = None,
    list_layers: Annotated[
        bool, typer.Option("--list-layers", help="Print the names of the layers, and draw nothing.")
    ] = False,
    grid: Annotated[bool, typer.Option("--grid", help="Rule the level, and number the lines.")] = False,
    text_size: Annotated[
        int | None,
        typer.Option(
            min=8, max=60, help="The labels' size in the game's pixels.", show_default="20, or 30 in a .gif"
        ),
    ] = None,
    scale: Annotated[
        float | None, typer.Option(min=0.1, max=4, help="Pixels for each of the game's.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a level, its plan, or a recorded run."""
    from geofriends.launch.draw import figure, formats, sources
    from geofriends.msgs.log.reader import Log, is_log

    if (output is not None) == list_layers:
        raise UserError("give either -o FILE or --list-layers")
    if output:
        check_free(output, overwrite)
    if scale is not None and math.isnan(scale):
        raise UserError("--scale must be a number")
    if is_log(source):
        if planner is not None or level is not None or seed is not None or overrides or params_file:
            raise UserError(
                "a log has its own level, planner and parameters; choose among its levels with --episode"
            )
        run = sources.recorded(log := Log(source), episode or 1)
        log.warn_if_cut()
    elif episode is not None:
        raise UserError("--episode is for a log; choose among a world's levels with --level")
    elif frame is not None:
        raise UserError("--frame is for a log; record one with `gf launch --record`")
    elif not (planner or params_file or is_launch_file(source)) and (seed is not None or layer or overrides):
        given = "--layer" if layer else overrides[0] if overrides else "--seed"
        raise UserError(f"{given} is for a plan; name a planner with --planner")
    else:
        files = ParameterFiles(params_file) if params_file else None
        run = sources.planned(source, level, planner, seed, assignments(overrides), files)
    shown = figure.chosen_layers(run, layer or (), hide or ())
    if output is None:
        print_table(("layer", "shows"), figure.layers_of(run).items())
        return
    check_free(output, overwrite)  # planning takes a while
    formats.save(run, output, shown, frame, text_size, scale, grid)
