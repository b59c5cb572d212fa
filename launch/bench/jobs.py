"""The runs that a benchmark is made of, and the row that each leaves."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from geofriends.launch.bench.sources import snapshot
from geofriends.launch.runs import local_graph
from geofriends.launch.tally import Summary
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.game import Character
from geofriends.nodes.agents.registry import DEFAULT_PLANNER, Registry
from geofriends.sim.levels import BUNDLED, LevelError, World, load_world

_KINDS = ("simulator", "planner", "controller")
_log = logging.getLogger("gf bench")


class Row(Summary, omit_defaults=True):
    """`error` says why a run was lost to a crash or a hang."""

    error: str = ""


class Job(Struct):
    world: str
    planners: dict[Character, str]
    parameters: dict[str, dict[str, Any]]  # by the kind of node
    lost: Row  # the row if it cannot be played, which also says which level and seed it is
    patience: float  # seconds with no progress after which it counts as hung
    record: bool = False
    files: dict[str, bytes] = {}  # by their paths here, for workers that do not share our disk


Key = tuple[str, int, str, int]


def key_of(row: Summary) -> Key:
    return row.world, row.level, row.planner, row.seed


def make_jobs(
    sources: Sequence[str],
    levels: Sequence[int],
    planners: Sequence[str],
    seeds: range,
    overrides: dict[str, Any],
) -> list[Job]:
    """Worlds × levels × planners × seeds, less the levels that are refused or that a planner cannot play."""
    worlds = [load_world(s if s in BUNDLED else _absolute(s)) for s in dict.fromkeys(sources)]
    if len({world.name for world in worlds}) < len(worlds):
        raise UserError("two of the worlds have the same name, so their rows could not be told apart")
    parameters: dict[str, dict[str, Any]] = {kind: {} for kind in _KINDS}
    for key, value in overrides.items():
        kind, _, name = key.partition(".")
        if kind not in _KINDS:
            raise unknown("node", kind, _KINDS)
        if name in ("world", "level", "seed", "characters", "paused", "realtime", "speed", "planner"):
            raise UserError(f"{key} is chosen by the benchmark itself")
        parameters[kind][name] = value

    planners = [_resolved(spec) for spec in planners]
    registry = Registry(planners)
    jobs, skipped = [], dict[str, None]()
    for world in worlds:
        for spec in dict.fromkeys(planners or [""]):
            for job in _first_jobs(world, levels, spec, registry, parameters, skipped):
                jobs += [replace(job, lost=replace(job.lost, seed=seed)) for seed in seeds]
    if not jobs:
        raise UserError(next(iter(skipped), "there is nothing to play"))
    for reason in skipped:
        _log.warning("skipped: %s", reason)
    return jobs


def _first_jobs(
    world: World,
    numbers: Sequence[int],
    spec: str,
    registry: Registry,
    parameters: dict[str, dict[str, Any]],
    skipped: dict[str, None],
) -> Iterator[Job]:
    for number in dict.fromkeys(numbers or world.numbers):
        try:
            level = world.level(number)
        except LevelError as error:
            skipped[str(error)] = None
            continue
        specs = {who: spec or DEFAULT_PLANNER[who] for who in level.starts}
        names = {who: registry.name_of(each) for who, each in specs.items()}
        if unplayed := [who for who, name in names.items() if who not in registry.planners[name].characters]:
            skipped[f"{names[unplayed[0]]} cannot play the {unplayed[0]} of {world.name}"] = None
            continue
        # Making the nodes refuses a bad parameter now, not once for each run.
        graph = local_graph(world.source, number, specs, 0, tap=None, **parameters)
        timeout = graph.hosts[f"/{next(iter(specs))}/planner"].node.parameters.values()["timeout"]
        lost = Row(
            world=world.name,
            level=number,
            character="both" if len(specs) > 1 else next(iter(specs)),
            planner="+".join(dict.fromkeys(names.values())),
            seed=0,
            completed=False,
            diamonds=0,
            total_diamonds=len(level.diamonds),
            seconds=level.time_limit,
            time_limit=level.time_limit,
            frames=0,
            score=0.0,
            plan_seconds=0.0,
            play_seconds=0.0,
        )
        job = Job(world.source, specs, parameters, lost, patience=timeout + 5)
        files_of(job)  # as they are now, before the first run
        yield job


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def _resolved(planner: str) -> str:
    """Through any symlink, as its neighbours are found."""
    path, _, name = planner.rpartition(":")
    return f"{Path(path).expanduser().resolve()}:{name}" if path else planner


def files_of(job: Job) -> dict[str, bytes]:
    return snapshot(job.world, tuple(job.planners.values()))
