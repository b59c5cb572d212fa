"""One level being played."""

import math
from collections import deque

import pymunk

from geofriends.msgs.game import CHARACTERS, MOVES, Character, Circle, Level, Rectangle, State
from geofriends.sim import arena, diamonds, rules
from geofriends.sim.circle import CircleBody
from geofriends.sim.noise import ContactNoise
from geofriends.sim.rectangle import RectangleBody
from geofriends.sim.score import score

_SUBSTEPS = 3  # more are no closer to the official game
_SUBSTEP = rules.DT / _SUBSTEPS
_OVERLAP_LEFT = 0.5  # after a substep: the official solver pushes bodies apart within a frame
_RESTING_OVERLAP = 0.02  # px; at pymunk's 0.1, a flat rectangle often catches the far lip of a gap
_CIRCLE_MOVES, _RECTANGLE_MOVES = frozenset(MOVES["circle"]), frozenset(MOVES["rectangle"])


class Game:
    """A run is a function of the level, the seed, these options and the moves.

    `noise`, `friction` and `force` scale the official game's; `delay` makes each move that many frames late.
    """

    def __init__(
        self,
        level: Level,
        seed: int = 0,
        noise: float = True,
        *,
        friction: float = 1.0,
        force: float = 1.0,
        delay: int = 0,
    ) -> None:
        if not all(0 <= value < math.inf for value in (noise, friction, force, delay)):
            raise ValueError("noise, friction, force and delay must be finite and not negative")
        self.level = level
        self.state = rules.start_state(level)
        self._last_frame = math.ceil(round(level.time_limit * rules.FRAMES_PER_SECOND, 6))
        self._final: State | None = None
        self._late_moves = deque([("none", "none")] * delay)

        space = self._space = pymunk.Space()
        space.gravity = 0, rules.GRAVITY
        space.collision_slop = _RESTING_OVERLAP
        space.collision_bias = _OVERLAP_LEFT ** (1 / _SUBSTEP)
        for character in CHARACTERS:
            if character in level.starts:
                arena.add_solids(space, level, character, friction)
        shaker = ContactNoise(seed, float(noise)) if noise else None
        circle, rectangle = level.starts.get("circle"), level.starts.get("rectangle")
        self._circle = CircleBody(space, circle, force, shaker) if circle else None
        self._rectangle = RectangleBody(space, rectangle, force, shaker) if rectangle else None
        self._circle_watch = diamonds.Watch(level.diamonds, diamonds.CIRCLE_REACH)
        self._rectangle_watch = diamonds.Watch(level.diamonds, diamonds.RECTANGLE_REACH)

    @property
    def completed(self) -> bool:
        """Whether every diamond was caught in time."""
        return all((self._final or self.state).caught)

    @property
    def score(self) -> float:
        """The score so far. It stops changing when the level ends."""
        state = self._final or self.state
        return score(self.completed, sum(state.caught), state.seconds, self.level.time_limit)

    def place(self, character: Character, x: float, y: float, **values: float) -> State:
        """Puts a character somewhere, with any of vx, vy, angle, spin, and radius or width and height."""
        if not all(map(math.isfinite, (x, y, *values.values()))):
            raise ValueError("a character's state must be finite numbers")
        if any(values.get(size, 1) <= 0 for size in ("radius", "width", "height")):
            raise ValueError("a character's size must be above 0")
        circle, rectangle = self.state.circle, self.state.rectangle
        if character == "circle" and self._circle:
            circle = Circle(x, y, **values)
            self._circle.place(circle)
        elif character == "rectangle" and self._rectangle:
            values.setdefault("width", rules.RECTANGLE_AREA / values.get("height", rules.RECTANGLE_SIDE))
            values.setdefault("height", rules.RECTANGLE_AREA / values["width"])
            rectangle = Rectangle(x, y, **values)
            self._rectangle.place(rectangle)
        else:
            raise ValueError(f"this level has no {character}")
        return self._record(self.state.frame, circle, rectangle, self.state.caught)

    def step(self, circle: str = "none", rectangle: str = "none") -> State:
        """Plays one frame. It goes on simulating after the level is over."""
        if circle not in _CIRCLE_MOVES or rectangle not in _RECTANGLE_MOVES:
            who: Character = "rectangle" if circle in _CIRCLE_MOVES else "circle"
            move = circle if who == "circle" else rectangle
            raise ValueError(f"the {who} has no move {move!r}; it has {', '.join(MOVES[who])}")
        if self._late_moves:
            self._late_moves.append((circle, rectangle))
            circle, rectangle = self._late_moves.popleft()

        disc, box = self._circle, self._rectangle
        if disc:
            disc.act(circle)
        push = box.act(rectangle) if box else 0.0
        for _ in range(_SUBSTEPS):
            if box and push:
                box.body.force = push, 0.0
            self._space.step(_SUBSTEP)

        caught = self.state.caught
        disc_state = box_state = None
        if disc:
            disc_state = disc.sense()
            caught = self._circle_watch.catch(disc_state, caught)
        if box:
            box_state = box.sense()
            caught = self._rectangle_watch.catch(box_state, caught)
        return self._record(self.state.frame + 1, disc_state, box_state, caught)

    def _record(
        self, frame: int, circle: Circle | None, rectangle: Rectangle | None, caught: tuple[bool, ...]
    ) -> State:
        self.state = state = State(
            episode=self.level.episode,
            frame=frame,
            seconds=frame / rules.FRAMES_PER_SECOND,
            circle=circle,
            rectangle=rectangle,
            caught=caught,
            over=frame >= self._last_frame or all(caught),
        )
        if state.over and self._final is None:
            self._final = state
        return state
