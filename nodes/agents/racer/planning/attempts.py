"""The plans that a run has had, so that one that has failed is not made again, and planning has an end."""

import math
from collections.abc import Hashable
from functools import lru_cache

from geofriends.msgs.game import Circle
from geofriends.msgs.value_table import MAX_DIAMONDS
from geofriends.nodes.agents.planner import Problem
from geofriends.nodes.agents.racer.control.follower import DEAD_END, NO_PROGRESS

_BUDGET = 2.0  # of a run, in MDPs of the usual work, for each batch of diamonds
_OVERHEAD = 0.05  # of a plan, in the same unit


class Attempts:
    """Those before this problem's frame. Work is counted, and not timed, so that runs can be repeated."""

    def __init__(self, problem: Problem, settings: Hashable) -> None:
        level, state, body = problem.level, problem.state, problem.body
        made = _made_in((level.seed, level.episode, level.obstacles, level.diamonds, problem.role, settings))
        made[:] = [each for each in made if each[0] < state.frame]
        half = body.radius if isinstance(body, Circle) else body.height / 2
        # A plan covers all of its ledge, but only a later one covers being upside down, and at one height.
        situation = state.caught, round(body.y + half), round(half), state.frame > 0
        self.has_failed = problem.reason in (DEAD_END, NO_PROGRESS) and any(
            earlier == situation for _, earlier, _ in made
        )
        self._made, self._now = made, (state.frame, situation)
        self._budget = _BUDGET * math.ceil(len(level.diamonds) / MAX_DIAMONDS)

    @property
    def share(self) -> float:
        """Of an MDP's usual work, for the next one. It leaves as much for later plans, or is 0 at the end."""
        left = self._budget - sum(work for _, _, work in self._made)
        return min(left / 2, 1.0) if left > 2 * _OVERHEAD else 0.0

    def add(self, work: float) -> None:
        self._made.append((*self._now, work + _OVERHEAD))


@lru_cache(4)
def _made_in(run: Hashable) -> list[tuple[int, Hashable, float]]:
    """The frame, situation and work of each plan."""
    return []
