"""Plays one level with the nodes of a launch, in this process."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from geofriends.launch.graph.summary import Summariser, Summary
from geofriends.msgs.errors import FatalError
from geofriends.msgs.game import Character, Result, Role, characters_of
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.runtime.local import LocalGraph, Tap
from geofriends.nodes.runtime.reading import quoted


def local_graph(
    world: str,
    level: int,
    planners: Mapping[Role, str],
    seed: int = 0,
    nodes: Iterable[NodeSpec] = (),
    tap: Tap | None = None,
    **parameters: Mapping[str, Any],
) -> LocalGraph:
    """`nodes` are a launch's, or else an agent for each planner. Keywords are parameters, by node kind."""
    characters = [who for role in planners for who in characters_of(role)]
    return LocalGraph(specs_for(world, level, characters, planners, seed, nodes, parameters), tap)


def specs_for(
    world: str,
    level: int,
    characters: Sequence[Character],
    planners: Mapping[Role, str],
    seed: int,
    nodes: Iterable[NodeSpec],
    parameters: Mapping[str, Mapping[str, Any]],
) -> list[NodeSpec]:
    usual = [NodeSpec(kind, role) for role in planners for kind in ("planner", "controller")]
    chosen = {"world": quoted(world), "level": level, "seed": seed, "characters": characters, "speed": "max"}
    specs = []
    for spec in nodes or [NodeSpec("simulator"), *usual]:
        values = spec.parameters | ({} if spec.character else chosen) | dict(parameters.get(spec.kind, {}))
        specs.append(
            replace(spec, parameters=values, planners=(planners[spec.character],) if spec.character else ())
        )
    return specs


def play(graph: LocalGraph) -> Summary:
    """Plays a local graph's level to its end."""
    nodes = [host.node for host in graph.hosts.values()]
    summariser, results = Summariser([node.spec for node in nodes]), list[Result]()
    graph.listen(summariser.result_topic, results.append)
    for topic in summariser.plan_topics:
        graph.listen(topic, partial(summariser.add_plan, topic.name))
    graph.run()
    if not results:
        waits = (f"{node.name} waits for {what}" for node in nodes if (what := node.waiting_for()))
        raise FatalError(f"the level cannot be played: {'; '.join(waits)}")
    return summariser.summary(results[-1])
