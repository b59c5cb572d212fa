"""An entry's Python side, with the test in the game's place."""

import json
import subprocess
import sys

import msgspec
import psutil
import pytest

from geofriends.launch.entry.agents import choose_agents
from geofriends.launch.entry.protocol import CODES, End, Entry, Frame, Setup
from geofriends.launch.entry.sensing import Sensing
from geofriends.msgs import topics
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Obstacle

from support import FAULTY, ROOT, all_ended

CIRCLE, RECTANGLE, DIAMONDS = (
    (100, 720, 0, 0, 40),
    (600, 710, 0, 0, 100),
    [(300, 720), (300, 720), (900, 720)],
)


def setup(run=1, circle=CIRCLE, rectangle=None):
    return Setup(circle, rectangle, DIAMONDS, run, None, [(500, 400, 101, 40)], [(50, 60, 20, 40)], [])


def send(child, *messages):
    child.stdin.writelines(json.dumps(msgspec.to_builtins(each)) + "\n" for each in messages)
    child.stdin.flush()


def start(gf, role, planner, **overrides):
    command = sys.executable, "-m", "geofriends.launch.entry"
    child = gf.start(role, command=command, stderr=subprocess.DEVNULL)
    send(child, Entry(choose_agents([planner], overrides), "test"))
    return child


def names(agents):
    return {role: {spec.character for spec in nodes} for role, nodes in agents.items()}


def test_a_level_is_rebuilt_from_the_sensors():
    level = Sensing(setup(), episode=3).level
    assert level.obstacles == (Obstacle(449.5, 380, 101, 40), Obstacle(40, 40, 20, 40, "yellow"))
    assert (level.starts, level.timed, level.game) == ({"circle": (100, 720)}, False, "official")


def test_lines_and_boxes_drawn_backwards_are_sensed_and_a_faster_game_makes_moves_later():
    odd = Setup(CIRCLE, None, DIAMONDS, 1, None, [(500, 400, 0, 40), (50, 60, -20, 40)], [], [], speed=3)
    level = Sensing(odd, episode=1).level
    assert level.obstacles == (Obstacle(500, 380, 0, 40), Obstacle(40, 40, 20, 40))
    assert level.action_delay == 3


def test_diamonds_are_caught_as_they_leave_the_sensors():
    sensing = Sensing(setup(), episode=1)
    assert sensing.update(Frame(CIRCLE, None, DIAMONDS[1:], 1)).caught == (False, True, False)
    last = sensing.update(End(CIRCLE, None, DIAMONDS[2:], 3, caught=3))
    assert last.over and all(last.caught)


@pytest.mark.parametrize(
    ("before", "y", "after"),
    [(100, 713, 97), (100, 710 - (1e4 / 97 - 100) / 2, 1e4 / 97), (160, 713, 59.5), (52, 710, 1e4 / 52)],
    ids=["down", "up", "down from its side", "only set upright"],
)
def test_a_morph_shows_a_frame_after_the_sensors_have_it(before, y, after):
    sensing = Sensing(setup(circle=None, rectangle=RECTANGLE), episode=1)
    sensing.update(Frame(None, (600, 710, 0, 0, before), DIAMONDS, 1))
    body = sensing.update(Frame(None, (600, y, 0, 0, after), DIAMONDS, 2)).rectangle
    assert (body.y, body.height, body.width) == pytest.approx((710, before, 1e4 / before))


def test_each_kind_of_level_gets_the_agents_that_can_play_it():
    assert names(choose_agents(["rrt"], {}))["both"] == {"circle", "rectangle"}
    pair = choose_agents(["racer+opu-scom"], {})
    assert {role: [spec.planners[0] for spec in nodes[::2]] for role, nodes in pair.items()} == {
        "circle": ["racer"],
        "rectangle": ["opu-scom"],
        "both": ["racer", "opu-scom"],
    }
    assert names(choose_agents(["opu-scom"], {})) == {"rectangle": {"rectangle"}, "both": {"rectangle"}}
    assert names(choose_agents([f"{ROOT}/tests/team_planner.py:Together"], {})) == {"both": {"both"}}


@pytest.mark.parametrize(
    ("planners", "key", "words"),
    [
        (["racr"], "planner.timeout", "did you mean 'racer'"),
        (["none.py:X"], "planner.timeout", "none.py: no such file"),
        (["opu-scom+rrt"], "planner.timeout", "opu-scom cannot play the circle"),
        ([], "planner.timeot", "did you mean"),
        ([], "simulator.seed", "takes the simulator's place"),
        ([], "planner.planner", "with --planner"),
        ([], "timeout", "name the node too"),
    ],
)
def test_what_would_fail_in_the_game_is_refused_at_once(planners, key, words):
    with pytest.raises(UserError, match=words):
        choose_agents(planners, {key: "5"})


def test_a_folder_that_is_no_kit_is_refused(gf, tmp_path):
    assert "has no GeometryFriends.exe" in gf.refusal("entry", tmp_path)


def test_one_graph_plays_each_level_and_ends_with_its_input(gf):
    jump = CODES.index("jump")
    child = start(gf, "circle", f"{FAULTY}:Rolls", **{"planner.move": "jump"})
    for run in (1, 2):
        send(child, setup(run))
        assert child.stdout.readline() == f"move {run} 0 circle {jump}\n"
        send(child, Frame(CIRCLE, None, DIAMONDS, 1))
        assert child.stdout.readline() == f"move {run} 1 circle {jump}\n"
        send(child, End(CIRCLE, None, [], 3, caught=3))
    result = gf.watch(topics.RESULT).until(topics.RESULT, lambda result: result.episode == 2)
    assert (result.completed, result.frame, result.game) == (True, 3, "official")
    assert gf("node", "list").stdout.split() == ["/circle/controller", "/circle/planner", "/game"]
    nodes = psutil.Process(child.pid).children()
    child.stdin.close()
    assert child.finish() == "" and child.returncode == 0 and all_ended(nodes)


@pytest.mark.parametrize(
    ("planner", "words"), [(f"{FAULTY}:Raises", "ZeroDivisionError"), ("opu-scom", "cannot play the circle")]
)
def test_a_failure_is_one_line(gf, planner, words):
    child = start(gf, "circle", planner)
    send(child, setup())
    (line,) = child.finish().splitlines()
    assert line.startswith("error ") and words in line
