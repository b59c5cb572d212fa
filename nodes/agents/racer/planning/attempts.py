"""The plans that a run has had, so that one that has failed is not made again, and planning has an end."""

import math
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from geofriends.msgs.game import Circle
from geofriends.msgs.value_table import MAX_DIAMONDS
from geofriends.nodes.agents.planner import Problem
from geofriends.nodes.agents.racer.control.follower import DEAD_END, NO_PROGRESS

_BUDGET = 2.0  # of a run, in MDPs of the usual work, for each batch of diamonds
_OVERHEAD = 0.05  # of a plan, in the same unit
_RUNS = 4


class _Attempt(NamedTuple):
    frame: int
    situation: Hashable
    work: float


class Attempts:
    """Those before this problem's frame. Work is counted, and not timed, so that runs can be repeated."""

    def __init__(self, problem: Problem, settings: Hashable) -> None:
        level, body = problem.level, problem.body
        self._problem = problem
        self._made = _made_in(
            (level.seed, level.episode, level.obstacles, level.diamonds, problem.role, settings)
        )
        self._made[:] = [each for each in self._made if each.frame < problem.state.frame]
        half_height = body.radius if isinstance(body, Circle) else body.height / 2
        # A plan covers all of its ledge, but only a later one covers being upside down, and at one height.
        self._situation = (
            problem.state.caught,
            round(body.y + half_height),
            round(half_height),
            problem.state.frame > 0,
        )

    @property
    def has_failed(self) -> bool:
        """Whether the follower has given up on a plan that was made from here."""
        is_given_up = self._problem.reason in (DEAD_END, NO_PROGRESS)
        return is_given_up and any(each.situation == self._situation for each in self._made)

    @property
    def share(self) -> float:
        """Of an MDP's usual work, for the next one. It leaves as much for later plans, or is 0 at the end."""
        batches = math.ceil(len(self._problem.level.diamonds) / MAX_DIAMONDS)
        left = _BUDGET * batches - sum(each.work for each in self._made)
        return min(left / 2, 1.0) if left > 2 * _OVERHEAD else 0.0

    def add(self, work: float) -> None:
        self._made.append(_Attempt(self._problem.state.frame, self._situation, work + _OVERHEAD))


@lru_cache(_RUNS)
def _made_in(run: Hashable) -> list[_Attempt]:
    return []
