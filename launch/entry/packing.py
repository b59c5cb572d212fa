"""Finds what an entry needs of its author's files, and gives each a place that names no folder of theirs."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from geofriends.launch.entry.protocol import Entry
from geofriends.msgs.errors import UserError
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.agents.loading.imports import is_library
from geofriends.nodes.agents.plugin import Plugin, split_spec
from geofriends.nodes.agents.registry import ENTRY_POINT_GROUP, Registry, first_planner, is_file

_MAY_COMPILE = re.compile(rb"racer|compiled|ValueTable|\.batch\(")


@dataclass
class Packing:
    entry: Entry  # with the files named as the nodes will find them
    own: dict[Path, Path] = field(default_factory=dict)  # by their places in the nodes' working folder
    installed: dict[Path, Path | str] = field(default_factory=dict)  # files or texts, in site-packages
    libraries: set[str] = field(default_factory=set)  # that the author's code imports
    compiles: bool = False


def pack(entry: Entry) -> Packing:
    packing, files = Packing(entry), set[Path]()
    for name, plugin in _plugins(entry):
        packing.compiles |= name == "racer"
        if not (code := plugin.code):
            continue
        packing.libraries |= code.libraries().keys()
        homes = [Path(each).resolve() for each in sys.path if each and not is_library(Path(each))]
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
                packing.compiles |= bool(_MAY_COMPILE.search(file.read_bytes()))
    _check_portable(files)
    here = Path.cwd().resolve()
    is_here = all(file.is_relative_to(here) for file in files)
    root = here if is_here else Path(os.path.commonpath([file.parent for file in files]))
    packing.own = {file.relative_to(root): file for file in files}
    agents = {role: [_moved(spec, root, packing) for spec in specs] for role, specs in entry.agents.items()}
    packing.entry = replace(entry, agents=agents)
    return packing


def _plugins(entry: Entry) -> Iterator[tuple[str, Plugin[Any]]]:
    for spec in (spec for specs in entry.agents.values() for spec in specs):
        assert spec.character
        registry = Registry(spec.planners, spec.follower)
        first = spec.parameters.get("planner") or first_planner(spec.planners, spec.character)
        for name in map(registry.name_of, (first, *spec.planners)):
            yield name, registry.plugins[name]
        if registry.own_follower:
            yield spec.follower, registry.own_follower


def _announcement(planner: EntryPoint) -> dict[Path, str]:
    """What makes an installed planner known by its name."""
    name = re.sub(r"\W", "_", f"planner_{planner.name}")
    return {
        Path(f"{name}-0.dist-info/METADATA"): f"Name: {name}\nVersion: 0\n",
        Path(
            f"{name}-0.dist-info/entry_points.txt"
        ): f"[{ENTRY_POINT_GROUP}]\n{planner.name} = {planner.value}\n",
    }


def _check_portable(files: set[Path]) -> None:
    """Such a path would work in a rehearsal, and fail in the competition."""
    folders = {str(file.parent) for file in files if file.parent != file.parent.parent}
    for file in sorted(file for file in files if file.suffix == ".py"):
        for path in re.findall(r"""["']((?:/|~/)[^"'\n]*)["']""", file.read_text(errors="replace")):
            if any(Path(path).expanduser().is_relative_to(folder) for folder in folders):
                raise UserError(
                    f"{file} names {path}, which is only on this machine; start from Path(__file__).parent"
                )


def _moved(spec: NodeSpec, root: Path, packing: Packing) -> NodeSpec:
    def plugin(text: str) -> str:
        if not is_file(text):
            return text
        file, attribute = split_spec(text)
        return f"{file.relative_to(root)}:{attribute}"

    def parameter(name: str, value: object) -> object:
        """One that names a file brings the file along."""
        if name == "planner" or not isinstance(value, str):
            return plugin(value) if isinstance(value, str) else value
        if not os.path.isfile(file := os.path.expanduser(value)):  # noqa: PTH111, PTH113 (any text will do)
            return value
        place = Path(f"parameter-{len(packing.own)}", Path(file).name)
        place = next((at for at, each in packing.own.items() if each.samefile(file)), place)
        packing.own[place] = Path(file)
        return str(place)

    parameters = {name: parameter(name, value) for name, value in spec.parameters.items()}
    planners = tuple(map(plugin, spec.planners))
    return replace(spec, planners=planners, follower=plugin(spec.follower), parameters=parameters)
