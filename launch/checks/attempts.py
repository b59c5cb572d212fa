"""Lets racer play a level for only as long as there is something to learn about its diamonds."""

import contextlib
import logging
from collections.abc import Iterator, Set
from typing import NamedTuple

from geofriends.launch.graph.runs import local_graph
from geofriends.msgs import topics
from geofriends.msgs.agent import Plan
from geofriends.msgs.game import Level, State, role_of
from geofriends.sim.rules import FRAMES_PER_SECOND

PATIENCE = 60  # game seconds without a catch
_FAILED_PLANS = 2  # in a row; one alone may be due to an awkward moment, such as a bounce
_PLANNING_SECONDS = 600  # so that a busy machine does not end hours of work


class Attempt(NamedTuple):
    missed: frozenset[int]  # of the diamonds that were wanted
    ending: str  # why the run stopped, if any was missed


class _Referee:
    def __init__(self, wanted: Set[int]) -> None:
        self.missed, self.ending = frozenset(wanted), ""
        self._caught: tuple[bool, ...] = ()
        self._caught_at = self._failed_plans = 0

    def on_state(self, state: State) -> None:
        if state.caught != self._caught:
            self._caught, self._caught_at, self._failed_plans = state.caught, state.frame, 0
            self.missed = frozenset(index for index in self.missed if not state.caught[index])
        if state.over:
            self.ending = "the time limit ran out"
        elif state.frame - self._caught_at >= PATIENCE * FRAMES_PER_SECOND:
            self.ending = f"it caught nothing for {PATIENCE} s"

    def on_plan(self, plan: Plan) -> None:
        self._failed_plans = self._failed_plans + 1 if plan.failure else 0
        if self._failed_plans >= _FAILED_PLANS:
            self.ending = "it found no route"

    def has_seen_enough(self) -> bool:
        return bool(self.ending or not self.missed)


def attempt(world: str, level: Level, wanted: Set[int], seed: int = 0) -> Attempt:
    """Plays a level of the file `world`, as `gf bench` would, until the `wanted` diamonds are caught."""
    role, referee = role_of(level.starts), _Referee(wanted)
    graph = local_graph(world, level.number, {role: "racer"}, seed, planner={"timeout": _PLANNING_SECONDS})
    graph.listen(topics.STATE, referee.on_state)
    graph.listen(topics.PLAN.under(role), referee.on_plan)
    with _silenced(graph.hosts[f"/{role}/controller"].node.log):  # it warns of each failed plan
        graph.run(until=referee.has_seen_enough)
    return Attempt(referee.missed, referee.ending if referee.missed else "")


@contextlib.contextmanager
def _silenced(log: logging.Logger) -> Iterator[None]:
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled
