"""Loads one class of a user's, and checks that it is a planner, a policy or a follower."""

import contextlib
import inspect
import sys
from dataclasses import dataclass
from functools import reduce
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from geofriends.msgs.agent import Route
from geofriends.msgs.errors import UserError, describe, unknown
from geofriends.msgs.game import ROLES, Role
from geofriends.nodes.agents.follower import Follower
from geofriends.nodes.agents.loading.generators import GlobalGenerators
from geofriends.nodes.agents.planner import Planner
from geofriends.nodes.runtime.parameters import Parameters

if TYPE_CHECKING:
    from geofriends.nodes.agents.loading.code import Code

T = TypeVar("T")


@dataclass(frozen=True)
class Plugin(Generic[T]):
    """A planner's or a follower's class, with the code that it came from unless it is bundled."""

    kind: type[T]
    code: "Code | None" = None
    attribute: str = ""

    def followers(self: "Plugin[Planner]") -> "dict[Role, FollowerPlugin]":
        """Those that the planner declares."""
        kinds: Any = self.kind.follower
        by_role = kinds if isinstance(kinds, dict) else dict.fromkeys(ROLES, kinds)
        return {role: Plugin(kind, self.code, self.attribute) for role, kind in by_role.items() if kind}

    def every_follower(self: "Plugin[Planner]") -> "list[FollowerPlugin]":
        others = (Plugin(kind, self.code, self.attribute) for kind in self.kind.other_followers)
        return [*self.followers().values(), *others]

    def tag(self: "FollowerPlugin") -> object:
        """The type of the plans that the follower plays."""
        return self.kind.route_type.__struct_config__.tag

    def files(self) -> list[Path]:
        return self.code.files(self.attribute) if self.code else []

    def hashes(self) -> dict[str, str]:
        return self.code.hashes(self.attribute) if self.code else {}

    def activate(self, generators: GlobalGenerators | None) -> None:
        """Call it before running the planner or its follower, which may import their neighbours."""
        if self.code:
            self.code.scope.activate()
            if generators:
                generators.activate()


FollowerPlugin = Plugin[Follower[Any, Any]]


def split_spec(spec: str) -> tuple[Path, str]:
    path, _, attribute = spec.rpartition(":")
    if not path.endswith(".py"):
        raise UserError(f"{spec}: expected a file and a name in it, as in my_planner.py:MyPlanner")
    if not (file := Path(path).expanduser().resolve()).is_file():
        raise UserError(f"{path}: no such file")
    return file, attribute


def load_planner(origin: Path | EntryPoint, attribute: str, label: str, role: Role | None) -> Plugin[Planner]:
    code, kind = _import(origin, attribute, label, role)
    if _is_a(kind, Follower):
        raise UserError(f"{label} is a follower; name it with --follower")
    if not _is_a(planner := kind, Planner):
        from geofriends.nodes.agents.learned import as_planner

        planner = as_planner(kind, label)
    plugin, roles = Plugin(planner, code, attribute), planner.characters
    if not (isinstance(roles, tuple | list | set) and roles and all(role in ROLES for role in roles)):
        raise UserError(f"{label}: `characters` must be a tuple such as ('circle',), not {roles!r}")
    for who, follower in plugin.followers().items():
        if who not in ROLES:
            raise UserError(f"{label}: in `follower`, {unknown('role', str(who), ROLES)}")
        _check_follower(follower.kind, label)
    for other in planner.other_followers:
        _check_follower(other, label)
    if len({each.kind.name for each in plugin.every_follower()}) < len(set(plugin.every_follower())):
        raise UserError(f"{label}: each of its followers needs a `name` of its own")
    _check_parameters(planner, label)
    _declare_data(kind, code, attribute, label)
    return plugin


def load_follower(origin: Path | EntryPoint, attribute: str, label: str, role: Role | None) -> FollowerPlugin:
    code, kind = _import(origin, attribute, label, role)
    if not _is_a(kind, Follower):
        raise UserError(f"{label} is not a subclass of geofriends.nodes.agents.Follower")
    _check_follower(kind, label)
    _declare_data(kind, code, attribute, label)
    return Plugin(kind, code, attribute)


def _import(origin: Path | EntryPoint, attribute: str, label: str, role: Role | None) -> tuple["Code", Any]:
    from geofriends.nodes.agents.loading.code import current_code

    try:
        with contextlib.redirect_stdout(sys.stderr):  # what it prints is no part of a command's answer
            code = current_code(origin, role)
    except (Exception, SystemExit) as error:
        raise UserError(f"{label} failed to load: {describe(error)}") from error
    code.scope.activate()
    try:
        return code, reduce(getattr, attribute.split("."), code.module)
    except AttributeError:
        public = [name for name in vars(code.module) if not name.startswith("_")]
        raise UserError(f"{label}: {unknown('class', attribute, public)}") from None


def _declare_data(kind: Any, code: "Code", attribute: str, label: str) -> None:
    if patterns := getattr(kind, "data_files", ()):
        declarer = next(each for each in kind.__mro__ if "data_files" in vars(each))
        try:
            folder = Path(inspect.getfile(declarer)).resolve().parent
            code.declare(
                attribute, folder, (str(patterns),) if isinstance(patterns, str | Path) else patterns
            )
        except (OSError, TypeError) as error:
            raise UserError(f"{label}: {error}") from None


def _check_follower(kind: Any, label: str) -> None:
    if not (_is_a(kind, Follower) and _is_a(getattr(kind, "route_type", None), Route)):
        raise UserError(f"{label}: a follower must be a Follower with a `route_type`, such as Path")
    _check_parameters(kind.parameter_type, label)


def _check_parameters(kind: Any, label: str) -> None:
    try:
        Parameters({"": kind()}).describe()
    except (TypeError, ValueError) as error:
        raise UserError(f"{label}: every parameter needs a plain type and a default: {error}") from None


def _is_a(kind: Any, base: type) -> bool:
    return isinstance(kind, type) and issubclass(kind, base)
