"""The picture of the plan that a controller says it is playing."""

from geofriends.msgs.agent import PLAN_TAKEN, Markers, Plan, Status
from geofriends.msgs.message import Message

_KEPT = 8  # pictures of plans that the controller may yet take


class PictureInForce:
    """Follows one agent through one episode. Live, a status may arrive before the plan that it names."""

    def __init__(self) -> None:
        self._pictures: list[Markers] = []
        self._unpaired: Markers | None = None  # a planner sends each just before its plan
        self._taking: Status | None = None  # the first status of the plan in force

    def add(self, message: Markers | Plan | Status) -> None:
        match message:
            case Markers():
                self._unpaired = message
                self._keep(message)
            case Plan():
                picture, self._unpaired = self._unpaired, None
                is_paired = picture and plan_name(picture) == plan_name(message)
                if is_paired and not message.route:
                    self._pictures = [each for each in self._pictures if each is not picture]
                elif message.route and not is_paired:
                    self._keep(Markers(frame=message.frame, planner=message.planner, header=message.header))
            case Status():
                before = self._taking
                is_same = before and (plan_name(before), before.follower) == (
                    plan_name(message),
                    message.follower,
                )
                if takes_plan(message) or not is_same:
                    self._taking = message

    def at(self, frame: int) -> Markers | None:
        """A controller that has said nothing is held to take each plan that has a route."""
        if (status := self._taking) is None:
            fitting = [each for each in self._pictures if each.frame < max(1, frame)]
        else:
            named = (
                each for each in self._pictures if status.follower and plan_name(each) == plan_name(status)
            )
            fitting = [each for each in named if _sent(each) <= _sent(status)]
        return fitting[-1] if fitting else None

    def _keep(self, picture: Markers) -> None:
        in_force = self.at(picture.frame)
        older = [each for each in self._pictures[:-_KEPT] if each is in_force]
        self._pictures = [*older, *self._pictures[-_KEPT:], picture]


def takes_plan(status: Status) -> bool:
    """Two plans may have the same planner and frame, and then only the note tells of the second."""
    return any(note.startswith(PLAN_TAKEN) for note in status.notes)


def plan_name(message: Markers | Plan | Status) -> tuple[str, int]:
    """How a status refers to a plan."""
    return message.planner, message.plan_frame if isinstance(message, Status) else message.frame


def _sent(message: Message) -> int:
    return message.header.time_ns if message.header else 0
