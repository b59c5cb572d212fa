"""The official game as the simulator node. The first tests need no kit: a script stands in for Mono."""

import csv
import json
import signal
import sys
from pathlib import Path

import psutil
import pytest

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs import topics
from geofriends.msgs.errors import FatalError, UserError
from geofriends.sim import load_world
from geofriends.sim.levels.writing import world_xml
from geofriends.sim.official import host
from geofriends.sim.official.game import OfficialGame

from support import (
    EXAMPLES,
    FAULTY,
    KIT,
    SHARED,
    all_ended,
    messages,
    needs_kit,
    needs_official,
    official,
    write_world,
)

# Its circle moves 10 px for each SpinRight, and has the diamond at 300.
MONO = """
import os, signal, sys
x = 200
for line in sys.stdin:
    if "Jump" in line:
        sys.exit("fault: it broke")
    if "Grow" in line:
        print(x, end=" ", flush=True)
        os.kill(os.getpid(), signal.SIGSTOP)
    while "SpinLeft" in line:
        pass
    x = 200 if line.startswith("load") else x + 10 * ("SpinRight" in line)
    print(x, 720, 0, 0, 1, 2, 40, *[0] * 6, 100, 100, int(x >= 300), flush=True)
"""


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """The words that play a level with it."""
    for folder in ("kit/Content", "bin", "tmp"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("GeometryFriends.exe", "FarseerPhysics.dll"):
        (tmp_path / "kit" / name).touch()
    for name, text in (("mono", MONO), ("mcs", "")):
        (tmp_path / "bin" / name).write_text(f"#!{sys.executable}\n{text}")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    write_world(tmp_path / "w.xml", circle=(200, 720))
    return "--official", "kit", "--planner", f"{FAULTY}:Rolls"


def test_results_and_logs_say_which_game_played_and_moves_are_a_frame_late(gf, tmp_path, stand_in):
    result = gf.play("circle", "--world", "w.xml", *stand_in, "--record", "run.mcap")
    assert (result["game"], result["frames"]) == ("official", 11)
    assert gf.json("bag", "info", "run.mcap")[0]["episodes"][0]["game"] == "official"
    assert gf("bag", "verify", "run.mcap", *stand_in).stdout.count("identical") == 3
    assert "add --official KIT" in gf("bag", "verify", "run.mcap", *stand_in[2:]).stdout
    (row,) = gf.json("bench", "w.xml", "--runs", 1, *stand_in, "simulator.action_delay:=0")
    assert (row["game"], row["frames"]) == ("official", 10)
    assert not list((tmp_path / "tmp").iterdir())


def test_a_game_that_dies_gets_one_line_and_is_no_lost_run(gf, stand_in):
    for words in (["launch", "circle", "--world", "w.xml"], ["bench", "w.xml", "--json"]):
        done = gf(*words, *stand_in, "planner.move:=jump", status=1)
        assert "the official game failed (it broke)" in done.stderr.splitlines()[-1]
        assert "Traceback" not in done.stderr and not done.stdout


def test_a_wrong_folder_no_mono_and_what_the_game_cannot_do_are_refused(gf, tmp_path, stand_in):
    assert f"try {tmp_path}/kit" in gf.refusal("launch", "circle", "--official", ".")
    assert "cannot be changed in the official game" in gf.refusal("launch", "circle", *stand_in, "--no-noise")
    odd = write_world(tmp_path / "odd.xml", circle=(200, 720), obstacles=[(500, 500, 10.5, 10)])
    assert "whole numbers" in gf.refusal("launch", "circle", "--world", odd, *stand_in)
    graph = local_graph("circle", 1, {"circle": "rrt"}, simulator={"paused": True})
    assert (
        "only when the node starts"
        in graph.call("/simulator", "set_parameter", name="official", value="kit").error
    )
    (tmp_path / "bin/mono").unlink()
    assert "apt install mono-complete" in gf.refusal("bench", "circle", *stand_in)


def test_a_closed_game_has_no_hold_on_the_process_of_a_later_one(tmp_path, stand_in):
    level, kit = load_world(tmp_path / "w.xml").level(1), tmp_path / "kit"
    first = OfficialGame(level, kit)
    first.close()
    second = OfficialGame(level, kit)
    second.step("roll_right")
    first.close()
    for use in (first.step, lambda: first.place("circle", 1, 1), lambda: first.expect("jump", "none")):
        with pytest.raises(UserError, match="is closed"):
            use()
    third = OfficialGame(level, kit)
    assert second.step().circle.x == 210
    second.close()
    third.close()


@pytest.mark.parametrize("move", ["grow", "roll_left"], ids=["suspended", "spinning"])
def test_a_frozen_game_is_ended_and_blamed(tmp_path, stand_in, monkeypatch, move):
    before = set(psutil.Process().children())
    game = OfficialGame(load_world(tmp_path / "w.xml").level(1), tmp_path / "kit")
    monkeypatch.setattr(host, "_PATIENCE", 0.1)
    monkeypatch.setattr(host, "_GRACE", 0.01)
    with pytest.raises(FatalError, match="the official game froze"):
        game.step(move)
    with pytest.raises(FatalError, match="already ended"):
        game.step()
    assert set(psutil.Process().children()) <= before


def test_a_kit_for_windows_is_named_as_such_with_or_without_mono(gf, tmp_path, stand_in):
    (tmp_path / "kit/GeometryFriends.exe").write_bytes(b"MZ\0System.Xml\0SharpDX.XInput\0")
    (tmp_path / "bin/mono").unlink()
    for words in (["launch", "circle", *stand_in], ["entry", "kit"]):
        assert "needs Windows" in (refusal := gf.refusal(*words)) and "Mono" not in refusal


def test_a_benchmark_skips_a_level_that_the_game_cannot_load(gf, tmp_path, stand_in):
    write_world(tmp_path / "odd.xml", circle=(200, 720), obstacles=[(500, 500, 10.5, 10)])
    done = gf("bench", "odd.xml", "w.xml", "--runs", 1, "--jobs", 1, "--json", *stand_in)
    assert "skipped: odd, level 1: an obstacle is 10.5 by 10" in done.stderr
    assert [json.loads(row)["world"] for row in done.stdout.splitlines()] == ["w"]
    assert "whole numbers" in gf.refusal("bench", "odd.xml", *stand_in)


@pytest.mark.parametrize("senses", [False, True])
def test_agents_get_angle_and_spin_only_when_asked_and_the_state_topic_always_has_them(tmp_path, senses):
    (tmp_path / "spy.py").write_text(
        "from geofriends.nodes.agents import *\n"
        "class Go(Route, tag='go'):\n    spin: float\n"
        "class Spy(Follower):\n    name, route_type = 'spy', Go\n"
        "    def step(self, state):\n        self.note(f'{self.route.spin * state.circle.angle > 0}')\n"
        "        self.note(f'{self.route.spin + state.circle.angle > 0}')\n"
        "        if state.frame == 30: self.ask_for_plan('again')\n        return 'roll_right'\n"
        "class Mine(Planner):\n    follower = Spy\n"
        "    def plan(self, problem): return Go(problem.body.spin)\n"
    )
    world, seen = write_world(tmp_path / "w.xml", circle=(200, 720), time_limit=1), {}
    planners = {"circle": f"{tmp_path}/spy.py:Mine"}
    play(local_graph(world, 1, planners, simulator={"sense_rotation": senses}, tap=seen.__setitem__))
    assert seen["/state"].circle.spin > 1
    assert seen["/circle/status"].notes == [str(senses)] * 2


def test_written_levels_read_back_the_same(tmp_path):
    for name in ("circle", "rectangle", "both"):
        levels = load_world(name).playable()
        (tmp_path / f"{name}.xml").write_bytes(world_xml(levels))
        assert load_world(tmp_path / f"{name}.xml").playable() == levels


@needs_kit
@needs_official
@pytest.mark.parametrize("world", ["Circle2014", "Rectangle2014", "Cooperative2013"])
def test_it_plays_the_frames_of_an_agent_in_the_unmodified_game(world):
    game = OfficialGame(load_world(official(world)).level(3), KIT)
    state = game.step()
    for row in csv.DictReader((SHARED / f"traces/play/{world}_03.csv").read_text().splitlines()):
        for who in game.level.starts:
            recorded = float(row[f"{who}_x"]), float(row[f"{who}_y"])
            assert (state.body(who).x, state.body(who).y) == pytest.approx(recorded, abs=0.006)
        state = game.step(row.get("circle_move", "none"), row.get("rectangle_move", "none"))
    game.close()


@needs_kit
def test_one_seed_is_one_run_whatever_was_played_before_and_the_kit_is_left_alone(gf):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in Path(KIT).rglob("*")}

    before = stamps()
    rows = gf.json("bench", "circle", "--level", 1, "--runs", 4, "--jobs", 2, "--official", KIT)
    frames = {row["seed"]: row["frames"] for row in rows if row["completed"]}
    assert len(frames) == 4 and len(set(frames.values())) > 1
    assert gf.play("circle", "--seed", 3, "--official", KIT)["frames"] == frames[3]
    assert stamps() == before


@needs_kit
def test_it_steps_resets_swaps_and_verifies(gf, tmp_path):
    words = ["--official", KIT, "--record", "run.mcap", "--speed", "max", "simulator.paused:=true", "--json"]
    launch = gf.start("launch", "rectangle", *words)
    launch.read_until("playing")
    assert gf.call("/simulator", "step", frames=50) == 50
    gf.call("/simulator", "reset", seed=2)
    assert gf.call("/simulator", "step", frames=80) == 80
    gf.call("/rectangle/planner", "set_parameter", name="planner", value="rrt")
    gf.call("/simulator", "resume")
    assert launch.result()["completed"]
    assert [level["game"] for level in messages(tmp_path / "run.mcap", topics.LEVEL.name)] == ["official"] * 2
    assert gf("bag", "verify", "run.mcap", "--official", KIT).stdout.count("identical") == 3


@needs_kit
@pytest.mark.parametrize("victim", ["launcher", "game"])
def test_a_kill_leaves_no_process(gf, victim):
    launch = gf.start("launch", "circle", "--world", EXAMPLES / "flat.xml", "--official", KIT)
    launch.read_until("playing")
    family = psutil.Process(launch.pid).children(recursive=True)
    (mono,) = (each for each in family if each.cmdline()[0] == "mono")
    folder = mono.cwd()
    (mono if victim == "game" else launch).send_signal(signal.SIGKILL)
    assert ("the official game was killed by SIGKILL" in launch.finish()) == (victim == "game")
    assert all_ended(family) and not Path(folder).exists()
