"""A class with `act` plays in the graph as it does in an environment."""

import runpy
import shutil
import subprocess
import sys

import gymnasium
import pytest

import geofriends.sim.env  # noqa: F401
from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs import topics
from geofriends.msgs.errors import UserError
from geofriends.sim.parallel_env import parallel_env

from support import EXAMPLES

# Any change in any number that it is shown changes its moves.
SOURCE = """
import zlib
import numpy as np

class Chaotic:
    frame_skip = 7
    def reset(self, seed):
        self.sum = seed
    def act(self, observation):
        for key in sorted(observation):
            self.sum = zlib.crc32(observation[key].tobytes(), self.sum)
        return np.array(self.sum % 5)

class Team(Chaotic):
    characters = ("both",)
    def act(self, observation):
        return {"circle": int(super().act(observation)), "rectangle": int(super().act(observation))}

class OutOfRange:
    def act(self, observation):
        return -1

class NeedsWeights(Chaotic):
    def __init__(self, weights):
        pass

class WrongWeights(Chaotic):
    def __init__(self):
        np.zeros(3).reshape(2, 2)

class Seedless(Chaotic):
    def reset(self):
        pass
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "mine.py").write_text(SOURCE)
    return path


@pytest.mark.parametrize("role", ["circle", "rectangle", "both"])
def test_one_seed_gives_one_run_in_the_graph_and_in_the_environment(file, role):
    name, states = "Team" if role == "both" else "Chaotic", []
    graph = local_graph(role, 2, {role: f"{file}:{name}"}, seed=5)
    graph.listen(topics.STATE, states.append)
    graph.run(until=lambda: len(states) > 700)

    options = {"level": 2, "frame_skip": 7}
    env = (
        parallel_env(**options)
        if role == "both"
        else gymnasium.make(f"geofriends/{role.title()}-v0", **options)
    )
    policy, (observation, _) = runpy.run_path(file)[name](), env.reset(seed=5)
    policy.reset(5)
    for _ in range(100):
        observation = env.step(policy.act(observation["circle"] if role == "both" else observation))[0]
    assert (env.game.state.circle, env.game.state.rectangle) == (states[700].circle, states[700].rectangle)


@pytest.mark.parametrize(("name", "cause"), [("OutOfRange", "chose -1"), ("NeedsWeights", "no arguments")])
def test_a_wrong_policy_is_told_why(file, name, cause):
    with pytest.raises(UserError, match=cause):
        play(local_graph("circle", 1, {"circle": f"{file}:{name}"}))


@pytest.mark.parametrize(("name", "error"), [("WrongWeights", ValueError), ("Seedless", TypeError)])
def test_a_policy_that_cannot_be_made_crashes_and_does_not_just_lose(file, name, error):
    with pytest.raises(error):
        play(local_graph("circle", 1, {"circle": f"{file}:{name}"}))


def test_the_example_trains_and_then_plays_as_an_agent(gf, tmp_path):
    for name in ("policy.py", "train_policy.py"):
        shutil.copy(EXAMPLES / name, tmp_path)
    words = "circle", "--planner", "policy.py:Linear", "--world", EXAMPLES / "flat.xml"
    assert "no data file matches 'policy.npy'" in gf("launch", *words, status=1).stderr
    short = "import train_policy as t; t.POPULATION, t.ELITE, t.EPISODES = 10, 2, 1; t.main(2)"
    subprocess.run([sys.executable, "-c", short], cwd=tmp_path, check=True)
    result = gf.play(*words)
    assert result["planner"] == "linear"
    assert result["diamonds"] > 0
