"""`gf play`."""

import contextlib
import logging
from pathlib import Path
from typing import Annotated

import typer

from geofriends.launch.cli.options import (
    Json,
    Official,
    Overrides,
    OwnFollower,
    ParamsFiles,
    assignments,
    kit_parameter,
    planner_names,
)
from geofriends.launch.cli.output import as_json
from geofriends.launch.graph.params_file import ParameterFiles
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import KEYBOARD, ROLES

_ANONYMOUS = "anonymous"


def play(
    world: Annotated[
        str,
        typer.Argument(
            metavar="WORLD", help="A level file, or a bundled world.", autocompletion=lambda: ROLES
        ),
    ],
    overrides: Overrides = None,
    level: Annotated[
        list[int] | None, typer.Option(help="Only this level; repeat it to give an order.")
    ] = None,
    planner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="keyboard, or A+B for the circle's player and the rectangle's.",
            show_default="keyboard, or racer+keyboard for two characters",
            autocompletion=planner_names,
        ),
    ] = None,
    participant: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Who plays, for the rows of --out.", show_default=_ANONYMOUS),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep a row and a log of every run. Resumes.")
    ] = None,
    requests: Annotated[bool, typer.Option(help="Show what the agent asks of its partner.")] = True,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Another seed is another round of runs.")] = 0,
    follower: OwnFollower = None,
    params_file: ParamsFiles = None,
    official: Official = None,
    json: Json = False,
) -> None:
    """Play a world's levels in your browser: alone, with a friend or with an agent."""
    from geofriends.launch.bench.jobs import make_jobs
    from geofriends.launch.bench.rows import Row
    from geofriends.launch.graph.pairs import halves
    from geofriends.launch.play.session import play_all
    from geofriends.launch.play.study import Study
    from geofriends.nodes.runtime.parameters import Parameters
    from geofriends.nodes.viewer.server import Serving
    from geofriends.sim import load_world

    if participant is not None and not out:
        raise UserError("--participant has no effect without --out, and nothing would be kept")
    if planner and KEYBOARD not in halves(planner):
        raise UserError(
            f"--planner {planner} leaves nobody to play; pair it with a person, as in racer+{KEYBOARD}, "
            "or watch it with `gf launch --view`"
        )
    kit = [] if official is None else [f"simulator.official:={kit_parameter(official)}"]
    given = assignments([*kit, *(overrides or ())])
    of_page = {key: given.pop(key) for key in list(given) if key.lstrip("/").startswith("viewer.")}
    serving = Parameters({"": Serving()}, ["viewer", "/viewer"]).changed(of_page).groups[""]
    levels = load_world(world)
    order = [levels.level(number).number for number in level or ()] or levels.numbers
    if twice := [number for number in order if order.count(number) > 1]:
        raise UserError(
            f"--level {twice[0]} is given twice; for a second round, play again with another --seed"
        )
    jobs = make_jobs(
        [world],
        order,
        [planner] if planner else [],
        [seed],
        given,
        followers=[follower] if follower else [],
        files=ParameterFiles(params_file),
        with_people=True,
    )
    jobs.sort(key=lambda job: order.index(job.lost.level))
    for job in jobs:
        if job.composition.planners and not requests:  # a condition of its own
            job.lost.variant = f"{job.lost.variant} no-requests".lstrip()

    def report(row: Row) -> None:
        print(as_json(row.as_result(False, row.build)) if json else row.sentence(), flush=True)

    if out and participant is None:
        logging.getLogger("gf play").info(
            "the rows will name the participant %r; --participant gives another name", _ANONYMOUS
        )
    study = Study(out, _ANONYMOUS if participant is None else participant, jobs) if out else None
    with contextlib.closing(study) if study else contextlib.nullcontext():
        play_all(jobs, study, serving, requests, report)
