"""Finds what an entry needs of its author's files, and gives each a place that names no folder of theirs."""

import contextlib
import os
import re
import zlib
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from geofriends.launch.entry.protocol import Entry
from geofriends.msgs.errors import UserError
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.agents.loading.imports import FIRST_PATH
from geofriends.nodes.agents.plugin import Plugin, split_spec
from geofriends.nodes.agents.registry import ENTRY_POINT_GROUP, Registry, first_planner, is_file

# Code with these words may reach a part of geofriends that needs the library.
_HINTS = {
    "numba": r"\b(racer|compiled|ValueTable|batch\()",
    "gymnasium": r"\bsim\b.*\b(parallel_)?env\b",
    "pettingzoo": r"\bparallel_env\b",
    "mcap": r"\bmsgs\b.*\blog\b",
}
_SYSTEM = "/bin", "/dev", "/etc", "/lib", "/proc", "/sys", "/usr"


@dataclass
class Packing:
    entry: Entry  # with the files named as the nodes will find them
    own: dict[Path, Path] = field(default_factory=dict)  # by their places in the nodes' working folder
    installed: dict[Path, Path | str] = field(default_factory=dict)  # files or texts, in site-packages
    libraries: set[str] = field(default_factory=set)  # that it needs, beyond those of every node


def pack(entry: Entry) -> Packing:
    packing, files = Packing(entry), set[Path]()
    for name, plugin in _plugins(entry).items():
        packing.libraries |= _hinted(name)
        if not (code := plugin.code):
            continue
        packing.libraries |= code.libraries().keys()
        homes = list(FIRST_PATH)  # such as PYTHONPATH, which the organisers' machine will not have
        if isinstance(code.origin, EntryPoint):
            homes.insert(0, code.root)
            packing.installed |= _announcement(code.origin)
        for file in plugin.files():
            is_beside = isinstance(code.origin, Path) and file.is_relative_to(code.root)
            if not is_beside and (home := next(filter(file.is_relative_to, homes), None)):
                packing.installed[file.relative_to(home)] = file
            else:
                files.add(file)
            if file.suffix == ".py":
                packing.libraries |= _hinted(text := file.read_text(errors="replace"))
                _check_portable(file, text)
    here = Path.cwd().resolve()
    is_here = all(file.is_relative_to(here) for file in files)
    root = here if is_here else Path(os.path.commonpath([file.parent for file in files]))
    packing.own = {file.relative_to(root): file for file in files}
    agents = {role: [_moved(spec, root, packing) for spec in specs] for role, specs in entry.agents.items()}
    packing.entry = replace(entry, agents=agents)
    return packing


def _plugins(entry: Entry) -> dict[str, Plugin[Any]]:
    """By name. All the nodes are offered the same files, so a name means the same to each."""
    found: dict[str, Plugin[Any]] = {}
    for spec in (spec for specs in entry.agents.values() for spec in specs):
        assert spec.character
        registry = Registry(spec.planners, spec.follower)
        first = spec.parameters.get("planner") or first_planner(spec.planners, spec.character)
        for name in map(registry.name_of, (first, *spec.planners)):
            found[name] = registry.plugins[name]
        if registry.own_follower:
            found[spec.follower] = registry.own_follower
    return found


def _announcement(planner: EntryPoint) -> dict[Path, str]:
    """What makes an installed planner known by its name."""
    name = re.sub(r"\W", "_", f"planner_{planner.name}")
    return {
        Path(f"{name}-0.dist-info/METADATA"): f"Name: {name}\nVersion: 0\n",
        Path(
            f"{name}-0.dist-info/entry_points.txt"
        ): f"[{ENTRY_POINT_GROUP}]\n{planner.name} = {planner.value}\n",
    }


def _hinted(text: str) -> set[str]:
    return {library for library, words in _HINTS.items() if re.search(words, text)}


def _check_portable(file: Path, text: str) -> None:
    """Such a path would work in a rehearsal, and fail in the competition."""
    for path in re.findall(r"""["']((?:/[^/"'\n]+|~)/[^"'\n]+)["']""", text):
        if _existing(path) and not any(map(Path(path).is_relative_to, _SYSTEM)):
            raise UserError(
                f"{file} names {path}, which is only on this machine; start from Path(__file__).parent"
            )


def _existing(text: str) -> Path | None:
    with contextlib.suppress(OSError, RuntimeError, ValueError):  # any text may come here
        return Path(text).expanduser().resolve(strict=True)
    return None


def _moved(spec: NodeSpec, root: Path, packing: Packing) -> NodeSpec:
    def plugin(text: str) -> str:
        if not is_file(text):
            return text
        file, attribute = split_spec(text)
        return f"{file.relative_to(root)}:{attribute}"

    def moved(value: object) -> object:
        """A value that names a file brings it along, and so does a path to a folder."""
        if isinstance(value, list | tuple):
            return list(map(moved, value))
        if isinstance(value, dict):
            return {key: moved(each) for key, each in value.items()}
        if (
            not isinstance(value, str)
            or not (path := _existing(value))
            or (path.is_dir() and "/" not in value.strip("/"))
        ):
            return value
        place = next((at for at, each in packing.own.items() if each == path), None)
        place = place or Path(f"parameter-{zlib.crc32(bytes(path)):x}", path.name)
        for file in filter(Path.is_file, (path, *path.rglob("*"))):
            packing.own[place / file.relative_to(path)] = file
        return str(place)

    parameters = {
        name: plugin(value) if name == "planner" else moved(value) for name, value in spec.parameters.items()
    }
    planners = tuple(map(plugin, spec.planners))
    return replace(spec, planners=planners, follower=plugin(spec.follower), parameters=parameters)
