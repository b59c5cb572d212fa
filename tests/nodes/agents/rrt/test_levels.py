"""The whole agent, through the planner and controller nodes."""

import pytest

from geofriends.launch.runs import local_graph, play
from geofriends.sim import load_world

from support import needs_official, official


def run(world, number, seed=0):
    return play(
        local_graph(world, number, dict.fromkeys(load_world(world).level(number).starts, "rrt"), seed)
    )


@pytest.mark.parametrize("world", ["circle", "rectangle", "both"])
def test_it_completes_the_bundled_worlds(world):
    assert [number for number in load_world(world).numbers if not run(world, number).completed] == []


def test_the_first_level_is_always_won_briskly():
    assert max(run("circle", 1, seed).seconds for seed in range(10)) < 13


@needs_official
@pytest.mark.parametrize("world", ["Circle2014", "Rectangle2014"])
def test_it_completes_most_runs_of_the_2014_worlds(world):
    runs = [run(official(world), number, seed) for number in range(1, 11) for seed in range(3)]
    assert sum(summary.completed for summary in runs) >= 0.85 * len(runs)
