"""Finds planners by name: the bundled ones, those of installed packages, and users' own files."""

import copy
import inspect
import logging
import pkgutil
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from msgspec import Struct

from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.game import KEYBOARD, ROLES, Role
from geofriends.nodes.agents.loading.generators import GlobalGenerators
from geofriends.nodes.agents.planner import Planner
from geofriends.nodes.agents.plugin import FollowerPlugin, Plugin, load_follower, load_planner, split_spec

ENTRY_POINT_GROUP = "geofriends.planners"
_DEFAULTS: dict[Role, str] = {"circle": "rrt", "rectangle": "opu-scom", "both": "racer"}
_BUNDLED: dict[str, str] = {
    "opu-scom": "geofriends.nodes.agents.opu_scom.planner:OpuScom",
    "racer": "geofriends.nodes.agents.racer.planner:Racer",
    "rrt": "geofriends.nodes.agents.rrt.planner:Rrt",
}
_STARTED_NS = time.time_ns()


class Unplayable(UserError):
    """A planner does not play this role."""


class Registry:
    """It imports only the files that are `named` by `--planner`, and the `follower` of `--follower`."""

    def __init__(self, named: Iterable[str] = (), follower: str = "", role: Role | None = None) -> None:
        """A node gives its `role`, and gets modules that no other agent in its process has."""
        self._role = role
        self.own_follower = load_follower(*split_spec(follower), follower, role) if follower else None
        self.plugins = _bundled() | _installed(role)
        files = {spec: load_planner(*split_spec(spec), spec, role) for spec in filter(is_file, named)}
        self.files = _name_apart(files, taken=[*self.plugins, KEYBOARD])  # their names, by what named them
        self.plugins |= {self.files[spec]: plugin for spec, plugin in files.items()}

    @property
    def planners(self) -> dict[str, type[Planner]]:
        return {name: plugin.kind for name, plugin in self.plugins.items()}

    @property
    def followers(self) -> dict[str, FollowerPlugin]:
        """By the name that a plan gives: a bundled follower's own, and `planner/follower` for the others."""
        found: dict[str, FollowerPlugin] = {}
        for name, plugin in self.plugins.items():  # the bundled come first
            for each in plugin.every_follower():
                if Plugin(each.kind) not in found.values():
                    found[f"{name}/{each.kind.name}" if each.code else each.kind.name] = each
        if not (own := self.own_follower):
            return found
        found = {name: each for name, each in found.items() if each.tag() != own.tag()}
        return found | {f"own/{own.kind.name}" if own.kind.name in found else own.kind.name: own}

    def follower_of(self, planner: str, role: Role, tag: object, named: str = "") -> str:
        """The first that fits the plan's type: `--follower`, the named one, the planner's, the bundled."""
        able = [name for name, each in self.followers.items() if each.tag() == tag]
        if self.own_follower and self.own_follower.tag() == tag:
            return able[0]
        if named:
            return named
        declared = self.plugins[planner].followers().get(role) if planner in self.plugins else None
        if declared and (name := f"{planner}/{declared.kind.name}") in able:
            return name
        if not able or ("/" in able[0] and planner in self.plugins):
            raise UserError(f"no follower plays the plan type {tag!r}; set the planner's `follower`")
        if "/" in able[0] and len(able) > 1:
            raise UserError(f"the plan needs a `follower`: {' or '.join(able)}")
        return able[0]

    def group_of(self, follower: str) -> str:
        """The prefix of a follower's parameters, which names its planner only where it must."""
        names = {name: each.kind.name for name, each in self.followers.items()}
        return names[follower] if [*names.values()].count(names[follower]) == 1 else follower

    def follower_defaults(self) -> dict[str, Struct]:
        return {self.group_of(name): each.kind.parameter_type() for name, each in self.followers.items()}

    def follower_groups(self, planner: str) -> set[str]:
        """Those that can play its plans. A planner of one's own may return any bundled type."""
        plugin = self.plugins[planner]
        able = plugin.every_follower()
        if self.own_follower and any(self.is_followed(planner, role) for role in plugin.kind.characters):
            able.append(self.own_follower)
        followers = self.followers.items()
        return {
            self.group_of(name)
            for name, each in followers
            if each in able or (plugin.code and "/" not in name)
        }

    def is_followed(self, planner: str, role: Role) -> bool:
        """Whether `--follower` may get plans from this planner."""
        own = self.own_follower
        return bool(own and self.plugins[planner].followers().get(role, own).tag() == own.tag())

    def check_followed(self, agents: Iterable[tuple[str, Role]]) -> None:
        """Refuses a `--follower` that would play nothing. Each agent is a planner's name and its role."""
        own, agents = self.own_follower, list(agents)
        if own and not any(self.is_followed(*agent) for agent in agents):
            names = " or ".join(dict.fromkeys(name for name, _ in agents))
            fitting = [name for name in _BUNDLED if any(self.is_followed(name, role) for role in ROLES)]
            advice = f"; choose --planner {fitting[0]}" if fitting else ""
            raise UserError(
                f"{own.attribute} plays plans of the type {own.tag()!r}, and {names} makes none{advice}"
            )

    def refreshed(self, name: str) -> "Registry":
        """A copy that has this planner, and `--follower`, as they are on the disk now."""
        plugin, fresh = self.plugins[name], copy.copy(self)
        if plugin.code:
            fresh.plugins = self.plugins | {
                name: load_planner(plugin.code.origin, plugin.attribute, name, self._role)
            }
        if (own := self.own_follower) and own.code:
            fresh.own_follower = load_follower(own.code.origin, own.attribute, own.attribute, self._role)
        return fresh

    def generators(self, *seed: object) -> GlobalGenerators | None:
        """Outside a node they are left unseeded, so that a check finds the code that relies on them."""
        return self._role and GlobalGenerators(self._role, *seed)

    def name_of(self, spec: str) -> str:
        name = self.files.get(spec, spec)
        if name in self.plugins:
            return name
        if name == KEYBOARD:
            raise UserError(
                f"{KEYBOARD} is a person, and can be chosen only as `gf play` or `gf launch` starts"
            )
        if is_file(name):
            raise UserError(f"{spec} was not named at the start; pass it as a further --planner")
        raise unknown("planner", name, self.plugins)

    def resolve(self, spec: str, role: Role) -> str:
        """The name of the planner that `spec` means, which must play this role."""
        name = self.name_of(spec)
        if role not in (roles := self.planners[name].characters):
            able = " and ".join(map(_in_words, roles))
            raise Unplayable(f"{name} cannot play {_in_words(role)}: it plans only for {able}")
        return name


def first_planner(named: Sequence[str], role: Role) -> str:
    return named[0] if named else _DEFAULTS[role]


def is_file(spec: str) -> bool:
    return ":" in spec or spec.endswith(".py")


def check_unedited(name: str) -> None:
    """A bundled agent is part of geofriends, which a running node cannot import again."""
    if name in _BUNDLED:
        for file in Path(inspect.getfile(_bundled()[name].kind)).parent.rglob("*.py"):
            if _STARTED_NS < file.stat().st_mtime_ns <= time.time_ns():
                raise UserError(f"{file} has been edited; start the planner and the controller again")


def _in_words(role: Role) -> str:
    return "a team" if role == "both" else f"the {role}"


def _name_apart(files: dict[str, Plugin[Planner]], taken: Iterable[str]) -> dict[str, str]:
    """Planners that share a name get as much of their paths before it as tells them apart."""
    namesakes: dict[str, dict[str, tuple[Path, str]]] = defaultdict(dict)
    for spec, plugin in files.items():
        namesakes[plugin.kind.name or plugin.kind.__name__.lower()][spec] = split_spec(spec)
    names: dict[str, str] = {}
    for name, places in namesakes.items():
        choices = {
            spec: [
                name,
                f"{file.parent.name}/{name}",
                f"{file.stem}/{name}",
                f"{attribute}/{name}",
                f"{file.parent.parent.name}/{file.parent.name}/{name}",
                f"{str(file.with_suffix('')).lstrip('/')}/{attribute}/{name}",
            ]
            for spec, (file, attribute) in places.items()
        }
        for choice in zip(*choices.values(), strict=True):
            if len(set(choice).difference(taken)) == len(set(places.values())):
                break
        names |= zip(choices, choice, strict=True)
    return names


@cache
def _bundled() -> dict[str, Plugin[Planner]]:
    return {name: Plugin(pkgutil.resolve_name(path)) for name, path in _BUNDLED.items()}


@cache
def _installed(role: Role | None) -> dict[str, Plugin[Planner]]:
    plugins: dict[str, Plugin[Planner]] = {}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            if entry.name in (*_BUNDLED, *plugins):
                raise UserError(f"{entry.value}: another planner has that name")
            plugins[entry.name] = load_planner(entry, entry.attr, entry.value, role)
        except UserError as error:
            logging.warning("the installed planner %s is left out: %s", entry.name, error)
    return plugins
