"""The log of a run that crashed says which node died, and why."""

import signal

import pytest

from geofriends.msgs.log.reader import Log
from geofriends.nodes.viewer.narrator import Narrator

from support import EXAMPLES, FAULTY, messages, write_world

FLAT = EXAMPLES / "flat.xml"


def test_a_launch_records_a_segmentation_fault_in_a_log_that_verifies_and_exports(gf):
    gf("launch", "circle", "--planner", f"{FAULTY}:Segfaults", "--record", "run.mcap", status=1)
    (facts,) = gf.json("bag", "info", "run.mcap")
    assert facts["crashes"] == [{"node": "/circle/planner", "reason": "its process was killed by SIGSEGV"}]
    gf("bag", "verify", "run.mcap", "--planner", f"{FAULTY}:Segfaults")
    gf("bag", "export", "run.mcap", "-o", "run.json.mcap")


@pytest.mark.parametrize(
    ("how", "node", "clock"),
    [
        ("planner", "/circle/planner", ["--speed", "max"]),
        ("planner", "/circle/planner", ["--realtime", "--speed", "2"]),
        ("slowly", "/circle/planner", ["--realtime", "--speed", "2"]),
        ("follower", "/circle/controller", ["--speed", "max"]),
        ("segfault", "/circle/planner", ["--speed", "max"]),
    ],
)
def test_a_crash_just_before_the_end_fails_the_launch_at_its_own_frame(gf, tmp_path, how, node, clock):
    world, log = write_world(tmp_path / "w.xml", circle=(400, 720), time_limit=1), tmp_path / "run.mcap"
    words = "--world", world, "--planner", f"{FAULTY}:FailsLate", f"planner.how:={how}", "--record", log
    done = gf("launch", "circle", *words, *clock, status=1)
    last = done.stderr.splitlines()[-1]
    assert last.startswith(f"gf: {node} ")
    assert "at frame 90" in last
    (crash,) = messages(log, "/crash")
    assert (crash["node"], crash["frame"]) == (node, 90)
    narrator = Narrator()
    marks = [entry.value for packet in Log(log) for entry in narrator.add(packet) if entry.kind == "Mark"]
    assert [mark["frame"] for mark in marks if mark["kind"] == "crash"] == [90]
    if how != "segfault":
        assert "(faulty_planners.py, line" in last
        assert '    json.loads("late")' in crash["output"]
    if how != "segfault" and "max" in clock:
        assert messages(log, "/state")[-1]["frame"] == 90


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
