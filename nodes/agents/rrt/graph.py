"""The tree that the search grows."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from geofriends.nodes.agents.rrt.domain import Domain, Place, Step

_CLEARLY_SOONER = 0.05  # seconds


@dataclass(slots=True, eq=False)
class Node:
    """A state: where the character rests, and the diamonds that it has caught since the root."""

    step: Step  # the one that led here
    parent: "Node | None" = None
    caught: int = 0
    seconds: float = 0.0
    untried: list[Step] = field(default_factory=list)  # the quickest is last

    @property
    def place(self) -> Place:
        return self.step.to

    def lineage(self) -> Iterator["Node"]:
        """This node, its parent, and so on to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent


class Graph:
    def __init__(self, root: Node, domain: Domain) -> None:
        self.nodes: list[Node] = []
        self._domain = domain
        self._soonest: dict[tuple[Place, int], float] = {}
        self._queue: list[tuple[int, float, int]] = []
        self.add_new_node(root)

    def add_new_node(self, node: Node) -> None:
        node.untried = self._domain.steps(node.place)[::-1]
        self._soonest[node.place, node.caught] = node.seconds
        heapq.heappush(self._queue, (-node.caught.bit_count(), node.seconds, len(self.nodes)))
        self.nodes.append(node)

    def is_new(self, node: Node) -> bool:
        """Whether no node gets to the same place, with the same diamonds, about as soon."""
        return node.seconds < self._soonest.get((node.place, node.caught), math.inf) - _CLEARLY_SOONER

    def most_promising(self) -> Node | None:
        """Of the expandable nodes with the most diamonds, the one whose next step ends soonest."""
        while self._queue:
            rank, due, index = self._queue[0]
            node = self.nodes[index]
            if not node.untried or node.seconds > self._soonest[node.place, node.caught]:
                heapq.heappop(self._queue)
            elif (ends := node.seconds + node.untried[-1].seconds) > due:
                heapq.heapreplace(self._queue, (rank, ends, index))
            else:
                return node
        return None
