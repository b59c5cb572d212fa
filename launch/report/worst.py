"""Each player's worst runs, and how to see them again."""

import os
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from geofriends.launch.bench.folder import Folder
from geofriends.launch.bench.rows import Row
from geofriends.launch.report.players import Run


@dataclass(frozen=True)
class Worst:
    run: Run
    log: str | None
    command: str


def worst_runs(runs: Sequence[Run], folders: dict[str, Folder], count: int) -> list[Worst]:
    players: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        players[run.player].append(run)
    chosen = (run for own in players.values() for run in sorted(own, key=_merit)[:count])
    return [_worst(run, folders[run.source]) for run in chosen]


def _merit(run: Run) -> tuple[bool, bool, float, float]:
    row = run.row
    caught = row.diamonds / max(1, row.total_diamonds)
    return row.completed, not row.error, caught, -row.charged_seconds / row.time_limit


def _worst(run: Run, folder: Folder) -> Worst:
    log = folder.log_of(run.row)
    return Worst(run, str(log) if log else None, shlex.join(_command(run.row, folder)))


def _command(row: Row, folder: Folder) -> list[str]:
    def here(source: str) -> str:
        return os.path.relpath(folder.path.resolve() / source)

    origins = folder.settings.origins
    if row.world in origins.worlds:
        world = origins.worlds[row.world]
        world = here(world) if folder.settings.level_file(row.world) else world
    else:  # an older format knows the file's name, but not its place
        world = f"{row.world}.xml" if folder.settings.level_file(row.world) else row.world
    planner = "+".join(here(each) if ":" in each else each for each in origins.planners.get(row.planner, ()))
    words = ["gf", "launch", row.character, "--world", world, "--level", str(row.level)]
    words += ["--planner", planner or row.planner, "--seed", str(row.seed)]
    if follower := origins.followers.get(f"{row.planner} {row.follower}".rstrip()):
        words += ["--follower", here(follower)]
    for name, value in row.parameters.items():
        words.append(f"{name}:={value if isinstance(value, str) else msgspec.json.encode(value).decode()}")
    return words
