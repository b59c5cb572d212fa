"""Which plan a controller is playing. The viewer, the pictures and the player all learn it here."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from geofriends.msgs.agent import PLAN_DROPPED, PLAN_FAILED, PLAN_TAKEN, Marker, Markers, Plan, Status

Setback = Literal["failed", "dropped"]
_KEPT = 8  # plans that the controller may yet take


@dataclass(eq=False)
class Proposal:
    """A plan and the markers that its planner sent just before it. Either may be missing."""

    name: tuple[str, int]
    time_ns: int
    markers: list[Marker]
    plan: Plan | None


@dataclass(frozen=True, eq=False)
class Stint:
    """From `frame` on, the controller played a plan of `planner`, or no plan if that is empty."""

    frame: int = 0
    planner: str = ""
    markers: list[Marker] = field(default_factory=list)


class PlanInForce:
    """Follows one agent. Its statuses say which plan it took; without them, it took each with a route."""

    def __init__(self) -> None:
        self.proposals: list[Proposal] = []
        self.current: Proposal | None = None
        self.taking: Status | None = None  # the first status of the current plan

    def add(self, message: Markers | Plan | Status) -> None:
        """Live, a status may arrive before the plan that it names, or long after later ones."""
        name, last, before = _name(message), self.proposals[-1] if self.proposals else None, self.taking
        if isinstance(message, Status):
            if (
                takes_plan(message)
                or not before
                or (name, message.follower) != (_name(before), before.follower)
            ):
                self.taking = message
        elif isinstance(message, Plan) and last and last.name == name and not last.plan:
            last.plan = message
        else:
            markers, plan = ([], message) if isinstance(message, Plan) else (message.markers, None)
            older = [each for each in self.proposals[:-_KEPT] if each is self.current]
            self.proposals = [*older, *self.proposals[-_KEPT:], Proposal(name, _sent(message), markers, plan)]
        self.current = next(filter(self._may_be_current, reversed(self.proposals)), None)

    def _may_be_current(self, proposal: Proposal) -> bool:
        if proposal.plan and not proposal.plan.route:
            return False
        if not (status := self.taking):
            return True
        return bool(status.follower) and proposal.name == _name(status) and proposal.time_ns <= _sent(status)


class PlanHistory:
    """What one agent played in one episode, and which plans came to nothing."""

    def __init__(self) -> None:
        self.stints: list[Stint] = []
        self.setbacks: list[tuple[int, Setback]] = []  # each with its frame
        self.statuses: list[Status] = []
        self.failed_search: Stint | None = None  # the last one, which was never played
        self._in_force = PlanInForce()
        self._played: Proposal | None = None

    def add(self, message: Markers | Plan | Status) -> None:
        self._in_force.add(message)
        if isinstance(message, Plan):
            self._on_plan(message)
        elif isinstance(message, Status):
            self._on_status(message)

    def stint_at(self, frame: int) -> Stint:
        index = bisect_right(self.stints, frame, key=lambda stint: stint.frame)
        return self.stints[index - 1] if index else Stint()

    def status_at(self, frame: int) -> Status:
        index = bisect_right(self.statuses, frame, key=lambda status: status.frame)
        return self.statuses[index - 1] if index else Status()

    def _on_plan(self, plan: Plan) -> None:
        stint = Stint(plan.frame, plan.planner or "the shell", self._in_force.proposals[-1].markers)
        if plan.route is None:
            self.failed_search = stint
        if not self.statuses and plan.route is None:
            self.setbacks.append((plan.frame, "failed"))
        elif not self.statuses:
            self.stints.append(stint)

    def _on_status(self, status: Status) -> None:
        if not self.statuses:  # from here on there is no need to guess
            self.stints, self.setbacks = [], []
        self.statuses.append(replace(status, header=None, signals={}, detail={}))
        for note in status.notes:
            if note == PLAN_DROPPED or note.startswith(PLAN_FAILED):
                self.setbacks.append((status.frame, "dropped" if note == PLAN_DROPPED else "failed"))
        before, self._played = self._played, self._in_force.current
        if status is self._in_force.taking or self._played is not before:
            planner = (status.planner or "the shell") if status.follower else ""
            self.stints.append(Stint(status.frame, planner, self._played.markers if self._played else []))


def takes_plan(status: Status) -> bool:
    """Two plans may have the same planner and frame, and then only the note tells of the second."""
    return any(note.startswith(PLAN_TAKEN) for note in status.notes)


def _name(message: Markers | Plan | Status) -> tuple[str, int]:
    """How a status refers to a plan."""
    return message.planner, message.plan_frame if isinstance(message, Status) else message.frame


def _sent(message: Markers | Plan | Status) -> int:
    return message.header.time_ns if message.header else 0
