"""On the largest levels, a search stops when its work is spent, and plans for what it has found by then.

The budgets are made small here, to be quick. benchmarks/growth.py times the real ones.
"""

import growth
import numpy as np
import pytest
from msgspec.structs import replace

from geofriends.msgs.game import Obstacle
from geofriends.msgs.orders import Catch
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.opu_scom import planner as opu_scom
from geofriends.nodes.agents.racer.estimation.estimator import Estimator
from geofriends.nodes.agents.racer.model import build_world
from geofriends.nodes.agents.racer.planning.lattice import build_lattice
from geofriends.nodes.agents.racer.planning.mdp import build_mdp
from geofriends.nodes.agents.racer.planning.stages import choose_stages
from geofriends.nodes.agents.racer.planning.value_table import SPACING
from geofriends.nodes.agents.racer.team import roadmap
from geofriends.nodes.agents.racer.team.joint.leap import LEAP
from geofriends.nodes.agents.rrt.planner import Rrt
from geofriends.sim import rules
from geofriends.sim.levels.reading import MAX_DIAMONDS, MAX_OBSTACLES


def on_the_floor(shape, character, obstacles=MAX_OBSTACLES):
    level = growth.crowded(shape, obstacles, growth.anywhere, MAX_DIAMONDS)
    level = replace(level, starts={character: (140.0, 710.0)})
    return Problem(level, rules.start_state(level), character)


@pytest.mark.parametrize("character", ["circle", "rectangle"])
@pytest.mark.parametrize("shape", [growth.heaps, growth.stairs, growth.coloured])
def test_rrt_stops_when_its_work_is_spent(shape, character):
    work, search = 300_000, Rrt().search(on_the_floor(shape, character))
    branch = search.run(Rrt().limit, work)
    assert work <= search.domain.terrain.work < 2 * work
    assert branch[-1].caught


def test_opu_scom_goes_for_the_nearest_diamonds_when_its_tables_take_too_much_work(monkeypatch):
    monkeypatch.setattr(opu_scom, "_WORK", 50_000)
    monkeypatch.delattr("geofriends.nodes.agents.opu_scom.pso.swarm")  # it must stop before the tour
    level = growth.crowded(growth.shelves, MAX_OBSTACLES - 1, growth.anywhere, MAX_DIAMONDS)
    perch = Obstacle(40, 150, 800, 8)
    level = replace(level, obstacles=(*level.obstacles, perch), starts={"rectangle": (140.0, 100.0)})
    orders = opu_scom.OpuScom().plan(Problem(level, rules.start_state(level), "rectangle")).orders
    assert any(isinstance(order, Catch) for order in orders)


@pytest.mark.parametrize("character", ["circle", "rectangle"])
def test_racer_explores_less_of_a_crowded_level(character):
    def mdped(obstacles):
        problem = on_the_floor(growth.heaps, character, obstacles)
        nearest = sorted(
            problem.diamonds, key=lambda i: np.hypot(*np.subtract(problem.diamonds[i], (140, 710)))
        )
        world = build_world(problem.level, character, nearest[:3])
        start = Estimator(world, problem.body).body
        lattice = build_lattice(world, SPACING[character], start.size)
        mdp = build_mdp(world, lattice, start, share=0.02)
        assert not mdp.choices["samples"][mdp.used[0] - 1].any()  # it stopped short of the last node
        assert len(choose_stages(lattice, mdp, 6000.0)) > 1  # it has found a diamond
        return np.count_nonzero(mdp.choices["samples"])

    assert mdped(MAX_OBSTACLES) < 0.75 * mdped(10)


def test_racers_team_meets_only_in_the_widest_bays(monkeypatch):
    monkeypatch.setattr("geofriends.nodes.agents.racer.planning.mdp._CIRCLE_WORK", 1e7)
    level = growth.crowded(growth.grid, MAX_OBSTACLES, growth.anywhere, 5)
    bays = roadmap.roadmap_of.__wrapped__(roadmap.Site(level, (0,), rules.CIRCLE_RADIUS, (LEAP,))).bays
    assert len(bays) == 12
    assert any(bay.track.floor == rules.FLOOR for bay in bays)
