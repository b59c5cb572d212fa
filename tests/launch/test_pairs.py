"""With two characters, the agents follow from the planner."""

import pytest

from geofriends.launch.bench.jobs import make_jobs
from geofriends.launch.draw.sources import planned
from geofriends.launch.graph.composition import chosen_planners
from geofriends.launch.graph.description import load_launch
from geofriends.launch.graph.pairs import halves
from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs.errors import UserError
from geofriends.nodes.agents.racer.planner import Racer

from support import EXAMPLES, ROOT, write_world

TOGETHER = f"{ROOT}/tests/team_planner.py:Together"
ANY = """
from geofriends.nodes.agents.rrt.planner import Rrt
print("loading")
class Mine(Rrt):
    name = "mine"
"""


@pytest.mark.parametrize(
    "parts",
    [
        ("rrt",),
        ("rrt", "opu-scom"),
        ("a.py:A", "b.py:B"),
        ("a+b/c.py:C",),
        ("c++/missing.py:C",),
        ("/x+y/a.py:A",),
        ("a+b/c.py:C", "rrt"),
        ("rrt", "a+b/c.py:C"),
        ("a+b/c.py:C", "a+b/c.py:C"),
    ],
)
def test_a_plus_parts_two_planners_but_not_a_path(tmp_path, monkeypatch, parts):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a+b").mkdir()
    (tmp_path / "a+b/c.py").touch()
    assert halves("+".join(parts)) == parts


@pytest.mark.parametrize("planner", ["rrt+", "+rrt", "rrt+rrt+rrt"])
def test_a_pair_is_two(planner):
    with pytest.raises(UserError, match="as in rrt"):
        halves(planner)


@pytest.mark.parametrize(
    ("planners", "agents"),
    [
        ([TOGETHER, "rrt"], {"both": TOGETHER}),
        (["rrt", TOGETHER], {"circle": "rrt", "rectangle": "rrt"}),
        (["racer+racer"], {"circle": "racer", "rectangle": "racer"}),
        (["racer+opu-scom", "rrt"], {"circle": "racer", "rectangle": "opu-scom"}),
    ],
)
def test_the_first_planner_decides_the_agents_and_the_rest_are_offered(planners, agents):
    launch = load_launch("both", planners)
    assert chosen_planners(launch) == agents
    assert all(halves(planners[-1])[0] in spec.planners for spec in launch.nodes if spec.character)


def test_racer_is_the_default_team(monkeypatch):
    monkeypatch.setattr(Racer, "characters", ("circle", "rectangle", "both"))
    assert chosen_planners(load_launch("both", [])) == {"both": "racer"}
    jobs = make_jobs(["both"], [1], ["racer", "racer+racer"], [0], {})
    assert [job.lost.planner for job in jobs] == ["racer", "racer+racer"]


def test_a_launch_file_keeps_its_agents(tmp_path):
    (file := tmp_path / "mine.toml").write_bytes((ROOT / "launch/graph/files/both.toml").read_bytes())
    assert chosen_planners(load_launch(str(file), [])) == {"circle": "rrt", "rectangle": "opu-scom"}
    assert set(chosen_planners(load_launch(str(file), [TOGETHER]))) == {"circle", "rectangle"}


def test_a_parameter_of_one_character_goes_to_the_agents_that_have_one():
    team, pair = make_jobs(["both"], [1], [TOGETHER, "rrt"], [0], {"circle/controller.kp": "2"})
    assert not any(spec.parameters for spec in team.composition.nodes)
    assert [spec.name for spec in pair.composition.nodes if spec.parameters] == ["/circle/controller"]


@pytest.mark.parametrize(("planner", "agents"), [(TOGETHER, {"both"}), ("rrt+rrt", {"circle", "rectangle"})])
def test_a_picture_has_each_agents_plan(planner, agents):
    assert set(planned("both", 2, planner, 0, {}).plans) == agents


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["launch", "circle", "--planner", "rrt+rrt"], "no agent for each character"),
        (["launch", "both", "--planner", TOGETHER, "circle/controller.kp:=2"], "name /both/controller"),
        (["launch", "both", "--planner", "rrt", "both/planner.timeout:=2"], "no team plays"),
        (["bench", "circle", "--planner", "rrt+rrt"], "cannot play the circle alone"),
        (["run", "planner", "--planner", "rrt+rrt"], "name one of them"),
    ],
)
def test_what_fits_other_agents_is_refused(gf, words, cause):
    assert cause in gf.refusal(*words)


def test_a_pair_with_a_users_file_is_launched_verified_and_benchmarked(gf, tmp_path):
    (tmp_path / "a+b.py").write_text(ANY)
    world = write_world(tmp_path / "w.xml", circle=(700, 720), rectangle=(150, 710))
    words = "--planner", "a+b.py:Mine+opu-scom"
    result = gf.play("both", "--world", world, *words, "--record", "run.mcap")
    (row,) = gf.json("bench", world, *words, "--runs", 1)
    assert (row["planner"], row["frames"]) == (result["planner"], result["frames"])
    assert (result["planner"], result["completed"]) == ("mine+opu-scom", True)
    assert gf("bag", "verify", "run.mcap", *words).stdout.count("identical") == 5


@pytest.mark.parametrize("seed", range(3))
def test_the_example_team_completes_a_level_that_takes_a_lift(seed):
    assert play(local_graph("both", 4, {"both": f"{EXAMPLES}/lift.py:Lift"}, seed)).completed
