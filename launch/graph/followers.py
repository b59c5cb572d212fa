"""Refuses a controller's own follower that would get no plan to play."""

import contextlib
import sys

from geofriends.launch.graph.description import Description
from geofriends.msgs.game import Role
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.runtime.kinds import make_node


def check_followers(description: Description) -> None:
    planners = {spec.character: spec for spec in description.nodes if spec.kind == "planner"}
    for follower in {spec.follower for spec in description.nodes if spec.follower}:
        roles = [spec.character for spec in description.nodes if spec.follower == follower and spec.character]
        if all(role in planners for role in roles):  # otherwise the plans come from elsewhere
            _check(follower, {role: planners[role] for role in roles})


def _check(follower: str, planners: dict[Role, NodeSpec]) -> None:
    from geofriends.nodes.agents.registry import Registry

    with contextlib.redirect_stdout(sys.stderr):  # a file may print as it loads
        registry = Registry((each for spec in planners.values() for each in spec.planners), follower)
        agents = [(make_node(spec).get_parameter("planner"), role) for role, spec in planners.items()]
    registry.check_followed(agents)
