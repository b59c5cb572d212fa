"""Shortens the branch that the tree found, by random shortcuts. The paper has no such stage."""

import math
from random import Random
from typing import NamedTuple

from .domain import Domain, Step


class _Route(NamedTuple):
    moves: list[Step]
    steps: list[Step]  # the moves, and the ways along the ground between them

    @property
    def cost(self) -> float:
        return sum(step.cost for step in self.steps)


def shorten(
    branch: list[Step], caught: int, domain: Domain, random: Random, tries: int, work: float = math.inf
) -> list[Step]:
    """Each try puts one drawn tactic, or nothing, in place of a stretch, and keeps that if it is quicker."""
    best = _join(branch, caught, domain, skip=False)
    assert best
    spent_at = domain.terrain.work + work
    for _ in range(tries if len(branch) > 1 else 0):
        if domain.terrain.work >= spent_at:
            break
        moves = best.moves
        i = random.randrange(1, len(moves))
        head = moves[:i] + _draw(moves[i - 1], moves[i], domain, random)
        ends = [j for j in range(i, len(moves)) if moves[j].start.ledge == head[-1].to.ledge] + [len(moves)]
        for j in sorted({*ends[:2], random.choice(ends)}):
            route = _join(head + moves[j:], caught, domain) if j > i or len(head) > i else None
            if route and route.cost < best.cost:
                best = route
    return best.steps


def _draw(last: Step, following: Step, domain: Domain, random: Random) -> list[Step]:
    size = random.choice((following.start.size, random.choice(domain.sizes)))
    place = domain.nearest(last.to.ledge, last.to.x, size)
    step = place and random.choice(domain.tactics)(domain, place, random)
    useful = step and (step.diamonds or step.to.ledge != step.start.ledge)
    return [step] if step and useful and domain.can_make(step) else []


def _join(moves: list[Step], goal: int, domain: Domain, skip: bool = True) -> _Route | None:
    """The moves in turn, if they still catch all of `goal`. It may `skip` those with nothing to catch."""
    route, left = _Route(moves[:1], moves[:1]), goal & ~moves[0].diamonds
    for move in moves[1:]:
        if skip and move.diamonds and not move.diamonds & left and move.to.ledge == move.start.ledge:
            continue
        if (way := domain.way(route.steps[-1].to, move.start)) is None:
            return None
        route.moves.append(move)
        for step in (*way, move):
            route.steps.append(step)
            if not (left := left & ~step.diamonds):
                return route
    return None if left else route
