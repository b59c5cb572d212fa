"""Names the players and the worlds of one benchmark, or of several folders side by side."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from geofriends.launch.bench.folder import Folder
from geofriends.launch.bench.rows import Row, Scoring, grouped
from geofriends.msgs.errors import UserError, unknown


@dataclass
class Run:
    """A row, under names that keep apart what must not be pooled."""

    row: Row
    scoring: Scoring
    player: str
    world: str
    source: str = ""  # its folder's short name


def runs_of(rows: Iterable[Row], scoring: Scoring, newest: str, source: str = "") -> list[Run]:
    """The rows of each earlier build are a player of their own beside the newest's."""
    runs = [Run(row, scoring, row.player, row.world, source) for row in rows]
    if len({run.row.build for run in runs}) > 1:
        for run in (run for run in runs if run.row.build != newest):
            run.player += f" (format {first})" if (first := run.row.from_format) else f" ({run.row.build})"
    return runs


def open_folders(paths: Sequence[Path]) -> dict[str, Folder]:
    """By as much of the ends of their paths as tells them apart."""
    folders = [Folder.read(path) for path in paths]
    for first, second in itertools.combinations(paths, 2):
        if first.samefile(second):
            raise UserError(f"{second} is given twice; keep one")
    ends = [path.resolve().parts for path in paths]
    named = {}
    for own, folder in zip(ends, folders, strict=True):
        length = next(n for n in itertools.count(1) if sum(end[-n:] == own[-n:] for end in ends) == 1)
        named[str(Path(*own[-length:]))] = folder
    return named


def side_by_side(folders: dict[str, Folder]) -> list[Run]:
    """A planner that is in several folders, and a level file that differs, get their folder's name."""
    runs = [
        run
        for source, folder in folders.items()
        for run in runs_of(in_order(folder.rows.values()), folder.settings.score, folder.builds[0], source)
    ]
    planners = grouped(runs, lambda run: run.row.planner)
    sources = {planner: {run.source for run in own} for planner, own in planners.items()}
    # A planner's own name may have a slash, and so look like another's with its folder.
    clash = any(f"{source}/{name}" in sources for name in sources for source in sources[name])
    for run in runs:
        if clash or len(sources[run.row.planner]) > 1:
            run.player = f"{run.source}/{run.player}"
    for world, played in grouped(runs, lambda run: run.world).items():
        hashes = {source: folder.settings.level_file(world) for source, folder in folders.items()}
        if len(files := {hashes[run.source]: run.source for run in reversed(played)}) > 1:
            for run in played:
                run.world = f"{world} (as in {files[hashes[run.source]]})"
    return runs


def in_order(rows: Iterable[Row]) -> list[Row]:
    """That of runs.csv depends on which run ended first, and on how a spreadsheet has sorted it."""
    return sorted(rows, key=_order)


def _order(row: Row) -> tuple[object, ...]:
    parts = re.split(r"(?<==)(-?\d+\.?\d*(?:[eE][-+]?\d+)?)", row.variant)
    variant = [float(part) if index % 2 else part for index, part in enumerate(parts)]
    return row.planner, variant, -row.from_format, row.build, row.world, row.level, row.seed, row.participant


def find_player(name: str, runs: Sequence[Run]) -> str:
    """By its label, or by a folder, a planner or a variant that only one player has."""
    players = {run.player: run for run in runs}
    if name in players:
        return name
    found = [player for player, run in players.items() if name and name.rstrip("/") in _aliases(run)]
    if len(found) > 1:
        raise UserError(f"--baseline {name} could be {' or '.join(map(repr, found))}")
    if not found:
        raise unknown("player", name, {*players, *(run.source for run in runs)})
    return found[0]


def _aliases(run: Run) -> set[str]:
    return {run.source, run.row.planner, run.row.variant, run.row.player, f"{run.source}/{run.row.player}"}


def caveats(runs: Sequence[Run], folders: dict[str, Folder]) -> Iterator[str]:
    """What differs between the folders besides their players."""
    if renamed := dict.fromkeys(run.row.world for run in runs if run.world != run.row.world):
        yield f"The level files named {', '.join(renamed)} differ, so their runs are kept apart."
    if len({run.row.game for run in runs}) > 1:
        yield "A difference between players in two games includes that between the games."
    known = {build: each for folder in folders.values() for build, each in folder.settings.builds.items()}
    settings = [known[build] for build in dict.fromkeys(run.row.build for run in runs)]
    if len({each.code for each in settings}) > 1:
        yield "The runs were played by different versions of geofriends' own code."
    used = grouped(dict.fromkeys(pair for each in settings for pair in each.versions.items()), itemgetter(0))
    if other := [f"{name} ({' and '.join(v for _, v in own)})" for name, own in used.items() if len(own) > 1]:
        yield f"The runs differ in what they were played with: {', '.join(other)}."
    if len({run.scoring for run in runs}) > 1:
        scores = ((name, folder.settings.score) for name, folder in folders.items())
        each = (f"{name} has bonus {s.bonus:g} and {s.diamond_value:g} a diamond" for name, s in scores)
        yield f"Scores are compared only where they are worked out alike: {'; '.join(each)}."
    fixed = {source: _fixed(folder) for source, folder in folders.items()}
    if len(set(fixed.values())) > 1:
        yield from (f"{source} was played with {text}." for source, text in fixed.items() if text)


def _fixed(folder: Folder) -> str:
    """The parameters that no label shows."""
    values = {
        f"{node.rpartition(': /')[2].rpartition('/')[2]}.{name}:={value}"
        for node, parameters in folder.settings.parameters.items()
        for name, value in parameters.items()
        if name != "official" and "/" not in name
    }
    return " ".join(sorted(values))
