"""Records the logs that test_replay.py verifies. Run `make renew-logs` after a deliberate change in play."""

import contextlib
from pathlib import Path

from geofriends.launch.graph.runs import local_graph
from geofriends.msgs import topics, wire
from geofriends.msgs.log.writer import LogWriter
from geofriends.nodes.agents.registry import Registry

LEVELS, FRAMES = {"circle": 2, "rectangle": 2, "both": 4}, 700


def record(planner, character):
    path = Path(__file__).with_name(f"{planner}-{character}.mcap")
    path.unlink(missing_ok=True)
    graph, states = local_graph(character, LEVELS[character], {character: planner}), []
    graph.listen(topics.STATE, states.append)
    with contextlib.closing(LogWriter(path)) as log:
        graph.tap = lambda topic, message: log.write(
            wire.Packet(topic, wire.encode(message), message, message.header)
        )
        graph.run(until=lambda: len(states) > FRAMES)


if __name__ == "__main__":
    for name, planner in Registry().planners.items():
        for character in planner.characters:
            record(name, character)
