"""Serves the page, and plays the levels that have no result yet."""

import logging
from collections.abc import Callable, Sequence

from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.rows import Row
from geofriends.launch.play.run import Run
from geofriends.launch.play.sitting import Sitting
from geofriends.launch.play.study import Study
from geofriends.nodes.viewer.server import Server, Serving

_log = logging.getLogger("gf play")


def play_all(
    jobs: Sequence[Job], study: Study | None, serving: Serving, requests: bool, report: Callable[[Row], None]
) -> None:
    rows = [study.row_of(job) if study else None for job in jobs]
    if study and any(rows):
        _log.info(
            "%s has already played %d of the %d levels", study.participant, sum(map(bool, rows)), len(rows)
        )
    if all(rows):
        return

    def keep(row: Row) -> None:
        try:
            if study:
                study.add(row)
        finally:
            report(row)
        sitting.finish_level(row)

    sitting = Sitting(
        jobs, rows, lambda: _log.info("the page is closed; open %s to go on, or press Ctrl-C", server.url)
    )
    server = Server(sitting.serve, serving.port, "play.html")
    _log.info("play at %s", server.url)
    if serving.browser:
        server.open_browser(_log)
    try:
        for job in (job for job, row in zip(jobs, rows, strict=True) if not row):
            run, log = Run(job, sitting, requests), study.new_log(job) if study else None
            try:
                run.play(log, keep)
            except SystemExit:
                if log and not run.has_begun:
                    log.unlink(missing_ok=True)
                raise
    finally:
        if study and (left := [job for job in jobs if not study.row_of(job)]):
            _log.info("the same command goes on from level %d", left[0].lost.level)
        sitting.close()
