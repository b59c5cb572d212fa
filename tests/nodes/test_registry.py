import json
import os

import pytest

from geofriends.msgs.errors import UserError
from geofriends.nodes.agents.registry import Registry

from support import EXAMPLES, FAULTY


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("rtt", "did you mean 'rrt'"),
        ("opu-scom", "cannot play the circle: it plans only for the rectangle"),
        ("missing.py:Mine", "missing.py: no such file"),
        (f"{FAULTY}", "expected a file and a name in it"),
        (f"{FAULTY}:Rols", "did you mean 'Rolls'"),
        (f"{FAULTY}:Pusher", "name it with --follower"),
        (f"{FAULTY}:Push", "not a subclass"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_wrong_planner_is_refused_with_the_reason(spec, cause):
    with pytest.raises(UserError, match=cause):
        Registry([spec]).resolve(spec, "circle")


def test_a_file_that_fails_to_load_is_refused_with_its_line(tmp_path):
    (tmp_path / "mine.py").write_text("\nimport no_such_module\n")
    with pytest.raises(UserError, match=r"ModuleNotFoundError.*mine.py, line 2"):
        Registry([f"{tmp_path}/mine.py:Mine"])


def test_a_name_from_the_bus_imports_no_file():
    with pytest.raises(UserError, match="was not named at the start"):
        Registry().resolve(f"{FAULTY}:Rolls", "circle")


def test_the_example_planner_completes_its_level(gf):
    result = gf.play(
        "circle", "--planner", f"{EXAMPLES}/nearest.py:Nearest", "--world", EXAMPLES / "flat.xml"
    )
    assert (result["planner"], result["completed"]) == ("nearest", True)


def test_a_package_adds_a_planner_by_an_entry_point(gf, tmp_path):
    info = tmp_path / "mine-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[geofriends.planners]\ngreedy = nearest:Nearest\n")
    path = os.pathsep.join([str(tmp_path), str(EXAMPLES), os.environ.get("PYTHONPATH", "")])
    listed = gf("planners", "--json", env=os.environ | {"PYTHONPATH": path}).stdout
    planners = {entry["name"]: entry for entry in map(json.loads, listed.splitlines())}
    assert planners["opu-scom"]["characters"] == ["rectangle"]
    assert [(each["name"], each["value"]) for each in planners["greedy"]["parameters"]] == [
        ("greedy.reach", 300)
    ]


BY_ROLE = """
from geofriends.nodes.agents.racer.planner import Racer
from geofriends.nodes.agents.rrt.follower import PathFollower
from geofriends.nodes.agents.rrt.planner import Rrt
class Namesake(PathFollower): pass
class Slider(PathFollower): name = "slider"
class Roller(PathFollower): name = "roller"
class Team(Racer.follower["both"]): pass
class Heir(Racer): name = "heir"
class Mine(Rrt): name, follower = "mine", {}
"""


def by_role(tmp_path, followers, follower=""):
    (file := tmp_path / "mine.py").write_text(BY_ROLE.format(followers))
    return Registry([f"{file}:Mine", f"{file}:Heir"], follower and f"{file}:{follower}")


@pytest.mark.parametrize(
    ("followers", "playing"),
    [
        ("Slider", ["mine/slider", "mine/slider"]),
        ("{'circle': Roller, 'rectangle': Slider}", ["mine/roller", "mine/slider"]),
        ("{'circle': PathFollower, 'rectangle': Slider}", ["pid", "mine/slider"]),
        ("{'rectangle': Namesake}", ["pid", "mine/pid"]),
    ],
)
def test_each_role_gets_the_follower_that_is_declared_for_it(tmp_path, followers, playing):
    registry = by_role(tmp_path, followers)
    assert [registry.follower_of("mine", role, "path") for role in ("circle", "rectangle")] == playing


@pytest.mark.parametrize(
    ("followers", "cause"),
    [
        ("{'cirle': Slider}", "did you mean 'circle'"),
        ("{'circle': Rrt}", "must be a Follower"),
        ("[Slider, Roller]", "must be a Follower"),
        ("{'circle': PathFollower, 'rectangle': Namesake}", "a `name` of its own"),
    ],
)
def test_a_wrong_table_of_followers_is_refused(tmp_path, followers, cause):
    with pytest.raises(UserError, match=cause):
        by_role(tmp_path, followers)


@pytest.mark.parametrize("planner", ["racer", "heir"])
def test_a_teams_follower_replaces_only_the_teams(tmp_path, planner):
    registry = by_role(tmp_path, None, "Team")
    assert [registry.is_followed(planner, role) for role in ("circle", "both")] == [False, True]


def test_what_a_file_prints_as_it_loads_is_kept_out_of_standard_output(tmp_path, capsys):
    (file := tmp_path / "mine.py").write_text(f"print('loading')\n{BY_ROLE.format(None)}")
    Registry([f"{file}:Mine"])
    assert capsys.readouterr() == ("", "loading\n")
