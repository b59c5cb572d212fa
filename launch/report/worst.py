"""Each player's worst runs, and how to see them again."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from geofriends.launch.bench.folder import Folder
from geofriends.launch.bench.rows import Row, grouped
from geofriends.launch.report.players import Run


@dataclass(frozen=True)
class Worst:
    run: Run
    log: Path | None
    command: str


def worst_runs(runs: Sequence[Run], folders: dict[str, Folder], count: int) -> list[Worst]:
    players = grouped(runs, lambda run: run.player).values()
    chosen = [(run, folders[run.source]) for own in players for run in sorted(own, key=_merit)[:count]]
    return [Worst(run, folder.log_of(run.row), _command(run.row, folder)) for run, folder in chosen]


def _merit(run: Run) -> tuple[bool, bool, float, float]:
    row = run.row
    caught = row.diamonds / max(1, row.total_diamonds)
    return row.completed, not row.error, caught, -row.charged_seconds / row.time_limit


def _command(row: Row, folder: Folder) -> str:
    def here(source: str) -> str:
        return os.path.relpath(folder.path.resolve() / source)

    origins, world = folder.settings.origins, row.world
    if folder.settings.level_file(world):  # format 1 knows the file's name, but not its place
        world = here(origins.worlds[world]) if world in origins.worlds else f"{world}.xml"
    planner = "+".join(here(each) if ":" in each else each for each in origins.planners.get(row.planner, ()))
    words = ["gf", "launch", row.character, "--world", world, "--level", str(row.level)]
    words += ["--planner", planner or row.planner, "--seed", str(row.seed)]
    if follower := origins.followers.get(f"{row.planner} {row.follower}".rstrip()):
        words += ["--follower", here(follower)]
    for name, value in row.parameters.items():
        words.append(f"{name}:={value if isinstance(value, str) else msgspec.json.encode(value).decode()}")
    return shlex.join(words)
