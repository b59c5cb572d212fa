"""`gf bench`."""

import contextlib
import logging
import math
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from geofriends.launch.cli.options import (
    Json,
    Official,
    ParamsFiles,
    assignments,
    kit_parameter,
    planner_names,
)
from geofriends.launch.cli.output import as_json, progress_bar
from geofriends.launch.graph.description import is_launch_file, load_description
from geofriends.launch.graph.params_file import ParameterFiles
from geofriends.msgs.errors import UserError
from geofriends.sim.rules import BONUS, DIAMOND_VALUE, score

_log = logging.getLogger("gf bench")


def bench(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="WORLD... [LAUNCH.toml] [node.parameter:=value]...",
            help="Level files or bundled worlds, a launch file, and parameters such as simulator.noise:=2.",
        ),
    ],
    planner: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A name, file.py:Class or A+B; repeat it to compare several.",
            autocompletion=planner_names,
        ),
    ] = None,
    follower: Annotated[
        list[str] | None,
        typer.Option(
            metavar="file.py:Class",
            help="Play the plans with your follower; repeatable. `default` is the usual one.",
        ),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="node.parameter:=a,b,c", help="Play each value; repeat it to play every combination."
        ),
    ] = None,
    params_file: ParamsFiles = None,
    official: Official = None,
    runs: Annotated[int, typer.Option(min=1, max=10_000, help="Seeds for each level.")] = 10,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**31, help="The first seed.", show_default="0")
    ] = None,
    level: Annotated[list[int] | None, typer.Option(help="Only this level; repeatable.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Processes.", show_default="all cores")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the rows, a chart and failed runs' logs. Resumes."),
    ] = None,
    compare: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Other players' results to show too.")
    ] = None,
    bonus: Annotated[float, typer.Option(min=0, help="The score's bonus for finishing at once.")] = BONUS,
    diamond_value: Annotated[float, typer.Option(min=0, help="The score for each diamond.")] = DIAMOND_VALUE,
    json: Json = False,
) -> None:
    """Play worlds × planners × variants × seeds, and print a table as the competition would."""

    from geofriends.launch.bench import pool
    from geofriends.launch.bench.jobs import make_jobs
    from geofriends.launch.bench.rows import Row, Scoring, key_of
    from geofriends.launch.bench.store import Store
    from geofriends.launch.bench.variants import read_sweeps, unmoved
    from geofriends.launch.report import chart, markup, sections, table
    from geofriends.launch.report.players import in_order, runs_of
    from geofriends.launch.report.published import read_published

    if not math.isfinite(bonus + diamond_value):
        raise UserError("--bonus and --diamond-value must be finite numbers")
    if jobs and scheduler:
        raise UserError("--jobs has no effect with --scheduler: the cluster's workers decide")
    sweeps, tuned = read_sweeps(sweep or ()), ParameterFiles(params_file)
    kit = [] if official is None else [f"simulator.official:={kit_parameter(official)}"]
    overrides = assignments([*kit, *(word for word in words if ":=" in word)])
    files = [word for word in words if ":=" not in word and is_launch_file(word)]
    worlds = [word for word in words if ":=" not in word and word not in files]
    if len(files) > 1:
        raise UserError("a benchmark plays one launch file, since the rows of two could not be told apart")
    if launch := load_description(files[0]) if files else None:
        own = launch.simulator()
        names_level = not worlds and "level" in launch.select("simulator")[0].parameters
        worlds, level = worlds or [own.world], level or ([own.level] if names_level else [])
        seed = own.seed if seed is None else seed
    others = read_published(compare, bonus, diamond_value) if compare else []
    with contextlib.redirect_stdout(sys.stderr):  # a planner's `__post_init__` may print for each setting
        seeds = range(seed or 0, (seed or 0) + runs)
        everything = make_jobs(
            worlds, level or (), planner or (), seeds, overrides, launch, sweeps, follower or (), tuned
        )

    scoring, varied, build = Scoring(bonus, diamond_value), bool(sweep or follower), everything[0].lost.build
    with contextlib.ExitStack() as cleanup:
        store = Store(out, everything, scoring) if out else None
        kept = cleanup.enter_context(contextlib.closing(store)).rows if store else {}
        rows = {key: kept[key] for job in everything if (key := key_of(job.lost)) in kept}
        if rows:
            _log.info("resuming: %d of %d runs are already in %s", len(rows), len(everything), out)
        if earlier := sum(row.build != build for row in kept.values()):
            _log.warning(
                "an earlier geofriends, or one with other libraries, played %d of the runs in %s, "
                "so they are never pooled with new ones; to play them again, choose another --out",
                earlier,
                out,
            )
        for row in rows.values() if json else ():
            print(as_json(row.as_result(varied, build)), flush=True)
        todo = [job for job in everything if key_of(job.lost) not in rows]
        for job in todo:
            job.record = store is not None
        outcomes = (
            pool.play_on_cluster(todo, scheduler)
            if scheduler and todo
            else pool.play_here(todo, jobs or _cores())
        )
        cleanup.enter_context(contextlib.closing(outcomes))

        bar = cleanup.enter_context(progress_bar())
        task = bar.add_task("playing", total=len(everything), completed=len(rows))
        levels = {(job.lost.world, job.lost.level): job.level for job in todo}
        for row, log in outcomes:
            played = levels[row.world, row.level]
            row.score = score(row.completed, row.diamonds, row.seconds, played, bonus, diamond_value)
            rows[key_of(row)] = row
            if store:
                store.add(row, log)
            if row.error:
                _log.warning("%s: %s", row.title, row.error)
            if json:
                print(as_json(row.as_result(varied, build)), flush=True)
            bar.advance(task)

    def lines_of(rows: Iterable[Row]) -> list[table.Line]:
        return table.with_totals(table.beside(table.measured(runs_of(rows, scoring, build)), others))

    lines = lines_of(rows[key_of(job.lost)] for job in everything)
    if not json:
        print(*markup.plain(sections.document(lines)), sep="\n", flush=True)
    if out:
        try:
            chart.save_chart(lines_of(in_order(kept.values())), out / "chart.png")
        except chart.NoMatplotlib as advice:
            _log.warning("%s", advice)
    if compare:
        known = any(line.planning is None for line in lines)
        _log.info(
            "%s %s", compare, "was not measured in this run" if known else "has nothing for these levels"
        )
    for name in unmoved(rows.values()):
        _log.warning("the variants of %s all had the same outcomes; do they change anything it uses?", name)
    if faults := sum(bool(row.error) for row in rows.values()):
        retry = (
            f"; see `error` in {out / 'runs.csv'}, and delete a row to have it played again" if out else ""
        )
        _log.warning("%d of %d runs were lost to a crash or a hang%s", faults, len(rows), retry)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
