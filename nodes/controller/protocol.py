"""The controller's side of its protocol with the planner. docs/architecture.md has the sequence diagram."""

import math
from enum import Enum, auto

from geofriends.msgs.game import CHARACTERS, State

_FIRST_BACKOFF, _LONGEST_BACKOFF = 25, 800  # frames between requests; it doubles while they bring nothing
_TRIES = 2  # from one place: each request has its own seed, so a random search gets a second chance
_SAME_PLACE = 8.0  # px
_CREEP = 10.0  # px/s: braking leaves a character drifting more slowly than this


class Phase(Enum):
    NO_PLANNER = auto()  # a plan can still come from the shell or a log
    READY = auto()  # a planner is there, and no request is open
    HOLDING = auto()  # a request is open, and the action waits for its answer, which stops a lockstep clock
    OVERTAKEN = auto()  # a request is open, but the clock did not wait, so the controller plays on


class Protocol:
    def __init__(self) -> None:
        self.phase = Phase.NO_PLANNER
        self._planner: str | None = None
        self.begin_episode()

    def begin_episode(self) -> None:
        self.answered()
        self._asked_at, self._next_request, self._backoff = 0, 0, _FIRST_BACKOFF
        self._asked_from: State | None = None
        self._dead_ends: list[State] = []  # the states from which a request brought no plan

    def planner_offered(self, planner: str) -> None:
        self._planner, self._dead_ends = planner, []
        if self.phase is Phase.NO_PLANNER:
            self.phase = Phase.READY

    def node_left(self, node: str) -> None:
        if node == self._planner:
            self._planner, self.phase = None, Phase.NO_PLANNER

    def saw(self, state: State) -> None:
        """A dead end moves along with a character that only drifts."""
        bodies = filter(None, (state.circle, state.rectangle))
        if self._dead_ends and all(math.hypot(body.vx, body.vy) < _CREEP for body in bodies):
            self._dead_ends = [state if _are_alike(state, other) else other for other in self._dead_ends]

    def may_ask(self, state: State) -> bool:
        is_due = self.phase is Phase.READY and state.frame >= self._next_request
        return is_due and sum(_are_alike(state, other) for other in self._dead_ends) < _TRIES

    def asked(self, state: State) -> None:
        self.phase, self._asked_from = Phase.HOLDING, state
        self._asked_at, self._next_request = state.frame, state.frame + self._backoff

    def clock_ran_on(self) -> None:
        self.phase = Phase.OVERTAKEN

    def is_superseded(self, frame: int) -> bool:
        """Whether a plan for this frame answers an earlier request than the open one."""
        return self.phase in (Phase.HOLDING, Phase.OVERTAKEN) and frame < self._asked_at

    def answered(self) -> None:
        self.phase = Phase.NO_PLANNER if self._planner is None else Phase.READY

    def plan_taken(self) -> None:
        self._backoff, self._asked_from = _FIRST_BACKOFF, None

    def plan_failed(self) -> None:
        self._backoff = min(2 * self._backoff, _LONGEST_BACKOFF)
        if self._asked_from:
            self._dead_ends.append(self._asked_from)
            self._asked_from = None

    def plan_was_stale(self) -> None:
        self._next_request = 0


def _are_alike(state: State, other: State) -> bool:
    """Whether they set a planner the same problem. The other character counts, since it can open a way."""
    bodies = ((state.body(who), other.body(who)) for who in CHARACTERS if state.has(who) and other.has(who))
    return state.caught == other.caught and all(
        math.dist((a.x, a.y), (b.x, b.y)) < _SAME_PLACE for a, b in bodies
    )
