import math
import re

import pytest

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs.errors import UserError
from geofriends.msgs.orders import SpeedTo
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.opu_scom.fitness import Area
from geofriends.nodes.agents.opu_scom.planner import OpuScom
from geofriends.sim.rules import start_state

from support import ROOT, write_world

# A shelf with a way down at each end. The left one is shorter, but leads under a low roof.
START, DIAMOND = (540, 250), (580, 720)
OBSTACLES = (340, 300, 540, 32), (360, 560, 140, 130)


@pytest.fixture
def side(level_of):
    def taken_by(planner):
        level = level_of(START, [DIAMOND], *OBSTACLES)
        orders = planner.plan(Problem(level, start_state(level), "rectangle")).orders
        return "left" if next(o for o in orders if isinstance(o, SpeedTo)).x < START[0] else "right"

    return taken_by


def test_distance_takes_the_short_way_and_smoothness_the_roomy_one(side):
    assert side(OpuScom(fitness="distance")) == "left"
    assert side(OpuScom(fitness="smoothness")) == "right"


def test_a_harmful_area_is_avoided(side):
    assert side(OpuScom(areas=[Area(40, 400, 300, 100, weight=20)])) == "right"
    assert side(OpuScom(areas=[Area(40, 40, 300, 100, weight=20)])) == "left"  # it lies off the way


def test_a_bonus_area_is_sought(side):
    assert side(OpuScom(areas=[Area(640, 40, 600, 720, weight=0.1)])) == "right"


def furthest_right(tmp_path, planner, **parameters):
    world = write_world(tmp_path / "world.xml", rectangle=START, diamonds=[DIAMOND], obstacles=OBSTACLES)
    xs = []

    def tap(topic, message):
        if topic == "/state":
            xs.append(message.rectangle.x)

    assert play(local_graph(world, 1, {"rectangle": planner}, planner=parameters, tap=tap)).completed
    return max(xs)


def test_areas_are_a_parameter_of_the_node(tmp_path):
    harmful = {"x": 40, "y": 400, "width": 300, "height": 100, "weight": 20}
    assert furthest_right(tmp_path, "opu-scom") < 880 < furthest_right(tmp_path, "opu-scom", areas=[harmful])
    with pytest.raises(UserError, match="weight"):
        furthest_right(tmp_path, "opu-scom", areas=[harmful | {"weight": -1}])


def test_the_manuals_own_fitness_function_changes_the_route(tmp_path):
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs/opu-scom.md").read_text(), re.DOTALL)[1]
    (tmp_path / "roomy.py").write_text(source)
    assert furthest_right(tmp_path, f"{tmp_path}/roomy.py:Roomy") > 880


@pytest.mark.parametrize("weight", [-1.0, math.nan, None, "3"])
def test_a_weight_that_is_no_cost_is_refused(side, weight):
    class Broken(OpuScom):
        def weigh(self, link):
            return weight

    with pytest.raises(UserError, match="0 or more"):
        side(Broken())
