"""Scripted partners who play as people do: late, imprecise, one thing at a time, and by a plan of their own.

Each plays either character, and ignores requests. They know five things: to fetch a diamond along a floor,
to lift the circle under a diamond or beside a shelf, to ferry it, and to run over it at a step.

gf launch both --level 5 --planner racer+benchmarks/strangers.py:Stubborn
"""

import math
import random
from collections import deque
from typing import Literal, NamedTuple

from msgspec.structs import replace

from geofriends.msgs.game import Character, Level, Move, Point, State
from geofriends.nodes.agents import Follower, Insight, Planner, Problem, Route
from geofriends.sim import Game, rules

LATE = 25  # frames
FLAT, TALL = 56, 185  # px


class Habit(Route, tag="habit"):
    order: Literal["left", "right", "near"]  # in which it takes diamonds
    error: float  # px by which it may miss a mark
    is_picky: bool  # it gets on, grows or jumps only at its own mark
    stays_tall: bool  # after the circle has jumped
    hop_speed: float  # px/s at which the circle jumps onto the rectangle
    pause: int  # frames that it thinks before each new thing
    rides: bool = True  # or else the circle only brakes once it is on, and the rectangle leaves without it


class Task(NamedTuple):
    kind: Literal["circle", "rectangle", "lift", "boost"]  # the first two are errands
    x: float
    diamond: Point
    way: int = 0  # in which the circle leaves the rectangle, or the rectangle runs


def support(level: Level, who: Character, x: float, y: float) -> tuple[float, float, float]:
    """The top, left and right of the ledge under a point."""
    under = [box for box in level.obstacles_for(who) if box.x <= x <= box.right and box.y >= y]
    return min([(box.y, box.x, box.right) for box in under] + [(rules.FLOOR, rules.LEFT, rules.RIGHT)])


def is_walled_off(level: Level, who: Character, body, diamond: Point) -> bool:
    (low, high), y = sorted((body.x, diamond[0])), diamond[1]
    walls = (box for box in level.obstacles_for(who) if box.x < high and box.right > low)
    walls = (box for box in walls if not box.x < body.x < box.right)
    return any(box.y < y and box.bottom > y - (who == "circle") * 45 for box in walls)


def task_for(level: Level, state: State, diamond: Point) -> Task:
    circle, box, (x, y) = state.circle, state.rectangle, diamond
    floor, ground = (
        support(level, "rectangle", box.x, box.y)[0],
        support(level, "circle", circle.x, circle.y)[0],
    )
    ground = min(ground, floor) if abs(circle.x - box.x) < 100 and circle.y < box.y else ground  # it rides
    (shelf, left, right), (ledge, near, far) = (support(level, who, x, y) for who in ("circle", "rectangle"))
    is_for_box = (
        ledge - y < 200 and floor - ledge < 150 and not is_walled_off(level, "rectangle", box, diamond)
    )
    is_over_pit = (
        floor < 700 and support(level, "circle", (circle.x + x) / 2, circle.y)[0] > max(shelf, floor) + 330
    )
    is_for_circle = shelf - y < 400 and abs(ground - shelf) < 280 and not is_over_pit
    if is_for_circle and not is_walled_off(level, "circle", circle, diamond):
        return Task("circle", x, diamond)
    if not is_for_box and (floor - shelf > 330 or is_over_pit):
        way = 1 if box.x < (left + right) / 2 else -1
        x = (left if way > 0 else right) - 95 * way
        (ledge, near, far), lift = support(level, "rectangle", x, shelf), Task("lift", x, diamond, way)
    else:
        lift = Task("rectangle" if is_for_box else "lift", x, diamond)
    if 50 < floor - ledge < 150:
        return Task("boost", near, diamond, 1) if box.x < near else Task("boost", far, diamond, -1)
    return lift


class Stranger(Follower):
    """It sees each state a quarter of a second late, and supposes that both have kept their speeds since."""

    route_type, start_tolerance = Habit, math.inf

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.seen, self.random = deque(maxlen=LATE + 1), random.Random(f"{self.level.seed} {self.role}")
        self.task, self.error, self.thinking, self.doing = None, 0.0, 0, ""
        self.pushes = deque([0] * LATE, maxlen=LATE)  # its own, which it has not yet seen act
        self.backing = 0, 0  # the frame until which the circle backs off for a run-up, and the way
        self.settled = self.still = self.charging = self.rested = 0  # frames

    def step(self, state: State) -> Move:
        self.seen.append(state)
        state = self.seen[0]
        gain = sum(self.pushes) * (1.45 if self.role == "circle" else 1.7 if self.settled == 0 else 1.0) * 0.8
        for who in ("circle", "rectangle"):
            body, own = state.body(who), gain * (who == self.role)
            x = body.x + (body.vx + own / 2) * LATE * rules.DT
            state = replace(state, **{who: replace(body, x=x, vx=body.vx + own)})
        circle, box = state.circle, state.rectangle
        self.floor = support(self.level, "rectangle", box.x, box.y)[0]
        self.height = box.height if abs(box.y + box.height / 2 - self.floor) < 8 else box.width
        self.gap = box.y - self.height / 2 - circle.y - circle.radius
        self.is_over = self.gap > -8 and abs(circle.x - box.x) < 5000 / self.height + 15
        self.settled = (self.settled + 1) * (self.is_over and self.gap < 8)
        self.still = (self.still + 1) * (abs(self.seen[0].rectangle.vx) < 12)
        if state.frame % 10 == 0:
            self.choose(state)
        self.thinking -= 1
        move = "none"
        if self.task and len(self.seen) > LATE and (self.thinking <= 0 or self.is_over):
            move = (self.as_circle if self.role == "circle" else self.as_rectangle)(circle, box, self.task)
        self.pushes.append(move.endswith("right") - move.endswith("left"))
        return move

    def choose(self, state: State) -> None:
        """Lifts come first, since an errand may be one way. Nothing is chosen while the circle flies."""
        circle = state.circle
        is_standing = support(self.level, "circle", circle.x, circle.y)[0] - circle.y < circle.radius + 5
        if self.task and not (is_standing or self.settled):
            return
        left = [point for point, caught in zip(self.level.diamonds, state.caught, strict=True) if not caught]
        ranks = {"lift": 0, self.role: 1, "boost": 2}
        start = self.level.starts[self.role][0]
        place = {"left": lambda x: x, "right": lambda x: -x, "near": lambda x: abs(x - start)}[
            self.route.order
        ]
        tasks = [task_for(self.level, state, diamond) for diamond in left]
        task = min(tasks, key=lambda each: (ranks.get(each.kind, 3), place(each.x)), default=None)
        if task != self.task:
            self.task, self.thinking, self.doing = task, self.route.pause, ""
            self.error = self.random.uniform(-1, 1) * self.route.error

    def push(self, wanted: float, vx: float, slack: float = 6.0) -> Move:
        verb = "roll" if self.role == "circle" else "move"
        return "none" if abs(wanted - vx) < slack else f"{verb}_{'right' if wanted > vx else 'left'}"

    def go(self, body, x: float, fastest: float = 150.0) -> Move:
        ahead = x - body.x
        return self.push(math.copysign(min(math.sqrt(120 * max(abs(ahead) - 8, 0)), fastest), ahead), body.vx)

    def as_rectangle(self, circle, box, task: Task) -> Move:
        mark, flatten = task.x + self.error, "morph_down" if self.height > FLAT else None
        if task.kind == "boost":
            return self.run_up(circle, box, task) or flatten or "none"
        self.charging = 0
        if task.kind == "rectangle":
            is_under = abs(box.x - task.x) < 30 and self.floor - task.diamond[1] > 70
            return "morph_up" if is_under else flatten or self.go(box, task.x)
        if task.kind == "circle":
            return flatten or self.push(0, box.vx)
        is_there, is_calm = abs(box.x - mark) < 20, abs(box.vx) < 15 and abs(circle.x - box.x) < 20
        if self.settled > 60 and is_there and is_calm and not self.doing:
            self.doing = "lift"
        elif not self.is_over or (self.gap > 30 and not self.route.stays_tall):
            self.doing = ""
        if self.doing:
            return "morph_up"
        if self.is_over and (self.route.rides or is_there):
            if self.settled < 30 or is_there:
                return flatten or self.push(0, box.vx)
            return flatten or (
                self.go(box, mark, 70) if abs(circle.x - box.x) < 35 else self.push(circle.vx, box.vx)
            )
        ground, left, right = support(self.level, "circle", circle.x, circle.y)
        if ground == self.floor:  # it stays where the circle can get to it
            mark = min(max(mark, left), right - 60 * (right < rules.RIGHT))
        return flatten or self.go(box, mark)

    def run_up(self, circle, box, task: Task) -> Move | None:
        start = task.x - task.way * 350 + self.error
        is_ready = abs(circle.x - task.x) < 90 and abs(circle.vx) < 20 and abs(box.x - start) < 40
        self.charging = (self.charging + 1) % 700 if self.charging or (is_ready and self.still) else 0
        if not self.charging:
            return None if self.height > FLAT and abs(box.vy) < 5 and self.still else self.go(box, start)
        return "morph_up" if self.charging < 52 else self.push(280 * task.way, box.vx)

    def as_circle(self, circle, box, task: Task) -> Move:
        self.rested += 1
        if self.backing[0] > self.seen[-1].frame:
            return self.push(self.backing[1] * 90, circle.vx)
        if self.doing == "leap" and (self.rested < 40 or self.gap > 8):
            jumps = self.rested == (30 if task.way else 1)
            return "jump" if jumps else self.push(task.way * 150, circle.vx) if task.way else "none"
        self.doing = ""
        if task.kind == "boost":
            is_borne = abs(box.x - circle.x) < 40 and box.y < circle.y - 50 and self.still > 60
            return self.jump() if is_borne else self.walk(circle, box, task.x - task.way * 40)
        if task.kind == "circle":
            is_under = abs(circle.x + circle.vx - task.x) < 25 and circle.y - task.diamond[1] > 60
            return self.jump() if is_under else self.walk(circle, box, task.x)
        if task.kind == "rectangle":
            return self.push(0, circle.vx)
        is_there = abs(box.x - task.x) < 70 or not self.route.is_picky
        if self.is_over:
            if self.height > TALL and self.settled > 70 and self.still > 30 and is_there:
                self.doing, self.rested = "leap", 0
            if not self.route.rides and self.settled:
                return self.push(0, circle.vx)
            return self.push(box.vx + max(-50, min(50, 1.5 * (box.x - circle.x))), circle.vx)
        side = math.copysign(1, circle.x - box.x) if 330 < box.x < 950 else math.copysign(1, 640 - box.x)
        is_stranded = support(self.level, "circle", task.x, circle.y)[0] > self.floor + 100
        if (
            self.height > FLAT
            or self.still < 30
            or not (is_there or is_stranded or abs(box.x - circle.x) < 280)
        ):
            return self.push(0, circle.vx) if is_stranded else self.walk(circle, box, task.x + side * 260)
        if 20 < circle.y + circle.radius - self.floor < 150:
            return self.walk(circle, box, box.x)
        if abs(self.seen[0].circle.vy) > 40:
            return self.push(0, circle.vx)
        side, seconds = math.copysign(1, circle.x - box.x), self.flight_seconds(circle, box)
        speed = self.route.hop_speed * 2.8 / seconds
        off = abs(circle.x - box.x) + self.error / 2 + seconds * circle.vx * side
        if abs(off) < 15 and abs(circle.x - box.x) > 150:
            return self.jump()
        if off < 0 or abs(circle.x - box.x) < 150:
            self.backing = self.seen[-1].frame + 90, side
        return self.push(-side * speed, circle.vx)

    def flight_seconds(self, circle, box) -> float:
        """Of a jump onto the rectangle, which a roof cuts short."""
        roofs = [each.bottom for each in self.level.obstacles_for("circle") if each.x < box.x < each.right]
        room = circle.y - circle.radius - max([rules.TOP, *(y for y in roofs if y < circle.y)])
        return 2.8 if room > 320 else 1.3

    def jump(self) -> Move:
        if self.rested < 60:
            return "none"
        self.rested = 0
        return "jump"

    def walk(self, circle, box, x: float) -> Move:
        """It jumps over a rectangle or a step that is in the way."""
        way = math.copysign(1, x - circle.x)
        is_box_ahead = (
            0 < (box.x - circle.x) * way < min(230, abs(x - circle.x)) and abs(box.y - circle.y) < 80
        )
        ahead = support(self.level, "circle", circle.x + way * 120, circle.y - 150)[0]
        is_blocked = is_box_ahead or (ahead < circle.y + 20 and abs(x - circle.x) > 120)
        if is_blocked and self.rested >= 60 and abs(circle.vy) < 40 and circle.vx * way > 25:
            return self.jump()
        if is_blocked and self.rested > 300 and abs(self.seen[0].circle.vx) < 10:
            self.backing, self.rested = (self.seen[-1].frame + 90, -way), 100
        return self.go(circle, x)

    def insight(self) -> Insight:
        return Insight(detail={"task": str(self.task)})


class _Scripted(Planner):
    follower = Stranger

    def plan(self, problem: Problem) -> Habit:
        return HABITS[type(self).__name__]


class Steady(_Scripted):
    """Works from left to right, and takes any lift that it is offered."""


class Stubborn(_Scripted):
    """Works from right to left, only ever at its own mark, and stays tall under a falling circle."""


class Sloppy(_Scripted):
    """Takes the nearest diamond first, thinks for over a second, and misses marks by up to 35 px."""


class Stiff(_Scripted):
    """Neither rides nor carries: the two must meet afresh for each lift."""


HABITS = {
    "Steady": Habit("left", 15, is_picky=False, stays_tall=False, hop_speed=65, pause=30),
    "Stubborn": Habit("right", 20, is_picky=True, stays_tall=True, hop_speed=60, pause=50),
    "Sloppy": Habit("near", 35, is_picky=False, stays_tall=True, hop_speed=80, pause=130),
    "Stiff": Habit("left", 10, is_picky=True, stays_tall=False, hop_speed=55, pause=60, rides=False),
}


def play_together(level: Level, circle: Habit, rectangle: Habit) -> State:
    """Two scripts in the simulator, with no graph. Gives the last state."""
    game = Game(level, delay=rules.ACTION_DELAY)
    players = [
        Stranger(each, game.level, who, None) for each, who in ((circle, "circle"), (rectangle, "rectangle"))
    ]
    while not game.state.over:
        game.step(*(player.step(game.state) for player in players))
    return game.state
