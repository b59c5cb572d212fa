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
