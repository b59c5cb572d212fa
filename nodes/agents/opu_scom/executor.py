"""Orders processing and achievement control (paper, IV.B and IV.C)."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from geofriends.msgs import orders as o
from geofriends.msgs.agent import Insight, Marker
from geofriends.msgs.game import Character, Level, Move, Rectangle, State
from geofriends.nodes.agents.body.braking import brake
from geofriends.nodes.agents.body.progress import Progress
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.nodes.agents.follower import Follower
from geofriends.sim import rules

from .body import squeezed_height, upright_for
from .markers import describe
from .task import Check, Task, Tuning
from .tasks import Resize, Slide, Squeeze, Steer, Tip, Wait, Wriggle

_MOVED, _MOVING = 3.0, 40.0  # px, and px/s
_ON_FLOOR = 15.0  # px; it may still be rocking
_CHECKS_SHOWN = 5
_DETOUR = 150.0  # px; worth a new plan, if it leads to a diamond that is already caught


class Job(NamedTuple):
    """A queued task, and the order that it came from."""

    task: Task
    order: o.Order
    corrective: bool


class TaskExecutor(Follower[o.Orders, Tuning]):
    name = "tasks"
    route_type = o.Orders
    parameter_type = Tuning

    def __init__(self, route: o.Orders, level: Level, character: Character, parameters: Tuning) -> None:
        super().__init__(route, level, character, parameters)
        if character != "rectangle":
            raise ValueError("orders are for the rectangle")
        for order in route.orders:
            if isinstance(order, o.Catch) and order.diamond >= len(level.diamonds):
                raise ValueError(f"no diamond {order.diamond}; the level has 0 to {len(level.diamonds) - 1}")
        self._upright = upright_for(level)
        self._orders = deque(route.orders)
        self._order: o.Order | None = None
        self._queue: deque[Job] = deque()
        self._began: int | None = None  # the frame on which the first job in the queue did
        self._corrections = 0
        self._checks: deque[dict[str, Any]] = deque(maxlen=_CHECKS_SHOWN)
        self._body, self._frame, self._progress = Rectangle(0, 0), 0, Progress(0)

    def step(self, state: State) -> Move:
        assert state.rectangle
        body = self._body = state.rectangle
        self._frame = state.frame
        while self._queue or self._take_order(state):
            task, order, _ = job = self._queue[0]
            if self._began is None:
                self._began, self._progress = state.frame, Progress(state.frame, _MOVED)
                task.begin(body, self.parameters)
            age = state.frame - self._began
            over = age >= task.duration or self._fell_off(order)
            move = None if over else task.act(body, age, self.parameters)
            if move and not self._is_blocked(body, task):
                return move
            self._queue.popleft()
            self._began = None
            if move:
                self._cancel(job)
            else:
                self._control(job, state)
        if not self.replan_reason:
            self.ask_for_plan("the orders have run out")
        return brake("rectangle", body.vx)

    def insight(self) -> Insight:
        body, task = self._body, self._queue[0].task if self._queue else None
        goal = task.goal() if task else {}
        dots = [(goal["x"], goal.get("y", body.y))] if "x" in goal else []
        tasks = [{"task": j.task.name, **j.task.goal(), "corrective": j.corrective} for j in self._queue]
        return Insight(
            signals={
                "velocity": body.vx,
                "target_velocity": task.target_velocity if task else 0.0,
                "height": body.height,
            },
            detail={
                "order": describe(self._order) if self._order and task else "",
                "orders_left": len(self._orders),
                "tasks": tasks,
                "checks": list(self._checks),
            },
            markers=[Marker("task", "dots", dots, size=6)] if dots else [],
        )

    def _take_order(self, state: State) -> bool:
        if not self._orders:
            return False
        order = self._order = self._orders.popleft()
        self._corrections = 0
        self._queue.extend(Job(task, order, False) for task in self._tasks(order))
        if isinstance(order, o.Catch) and state.caught[order.diamond]:
            task = self._queue[0].task
            if isinstance(task, Slide) and not task.speed and abs(task.x - self._body.x) > _DETOUR:
                self.ask_for_plan("a diamond was caught early")
        return True

    def _tasks(self, order: o.Order) -> list[Task]:
        """Each order's succession of tasks."""
        match order:
            case o.MoveTo(x):
                return [Slide(x)]
            case o.SpeedTo(x, speed):
                return [Slide(x, self.parameters.top_speed) if speed is None else Slide(x, speed, exact=True)]
            case o.Catch(diamond, x, y, speed, height):
                x = self.level.diamonds[diamond][0] if x is None else x
                if y is None:
                    return [Slide(x, min(speed, self.parameters.top_speed))]
                return [Steer(self._upright, x, y, False, height, self._landing(order))]
            case o.DropAt(x, y, hole, height, rest):
                under = self._upright.terrain.ledge_under(
                    x, self._body.y + (self._body.height if hole else 0)
                )
                depth = y or order.floor or (under.y if under else rules.FLOOR)
                aim, onto = x if rest is None else rest, None if hole else self._landing(order)
                fall = Steer(self._upright, aim, depth, y is None, height, onto)
                return [Slide(x, precision=0.4), Squeeze(x, squeezed_height(hole)), fall] if hole else [fall]
            case o.FallOver(x, _, speed, beyond):
                direction = math.copysign(1, x - self._body.x)
                run = Slide(x - direction * self._body.width / 2, speed)
                return [run, Tip(order, direction), Slide(x + direction * beyond)]
            case o.MorphUp(y) | o.MorphDown(y):
                return [Resize(top=y, floor=order.floor)]
            case o.Morph(height):
                return [Resize(height)]
            case o.NoAction(seconds):
                return [Wait(seconds)]

    def _landing(self, order: o.Order) -> Ledge | None:
        """The ledge on which the fall that this order is part of should end."""
        drop = next((later for later in (order, *self._orders) if isinstance(later, o.DropAt)), None)
        return self._upright.terrain.ledge_at(drop.x, drop.floor) if drop and drop.floor else None

    def _control(self, job: Job, state: State) -> None:
        """Tests a finished task's achievement, and puts the correction of a miss at the front."""
        for check in self._goals(job, state):
            self._record(job.task, check.goal, "achieved" if check.achieved else "missed")
            if check.achieved:
                continue
            miss = f"{job.task.name} missed its {check.goal}"
            if check.remedy and self._corrections < self.parameters.corrections:
                self._corrections += 1
                self.note(f"correction: {miss}, so {', '.join(map(describe, check.remedy))}")
                jobs = [Job(task, job.order, True) for order in check.remedy for task in self._tasks(order)]
                self._queue.extendleft(reversed(jobs))
            else:
                self._queue.clear()
                self.ask_for_plan(miss)
            return
        if isinstance(job.task, Wriggle):
            self.ask_for_plan("it has wriggled free")

    def _goals(self, job: Job, state: State) -> Iterator[Check]:
        body, order, last = self._body, job.order, not self._queue
        if order.floor is not None and (last or self._fell_off(order)):
            gap = min(abs(body.y + side / 2 - order.floor) for side in (body.height, body.width))
            yield Check("floor", gap < _ON_FLOOR)
        yield from job.task.checks(body, self.parameters)
        if isinstance(order, o.Catch) and last:
            x, y = self.level.diamonds[order.diamond]
            remedy: tuple[o.Order, ...] = ()
            if order.y is None and y < body.y - body.height / 2:
                remedy = (o.MoveTo(order.x or x), o.MorphUp(y + rules.DIAMOND_SIDE / 4))
            yield Check("diamond", state.caught[order.diamond], remedy)

    def _cancel(self, job: Job) -> None:
        """It goes on to the next task, but the orders may no longer fit, so it asks for new ones too."""
        self._record(job.task, "progress", "blocked")
        self.note(f"cancelled {job.task.name}: the rectangle is blocked")
        if isinstance(job.task, Resize | Steer | Tip):
            self.note("correction: it may be leaning or wedged, so it wriggles")
            self._queue.appendleft(Job(Wriggle(self._roomier_side()), o.NoAction(), True))
        else:
            self.ask_for_plan(f"{job.task.name} was blocked")

    def _fell_off(self, order: o.Order) -> bool:
        return order.floor is not None and self._body.y > order.floor and not isinstance(order, o.FallOver)

    def _is_blocked(self, body: Rectangle, task: Task) -> bool:
        self._progress.update(self._frame, (body.x, body.y / 2))  # a nudge moves its centre up and down
        if math.hypot(body.vx, body.vy) > _MOVING:
            self._progress.reset_stillness()
        return self._progress.still_frames > task.patience * self.parameters.blocked_frames

    def _record(self, task: Task, goal: str, outcome: str) -> None:
        self._checks.append({"frame": self._frame, "task": task.name, "goal": goal, "outcome": outcome})

    def _roomier_side(self) -> float:
        """Away from the nearest end of its ledge, be that a wall or a drop, or from a gap in it."""
        x, y = self._body.x, self._body.y
        ledge = self._upright.terrain.ledge_under(x, y)
        ends = [ledge.left, ledge.right, *(sum(gap) / 2 for gap in ledge.gaps)] if ledge else [x]
        return math.copysign(1, x - min(ends, key=lambda end: abs(end - x)))
