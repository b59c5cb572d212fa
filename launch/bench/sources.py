"""All that a benchmark's rows depend on besides their settings: files, libraries and geofriends itself."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from geofriends import launch, msgs, nodes, sim
from geofriends.launch.graph.composition import Composition
from geofriends.msgs.game import Role
from geofriends.msgs.log import versions
from geofriends.nodes.agents.loading.sources import file_hash
from geofriends.nodes.agents.plugin import FollowerPlugin, Plugin
from geofriends.nodes.agents.registry import Registry, is_file
from geofriends.sim.levels.reading import BUNDLED
from geofriends.sim.official.kit import GAME, find_kit, kit_digest


class Fingerprint(Struct):
    """Hashes and versions, by names that are the same on every machine."""

    world: dict[str, str]  # the level file, and the official game if that plays
    planners: dict[str, str]  # their and the followers' code, data files and libraries
    code: str
    versions: dict[str, str]

    def difference(self, other: "Fingerprint") -> str | None:
        """The first thing that is not the same in `other`, in words."""
        mine, theirs = self.world | self.planners, other.world | other.planners
        for name in mine | theirs:
            if name not in mine:
                return (
                    f"{name} is used, but was not there at the start; name it in the planner's `data_files`"
                )
            if mine[name] != theirs.get(name):
                return f"{name} has changed, or is not the same on a worker"
        for name, version in self.versions.items():
            if other.versions[name] != version:
                return f"a worker has {name} {other.versions[name]}, and this machine has {version}"
        changed = "geofriends' code has changed, or is not the same on a worker"
        return changed if self.code != other.code else None


def fingerprint(world: str, composition: Composition, registry: Registry | None = None) -> Fingerprint:
    """Without a `registry`, of the very modules that the agents play in this process."""
    files: dict[str, str] = {}
    for node in composition.nodes:
        if node.character is None:
            continue
        spec = composition.planners[node.character]
        own = registry or Registry([spec], role=node.character)
        plugins: dict[str, Plugin[Any]] = {"": own.plugins[own.name_of(spec)]}
        if node.follower:  # a planner's file may have the same name
            role = None if registry else node.character
            plugins[f"{node.follower.rpartition(':')[2]}'s "] = _follower(node.follower, role)
        for owner, plugin in plugins.items():
            for file, digest in plugin.hashes().items():
                name = owner + file  # which a partner's file may have too
                clashes = files.get(name, digest) != digest
                files[f"the {node.character}'s {name}" if clashes else name] = digest
            files |= plugin.code.libraries() if plugin.code else {}
    level_file = {} if world in BUNDLED else {Path(world).name: file_hash(Path(world))}
    if kit := composition.kit:
        level_file[GAME] = kit_digest(find_kit(kit))
    return Fingerprint(level_file, files, _code_digest(), _versions())


def travelling_files(world: str, planners: Iterable[str], followers: Iterable[str]) -> list[Path]:
    """What a worker on another machine needs a copy of."""
    registry = Registry(named := list(filter(is_file, planners)))
    plugins: list[Plugin[Any]] = [registry.plugins[registry.name_of(spec)] for spec in named]
    plugins += map(_follower, followers)
    return [*([] if world in BUNDLED else [Path(world)]), *(f for each in plugins for f in each.files())]


def _follower(spec: str, role: Role | None = None) -> FollowerPlugin:
    plugin = Registry(follower=spec, role=role).own_follower
    assert plugin
    return plugin


_versions = cache(versions)


@cache
def _code_digest() -> str:
    """Changes with any edit to geofriends, which its version number does not."""
    digest = hashlib.sha256()
    for package in (msgs, sim, nodes, launch):
        folder = Path(package.__path__[0])
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.xml")]):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
