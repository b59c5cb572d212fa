"""Which nodes an entry starts for each kind of level."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from geofriends.launch.graph.composition import line_up
from geofriends.launch.graph.description import load_description, load_launch
from geofriends.launch.graph.pairs import is_pair, singly
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import CHARACTERS, ROLES, Role
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.agents.registry import Registry


def choose_agents(
    planners: Sequence[str], overrides: Mapping[str, str], follower: str | None = None
) -> dict[Role, list[NodeSpec]]:
    """Those of `gf launch ROLE`, less the ones whose character the planner cannot play."""
    for key in overrides:
        node, _, name = key.partition(".")
        if not name:
            raise UserError(f"{key}: name the node too, as in controller.kp:=4")
        if node.strip("/") == "simulator":
            raise UserError(f"{key} has no effect: the official game takes the simulator's place")
        if name == "planner":
            raise UserError(f"{key}: choose an entry's planner with --planner")
    paired = bool(planners) and is_pair(planners[0])
    Registry(singly(planners), follower or "")  # refuses a file by the name that was typed
    offered = [_in_full(each) for each in singly(planners)]
    follower = follower and _in_full(follower)
    registry = Registry(offered, follower or "")

    descriptions = {}
    for role in ROLES:
        if paired:  # each half also plays its character's own levels
            description = load_description(role)
            for who, half in zip(CHARACTERS, offered, strict=False):
                registry.resolve(half, who)
                for spec in (spec for spec in description.nodes if spec.character == who):
                    spec.planners = tuple(dict.fromkeys([half, *offered]))
        else:
            description = load_launch(role, offered)
            able = registry.planners[registry.name_of(offered[0])].characters if offered else ROLES
            description.nodes = [spec for spec in description.nodes if spec.character in (None, *able)]
        if any(spec.character for spec in description.nodes):
            description.follow_with(follower)
            descriptions[role] = description
    compositions = line_up(list(descriptions.values()), overrides, registry)
    agents = (agent for composition in compositions for agent in composition.planners.items())
    registry.check_followed((registry.name_of(spec), role) for role, spec in agents)
    return {
        role: [
            replace(spec, planners=description.select(spec.name)[0].planners)
            for spec in composition.nodes
            if spec.character
        ]
        for (role, description), composition in zip(descriptions.items(), compositions, strict=True)
    }


def _in_full(planner: str) -> str:
    """The game will run in a folder of its own."""
    path, _, attribute = planner.rpartition(":")
    return f"{Path(path).expanduser().resolve()}:{attribute}" if path else planner
