"""`gf draw`."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from geofriends.launch.cli.options import Overrides, Overwrite, ParamsFiles, assignments
from geofriends.launch.description import is_launch_file, load_launch
from geofriends.launch.params_file import RUN_CHOICES, ParameterFiles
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
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .png, .svg or, for a log, .gif.")
    ],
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
    layer: Annotated[list[str] | None, typer.Option(help="Only this layer of the plan; repeatable.")] = None,
    scale: Annotated[
        float | None, typer.Option(min=0.1, max=4, help="Pixels for each of the game's.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a level, its plan, or a recorded run."""
    from geofriends.launch import pictures
    from geofriends.msgs.log.reader import Log, is_log

    check_free(output, overwrite)
    if scale is not None and math.isnan(scale):
        raise UserError("--scale must be a number")
    if is_log(source):
        if planner is not None or level is not None or seed is not None or overrides or params_file:
            raise UserError(
                "a log has its own level, planner and parameters; choose among its levels with --episode"
            )
        run = pictures.recorded(log := Log(source), episode or 1)
        log.warn_if_cut()
    elif episode is not None:
        raise UserError("--episode is for a log; choose among a world's levels with --level")
    elif params_file:
        planner, values = _from_files(ParameterFiles(params_file), source, level, planner)
        typed = assignments(overrides)
        values = {key: value for key, value in values.items() if key not in typed}
        run = pictures.planned(source, level, planner, seed, values | typed)
    elif not (planner or is_launch_file(source)) and (seed is not None or layer or overrides):
        given = "--layer" if layer else overrides[0] if overrides else "--seed"
        raise UserError(f"{given} is for a plan; name a planner with --planner")
    else:
        run = pictures.planned(source, level, planner, seed, assignments(overrides))
    if layer:
        run.keep_layers(layer)
    check_free(output, overwrite)  # planning takes a while
    pictures.save(run, output, scale)


def _from_files(
    files: ParameterFiles, source: str, number: int | None, planner: str | None
) -> tuple[str, dict[str, Any]]:
    """What to type for the same picture: the planner, and the parameters that have an effect with it."""
    from geofriends.launch import pictures
    from geofriends.launch.lineups import chosen_planners, line_up
    from geofriends.msgs.game import ROLES, role_of
    from geofriends.nodes.agents.registry import Registry

    if not is_launch_file(source):
        level = pictures.planned(source, number, None, None, {}).level
        source = pictures._role_for(planner, level) if planner else role_of(level.starts)
    launch = load_launch(source, [planner] if planner else [])
    files.apply(launch.nodes, without=[*RUN_CHOICES, "official", *(["planner"] if planner else [])])
    (lineup,) = line_up([launch], {}, Registry(chosen_planners(launch).values()))
    values = {f"{spec.name}.{name}": each for spec in lineup.nodes for name, each in spec.parameters.items()}
    return planner or "+".join(lineup.planners[role] for role in ROLES if role in lineup.planners), values
