"""The marks on the timeline. Each says what came of something, and not what was only asked for."""

from collections.abc import Iterator
from typing import Any

from geofriends.msgs.agent import PLAN_DROPPED, PLAN_FAILED, Plan, Replan, Status
from geofriends.msgs.graph import Reply, Request
from geofriends.msgs.log.plans import takes_plan
from geofriends.msgs.message import node_name
from geofriends.msgs.wire import Packet
from geofriends.nodes.viewer.entries import Entry, fact

_CORRECTIONS = ("correction", "cancelled", "stuck")  # how a follower's note begins
_PACING = {"speed", "rate", "paused"}  # parameters that do not change a run
_MOST_OPEN = 1000  # requests; a node may never answer


def mark(kind: str, frame: int, text: str, agent: str = "", **more: object) -> Entry:
    return fact("Mark", agent, frame, kind=kind, text=text, **more)


class PlanMarks:
    """What became of one agent's requests for a plan, in one episode."""

    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._planner: str | None = None  # of the last plan that was played
        self._reason = ""  # of the last request
        self._failures: set[str] = set()  # which the controller's notes only repeat

    def add(self, message: Replan | Plan | Status, on_trial: bool = False) -> Iterator[Entry]:
        """A plan `on_trial` is for a change of parameters, whose refusal has a mark of its own."""
        match message:
            case Replan():
                self._reason = message.reason
            case Plan(failure=failure) if failure:
                self._failures = {f"{PLAN_FAILED}{failure}"}
                if not on_trial and failure.name != "done":
                    yield self._mark("failure", message.frame, f"{message.planner} found no plan: {failure}")
            case Status():
                if message.notes:
                    yield from self._noted(message)
                if message.follower:
                    self._planner = message.planner

    def _noted(self, status: Status) -> Iterator[Entry]:
        if takes_plan(status):
            planner = status.planner or "the shell"
            if self._planner not in (None, status.planner):
                yield self._mark("swap", status.frame, f"swap to {planner}")
            elif status.frame > 0:
                reason = f" ({self._reason})" if self._reason and status.planner else ""
                yield self._mark("replan", status.frame, f"new plan from {planner}{reason}")
        for note in status.notes:
            if note.startswith(_CORRECTIONS):
                yield self._mark("correction", status.frame, note)
            elif note.startswith((PLAN_FAILED, PLAN_DROPPED)) and note not in self._failures:
                yield self._mark("failure", status.frame, note)

    def _mark(self, kind: str, frame: int, text: str) -> Entry:
        return mark(kind, frame, text, self._agent)


class ChangeMarks:
    """Changes of parameters, once their node has made or refused them."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, dict[str, Any]]] = {}  # by request: the node, and the values

    def is_changing(self, node: str) -> bool:
        return any(name == node for name, _ in self._open.values())

    def forget(self, node: str) -> None:
        self._open = {key: change for key, change in self._open.items() if change[0] != node}

    def add(self, packet: Packet, frame: int) -> Iterator[Entry]:
        match message := packet.message:
            case Request() if (values := changes_in(message)) and len(self._open) < _MOST_OPEN:
                self._open[message.id] = packet.topic.removesuffix("/request"), values
            case Reply() if message.id in self._open:
                _, values = self._open.pop(message.id)
                node = node_name(packet.header.sender)
                shown = ", ".join(f"{name} to {value}" for name, value in values.items())
                if message.error is not None:
                    yield mark("refusal", frame, f"{node} refused to set {shown}: {message.error}")
                elif not _PACING.issuperset(values):
                    yield mark("change", frame, f"{node} set {shown}")


def changes_in(request: Request) -> dict[str, Any]:
    arguments = request.arguments
    if request.service == "set_parameter":
        return {str(arguments.get("name")): arguments.get("value")}
    values = arguments.get("values") if request.service == "set_parameters_atomically" else None
    return values if isinstance(values, dict) else {}
