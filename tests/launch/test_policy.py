"""A class with `act` plays in the graph as it does in an environment."""

import io
import runpy
import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import geofriends.sim.env  # noqa: F401
from geofriends.launch.cli.demos import write_demos
from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs import topics
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Teleop
from geofriends.msgs.log.reader import Log
from geofriends.sim.parallel_env import parallel_env
from geofriends.sim.render.egocentric import COLUMNS

from support import EXAMPLES, needs_compiler, recording, write_world

# Any change in any number that it is shown changes its moves.
SOURCE = """
import zlib
import numpy as np

class Chaotic:
    frame_skip = 7
    def reset(self, seed):
        self.sum = seed
    def act(self, observation):
        for each in observation.values() if isinstance(observation, dict) else [observation]:
            self.sum = zlib.crc32(each.tobytes(), self.sum)
        return np.array(self.sum % 5)

class Team(Chaotic):
    characters = ("both",)
    def act(self, observation):
        return {"circle": int(super().act(observation)), "rectangle": int(super().act(observation))}

class Egocentric(Chaotic):
    observation = "egocentric"

class Pixels(Team):
    observation = "pixels"

class Blind(Chaotic):
    observation = "none"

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


@needs_compiler
@pytest.mark.parametrize(
    ("role", "name"),
    [
        ("circle", "Chaotic"),
        ("both", "Team"),
        ("circle", "Egocentric"),
        ("rectangle", "Egocentric"),
        ("both", "Pixels"),
    ],
)
def test_one_seed_gives_one_run_in_the_graph_and_in_the_environment(file, role, name):
    """The environment compiles the observation, and the graph does not."""
    policy, states = runpy.run_path(file)[name](), []
    graph = local_graph(role, 2, {role: f"{file}:{name}"}, seed=5)
    graph.listen(topics.STATE, states.append)
    graph.run(until=lambda: len(states) > 700)

    options = {"level": 2, "frame_skip": 7, "observation": getattr(policy, "observation", "sensors")}
    env = (
        parallel_env(**options)
        if role == "both"
        else gymnasium.make(f"geofriends/{role.title()}-v0", **options)
    )
    observation, _ = env.reset(seed=5)
    policy.reset(5)
    for _ in range(100):
        observation = env.step(policy.act(observation["circle"] if role == "both" else observation))[0]
    assert (env.game.state.circle, env.game.state.rectangle) == (states[700].circle, states[700].rectangle)


@pytest.mark.parametrize(
    ("name", "cause"), [("OutOfRange", "chose -1"), ("NeedsWeights", "no arguments"), ("Blind", "not 'none'")]
)
def test_a_wrong_policy_is_told_why(file, name, cause):
    with pytest.raises(UserError, match=cause):
        play(local_graph("circle", 1, {"circle": f"{file}:{name}"}))


@pytest.mark.parametrize(("name", "error"), [("WrongWeights", ValueError), ("Seedless", TypeError)])
def test_a_policy_that_cannot_be_made_crashes_and_does_not_just_lose(file, name, error):
    with pytest.raises(error):
        play(local_graph("circle", 1, {"circle": f"{file}:{name}"}))


def test_the_example_plays_the_network_that_is_saved_beside_it(gf, tmp_path):
    shutil.copy(EXAMPLES / "ppo_policy.py", tmp_path)
    world = write_world(tmp_path / "w.xml", circle=(600, 720), diamonds=[(800, 720), (200, 720)])
    words = "circle", "--planner", "ppo_policy.py:Ppo", "--world", world
    assert "no data file matches 'ppo_circle.npz'" in gf("launch", *words, status=1).stderr
    # It only ever rolls right, so it takes the mirror to get the diamond on the left.
    hidden, output = (np.zeros((2, len(COLUMNS))), np.zeros(2)), (np.zeros((5, 2)), [0, 0, 50, 0, 99])
    np.savez(tmp_path / "ppo_circle.npz", 0, 1, *hidden, *output)
    assert gf.play(*words)["completed"]


@needs_compiler
def test_the_example_trains(gf, tmp_path):
    pytest.importorskip("torch")
    for name in ("ppo_policy.py", "train_ppo.py"):
        shutil.copy(EXAMPLES / name, tmp_path)
    command = sys.executable, tmp_path / "train_ppo.py", "--minutes", "0.05", "--character", "rectangle"
    subprocess.run(command, check=True)
    assert "--overwrite" in subprocess.run(command, capture_output=True, text=True).stderr
    world = write_world(tmp_path / "w.xml", rectangle=(600, 710), time_limit=1)
    assert gf.play("rectangle", "--planner", "ppo_policy.py:RectanglePpo", "--world", world)["seconds"] == 1


@needs_compiler
@pytest.mark.parametrize("observation", ["sensors", "egocentric"])
def test_a_log_becomes_the_observations_and_actions_of_the_environment(gf, file, tmp_path, observation):
    graph = local_graph("circle", 2, {"circle": f"{file}:Chaotic"}, seed=5)
    states = []
    graph.listen(topics.STATE, states.append)
    with recording(graph, tmp_path / "run.mcap"):
        graph.run(until=lambda: len(states) > 100)
        graph.publish(topics.TELEOP.under("circle"), Teleop(move="roll_left"))
        graph.run(until=lambda: len(states) > 210)
    gf("bag", "export", "run.mcap", "-o", "demos.npz", "--frame-skip", 7, "--observation", observation)
    demos = np.load(tmp_path / "demos.npz")
    assert len(set(demos["actions"][:14])) > 3 and set(demos["actions"][15:]) == {1}

    env = gymnasium.make("geofriends/Circle-v0", level=2, frame_skip=7, observation=observation)
    seen, _ = env.reset(seed=5)
    for step in range(14):
        key, seen = (
            ("observations_circle", seen["circle"]) if observation == "sensors" else ("observations", seen)
        )
        assert np.array_equal(demos[key][step], seen)
        seen = env.step(demos["actions"][step])[0]


def test_an_older_log_has_the_same_demonstrations(file, tmp_path):
    graph, states = local_graph("circle", 2, {"circle": f"{file}:Chaotic"}), []
    graph.listen(topics.STATE, states.append)
    with recording(graph, tmp_path / "run.mcap"):
        graph.run(until=lambda: len(states) > 50)
        graph.publish(topics.TELEOP.under("circle"), Teleop(move="jump"))
        graph.run(until=lambda: len(states) > 80)
    packets = list(Log(tmp_path / "run.mcap"))
    write_demos(packets, new := io.BytesIO(), "sensors", 1)
    for packet in packets:
        if packet.topic == topics.STATE.name:
            packet.message.moves = {}  # which states did not always have
    write_demos(packets, old := io.BytesIO(), "sensors", 1)
    new, old = (np.load(io.BytesIO(each.getvalue()))["actions"].tolist() for each in (new, old))
    assert new == old and new[-20:] == [3] * 20
    with pytest.raises(UserError, match="no play"):
        write_demos(packets[:3], io.BytesIO(), "sensors", 1)
