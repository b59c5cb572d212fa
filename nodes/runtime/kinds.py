"""Makes a node from its description, importing only that node's code."""

import contextlib
import pkgutil
import sys

from geofriends.msgs.errors import unknown
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.runtime.node import Node
from geofriends.nodes.runtime.parameters import Parameters

# The nodes whose outputs are a function of their inputs, and so can be replayed.
PLAYING = {
    "simulator": "geofriends.nodes.simulator.node:SimulatorNode",
    "planner": "geofriends.nodes.planner.node:PlannerNode",
    "controller": "geofriends.nodes.controller.node:ControllerNode",
}
KINDS = PLAYING | {
    "recorder": "geofriends.nodes.recorder:RecorderNode",
    "player": "geofriends.nodes.player:PlayerNode",
    "viewer": "geofriends.nodes.viewer.node:ViewerNode",
}
PER_CHARACTER = ("planner", "controller")


def make_node(spec: NodeSpec) -> Node:
    if spec.kind not in KINDS:
        raise unknown("node", spec.kind, KINDS)
    with contextlib.redirect_stdout(sys.stderr):  # a planner's `__post_init__` may print
        node: Node = pkgutil.resolve_name(KINDS[spec.kind])(spec)
    return node


def parameters_of(spec: NodeSpec) -> Parameters | None:
    """Those that the node would start with. An agent whose planner cannot play its character has none."""
    if spec.kind not in PER_CHARACTER:  # making one of these may open its log, which may be yet to be named
        settings = pkgutil.resolve_name(f"{KINDS[spec.kind].partition(':')[0]}:Settings")
        return Parameters({"": settings()}, (spec.kind, spec.name)).changed(spec.parameters)
    from geofriends.nodes.agents.registry import Unplayable

    try:
        return make_node(spec).parameters
    except Unplayable:
        return None
