"""Which plan a controller was playing at a point in a log."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from geofriends.msgs.agent import PLAN_DROPPED, PLAN_FAILED, Marker, Markers, Plan, Status
from geofriends.msgs.game import Level, State
from geofriends.msgs.log.markers import PictureInForce, plan_name, takes_plan
from geofriends.msgs.message import Message

Setback = Literal["failed", "dropped"]


class PlanInForce:
    """Follows one agent. Its statuses say which plan it took; without them, it took each with a route."""

    def __init__(self) -> None:
        self._plan: Plan | None = None
        self._offered: Plan | None = None
        self._untaken: dict[tuple[str, int], Plan] = {}  # in real time, a log may run ahead of the controller
        self._states: list[State] = []

    def add(self, message: Message) -> None:
        match message:
            case Level():
                self._plan, self._states = None, []
            case State():
                self._states.append(replace(message, header=None))
            case Plan(route=dict()):
                self._offered = self._untaken[plan_name(message)] = message
            case Status():
                self._on_status(message)

    def _on_status(self, status: Status) -> None:
        name = (status.planner, status.plan_frame) if status.follower else None
        if name and (plan := self._untaken.get(name)) and plan.episode in (0, status.episode):
            self._plan = self._untaken.pop(name)
            self._offered = None if plan is self._offered else self._offered
            self._states = [state for state in self._states if state.frame >= status.frame]
        elif self._plan and PLAN_DROPPED in status.notes:
            self._offered = None

    def under_way(self) -> Plan | None:
        """With the states that it has played, from which a controller can catch up."""
        if (plan := self._offered or self._plan) is None:
            return None
        played = tuple(s for s in self._states if s.frame >= plan.frame and s.episode == plan.episode)
        return replace(plan, played=played, start=None) if played else plan


@dataclass(frozen=True, eq=False)
class Stint:
    """From `frame` on, the controller played a plan of `planner`, or no plan if that is empty."""

    frame: int = 0
    planner: str = ""
    markers: list[Marker] = field(default_factory=list)


class PlanHistory:
    """What one agent played in one episode, and which plans came to nothing."""

    def __init__(self) -> None:
        self.stints: list[Stint] = []
        self.setbacks: list[tuple[int, Setback]] = []  # each with its frame
        self.statuses: list[Status] = []
        self.failed_search: Stint | None = None  # the last one, which was never played
        self._picture = PictureInForce()
        self._drawn: Markers | None = None
        self._announced = Markers()  # a planner publishes a plan's markers just before the plan

    def add(self, message: Message) -> None:
        if isinstance(message, Markers | Plan | Status):
            self._picture.add(message)
        match message:
            case Markers():
                self._announced = message
            case Plan():
                self._on_plan(message)
            case Status():
                self._on_status(message)

    def stint_at(self, frame: int) -> Stint:
        index = bisect_right(self.stints, frame, key=lambda stint: stint.frame)
        return self.stints[index - 1] if index else Stint()

    def status_at(self, frame: int) -> Status:
        index = bisect_right(self.statuses, frame, key=lambda status: status.frame)
        return self.statuses[index - 1] if index else Status()

    def _on_plan(self, plan: Plan) -> None:
        announced, self._announced = self._announced, Markers()
        markers = announced.markers if plan_name(announced) == plan_name(plan) else []
        stint = Stint(plan.frame, plan.planner or "the shell", markers)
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
        planner = (status.planner or "the shell") if status.follower else ""
        drawn, self._drawn = self._drawn, self._picture.at(status.frame)
        if takes_plan(status) or planner != self.stint_at(status.frame).planner or drawn is not self._drawn:
            self.stints.append(Stint(status.frame, planner, self._drawn.markers if self._drawn else []))
