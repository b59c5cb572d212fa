"""`gf draw`."""

from pathlib import Path
from typing import Annotated

import typer

from geofriends.launch.cli.options import Planners
from geofriends.msgs.errors import UserError


def draw(
    source: Annotated[str, typer.Argument(metavar="WORLD", help="A level file, or a bundled world.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The PNG to write.")],
    level: Annotated[int, typer.Option(help="The level's number.")] = 1,
    planner: Planners = None,
    seed: Annotated[int, typer.Option(help="The planner's seed.")] = 0,
) -> None:
    """Draw a level and, with --planner, its plan."""
    from geofriends.launch.runs import local_graph
    from geofriends.msgs import topics
    from geofriends.msgs.agent import Markers
    from geofriends.sim import load_world
    from geofriends.sim.picture import picture
    from geofriends.sim.raster import rasterize

    drawn = load_world(source).level(level)
    plans: list[Markers] = []
    if planner:
        graph = local_graph(
            source, level, dict.fromkeys(drawn.starts, planner[0]), seed, simulator={"paused": True}
        )
        for who in drawn.starts:
            graph.listen(topics.MARKERS.under(who), plans.append)
        graph.run()
    markers = [marker for plan in plans for marker in plan.markers]
    try:
        rasterize(picture(drawn, None, markers, f"{drawn.world}, level {level}")).save(output)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot write {output}: {error}") from None
