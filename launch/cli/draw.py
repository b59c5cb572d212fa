"""`gf draw`."""

from pathlib import Path
from typing import Annotated

import typer

from geofriends.msgs.errors import UserError


def draw(
    source: Annotated[
        str, typer.Argument(metavar="WORLD|LOG", help="A level file, a bundled world or a log.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .png, .svg or, for a log, .gif.")
    ],
    level: Annotated[int | None, typer.Option(help="The level of a world.", show_default="1")] = None,
    planner: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also draw this planner's plan.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The planner's seed.")] = 0,
    episode: Annotated[int, typer.Option(min=1, help="Which level of a log, counting from 1.")] = 1,
    layer: Annotated[list[str] | None, typer.Option(help="Only this layer of the plan; repeatable.")] = None,
    scale: Annotated[
        float | None, typer.Option(min=0.1, max=4, help="Pixels for each of the game's.")
    ] = None,
) -> None:
    """Draw a level, its plan, or a recorded run."""
    from geofriends.launch import pictures
    from geofriends.launch.cli.verify import mention_cut
    from geofriends.msgs.log.reader import Log, is_log

    if is_log(source):
        if planner or level is not None:
            raise UserError("a log has its own level and planner; choose among its levels with --episode")
        run = pictures.recorded(log := Log(source), episode)
        mention_cut(log)
    elif episode != 1:
        raise UserError("--episode is for a log; choose among a world's levels with --level")
    else:
        run = pictures.planned(source, 1 if level is None else level, planner, seed)
    if layer:
        run.keep_layers(layer)
    pictures.save(run, output, scale)
