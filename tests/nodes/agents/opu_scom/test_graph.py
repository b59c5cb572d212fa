import math

import pytest

from geofriends.msgs import orders as o
from geofriends.nodes.agents import Failure, Problem
from geofriends.nodes.agents.body.upright import UprightBox
from geofriends.nodes.agents.opu_scom.budget import Budget
from geofriends.nodes.agents.opu_scom.cells import SimplifiedMap
from geofriends.nodes.agents.opu_scom.graph import CellGraph
from geofriends.nodes.agents.opu_scom.planner import OpuScom
from geofriends.nodes.agents.opu_scom.tables import Tables
from geofriends.sim import load_world
from geofriends.sim.rules import start_state

WORLD = load_world("rectangle")


def graph_of(level):
    upright = UprightBox(level.obstacles_for("rectangle"), level.diamonds)
    body, diamonds = start_state(level).rectangle, dict(enumerate(level.diamonds))
    return CellGraph(SimplifiedMap(level.obstacles), upright, body, diamonds)


def plan(level, planner=None):
    return (planner or OpuScom()).plan(Problem(level, start_state(level), "rectangle"))


@pytest.mark.parametrize("number", WORLD.numbers)
def test_nodes_are_cell_edges_and_a_link_crosses_one_cell(number, monkeypatch):
    monkeypatch.delattr(UprightBox, "fly")  # the graph is made without simulating a fall
    graph = graph_of(WORLD.level(number))
    nodes = Tables(graph, OpuScom().weigh, Budget()).best_from(graph.start)
    nodes = {link.target for _, links in nodes.values() for link in links}
    assert all(node.edge or node.diamond is not None for node in nodes)
    for link in (link for node in nodes for link in graph.links(node)):
        left, top, right, bottom = link.cell
        for x, y in (*(link.source.edge or ()), *(link.target.edge or ())):
            assert left <= x <= right and top <= y <= bottom
            assert x in (left, right) or y in (top, bottom)


def test_with_one_cell_it_cannot_leave_its_floor(level_of):
    class OneCell(OpuScom):
        def simplify(self, level):
            return SimplifiedMap([])

    level = level_of((200, 250), [(900, 720)], (40, 300, 400, 32))
    assert isinstance(plan(level), o.Orders)
    assert plan(level, OneCell()).name == "no_route"


@pytest.mark.parametrize(("rise", "way_back"), [(48, True), (200, False)])
def test_gravity_makes_the_tables_asymmetric(level_of, rise, way_back):
    graph = graph_of(level_of((200, 710 - rise), [(900, 720)], (40, 760 - rise, 400, rise)))
    tables = Tables(graph, OpuScom().weigh, Budget())
    below = next(n for n in tables.best_from(graph.start) if n.diamond == 0 and n.ground)
    assert tables.fitness(graph.start, below) < tables.fitness(below, graph.start)
    assert (tables.fitness(below, graph.start) < math.inf) == way_back


@pytest.mark.parametrize(("hole", "passes"), [(48, False), (64, True)])
def test_it_drops_only_through_a_hole_that_is_wide_enough(level_of, hole, passes):
    level = level_of((200, 250), [(900, 720)], (40, 300, 500, 32), (540 + hole, 300, 700 - hole, 32))
    assert isinstance(plan(level), Failure) != passes


def test_a_fall_that_cannot_be_worked_out_gives_way_to_another_possibility(level_of):
    level = level_of((200, 250), [(100, 720)], (88, 300, 900, 32))  # the near end is a slit beside the wall
    assert [order.x for order in plan(level).orders if isinstance(order, o.SpeedTo)] == [988]
