"""Algorithm 1 of the paper, under the paper's names."""

import math
from random import Random
from typing import Annotated

from msgspec import Meta

from geofriends.msgs.game import Circle
from geofriends.msgs.path import Path
from geofriends.nodes.agents import Failure, Planner, Problem
from geofriends.nodes.agents.body.disc import Disc
from geofriends.nodes.agents.body.terrain import named
from geofriends.nodes.agents.body.upright import UprightBox
from geofriends.sim import rules

from .circle_tactics import CircleDomain
from .domain import Domain, Step
from .follower import PathFollower
from .markers import path_markers, tree_marker
from .points import path_points
from .rectangle_tactics import RectangleDomain
from .shortcuts import shorten
from .tree import Region, State, Tree

_GREED = 4.0  # each diamond makes a region this many times as likely to be drawn
_SAFE, _GAMBLE = 0.08, 1.2  # the risks that a region allows at first, and at last
_LIMIT = 30_000
_WORK = 24_000_000  # in the units of `Terrain.work`; a higher limit gets more in proportion
_REGION_WORK = 3  # of weighing one for a draw


class Rrt(Planner):
    """Grows a random tree of tactics, and marks the level with points for a PID controller."""

    name = "rrt"
    follower = PathFollower

    limit: Annotated[int, Meta(ge=1, le=1_000_000, description="Most iterations")] = _LIMIT
    step: Annotated[float, Meta(ge=8, le=48, description="Length of a step along the ground, in px")] = 28.0
    exploration: Annotated[
        float, Meta(ge=0, le=1, description="Share of iterations with no bias towards more diamonds")
    ] = 0.3
    shortcuts: Annotated[
        int, Meta(ge=0, le=1_000_000, description="Most iterations that shorten the path afterwards")
    ] = 2000

    def plan(self, problem: Problem) -> Path | Failure:
        search = self.search(problem)
        if search is None:
            return Failure("no_ground", f"the {problem.character} has nowhere to stand")
        work = _WORK * max(1, self.limit / _LIMIT)
        branch, domain = search.run(self.limit, work), search.domain
        problem.markers.append(tree_marker(search.graph, domain))
        if not (caught := branch[-1].caught):
            lost = f"the {problem.character} found no way to {named(problem.diamonds)}"
            if search.iterations == self.limit or domain.terrain.work >= work:
                return Failure("iteration_limit", f"in {search.iterations} iterations, {lost}")
            return Failure("no_route", lost)
        tries = min(self.shortcuts, self.limit - search.iterations)
        steps = shorten([x.step for x in branch], caught, domain, search.random, tries, work / 4)
        points = path_points(steps, caught, domain)
        problem.markers += path_markers(steps, points, domain)
        return Path(points)

    def search(self, problem: Problem) -> "Search | None":
        body, diamonds = problem.body, problem.level.diamonds
        if isinstance(body, Circle):
            domain: Domain = CircleDomain(Disc(problem.obstacles, diamonds, body.radius), self.step)
        else:
            domain = RectangleDomain(UprightBox(problem.obstacles, diamonds), self.step)
        first, goal = domain.come_to_rest(body), sum(1 << i for i in problem.diamonds)
        return Search(domain, first, goal, Random(problem.seed), self.exploration) if first else None


class Search:
    """One tree, and the functions that grow it. X_goal is the states that have caught all of `goal`."""

    def __init__(self, domain: Domain, first: Step, goal: int, random: Random, exploration: float) -> None:
        self.domain, self.goal, self.random, self._exploration = domain, goal, random, exploration
        self.x_init = State(first, first.diamonds & goal)
        self.graph = Tree(self.x_init)
        self.iterations = 0

    def run(self, limit: int, work: float = math.inf) -> list[State]:
        """Lines 9 to 19 of Algorithm 1. On a crowded level, the `work` runs out before the iterations do."""
        best, terrain, graph = self.x_init, self.domain.terrain, self.graph
        while (
            self.iterations < limit and terrain.work < work and graph.expandable and best.caught != self.goal
        ):
            self.iterations += 1
            x = self.get_available_state()
            x_new = self.apply_tactics(x)
            if x_new and self.validate(x_new, x):
                self.graph.add_new_node(x_new)
                if better_than(x_new, best):
                    best = x_new
        return trace_back(best)

    def get_available_state(self) -> State:
        """Draws an expandable region, and takes its state that is nearest to a random point."""
        random, regions = self.random, self.graph.expandable
        greed = 1.0 if random.random() < self._exploration else _GREED
        (region,) = random.choices(regions, [_weight(region, greed) for region in regions])
        self.domain.terrain.work += _REGION_WORK * (len(regions) + len(region.states))
        self.graph.count_draw(region)
        x, size = random.uniform(rules.LEFT, rules.RIGHT), random.choice(self.domain.sizes)
        return region.states[min(region.states, key=lambda p: (p.size != size, abs(p.x - x)))]

    def apply_tactics(self, x: State) -> State | None:
        """Draws a tactic, which draws its own arguments. It may lead nowhere."""
        tactic = self.random.choice(self.domain.tactics)
        step = tactic(self.domain, x.place, self.random)
        if step is None:
            return None
        diamonds = self.domain.slide(x.place, step.start).diamonds | step.diamonds
        return State(step, x.caught | diamonds & self.goal, x, tactic.__name__)

    def validate(self, x_new: State, x: State) -> bool:
        """It must be new, with no obstacle on the way from `x`, and no riskier than `x` has come to allow."""
        allowed = min(_GAMBLE, _SAFE + (2 * self.graph.region_of(x).spent) ** 2)
        return (
            self.graph.is_new(x_new)
            and self.domain.is_clear(x.place, x_new.step.start.x)
            and self.domain.can_make(x_new.step)
            and x_new.step.risk <= allowed
        )


def better_than(x: State, other: State) -> bool:
    return x.caught.bit_count() > other.caught.bit_count()


def trace_back(x: State) -> list[State]:
    """The states from the root to `x`."""
    branch = [x]
    while parent := branch[-1].parent:
        branch.append(parent)
    return branch[::-1]


def _weight(region: Region, greed: float) -> float:
    """Fresh regions are favoured, so that a dead end with many diamonds does not hold the search."""
    return float(greed ** region.caught.bit_count() / (0.02 + region.spent) ** 2)
