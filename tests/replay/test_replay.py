"""Each bundled agent still says what it said in a stored log.

On the kind of machine that recorded the log, it must match bit for bit. Another processor rounds differently,
so there a float may be off by `ROUNDING`. That does not add up to other moves, because each node is given its
recorded inputs.
"""

import math
from pathlib import Path

import pytest
from msgspec.structs import replace

from geofriends.msgs.log import versions
from geofriends.msgs.log.reader import Log
from geofriends.nodes.agents.registry import Registry
from geofriends.nodes.runtime import replay

AGENTS = [f"{name}-{who}" for name, planner in Registry().planners.items() for who in planner.characters]
ROUNDING = 1e-7


def stored(agent):
    return Log(Path(__file__).with_name(f"{agent}.mcap"))


def forgive_rounding(monkeypatch):
    differ = replay._differ

    def differ_by_more(recorded, replayed, field=""):
        floats = isinstance(recorded, float) and isinstance(replayed, float)
        close = floats and math.isclose(recorded, replayed, rel_tol=0, abs_tol=ROUNDING)
        return None if close else differ(recorded, replayed, field)

    monkeypatch.setattr(replay, "_differ", differ_by_more)


def difference(agent, kind, changes):
    """The first one, when a node is replayed with other parameters."""

    def adjust(spec):
        return replace(spec, parameters=spec.parameters | changes) if spec.kind == kind else None

    (replayed,) = replay.replay(stored(agent), adjust)
    return replayed.difference


@pytest.mark.parametrize("agent", AGENTS)
def test_the_stored_log_verifies(agent, monkeypatch):
    log = stored(agent)
    if log.metadata["versions"]["machine"] != versions()["machine"]:
        forgive_rounding(monkeypatch)
    replays = replay.replay(log, lambda spec: spec)
    assert [each.difference for each in replays] == [None] * 3, "if this is meant, run `make renew-logs`"
    assert sum(each.identical for each in replays) > 1000


@pytest.mark.parametrize("agent", AGENTS)
def test_the_stored_play_does_not_amplify_rounding(agent, monkeypatch):
    rounded = {"force": 1 + 1e-14, "friction": 1 - 1e-14}
    assert difference(agent, "simulator", rounded)
    forgive_rounding(monkeypatch)
    assert not difference(agent, "simulator", rounded), "record a calmer level in renew.py"


@pytest.mark.parametrize(
    ("kind", "changes"), [("controller", {"kp": 5.0001}), ("simulator", {"force": 1.000001})]
)
def test_a_slightly_changed_gain_is_not_taken_for_rounding(kind, changes, monkeypatch):
    forgive_rounding(monkeypatch)
    assert difference("rrt-circle", kind, changes)
