"""Dijkstra for each couple of points (paper, III.A): the two tables, and the reduced map."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import count
from operator import itemgetter

from geofriends.msgs.errors import UserError

from .budget import Budget
from .cells import Cell
from .graph import CellGraph, CellNode, Link
from .grounds import Ground

Leg = tuple[CellNode, Ground | CellNode]  # of a fall: from its launch or a diamond, to a ground or a diamond
Step = tuple[float, CellNode, tuple[Link, ...]]  # a weight, the node that it leads to, and the links
_SLIGHT = 300.0  # px; a smaller rise in a toll is not worth planning again
_NODE_WORK, _LINK_WORK = 40, 6  # of finding a node's links, and of weighing one


class Tables:
    """Gravity makes them asymmetric. Where there is no way, the fitness is infinite."""

    def __init__(self, graph: CellGraph, weigh: Callable[[Link], float], budget: Budget) -> None:
        self._graph, self._weigh, self._budget = graph, weigh, budget
        self._tolls: dict[Leg, float] = {}
        self.best_from, self._hops = cache(self._best_from), cache(self._hops_from)

    def fitness(self, first: CellNode, second: CellNode) -> float:
        return self.best_from(first).get(second, (math.inf,))[0]

    def possibility(self, first: CellNode, second: CellNode) -> tuple[Link, ...]:
        """The best way between two points, as the links that join its sequence of nodes."""
        return self.best_from(first)[second][1]

    def to_nearest(self, point: CellNode, is_goal: Callable[[CellNode], bool]) -> tuple[Link, ...]:
        """The best way to any goal, or no links. It searches no further than that goal."""
        ways = dijkstra(point, partial(self._steps, point), is_goal)
        return min((way for node, way in ways.items() if is_goal(node)), key=itemgetter(0), default=(0, ()))[
            1
        ]

    def charge(self, tolls: Mapping[Leg, float]) -> bool:
        """Takes up what falls turned out to cost. Returns whether the tables have changed."""
        dearer = {leg: toll for leg, toll in tolls.items() if toll > self._tolls.get(leg, 0.0) + _SLIGHT}
        self._tolls |= dearer
        if dearer:
            self.best_from.cache_clear()
        return bool(dearer)

    def _best_from(self, point: CellNode) -> dict[CellNode, tuple[float, tuple[Link, ...]]]:
        return dijkstra(point, partial(self._steps, point))

    def _steps(self, point: CellNode, node: CellNode) -> Iterator[Step]:
        if node is point or node.diamond is None:
            self._budget.spend(len(hops := self._hops(node)))
            for weight, end, links in hops:
                yield weight + self._tolls.get((node, end.ground or end), 0.0), end, links

    def _hops_from(self, start: CellNode) -> list[Step]:
        """The best ways to the next nodes that are no edges in the air. All couples of points share them."""

        def passes(node: CellNode) -> bool:
            return node is start or (node.ground is None and node.diamond is None)

        def steps(node: CellNode) -> Iterator[Step]:
            links = list(self._graph.links(node)) if passes(node) else []
            self._budget.spend(_NODE_WORK * passes(node) + _LINK_WORK * len(links))
            for link in links:
                yield _checked(self._weigh(link)) + link.toll, link.target, (link,)

        return [
            (cost, end, links) for end, (cost, links) in dijkstra(start, steps).items() if not passes(end)
        ]


def dijkstra(
    source: CellNode,
    steps: Callable[[CellNode], Iterable[Step]],
    until: Callable[[CellNode], bool] = lambda _: False,
) -> dict[CellNode, tuple[float, tuple[Link, ...]]]:
    """The least cost of each node that can be reached, and the links that lead there. It may stop early."""
    best: dict[CellNode, tuple[float, tuple[Link, ...]]] = {source: (0.0, ())}
    queue, ticket = [(0.0, 0, source)], count(1)
    while queue:
        cost, _, node = heapq.heappop(queue)
        if until(node):
            break
        if cost == best[node][0]:
            for weight, target, links in steps(node):
                if cost + weight < best.get(target, (math.inf,))[0]:
                    best[target] = cost + weight, best[node][1] + links
                    heapq.heappush(queue, (cost + weight, next(ticket), target))
    return best


def reduced_map(links: Iterable[Link]) -> list[Cell]:
    """The cells of a possibility, in the order in which it first visits them."""
    return list(dict.fromkeys(link.cell for link in links))


def _checked(weight: float) -> float:
    if not (hasattr(weight, "__float__") and weight >= 0):
        raise UserError(f"a fitness function must return a number that is 0 or more, not {weight!r}")
    return float(weight)
