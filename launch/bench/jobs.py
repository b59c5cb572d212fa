"""The runs that a benchmark is made of."""

import copy
import itertools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from geofriends.launch.bench.rows import Row, build_of, key_of
from geofriends.launch.bench.sources import Fingerprint, fingerprint
from geofriends.launch.bench.variants import Sweeps, name_followers, vary
from geofriends.launch.graph.composition import Composition, chosen_planners
from geofriends.launch.graph.description import Description, load_launch
from geofriends.launch.graph.pairs import is_pair
from geofriends.launch.graph.params_file import RUN_CHOICES, ParameterFiles
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import KEYBOARD, Level, Role, characters_of, role_of
from geofriends.nodes.agents.registry import Registry, Unplayable, first_planner
from geofriends.nodes.planner.setup import Settings
from geofriends.sim.levels.reading import BUNDLED, LevelError, World, load_world
from geofriends.sim.levels.writing import check_writable

MAX_RUNS = 1_000_000
_GRACE = 5.0  # seconds for a planner's node to report a hang by itself
_log = logging.getLogger("gf bench")

_Graphs = dict[tuple[Role, str, str], Description]  # by role, planner and follower
_Course = tuple[World, Level]


class Job(Struct):
    world: str
    level: Level
    composition: Composition
    lost: Row  # the row if it cannot be played, which also says which level and seed it is
    patience: float  # seconds with no progress after which it counts as hung
    fingerprint: Fingerprint
    swept: list[str]  # those of its row's parameters that a sweep has set
    record: bool = False


def make_jobs(
    sources: Sequence[str],
    levels: Sequence[int],
    planners: Sequence[str],
    seeds: Sequence[int],
    overrides: dict[str, Any],
    launch: Description | None = None,
    sweeps: Sweeps | None = None,
    followers: Sequence[str] = (),
    files: ParameterFiles | None = None,
    with_people: bool = False,
) -> list[Job]:
    """Planners × variants × worlds × levels × seeds, less the levels that are refused or cannot be played.

    Without a `launch`, each level gets the bundled one for its characters.
    `with_people` allows the name `keyboard`, and makes it the default, with a partner where one is needed.
    """
    worlds = [
        load_world(s if s in BUNDLED else str(Path(s).expanduser().absolute()))
        for s in dict.fromkeys(sources)
    ]
    if len({world.name for world in worlds}) < len(worlds):
        raise UserError("two of the worlds have the same name, so their rows could not be told apart")
    skipped: dict[str, None] = {}
    courses = [(world, level) for world in worlds for level in _levels(world, levels, launch, skipped)]
    named = name_followers(followers)
    graphs: _Graphs = {}
    for role in dict.fromkeys(role_of(level.starts) for _, level in courses):
        for planner in planners or [""]:
            if is_pair(planner) and role != "both":
                skipped[f"{planner} is two planners, and cannot play the {role} alone"] = None
                continue
            for name, follower in ({"": ""} | named).items():
                chosen = planner or (_with_a_person(role) if with_people else "")
                graphs[role, planner, name] = _description(launch, role, [chosen] if chosen else [])
                if with_people:
                    graphs[role, planner, name].seat_people()
                graphs[role, planner, name].follow_with(follower or None)
    if files and graphs:
        nodes = [spec for each in graphs.values() for spec in each.nodes]
        files.apply(nodes, without=[*RUN_CHOICES, *(["planner"] if planners else [])])
    registry = Registry(spec for each in graphs.values() for spec in chosen_planners(each).values())
    for key, description in list(graphs.items()):
        try:
            for role, spec in chosen_planners(description).items():
                registry.resolve(spec, role)
        except Unplayable as error:
            skipped[str(error)] = None
            del graphs[key]
    if not graphs:
        raise UserError(next(iter(skipped), "there is nothing to play"))
    followed = _followed(graphs, named, registry)
    varied = vary(list(followed.values()), overrides, sweeps or {}, registry)
    loadable = {False: courses}
    if any(composition.kit for compositions in varied for composition in compositions.values()):
        loadable[True] = list(_for_official_game(courses, skipped))
    played = [
        (planner, follower, label, composition, own)
        for (role, planner, follower), compositions in zip(followed, varied, strict=True)
        for label, composition in compositions.items()
        if (own := [each for each in loadable[bool(composition.kit)] if role_of(each[1].starts) == role])
    ]
    if not played:
        raise UserError(next(reversed(skipped), "there is nothing to play"))
    if (count := len(seeds) * sum(len(own) for *_, own in played)) > MAX_RUNS:
        raise UserError(f"that is {count:,} runs, and the limit is {MAX_RUNS:,}")
    for reason in skipped:
        _log.warning("skipped: %s", reason)
    jobs: list[Job] = []
    prints: dict[object, Fingerprint] = {}
    for _, follower, label, composition, own in sorted(
        played, key=lambda each: [*planners, ""].index(each[0])
    ):
        swept = [name for key in sweeps or () for name in composition.effects.get(key, ())]
        kit, patience = composition.kit, _timeout(composition) + _GRACE
        for world, level in own:
            code = world.source, kit, *composition.planners.values(), *composition.followers
            if code not in prints:
                prints[code] = fingerprint(world.source, composition, registry)
            lost = _lost(world, level, composition, registry)
            lost.game, lost.follower = Description(composition.nodes).simulator().game, follower
            lost.build = build_of(prints[code].code, prints[code].versions)
            lost.variant = f"follower={follower} {label}".rstrip() if follower else label
            jobs.append(Job(world.source, level, composition, lost, patience, prints[code], swept))
    unique = {key_of(job.lost): job for job in jobs}.values()
    return [replace(job, lost=replace(job.lost, seed=seed)) for job in unique for seed in seeds]


def _followed(graphs: _Graphs, named: dict[str, str], registry: Registry) -> _Graphs:
    """Those whose follower gets plans. A planner that none of the named can follow keeps its usual one."""
    agents = {
        key: [(registry.name_of(spec), role) for role, spec in chosen_planners(description).items()]
        for key, description in graphs.items()
    }
    offered = {
        follower: Registry(registry.files, follower)
        for follower in {spec.follower for each in graphs.values() for spec in each.nodes} - {""}
    }
    for each in offered.values():
        each.check_followed(itertools.chain(*agents.values()))
    fitting = [
        key for key in graphs if key[2] and any(offered[named[key[2]]].is_followed(*a) for a in agents[key])
    ]
    replaced = set() if "" in named else {key[:2] for key in fitting}
    return {
        key: description
        for key, description in graphs.items()
        if key in fitting or not (key[2] or key[:2] in replaced)
    }


def _levels(
    world: World, numbers: Sequence[int], launch: Description | None, skipped: dict[str, None]
) -> Iterator[Level]:
    for number in dict.fromkeys(numbers or world.numbers):
        try:
            yield world.level(number, *(launch.simulator().characters if launch else ()))
        except LevelError as error:
            skipped[str(error)] = None


def _for_official_game(courses: list[_Course], skipped: dict[str, None]) -> Iterator[_Course]:
    for world, level in courses:
        try:
            check_writable(level)
            yield world, level
        except LevelError as error:
            skipped[str(error)] = None


def _with_a_person(role: Role) -> str:
    return f"{first_planner((), role)}+{KEYBOARD}" if role == "both" else KEYBOARD


def _description(launch: Description | None, role: Role, planners: Sequence[str]) -> Description:
    if launch is None:
        return load_launch(role, planners)
    description = copy.deepcopy(launch)
    description.offer(planners)
    return description


def _lost(world: World, level: Level, composition: Composition, registry: Registry) -> Row:
    return Row(
        world=world.name,
        level=level.number,
        character=role_of([who for role in composition.players for who in characters_of(role)]),
        planner="+".join(
            each if role in composition.people else registry.name_of(each)
            for role, each in composition.players.items()
        ),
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
        game="simulator",
        parameters=composition.parameters,
    )


def _timeout(composition: Composition) -> float:
    planners = (spec for spec in composition.nodes if spec.kind == "planner")
    return float(max((spec.parameters.get("timeout", Settings().timeout) for spec in planners), default=0))
