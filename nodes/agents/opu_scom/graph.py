"""The graph (paper, III.A): its nodes are cell edges, and each link crosses one cell.

Across a cell the body slides along the floor, falls, or tips up beside a step. Where it can fall to
depends on where it left the ground, so an edge in the air has a node for each such launch.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

from msgspec import Struct

from geofriends.msgs.game import Point, Rectangle
from geofriends.nodes.agents.body.flight import RISK_SECONDS
from geofriends.nodes.agents.body.geometry import Box, clamp, sign
from geofriends.nodes.agents.body.tipping import Climb, climbs, stair_climbs
from geofriends.nodes.agents.body.upright import UprightBox
from geofriends.sim import rules

from .body import FLATTEST, PACE, SLIDING, TALLEST
from .cells import NUDGE, Cell, Edge, SimplifiedMap, shared_edge
from .grounds import MARGIN, Ground
from .launches import Launch, off_the_end, through, whereabouts

_LIFT = FLATTEST / 2  # nodes on the ground lie this far above it, which every shape covers
_LAUNCH_TOLL, _CLIMB_TOLL = 250.0, 400.0
_MID_AIR_TOLL, _NEEDLESS_TOLL = 400.0, 2000.0  # the second if a ground reaches the diamond too
_DUCKING_TOLL = 0.2  # for each px
_TO_LIE = 35.0  # px of a tread behind its centre
_ENOUGH = 0.93  # of a tip's speed


class CellNode(Struct, eq=False):
    """A cell `edge`, the start or a `diamond`. With no `ground`, the body is in the air there."""

    point: Point
    edge: Edge | None = None
    ground: Ground | None = None
    diamond: int | None = None
    launch: Launch | None = None  # that of a fall which begins here, or passes
    onward: Cell | None = None  # the cell which that fall crosses next
    climb: Climb | None = None  # one that begins here


class Link(NamedTuple):
    """The way across `cell` from one node to the next. `toll` is the body's effort, in px of sliding."""

    source: CellNode
    target: CellNode
    cell: Cell
    toll: float = 0.0

    @property
    def length(self) -> float:
        return math.dist(self.source.point, self.target.point)


class CellGraph:
    def __init__(
        self, cells: SimplifiedMap, upright: UprightBox, body: Rectangle, diamonds: Mapping[int, Point]
    ):
        self._cells, self._upright, self._diamonds = cells, upright, diamonds
        self._links: dict[CellNode, list[Link]] = defaultdict(list)
        self._on_floor: dict[Cell, list[CellNode]] = defaultdict(list)
        self._in_air: dict[object, CellNode] = {}
        self._edges: dict[Point, CellNode] = {}  # by where they meet the ground
        self._grounded: set[int] = set()  # the diamonds that a ground reaches
        self._diamonds_between = cache(
            lambda left, right: [(i, point) for i, point in diamonds.items() if left <= point[0] < right]
        )

        ledges = (ledge for row in upright.terrain.ledges.values() for ledge in row)
        self.grounds = [ground for ledge in ledges if (ground := Ground(ledge, upright.terrain.boxes)).lanes]
        for ground in self.grounds:
            self._add_floor(ground)
            self._add_objectives(ground)
        for ground in self.grounds:
            self._add_steps(ground)
        self.start = self._add_start(body)

    def links(self, node: CellNode) -> Iterator[Link]:
        yield from self._links.get(node, ())
        if node.launch and node.onward:
            for target in self._falls_to(node, node.launch, node.onward):
                toll = _LAUNCH_TOLL if node.ground else 0.0
                if target.diamond is not None and not target.ground:
                    toll += _NEEDLESS_TOLL if target.diamond in self._grounded else _MID_AIR_TOLL
                yield Link(node, target, node.onward, toll)

    def _add_floor(self, ground: Ground) -> None:
        """The edges that stand on a ground, and those that lie over its holes."""
        y, left, right = ground.ledge[:3]
        for before, after in pairwise(self._cells.across(Box(left - NUDGE, y - NUDGE, right + NUDGE, y))):
            x = after.left
            node = self._edges[x, y] = CellNode((x, y - _LIFT), shared_edge(before, after), ground)
            for way, cell in ((-1, before), (1, after)):
                if x != ground.ledge.end(way):
                    self._stand(node, cell)
                elif ground.ledge.drops(way):
                    node.launch, node.onward = off_the_end(ground, way), cell
        for launch in filter(None, (through(ground, gap, self._upright) for gap in ground.ledge.gaps)):
            above, below = (self._cells.cell_at(launch.x, y + side * NUDGE) for side in (-1, 1))
            if above and below and (edge := shared_edge(above, below)):
                self._stand(CellNode((launch.x, y), edge, ground, launch=launch, onward=below), above)

    def _add_objectives(self, ground: Ground) -> None:
        for index, place in self._diamonds.items():
            if spans := ground.within_reach(place).values():
                x = min((clamp(place[0], *span) for span in spans), key=lambda x: abs(x - place[0]))
                self._add_point(x, ground).diamond = index
                self._grounded.add(index)

    def _add_steps(self, ground: Ground) -> None:
        """The edges up the side of each step that the body can tip onto, by the safest tip."""
        kinds = product((climbs, stair_climbs), (-1, 1))
        tips = (_cramped(tip) for kind, way in kinds for tip in kind(self._upright, ground.ledge, way))
        possible = sorted((tip for tip in tips if _has_run_up(ground, tip)), key=lambda tip: -tip.risk)
        for (upper, _), climb in {(tip.upper, tip.edge): tip for tip in possible}.items():
            x, way = climb.edge, sign(climb.velocity)
            corner = upper.end(-way), upper.y
            left, right = sorted((x, x - way * NUDGE))
            side = self._cells.across(Box(left, corner[1] - NUDGE, right, ground.y))
            side.sort(key=lambda cell: -cell.top)
            edges = [CellNode((x - way * _LIFT, a.top), shared_edge(a, b)) for a, b in pairwise(side)]
            if edges and all(node.edge for node in edges) and corner in self._edges:
                edges[0].ground, edges[0].climb = ground, climb
                self._stand(edges[0], side[0])
                toll = _CLIMB_TOLL + PACE * RISK_SECONDS * climb.risk
                for node, above, cell in zip(edges, [*edges[1:], self._edges[corner]], side[1:], strict=True):
                    self._links[node].append(Link(node, above, cell, toll if node.climb else 0.0))

    def _add_start(self, body: Rectangle) -> CellNode:
        where = whereabouts(body, self.grounds, self._upright)
        if isinstance(where, Ground):
            return self._add_point(clamp(body.x, where.ledge.left, where.ledge.right - NUDGE), where)
        cell = self._cells.cell_at(where.x + sign(body.vx) * NUDGE, where.y - _LIFT / 2) if where else None
        return CellNode((body.x, body.y), launch=where, onward=cell)

    def _add_point(self, x: float, ground: Ground) -> CellNode:
        node = CellNode((x, ground.y - _LIFT), ground=ground)
        if cell := self._cells.cell_at(x, ground.y - NUDGE):
            self._stand(node, cell)
        return node

    def _stand(self, node: CellNode, cell: Cell) -> None:
        """Links a node with the others on the floor of a cell, both ways."""
        for other in self._on_floor[cell]:
            if node.ground and other.ground is node.ground:
                toll = _sliding_toll(node.ground, node.point[0], other.point[0])
                self._links[node].append(Link(node, other, cell, toll))
                self._links[other].append(Link(other, node, cell, toll))
        self._on_floor[cell].append(node)

    def _falls_to(self, node: CellNode, launch: Launch, cell: Cell) -> Iterator[CellNode]:
        """The edges, the diamonds and the floor of a cell, as far as they are not above it or too far off."""
        floor = self._on_floor.get(cell, ())
        level = (node.edge[0] if node.edge else node.point)[1]
        for other, edge in self._cells.neighbours(cell):
            (left, top), (right, bottom) = edge
            closed = bottom == cell.top or (top == cell.bottom and floor and launch.ground)
            if closed or bottom < level or edge == node.edge:
                continue
            low, high = launch.reach(bottom, leaping=left == right)
            if low <= right and left <= high:
                point = (max(left, low) + min(right, high)) / 2, (clamp(launch.y, top, bottom) + bottom) / 2
                key = launch, cell, other
                yield self._in_air.setdefault(key, CellNode(point, edge, launch=launch, onward=other))
        for index, (x, y) in self._diamonds_between(cell.left, cell.right):
            if cell.holds(x, max(y, launch.y - _LIFT)) and y > launch.y - TALLEST - rules.DIAMOND_TIP:
                low, high = launch.reach(y + TALLEST)
                if low <= x <= high and index != node.diamond:
                    diamond = CellNode((x, y), diamond=index, launch=launch, onward=cell)
                    yield self._in_air.setdefault((launch, index), diamond)
        if floor and floor[0].ground is not launch.ground:
            low, high = launch.reach(cell.bottom, leaping=True)
            yield from floor if low <= cell.right and cell.left <= high else ()


def _sliding_toll(ground: Ground, a: float, b: float) -> float:
    """Under a roof or over a gap, it has to be lower than a square."""
    tallest = max((lane.height for lane in ground.lanes_at((a + b) / 2)), default=TALLEST)
    return _DUCKING_TOLL * abs(a - b) * (tallest < rules.RECTANGLE_SIDE)


def _cramped(climb: Climb) -> Climb:
    """On a tread too short to lie on, the body jams against the next step, or rolls off upside down."""
    short = climb.size / 2 + _TO_LIE - (climb.upper.right - climb.upper.left)
    if climb.upper.drops(sign(climb.velocity)):  # there it is speed that does the harm
        short = abs(SLIDING.stopping(climb.velocity)) * (short > 0)
    return climb._replace(risk=climb.risk + clamp(short / _TO_LIE, 0, 2))


def _has_run_up(ground: Ground, climb: Climb) -> bool:
    start = climb.x - math.copysign(SLIDING.run_up(_ENOUGH * climb.velocity), climb.velocity)
    lane = ground.lane_for(climb)
    return lane.height >= climb.size and lane.holds(climb.x, MARGIN) and lane.holds(start)
