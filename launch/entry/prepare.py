"""Run by a submission's build: plays a moment of each kind of level, so that no run has to compile."""

import sys
from pathlib import Path

import msgspec

from geofriends.launch.entry.protocol import Submission
from geofriends.msgs import topics
from geofriends.msgs.errors import explain
from geofriends.msgs.game import Role, State, characters_of
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.runtime.local import LocalGraph
from geofriends.sim import Game, load_world

_FRAMES = 50


def main() -> int:
    submission, status = msgspec.json.decode(Path(Submission.FILE).read_bytes(), type=Submission), 0
    for role, specs in submission.entry.agents.items():
        try:
            _play(role, specs)
            print(f"geofriends: ready to play {role}", flush=True)
        except Exception as error:  # the other kinds of level may still be played
            print(f"geofriends: cannot play {role}: {explain(error)}", flush=True)
            status = 1
    if submission.compiles:  # a planner may ask for this forward model only later in a level
        Game(load_world("circle").level(1), physics="compiled").step()
    return status


def _play(role: Role, specs: list[NodeSpec]) -> None:
    played = {who for spec in specs if spec.character for who in characters_of(spec.character)}
    simulator = NodeSpec(
        "simulator", parameters={"world": role, "characters": sorted(played), "speed": "max"}
    )
    graph, states = LocalGraph([simulator, *specs]), list[State]()
    graph.listen(topics.STATE, states.append)
    graph.run(until=lambda: len(states) > _FRAMES)


if __name__ == "__main__":
    sys.exit(main())
