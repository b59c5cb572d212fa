"""Turns the official game's sensors into the level and the states that the simulator would publish."""

import math
from collections import Counter
from typing import Literal

from geofriends.launch.entry.protocol import Box, End, Frame, Reading, Sensors, Setup
from geofriends.msgs.game import CHARACTERS, Circle, Level, Obstacle, Rectangle, State
from geofriends.sim import rules
from geofriends.sim.levels.reading import DEFAULT_TIME_LIMIT

_ROUNDING = 0.01  # px


class Sensing:
    """The game reads its sensors after it has applied the next move, so they already show a jump's speed
    and a new size. A state is the game before that, and so those are taken out again.
    """

    def __init__(self, setup: Setup, episode: int) -> None:
        self.level = Level(
            episode=episode,
            world="entry",  # agents are told neither the world nor the level's number
            number=setup.run,
            seed=setup.run - 1,
            starts={who: body[:2] for who in CHARACTERS if (body := getattr(setup, who))},
            diamonds=tuple(setup.diamonds),
            obstacles=(
                *_obstacles(setup.black, "black"),
                *_obstacles(setup.yellow, "yellow"),
                *_obstacles(setup.green, "green"),
            ),
            time_limit=setup.time_limit or DEFAULT_TIME_LIMIT,
            timed=bool(setup.time_limit),
            game="official",
            action_delay=rules.ACTION_DELAY * max(1, round(setup.speed)),
        )
        self.state = rules.start_state(self.level)
        self._last: Sensors = setup

    def update(self, sensors: Frame | End) -> State:
        last, self._last = self._last, sensors
        frames = max(1, sensors.frame - self.state.frame)
        is_won = isinstance(sensors, End) and sensors.caught == len(self.level.diamonds)
        left = Counter(() if is_won else sensors.diamonds)
        caught = []
        for diamond in self.level.diamonds:  # two may share a spot
            caught.append(left[diamond] <= 0)
            left[diamond] -= 1
        self.state = State(
            episode=self.level.episode,
            frame=sensors.frame,
            seconds=sensors.frame / rules.FRAMES_PER_SECOND,
            circle=sensors.circle and last.circle and _circle(sensors.circle, last.circle, frames),
            rectangle=sensors.rectangle and last.rectangle and _rectangle(sensors.rectangle, last.rectangle),
            caught=tuple(caught),
            over=isinstance(sensors, End),
        )
        return self.state


def _obstacles(boxes: list[Box], color: Literal["black", "yellow", "green"]) -> list[Obstacle]:
    """The game takes a negative size as it does a positive one."""
    return [Obstacle(x - abs(w) / 2, y - abs(h) / 2, abs(w), abs(h), color) for x, y, w, h in boxes if w or h]


def _circle(now: Reading, last: Reading, frames: int) -> Circle:
    x, y, vx, vy, radius = now
    if vy == -rules.jump_speed(radius):  # the speed that the jump replaced can only be estimated
        vy = (y - last[1]) / (frames * rules.DT)
    return Circle(x, y, vx, vy, radius=last[4])


def _rectangle(now: Reading, last: Reading) -> Rectangle:
    """Its height is the body's own, also when it lies on its side, as a state's is."""
    x, y, vx, vy, height = now
    old, area = last[4], rules.RECTANGLE_AREA
    for upright in (old, area / old) if height != old else ():  # a morph first sets it upright
        if math.isclose(height, upright - rules.MORPH_STEP, abs_tol=_ROUNDING):
            y -= rules.MORPH_STEP
            break
        if math.isclose(area / height, area / upright - rules.MORPH_STEP, abs_tol=_ROUNDING):
            y += (height - upright) / 2
            break
    return Rectangle(x, y, vx, vy, width=area / old, height=old)
