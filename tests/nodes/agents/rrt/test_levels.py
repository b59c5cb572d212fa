"""The whole agent, through the planner and controller nodes."""

import shutil

import pytest

from geofriends.launch.graph.runs import local_graph, play
from geofriends.sim import load_world

from support import ROOT, needs_official, official

# Ceilings on the total seconds of the runs below. The slack is for processors that round otherwise.
SECONDS = {"circle": 165.0, "rectangle": 146.9, "both": 33.2, "Circle2014": 171.4, "Rectangle2014": 180.2}
SLACK = 1.04


def seconds_to_complete(world, numbers=None, seed=0, planner="rrt"):
    levels, total = load_world(world), 0.0
    for number in numbers or levels.numbers:
        summary = play(local_graph(world, number, dict.fromkeys(levels.level(number).starts, planner), seed))
        assert summary.completed, f"level {number}"
        total += summary.seconds
    return total


@pytest.mark.parametrize("world", ["circle", "rectangle", "both"])
def test_it_completes_the_bundled_worlds(world):
    numbers = [1, 2, 3] if world == "both" else None  # the rest take a team
    assert seconds_to_complete(world, numbers) <= SECONDS[world] * SLACK


@pytest.mark.parametrize("seed", [3, 8])
def test_it_clears_the_moat_which_needs_a_jump_from_the_edge(seed):
    assert seconds_to_complete("circle", [6], seed) < 20


@needs_official
@pytest.mark.parametrize("world", ["Circle2014", "Rectangle2014"])
def test_it_completes_the_2014_worlds(world):
    assert seconds_to_complete(official(world), range(1, 11)) <= SECONDS[world] * SLACK


def test_a_copy_of_the_folder_plays_its_own_modules(tmp_path):
    copy = shutil.copytree(ROOT / "nodes" / "agents" / "rrt", tmp_path / "copy_of_rrt")
    pid = copy / "pid.py"
    pid.write_text(pid.read_text("utf-8").replace("FULL_SCALE = 60.0", "FULL_SCALE = 120.0"), "utf-8")
    ours = seconds_to_complete("rectangle", [1])
    assert seconds_to_complete("rectangle", [1], planner=f"{copy / 'planner.py'}:Rrt") != ours
