from itertools import permutations

import numpy as np
import pytest

from geofriends.nodes.agents.opu_scom import pso
from geofriends.nodes.agents.opu_scom.planner import OpuScom

INF = np.inf


def tours_of(table):
    return pso.Tours(table, [[point] for point in range(1, len(table))])


def best_tour(tours, seed=0):
    defaults = OpuScom()
    return tours.points(pso.best_order(tours, defaults.particles, defaults.iterations, seed))


def uphill(random, count):
    """Distances, with going up dearer than going down."""
    points = random.random((count + 1, 2)) * (1200, 720)
    steps = points[None] - points[:, None]
    return np.linalg.norm(steps, axis=2) + 3 * np.maximum(-steps[..., 1], 0)


def unrelated(random, count):
    return random.random((count + 1, count + 1))


@pytest.mark.parametrize("instance", [uphill, unrelated])
def test_it_finds_the_optimum_of_brute_force_95_times_in_100(instance):
    found = []
    for count in range(4, 9):
        every = np.array([(0, *order) for order in permutations(range(1, count + 1))])
        for seed in range(12):
            table = instance(np.random.default_rng([count, seed]), count)
            tour = best_tour(tours_of(table), seed)
            assert tour[0] == 0
            assert sorted(tour) == list(range(count + 1))
            optimum = table[every[:, :-1], every[:, 1:]].sum(axis=1).min()
            found.append(table[tour[:-1], tour[1:]].sum() == pytest.approx(optimum))
    assert np.mean(found) >= 0.95


def test_the_swarm_improves_on_where_it_starts():
    tours = tours_of(unrelated(np.random.default_rng(0), 14))
    first, last = tours.fitness(np.array([pso.swarm(tours, 50, steps, seed=0) for steps in (1, 100)]))
    assert last < first


def test_a_picked_diamond_leaves_the_search_space():
    random = np.random.default_rng(0)
    positions = np.vstack([random.random((500, 4)), np.zeros(4), np.ones(4)])
    orders = tours_of(uphill(random, 4)).decode(positions)
    assert set(map(tuple, orders)) == set(permutations(range(4)))


def test_of_two_dead_ends_it_takes_the_richer():
    table = [[0, 1, 50, 50], [INF, 0, INF, INF], [INF, INF, 0, 5], [INF, INF, 9, 0]]
    assert best_tour(tours_of(table)) == [0, 2, 3]


def test_it_catches_a_diamond_the_dearer_way_if_the_cheaper_strands_another():
    table = [[0, 1, 50, INF], [INF, 0, INF, INF], [INF, INF, 0, 5], [INF, INF, INF, 0]]
    assert best_tour(pso.Tours(table, [[1, 2], [3]])) == [0, 2, 3]
