"""OPU-SCOM's set-up: the first layer's global strategy, and the second layer's orders."""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise
from typing import Annotated

from msgspec import Meta

from geofriends.msgs.agent import Failure, Marker
from geofriends.msgs.game import Level, Rectangle
from geofriends.msgs.orders import Orders
from geofriends.nodes.agents.body.terrain import named
from geofriends.nodes.agents.planner import Planner, Problem

from . import markers
from .body import upright_for
from .budget import Budget, Spent
from .cells import SimplifiedMap
from .executor import TaskExecutor
from .falls import Falls
from .fitness import FITNESS, Area, FitnessName, modulation
from .graph import CellGraph, CellNode, Link
from .order_generation import Script
from .tables import Tables, reduced_map

_HORIZON = 12  # diamonds in one plan, the highest first; the next plan takes up the rest
_MAX_WAYS = 5  # of catching one diamond
_MAX_ROUNDS = 40
_MAX_DRAWN = 20_000  # cells
_WORK = 2_500_000  # for the best tour, and again for a greedy one if that gives no orders


class OpuScom(Planner):
    """Cells, Dijkstra and a particle swarm give a queue of orders (Vallade, David and Nakashima)."""

    name = "opu-scom"
    characters = ("rectangle",)
    follower = TaskExecutor

    fitness: Annotated[FitnessName, Meta(description="What makes one way better than another")] = "distance"
    areas: Annotated[
        list[Area], Meta(max_length=100, description="Harmful (weight over 1) or bonus (under 1) rectangles")
    ] = []
    particles: Annotated[int, Meta(ge=1, le=500, description="The size of the swarm")] = 200
    iterations: Annotated[int, Meta(ge=1, le=1000, description="The swarm's steps, at most")] = 100

    def weigh(self, link: Link) -> float:
        """The fitness function: override it to write your own. Infinity forbids the link."""
        return FITNESS[self.fitness](link) * modulation(link, self.areas)

    def simplify(self, level: Level) -> SimplifiedMap:
        return SimplifiedMap(solid for box in level.obstacles for solid in box.solids("rectangle"))

    def plan(self, problem: Problem) -> Orders | Failure:
        body, diamonds = problem.body, problem.diamonds
        assert isinstance(body, Rectangle)
        upright = upright_for(problem.level)
        cells = self.simplify(problem.level)
        if len(cells.cells) <= _MAX_DRAWN:
            problem.markers.append(markers.boxes("cells", cells.cells, "#4a6fa508"))
        graph = CellGraph(cells, upright, body, diamonds)
        budget = Budget()
        tables, falls = Tables(graph, self.weigh, budget), Falls(upright, graph.grounds, budget)

        script, lost = None, f"the rectangle found no way to {named(diamonds)}"
        for find_path in (partial(self._best_path, seed=problem.seed), _greedy_path):
            budget.left = _WORK
            with suppress(Spent):
                for _ in range(_MAX_ROUNDS):
                    if not (found := find_path(graph.start, tables)):
                        return Failure("no_route", lost)
                    script, path = (
                        Script(found, body, diamonds, falls, problem.seed + problem.state.frame),
                        found,
                    )
                    if not tables.charge(script.tolls):  # no fall is much harder than the graph made it look
                        break
            if script and script.orders:
                break
        if not script:
            return Failure("iteration_limit", f"in the work that it may do, {lost}")
        if not script.orders:
            return Failure("no_route", lost)

        problem.markers += [
            markers.boxes("reduced map", reduced_map(path), "#f59f0038"),
            Marker("reduced map", "path", [graph.start.point, *(k.target.point for k in path)], "#e8590c", 2),
            markers.numbered(script.orders, script.places),
        ]
        return Orders(script.orders)

    def _best_path(self, start: CellNode, tables: Tables, seed: int) -> list[Link]:
        tour = self._best_tour(start, tables, seed)
        return [link for couple in pairwise(tour) for link in tables.possibility(*couple)]

    def _best_tour(self, start: CellNode, tables: Tables, seed: int) -> list[CellNode]:
        from . import pso  # numpy is slow to import

        if not (objectives := _objectives(start, tables)):
            return []
        points = [start, *chain.from_iterable(objectives)]
        table = [[tables.fitness(first, second) for second in points] for first in points]
        tours = pso.Tours(table, [[points.index(way) for way in ways] for ways in objectives])
        return [points[i] for i in tours.points(pso.swarm(tours, self.particles, self.iterations, seed))]


def _greedy_path(start: CellNode, tables: Tables) -> list[Link]:
    """To the nearest diamond that a ground reaches, and so on. It takes far less work than the tables do."""
    path: list[Link] = []
    taken: set[int | None] = {None}
    for _ in range(_HORIZON):
        if not (
            way := tables.to_nearest(start, lambda node: bool(node.ground) and node.diamond not in taken)
        ):
            break
        path, start = [*path, *way], way[-1].target
        taken.add(start.diamond)
        if start.ground is not way[0].source.ground:  # a fall takes work, so the next plan goes on from here
            break
    return path


def _objectives(start: CellNode, tables: Tables) -> list[list[CellNode]]:
    """The ways to catch each diamond that can be reached, in the level's order of diamonds."""
    ways = defaultdict(list)
    for node in sorted(tables.best_from(start), key=lambda node: tables.fitness(start, node)):
        if node.diamond is not None:
            ways[node.diamond].append(node)
    highest = sorted(ways, key=lambda diamond: ways[diamond][0].point[::-1])[:_HORIZON]
    return [ways[diamond][:_MAX_WAYS] for diamond in sorted(highest)]
