"""An entry in the official game. The wait for a move is long here, so that a busy machine changes nothing."""

import re
import subprocess

import msgspec
import psutil
import pytest

from geofriends.msgs.bus.directory import Directory
from geofriends.msgs.game import Level, Obstacle, State
from geofriends.sim.levels.writing import world_xml
from geofriends.sim.official.game import OfficialGame
from geofriends.sim.official.kit import compile_csharp

import entry_delay
from entry_results import copy_kit, game_command, play, results
from support import EXAMPLES, FAULTY, KIT, ROOT, all_ended, needs_kit, write_world

pytestmark = needs_kit
SCRIPTED = f"{ROOT}/tests/scripted_planner.py:Scripted"
NEAR = Level(starts={"circle": (100, 720)}, diamonds=((220, 720),), time_limit=30)


@pytest.fixture
def entered(gf, tmp_path):
    def enter(level, planner):
        (tmp_path / "world.xml").write_bytes(world_xml([level]))
        kit = copy_kit(KIT, tmp_path, tmp_path / "world.xml")
        gf("entry", kit, "--planner", planner, "--wait", 1000)
        return kit

    return enter


def test_a_planner_file_reaches_the_results_file_in_any_locale(entered, monkeypatch):
    kit = entered(NEAR, f"{EXAMPLES}/nearest.py:Nearest")
    monkeypatch.setenv("LANG", "pt_PT.UTF-8")
    monkeypatch.delenv("LC_ALL", raising=False)
    assert play(kit, runs=2).count("running in the graph") == 1
    assert [(row["Passed Level?"], "," in row["Elapsed Game Time (s)"]) for row in results(kit)] == [
        ("1", True)
    ] * 2


def test_agents_see_what_they_would_in_lockstep(entered):
    from scripted_planner import SCRIPTS

    colors = enumerate(("black", "yellow", "green"))
    level = Level(
        starts={"circle": (200, 720), "rectangle": (800, 710)},
        diamonds=((100, 100),),
        obstacles=tuple(Obstacle(300 + 200 * n, 100, 101, 40, color) for n, color in colors),
        time_limit=1,
    )
    output = play(entered(level, SCRIPTED))
    sensed = msgspec.json.decode(re.search(r"\] level (.*)", output)[1], type=Level)
    assert (sensed.obstacles, sensed.starts, sensed.time_limit) == (level.obstacles, level.starts, 1)
    states = [msgspec.json.decode(line, type=State) for line in re.findall(r"\] state (.*)", output)]
    assert len(states) >= 98
    game = OfficialGame(level, KIT)
    for state in states[1:]:
        moves = (script.get(state.frame - 2, "none") for script in SCRIPTS.values())
        expected = level.sensed(game.step(*moves))
        for who in SCRIPTS:
            slack = 10 if (who, state.frame) == ("circle", 61) else 0.01  # the speed that a jump replaced
            values = msgspec.structs.astuple(expected.body(who))
            assert msgspec.structs.astuple(state.body(who)) == pytest.approx(values, abs=slack), state.frame
    game.close()


@pytest.mark.parametrize(("speed", "frames"), [("4", range(0, 97, 4)), ("0.5", range(100))])
def test_it_keeps_the_games_time_at_any_speed(entered, speed, frames):
    kit = entered(msgspec.structs.replace(NEAR, diamonds=((100, 100),), time_limit=1), SCRIPTED)
    command = game_command()
    command[-5:-5] = "--speed", speed
    output = subprocess.run(command, cwd=kit, text=True, capture_output=True).stderr
    seen = [msgspec.json.decode(line, type=State).frame for line in re.findall(r"\] state (.*)", output)]
    assert seen[: len(frames) - 1] == list(frames)[:-1] and seen[-1] <= 100


@pytest.mark.parametrize(
    ("agents", "role"), [("Circle", "circle"), ("Rectangle", "rectangle"), ("Both", "both")]
)
def test_beside_a_person_it_plans_only_for_its_own_character(entered, tmp_path, agents, role):
    (tmp_path / "any.py").write_text(
        "class Any:\n    characters = 'circle', 'rectangle', 'both'\n"
        "    def act(self, observation): return {'circle': 2, 'rectangle': 2}\n"
    )
    starts = {"circle": (100, 720), "rectangle": (800, 710)}
    kit = entered(msgspec.structs.replace(NEAR, starts=starts), "any.py:Any")
    compile_csharp(kit, ROOT / "tests/launch/Menu.cs", kit / "Menu.exe")
    with subprocess.Popen(
        ["mono", "Menu.exe", agents], cwd=kit, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as game:
        speeds = next(line for line in game.stdout if line.startswith("speeds")).split()[1:]
        nodes = {card.name for card in Directory(f"entry-{game.pid}").cards()}
        family = psutil.Process(game.pid).children(recursive=True)
    assert nodes == {"/game", f"/{role}/planner", f"/{role}/controller"}
    assert [float(speed) > 20 for speed in speeds] == [role != "rectangle", role != "circle"]
    assert all_ended(family)


def test_a_kit_with_a_level_that_would_hang_the_game_is_refused(gf, tmp_path):
    write_world(tmp_path / "w.xml", circle=(100, 720))
    kit = copy_kit(KIT, tmp_path, tmp_path / "w.xml")
    assert "w.xml, level 1: the official game cannot load it" in gf.refusal("entry", kit)
    assert not (kit / "Agents").exists()


def test_moves_are_one_frame_late(graph):
    delays, in_time = entry_delay.measure(KIT, 3, "--wait", "1000")
    assert (set(delays), in_time) == ({"1"}, 1)


@pytest.mark.parametrize(("python", "words"), [("", "ZeroDivisionError"), ("no-python", "set GF_PYTHON")])
def test_a_failure_is_one_line_and_the_agent_gives_up(entered, monkeypatch, python, words):
    kit = entered(NEAR, f"{FAULTY}:Raises")
    if python:
        monkeypatch.setenv("GF_PYTHON", python)
    (line,) = [line for line in play(kit).splitlines() if "geofriends:" in line]
    assert words in line and results(kit)[0]["Endgame Message"] == "Agents gave up."


def test_a_killed_game_leaves_no_process(gf, entered):
    kit = entered(NEAR, f"{FAULTY}:Hangs")
    started = gf.start(kit, *game_command(), command=("env", "-C"))
    game = psutil.Process(int(re.search(r"entry-(\d+)", started.read_until("running in the graph"))[1]))
    family = game.children(recursive=True)
    game.kill()
    started.finish()
    assert len(family) >= 3 and all_ended(family)


def test_only_its_own_build_is_replaced_unasked(gf, entered):
    kit = entered(NEAR, "rrt")
    gf("entry", kit)
    (kit / "Agents" / "geofriends.dll").write_text("another's")
    assert "--overwrite" in gf.refusal("entry", kit)
    gf("entry", kit, "--overwrite")
