"""The settings that a benchmark's runs share, and whether a folder's runs are of the same experiment."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from geofriends.launch.bench.folder import Folder, Origins, Settings
from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.rows import Row, Scoring, grouped
from geofriends.msgs.errors import UserError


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
        origins.planners[row.planner] = list(map(relative, composition.players.values()))
        if composition.followers:
            origins.followers[who] = relative(composition.followers[0])
    settings = Settings(
        worlds=sorted(origins.worlds),
        planners=sorted(origins.planners),
        followers=sorted({job.lost.follower for job in jobs} - {""}),
        participants=sorted({job.lost.participant for job in jobs} - {""}),
        files=sorted(files),
        parameters=parameters,
        score=scoring,
        code=jobs[0].fingerprint.code,
        versions=jobs[0].fingerprint.versions,
        origins=origins,
    )
    return msgspec.json.decode(msgspec.json.encode(settings), type=Settings)  # as it will be read again


def joined(old: Folder, now: Settings, jobs: Sequence[Job]) -> Settings:
    """The folder's settings with what the jobs bring, if they are of the same experiment.

    Another level may bring another character, and with that its planners, files and parameters.
    So those are compared only where the folder has something to compare them with.
    A study may bring other planners too, since those are its conditions.
    """
    then, kept, asked = old.settings, old.rows.values(), [job.lost for job in jobs]
    characters = {row.character for row in kept} & {row.character for row in asked}

    def same_names(column: str, before: Collection[str], after: Collection[str]) -> bool:
        was, will = (
            {getattr(row, column) for row in rows if row.character in characters} for rows in (kept, asked)
        )
        return was <= {"", *after} and will <= {"", *was, *before}

    is_first, games = then.format_version == 1, {row.variant: row.game for row in kept}
    planners = [*then.planners, *(f"{name}+{name}" for name in then.planners if is_first)]
    same = {
        "game": all(games.get(row.variant, row.game) == row.game for row in asked),
        "planners": bool(now.participants) or same_names("planner", planners, now.planners),
        "followers": bool(now.participants) or same_names("follower", then.followers, now.followers),
        "files": _same_files(then, now),
        "parameters": _same_by_kind(then, now) if is_first else _same_parameters(old, now, jobs),
        "score": then.score == now.score,
    }
    if differing := [name for name in same if not same[name]]:
        raise UserError(
            f"{old.path} holds runs with other {' and '.join(differing)}; "
            "choose another --out, and compare the two with `gf report`"
        )
    lists, owners = ("worlds", "planners", "followers"), set(map(_owner, now.files))
    origins = (getattr(then.origins, name) | getattr(now.origins, name) for name in Origins.__struct_fields__)
    return replace(
        now,
        **{name: sorted({*getattr(then, name), *getattr(now, name)}) for name in lists},
        participants=sorted({*now.participants, *(row.participant for row in kept)} - {""}),
        files=sorted({*now.files, *(entry for entry in then.files if _owner(entry) not in owners)}),
        parameters=now.parameters if is_first else then.parameters | now.parameters,
        origins=Origins(*origins),
        earlier=then.earlier if (then.code, then.versions) == (now.code, now.versions) else then,
    )


def _unlike(jobs: Sequence[Job]) -> Collection[Job]:
    return {(job.world, job.lost.character, job.lost.player): job for job in jobs}.values()


def _who(row: Row) -> str:
    return f"{row.planner} {row.follower}".rstrip()


def _owner(entry: str) -> str:
    """The planner whose file or library this is, or the name of a level file."""
    return entry.rpartition(" ")[0].partition(": ")[0]


def _same_files(then: Settings, now: Settings) -> bool:
    def hashes(settings: Settings, owners: Collection[str]) -> set[tuple[str, str]]:
        """A library that geofriends uses too is a part of the build."""
        entries = (entry.rpartition(" ") for entry in settings.files if _owner(entry) in owners)
        return {(name, value) for name, _, value in entries if name.split(": ")[-1] not in settings.versions}

    if any(then.level_file(world) != now.level_file(world) for world in {*then.worlds} & {*now.worlds}):
        return False
    if then.format_version == 1:  # which did not say whose a file was
        known = {*map(then.level_file, then.worlds), *(entry.split()[-1] for entry in now.files)}
        return known >= set(re.findall(r"(?m) ([0-9a-f]{16})$", "\n".join(then.files)))
    owners = set(map(_owner, then.files)) & set(map(_owner, now.files))
    before, after = hashes(then, owners), hashes(now, owners)
    # Format 3 gave a policy the data of the others in its file too.
    return after <= before if then.format_version == 3 else after == before


def _same_parameters(old: Folder, now: Settings, jobs: Sequence[Job]) -> bool:
    """A node that the folder does not list had its defaults, unless it has not played yet."""
    played = grouped((row for row in old.rows.values() if not row.from_format), _who)
    roles = {who: {row.character for row in own} for who, own in played.items()}
    for job in _unlike(jobs):
        characters = roles.get(who := _who(job.lost), set())
        for spec in job.composition.nodes:
            before, after = (each.parameters.get(f"{who}: {spec.name}") for each in (old.settings, now))
            has_played = job.lost.character in characters or (characters and spec.kind == "simulator")
            if before != after and (before or has_played):
                return False
    return True


def _same_by_kind(then: Settings, now: Settings) -> bool:
    """Format 1 did not tell one planner's or character's nodes from another's."""
    before, after = (
        [(node.split("/")[-1], name.split(".")[-1], own[name]) for node, own in each.items() for name in own]
        for each in (then.parameters, now.parameters)
    )
    return all(each in before and each in after for each in before + after)
