"""A launch's description as `gf bench` and `gf draw` play it: in one process, with one planner an agent."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from geofriends.launch.graph.description import Description, matches
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import KEYBOARD, ROLES, Character, Role
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.agents.registry import Registry, first_planner, is_file
from geofriends.nodes.runtime.kinds import PLAYING, make_node
from geofriends.nodes.runtime.parameters import Parameters, short_name
from geofriends.nodes.runtime.reading import quoted

_log = logging.getLogger("gf")
_CHOSEN = ("world", "level", "seed", "characters", "paused", "realtime", "speed", "planner")


class Composition(Struct):
    """The nodes have their parameters by full name, less those that choose the run."""

    planners: dict[Role, str]
    nodes: list[NodeSpec]
    effects: dict[str, list[str]] = {}  # for each override, the keys of `parameters` that it has set
    people: list[Character] = []  # the characters that are played by keyboard

    @property
    def players(self) -> dict[Role, str]:
        """The planners and the people, in the order of a pair's name."""
        players = self.planners | dict.fromkeys(self.people, KEYBOARD)
        return {role: players[role] for role in ROLES if role in players}

    @property
    def parameters(self) -> dict[str, Any]:
        """Spelt as on the command line."""
        return {
            f"{spec.name[1:]}.{name}": value for spec in self.nodes for name, value in spec.parameters.items()
        }

    @property
    def followers(self) -> list[str]:
        """The controllers' own, as file.py:Class."""
        return list(dict.fromkeys(spec.follower for spec in self.nodes if spec.follower))

    @property
    def kit(self) -> str:
        """The official game's folder, if that plays."""
        return Description(self.nodes).simulator().official


def chosen_planners(description: Description) -> dict[Role, str]:
    planners = {}
    for spec in _playing(description):
        if spec.kind != "planner" or not spec.character:
            continue
        choice = first_planner(spec.planners, spec.character)
        if "planner" in spec.parameters:
            registry = Registry(spec.planners)
            name = make_node(spec).get_parameter("planner")
            choice = next((each for each in spec.planners if registry.name_of(each) == name), name)
        planners[spec.character] = resolved(choice)
    return planners


def resolved(plugin: str) -> str:
    """A file is named through any symlink, as its neighbours are found."""
    path, _, attribute = plugin.rpartition(":")
    return f"{Path(path).expanduser().resolve()}:{attribute}" if path else plugin


def line_up(
    descriptions: Sequence[Description], overrides: Mapping[str, Any], registry: Registry
) -> list[Composition]:
    """Each override goes to the nodes where it has an effect, and is refused if there are none."""
    return [composition for (composition,) in line_up_each(descriptions, [overrides], registry)]


def line_up_each(
    descriptions: Sequence[Description],
    choices: Sequence[Mapping[str, Any]],
    registry: Registry,
    swept: Collection[str] = (),
) -> list[list[Composition]]:
    """One for each description and each choice of overrides, which differ only in the `swept` values."""
    found, used = [], set[str]()
    refusals: dict[str, UserError] = {}
    for description in descriptions:
        planners = chosen_planners(description)
        effects: dict[str, list[str]] = {key: [] for key in choices[0]}
        nodes: list[list[NodeSpec]] = [[] for _ in choices]
        for spec in _playing(description):
            name = registry.name_of(planners[spec.character]) if spec.character else ""
            offered = Registry(registry.files, spec.follower) if spec.follower else registry
            parameters = _in_effect(spec, name, offered)
            targets = _targets(spec, parameters, choices[0], refusals)
            if swept and (group := _declared_group(spec, name, offered)):
                idle = [key for key in swept if not any(n.startswith(group) for n in targets.get(key, ()))]
                targets = {key: names for key, names in targets.items() if key not in idle}
            for key, names in targets.items():
                effects[key] += (f"{spec.name[1:]}.{short_name(each)}" for each in names)
            for own, overrides in zip(nodes, choices, strict=True):
                changed = reduce(Parameters.changed, ({key: overrides[key]} for key in targets), parameters)
                own.append(
                    replace(
                        spec, parameters=_canonical(changed), planners=(), follower=resolved(spec.follower)
                    )
                )
        effects = {key: names for key, names in effects.items() if names}
        found.append([Composition(planners, own, effects, description.people) for own in nodes])
        used |= effects.keys()
    for key in (key for key in choices[0] if key not in used):
        descriptions[0].set_parameters({} if key in refusals else {key: ""})  # names a wrong node
        raise refusals.get(key) or UserError(f"{key} has no effect here")
    return found


def _targets(
    spec: NodeSpec, parameters: Parameters, keys: Iterable[str], refusals: dict[str, UserError]
) -> dict[str, list[str]]:
    """The node's parameters that each key means. Why one means none is added to `refusals`."""
    targets = {}
    for key in (key for key in keys if matches(key.partition(".")[0], spec)):
        try:
            targets[key] = parameters.full_names(key)
        except UserError as error:
            refusals.setdefault(key, error)
            continue
        if targets[key][0] in _CHOSEN:
            raise UserError(f"{key} is chosen by the command itself; see --help for its options")
    return targets


def _playing(description: Description) -> Iterable[NodeSpec]:
    names = {spec.name for spec in description.nodes}
    agents = {spec.character for spec in description.nodes if spec.character}
    needed = {"/simulator", *(f"/{role}/{kind}" for role in agents for kind in ("planner", "controller"))}
    if description.programs or "/player" in names:
        raise UserError("only `gf launch` can run a launch file's programs or player")
    if not (agents or description.people):
        raise UserError("the launch file has no agent")
    if missing := sorted(needed - names):
        raise UserError(f"the launch file has no {missing[0]}")
    if description.simulator().realtime:
        raise UserError("only `gf launch` can play a launch file in real time")
    return (spec for spec in description.nodes if spec.kind in PLAYING)


def _in_effect(spec: NodeSpec, planner: str, registry: Registry) -> Parameters:
    """The node's parameters, less the groups of the planners that do not play."""
    offered = (*filter(is_file, spec.planners), *registry.files)
    node = make_node(replace(spec, planners=(planner, *offered) if planner else ()))
    groups = registry.follower_groups(planner) if spec.kind == "controller" else {"", planner}
    parameters = node.parameters.only(groups)
    for name in node.parameters.given.keys() - parameters.given.keys() - {"planner"}:
        _log.warning("the file's %s has no effect with %s", name, planner)
    return parameters


def _declared_group(spec: NodeSpec, planner: str, registry: Registry) -> str:
    """The prefix of the controller's parameters, if a planner of one's own says which follower it has."""
    if spec.kind != "controller" or not (role := spec.character):
        return ""
    if not ((declared := registry.plugins[planner].followers().get(role)) and declared.code):
        return ""
    return f"{registry.group_of(registry.follower_of(planner, role, declared.tag()))}."


def _canonical(parameters: Parameters) -> dict[str, Any]:
    values = parameters.values()
    given = {short_name(name): values[name] for name in sorted(parameters.given) if name not in _CHOSEN}
    return {name: quoted(value) if isinstance(value, str) else value for name, value in given.items()}
