"""The settings that a benchmark's runs share, and whether a folder's runs are of the same experiment."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from geofriends.launch.bench.folder import Folder, Origins, Settings
from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.rows import Row, Scoring
from geofriends.msgs.game import ROLES


def settings_of(jobs: Sequence[Job], scoring: Scoring, folder: Path) -> Settings:
    def relative(source: str) -> str:
        return os.path.relpath(source, folder.resolve()) if "/" in source else source

    files, parameters, origins = set[str](), {}, Origins()
    for job in _unlike(jobs):
        row, composition, who = job.lost, job.composition, _who(job.lost)
        files |= {f"{name} {digest}" for name, digest in job.fingerprint.world.items()}
        files |= {f"{who}: {name} {digest}" for name, digest in job.fingerprint.planners.items()}
        for spec in composition.nodes:
            fixed = {n: v for n, v in spec.parameters.items() if f"{spec.name[1:]}.{n}" not in job.swept}
            if fixed or spec.remap:
                parameters[f"{who}: {spec.name}"] = fixed | spec.remap
        origins.worlds[row.world] = relative(job.world)
        origins.planners[row.planner] = [
            relative(composition.planners[r]) for r in ROLES if r in composition.planners
        ]
        if composition.followers:
            origins.followers[who] = relative(composition.followers[0])
    settings = Settings(
        game=jobs[0].lost.game,
        worlds=sorted(origins.worlds),
        planners=sorted(origins.planners),
        followers=sorted({job.lost.follower for job in jobs} - {""}),
        files=sorted(files),
        parameters=parameters,
        score=scoring,
        code=jobs[0].fingerprint.code,
        versions=jobs[0].fingerprint.versions,
        origins=origins,
    )
    return msgspec.json.decode(msgspec.json.encode(settings), type=Settings)  # as it will be read again


def differences(old: Folder, now: Settings, jobs: Sequence[Job]) -> list[str]:
    """The settings in which the jobs differ from the folder.

    Another level may bring another world or character, and with that its planners, files and parameters.
    So those are compared only where the folder has something to compare them with.
    """
    then, kept, asked = old.settings, old.rows.values(), [job.lost for job in jobs]

    def same_names(column: str, within: str, before: Collection[str], after: Collection[str]) -> bool:
        common = _values(kept, within) & _values(asked, within)
        was, will = (
            {getattr(row, column) for row in rows if getattr(row, within) in common} for rows in (kept, asked)
        )
        return was <= {"", *after} and will <= {"", *was, *before}

    is_old, worlds = then.format_version == 1, set(then.worlds) & set(now.worlds)
    planners = [*then.planners, *(f"{name}+{name}" for name in then.planners if is_old)]
    same = {
        "game": then.game == now.game,
        "worlds": bool(worlds) and same_names("world", "level", then.worlds, now.worlds),
        "planners": same_names("planner", "character", planners, now.planners),
        "followers": same_names("follower", "character", then.followers, now.followers),
        "files": all(then.level_file(world) == now.level_file(world) for world in worlds)
        and (_hashes(then) <= _hashes(now) if is_old else _same_files(then, now)),
        "parameters": _by_kind(then) == _by_kind(now) if is_old else _same_parameters(old, now, jobs),
        "score": then.score == now.score,
        # Format 1's runs are by other code, and are kept apart from the new ones.
        "code": is_old or then.code == now.code,
        "versions": is_old or then.versions == now.versions,
    }
    return [name for name in same if not same[name]]


def merged(then: Settings, now: Settings) -> Settings:
    """A folder's settings, with what other levels have brought."""
    lists = ("worlds", "planners", "followers", "files")
    origins = (getattr(now.origins, name) | getattr(then.origins, name) for name in Origins.__struct_fields__)
    return replace(
        then,
        **{name: sorted({*getattr(then, name), *getattr(now, name)}) for name in lists},
        parameters=then.parameters | now.parameters,
        origins=Origins(*origins),
    )


def _unlike(jobs: Sequence[Job]) -> Collection[Job]:
    return {(job.world, job.lost.character, job.lost.player): job for job in jobs}.values()


def _who(row: Row) -> str:
    return f"{row.planner} {row.follower}".rstrip()


def _values(rows: Collection[Row], column: str) -> set[object]:
    return {getattr(row, column) for row in rows}


def _same_files(then: Settings, now: Settings) -> bool:
    before, after = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for owners, settings in ((before, then), (after, now)):
        for entry in settings.files:
            owners[entry.rpartition(" ")[0].partition(": ")[0]].add(entry)
    return all(before[owner] == after[owner] for owner in before.keys() & after.keys())


def _same_parameters(old: Folder, now: Settings, jobs: Sequence[Job]) -> bool:
    """A node that the folder does not list had its defaults, unless it has not played yet."""
    played = defaultdict(set)
    for row in old.rows.values():
        if not row.from_format:
            played[_who(row)].add(row.character)
    for job in _unlike(jobs):
        characters = played[who := _who(job.lost)]
        for spec in job.composition.nodes:
            before, after = (each.parameters.get(f"{who}: {spec.name}") for each in (old.settings, now))
            has_played = job.lost.character in characters or (characters and spec.kind == "simulator")
            if before != after and (before or has_played):
                return False
    return True


def _hashes(settings: Settings) -> set[str]:
    return {found[1] for entry in settings.files if (found := re.search(r" ([0-9a-f]{16})$", entry))}


def _by_kind(settings: Settings) -> dict[tuple[str, str], list[Any]]:
    """Format 1 did not tell one planner's or character's nodes from another's."""
    values = defaultdict[tuple[str, str], list[Any]](list)
    for node, parameters in settings.parameters.items():
        for name, value in parameters.items():
            if value not in (known := values[node.rpartition("/")[2], name.rpartition(".")[2]]):
                known.append(value)
    return values
