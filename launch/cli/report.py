"""`gf report`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from geofriends.launch.cli.options import Json, Overwrite
from geofriends.launch.cli.output import as_json
from geofriends.msgs.errors import UserError
from geofriends.msgs.files import check_free


class Format(StrEnum):
    table = "table"
    markdown = "markdown"
    latex = "latex"


def report(
    paths: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Folders of `gf bench` or `gf play`.")
    ],
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The player to compare the others with.", show_default="the first"),
    ] = None,
    style: Annotated[
        Format | None, typer.Option("--format", help="How to write the tables.", show_default="table")
    ] = None,
    worst: Annotated[int, typer.Option(min=0, help="How many of each player's worst runs to name.")] = 3,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="CHART", help="Also draw a .png, .svg or .pdf.")
    ] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Put benchmarks' results side by side, with each player's paired difference from a baseline."""
    from geofriends.launch.report import chart, markup, players, table
    from geofriends.launch.report.differences import compare
    from geofriends.launch.report.sections import document, records
    from geofriends.launch.report.worst import worst_runs

    if json and style:
        raise UserError("--format has no effect with --json")
    if output:
        chart.check_suffix(output)
    elif overwrite:
        raise UserError("--overwrite has no effect without -o")
    folders = players.open_folders(paths)
    runs = players.side_by_side(folders)
    differences, notes = compare(runs, None if baseline is None else players.find_player(baseline, runs))
    lines = table.with_totals(table.measured(runs))
    found = lines, differences, worst_runs(runs, folders, worst), [*players.caveats(runs, folders), *notes]
    write = {Format.markdown: markup.markdown, Format.latex: markup.latex}.get(
        style or Format.table, markup.plain
    )
    print(*(map(as_json, records(*found)) if json else write(document(*found))), sep="\n", flush=True)
    if output:  # last, since a shell has already emptied the file that the tables are redirected to
        check_free(output, overwrite)
        chart.save_chart(lines, output)
