"""The log of a run that crashed says which node died, and why."""

import signal

import pytest

from support import EXAMPLES, FAULTY, messages

FLAT = EXAMPLES / "flat.xml"


def test_a_launch_records_a_segmentation_fault_in_a_log_that_verifies_and_exports(gf):
    gf("launch", "circle", "--planner", f"{FAULTY}:Segfaults", "--record", "run.mcap", status=1)
    (facts,) = gf.json("bag", "info", "run.mcap")
    assert facts["crashes"] == [{"node": "/circle/planner", "reason": "its process was killed by SIGSEGV"}]
    gf("bag", "verify", "run.mcap", "--planner", f"{FAULTY}:Segfaults")
    gf("bag", "export", "run.mcap", "-o", "run.json.mcap")


def test_a_node_that_runs_by_itself_tells_the_recorder_what_it_raised(gf, tmp_path):
    launch = gf.start("launch", "circle", "--without", "planner", "--record", "run.mcap")
    launch.read_until("playing")
    gf("run", "planner", "--planner", f"{FAULTY}:Raises", status=1)
    launch.finish(signal.SIGINT)
    (crash,) = messages(tmp_path / "run.mcap", "/crash")
    assert crash["node"] == "/circle/planner"
    assert "ZeroDivisionError" in crash["reason"]


@pytest.mark.parametrize(
    ("words", "node", "reason"),
    [
        ([f"{FAULTY}:Segfaults"], "/circle/planner", "its process was killed by SIGSEGV"),
        ([f"{FAULTY}:Rolls", "planner.move:=fly"], "/circle/controller", "the follower pusher chose 'fly'"),
    ],
)
def test_a_benchmarks_failed_log_names_the_node(gf, tmp_path, words, node, reason):
    gf.start("bench", FLAT, "--runs", 1, "--jobs", 1, "--out", "out", "--planner", *words).finish()
    (log,) = (tmp_path / "out/failed").iterdir()
    (crash,) = messages(log, "/crash")
    assert crash["node"] == node
    assert crash["reason"].startswith(reason)
    assert messages(log, "/level")
