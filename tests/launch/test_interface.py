import json
import re

import pytest
from typer.testing import CliRunner

from geofriends.launch.cli.interface import app
from geofriends.msgs.errors import UserError
from geofriends.msgs.topics import TYPES

TREE = """
import numpy as np
from msgspec import Struct
from geofriends.nodes.agents import Follower, Planner, Route

print("loading")

class Branch(Struct):
    weights: np.ndarray  # by move
    twigs: "list[Branch]" = []

class Tree(Route, tag="path"):
    root: Branch

class Climber(Follower):
    name, route_type = "climber", Tree

class Mine(Planner):
    follower = Climber
"""


def interface(*words, **options):
    return CliRunner().invoke(app, words, catch_exceptions=False, **options).stdout


def test_everything_in_the_list_can_be_shown():
    names = [json.loads(line)["name"] for line in interface("list", "--json").splitlines()]
    assert {*TYPES, "Custom", "path", "orders", "policy", "teamwork", "share"} == set(names)
    for name in names:
        schema = json.loads(interface("show", name, "--json"))
        fields = schema["$defs"][schema["$ref"].rpartition("/")[2]]["properties"]
        shown = re.findall(r"^[^\t ]+ (\w+)", interface("show", name, "--no-comments"), re.MULTILINE)
        assert sorted(shown) == sorted(fields)


def test_a_route_is_shown_by_its_tag_or_its_class():
    shown = interface("show", "path")
    assert shown == interface("show", "Path")
    assert shown.startswith('string type="path"\nPathPoint[] points  # length >= 1\n\tfloat64 x\n')
    assert shown.endswith("\tfloat64[2]|null landing null\n\tint64[] passes []\n\tint64[] catches []\n")


def test_nested_types_and_alternatives_are_indented():
    assert "Circle|null circle null\n\tfloat64 x\n" in interface("show", "-", input="Type: State (latched)\n")
    orders = interface("show", "orders", "--all-comments")
    assert '\tMoveTo:\n\t\t# Slide to `x` and stop.\n\t\tstring order="MoveTo"\n' in orders
    assert "\t\tfloat64 x  # >= 0, <= 1280\n" in orders


def test_a_users_route_may_hold_itself_and_share_a_bundled_tag(tmp_path):
    (tmp_path / "tree.py").write_text(TREE)
    planner = "--planner", f"{tmp_path}/tree.py:Mine"
    assert interface("list", *planner).endswith("    mine/path\n")
    assert interface("show", "mine/path", *planner) == (
        'string type="path"\nBranch root\n\tndarray weights\n\tBranch[] twigs []\n'
    )
    assert "Branch" in json.loads(interface("show", "Tree", "--json", *planner))["$defs"]


@pytest.mark.parametrize(
    ("name", "hint"),
    [("Stat", "did you mean 'State'"), ("/state", "its type is State"), ("stops", "--planner")],
)
def test_a_wrong_name_gets_a_hint(name, hint):
    with pytest.raises(UserError, match=hint):
        interface("show", name)
