"""Finds planners by name: the bundled ones, those of installed packages, and users' own files."""

import hashlib
import importlib.util
import logging
import pkgutil
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from geofriends.msgs.errors import UserError, describe, unknown
from geofriends.msgs.game import Character
from geofriends.nodes.agents.follower import Follower
from geofriends.nodes.agents.planner import Planner
from geofriends.nodes.parameters import Parameters

ENTRY_POINT_GROUP = "geofriends.planners"
DEFAULT_PLANNER: dict[Character, str] = {"circle": "rrt", "rectangle": "opu-scom"}
_BUNDLED: dict[str, str] = {
    "opu-scom": "geofriends.nodes.agents.opu_scom.planner:OpuScom",
    "racer": "geofriends.nodes.agents.racer.planner:Racer",
    "rrt": "geofriends.nodes.agents.rrt.planner:Rrt",
}


class Registry:
    """`named` are the values of `--planner`. Only these ever cause a file to be imported."""

    def __init__(self, named: Iterable[str] = ()) -> None:
        self.planners = dict(_installed())
        self._file_names: dict[str, str] = {}
        for spec in filter(is_file, named):
            planner = _checked(load_attribute(spec), spec)
            name = planner.name or planner.__name__.lower()
            if self.planners.setdefault(name, planner) is not planner:
                raise UserError(f"{spec}: another planner is named {name!r}; give this class its own `name`")
            self._file_names[spec] = name

    @property
    def followers(self) -> dict[str, type[Follower[Any, Any]]]:
        """By the tag of the plan type that each follows."""
        followers = (planner.follower for planner in self.planners.values() if planner.follower)
        return {str(follower.route_type.__struct_config__.tag): follower for follower in followers}

    def name_of(self, spec: str) -> str:
        name = self._file_names.get(spec, spec)
        if is_file(name):
            raise UserError(f"{spec} was not named at the start; pass it as a further --planner")
        if name not in self.planners:
            raise unknown("planner", name, self.planners)
        return name

    def resolve(self, spec: str, character: Character) -> str:
        """The name of the planner that `spec` means, which must play `character`."""
        name = self.name_of(spec)
        if character not in (characters := self.planners[name].characters):
            raise UserError(
                f"{name} cannot play the {character}: it plans only for the {' and '.join(characters)}"
            )
        return name


def is_file(spec: str) -> bool:
    return ":" in spec or spec.endswith(".py")


def load_attribute(spec: str) -> Any:
    """The object that `file.py:name` names."""
    path, _, attribute = spec.rpartition(":")
    if not path.endswith(".py"):
        raise UserError(f"{spec}: expected a file and a name in it, as in my_planner.py:MyPlanner")
    file = Path(path).expanduser().resolve()
    if not file.is_file():
        raise UserError(f"{path}: no such file")
    try:
        module = _import_file(file)
    except (Exception, SystemExit) as error:
        raise UserError(f"{path} failed to load: {describe(error)}") from error
    if not hasattr(module, attribute):
        public = [name for name in vars(module) if not name.startswith("_")]
        raise UserError(f"{path}: {unknown('class or function', attribute, public)}")
    return getattr(module, attribute)


@cache
def _import_file(file: Path) -> ModuleType:
    name = f"{file.stem}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(file.parent))  # as a script would, it may import its neighbours
    spec.loader.exec_module(module)
    return module


@cache
def _installed() -> dict[str, type[Planner]]:
    planners: dict[str, type[Planner]] = {name: pkgutil.resolve_name(path) for name, path in _BUNDLED.items()}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            planners.setdefault(entry.name, _checked(entry.load(), entry.value))
        except Exception as error:
            logging.warning("the installed planner %s failed to load: %s", entry.name, describe(error))
    return planners


def _checked(planner: Any, spec: str) -> type[Planner]:
    if not (isinstance(planner, type) and issubclass(planner, Planner)):
        raise UserError(f"{spec} is not a subclass of geofriends.nodes.agents.Planner")
    follower = planner.follower
    if follower and not (hasattr(follower, "name") and hasattr(follower, "route_type")):
        raise UserError(f"{spec}: its follower must be a Follower with a `name` and a `route_type`")
    try:
        for kind in (planner, *([follower.parameter_type] if follower else [])):
            Parameters({"": kind()}).describe()
    except (TypeError, ValueError) as error:
        raise UserError(f"{spec}: every parameter needs a plain type and a default: {error}") from None
    return planner
