"""The characters in a pymunk space, which can be taken back to any earlier moment.

pymunk's solver remembers past steps in ways that cannot be read. So every few frames it is made to forget
them, at a checkpoint. A moment is then plain data: the last checkpoint, and the moves made since.
"""

import threading
from typing import Any, NamedTuple, Self

import pymunk

from geofriends.msgs.game import CHARACTERS, Circle, Level, Rectangle
from geofriends.sim import rules
from geofriends.sim.physics import arena, diamonds
from geofriends.sim.physics.circle import CircleBody, Memory
from geofriends.sim.physics.noise import ContactNoise
from geofriends.sim.physics.rectangle import RectangleBody

Moves = tuple[str, str]  # the circle's and the rectangle's
Caught = tuple[bool, ...]

_SUBSTEPS = 3  # more are no closer to the official game
_SUBSTEP = rules.DT / _SUBSTEPS
_OVERLAP_LEFT = 0.5  # after a substep: the official solver pushes bodies apart within a frame
_RESTING_OVERLAP = 0.02  # px; at pymunk's 0.1, a flat rectangle often catches the far lip of a gap
_CHECKPOINT_EVERY = 10  # frames; fewer make a step dearer, and more make going back dearer
_FAR_AWAY = -1e7  # px


class Checkpoint(NamedTuple):
    bodies: tuple[Any, ...]  # what each has saved
    noise_drawn: int


Moment = tuple[Checkpoint, tuple[Moves, ...]]


class Physics:
    """The copies of a game share one of these, and each holds only its own moment."""

    def __init__(
        self, level: Level, seed: int, noise: float, friction: float, force: float, upside_down_lock: bool
    ) -> None:
        self.level, self.options = level, (seed, noise, friction, force, upside_down_lock)
        space = self._space = pymunk.Space()
        space.gravity = 0, rules.GRAVITY
        space.collision_slop = _RESTING_OVERLAP
        space.collision_bias = _OVERLAP_LEFT ** (1 / _SUBSTEP)
        for character in CHARACTERS:
            if character in level.starts:
                arena.add_solids(space, level, character, friction)
        self._noise = ContactNoise(seed, noise)
        shaker = self._noise if noise else None
        circle, rectangle = level.starts.get("circle"), level.starts.get("rectangle")
        self._circle = CircleBody(space, circle, force, shaker) if circle else None
        solids = arena.rectangle_solids(level, friction)
        self._rectangle = (
            RectangleBody(space, solids, rectangle, force, shaker, upside_down_lock) if rectangle else None
        )
        self._bodies = [each for each in (self._circle, self._rectangle) if each]
        self._circle_watch = diamonds.Watch(level.diamonds, diamonds.CIRCLE_REACH)
        self._rectangle_watch = diamonds.Watch(level.diamonds, diamonds.RECTANGLE_REACH)
        self.start = self._checkpoint()
        self._now: Moment | None = self.start  # None if a step was interrupted
        self._lock = threading.Lock()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Physics, (self.level, *self.options)

    def play(
        self, moment: Moment, moves: Moves, caught: Caught
    ) -> tuple[Moment, Circle | None, Rectangle | None, Caught]:
        """The frame that follows `moment`."""
        with self._lock:
            now, self._now = self._now, None
            if moment is not now:
                self._go_to(moment)
            circle, rectangle = self._frame(*moves)
            if circle:
                caught = self._circle_watch.catch(circle, caught)
            if rectangle:
                caught = self._rectangle_watch.catch(rectangle, caught)
            checkpoint, since = moment
            is_due = len(since) + 1 == _CHECKPOINT_EVERY
            now = self._now = self._checkpoint() if is_due else (checkpoint, (*since, moves))
            return now, circle, rectangle, caught

    def place(self, moment: Moment, circle: Circle | None, rectangle: Rectangle | None) -> Moment:
        """The same moment, with these bodies instead."""
        with self._lock:
            self._now = None
            self._go_to(moment)
            if circle and self._circle:
                self._circle.place(circle)
            if rectangle and self._rectangle:
                self._rectangle.place(rectangle)
            now = self._now = self._checkpoint()
            return now

    def correct(self, moment: Moment, circle: Circle, is_predicted: bool, can_grow: bool | None) -> Moment:
        """The same moment, with a circle that is under way and so has a past."""
        assert self._circle
        with self._lock:
            self._now = None
            self._go_to(moment)
            self._circle.correct(circle, is_predicted, can_grow)
            now = self._now = self._checkpoint()
            return now

    def memory(self, moment: Moment) -> Memory:
        """What the circle's state does not show."""
        with self._lock:
            now, self._now = self._now, None
            if moment is not now:
                self._go_to(moment)
            self._now = moment
            return self._circle.memory() if self._circle else (0.0, False)

    def _frame(self, circle: str, rectangle: str) -> tuple[Circle | None, Rectangle | None]:
        disc, box = self._circle, self._rectangle
        if disc:
            disc.act(circle)
        push = box.act(rectangle) if box else 0.0
        for _ in range(_SUBSTEPS):
            if box and push:
                box.body.force = push, 0.0
            self._space.step(_SUBSTEP)
        sensed = disc.sense() if disc else None
        return sensed, box.sense(sensed) if box else None

    def _checkpoint(self) -> Moment:
        self._forget()
        return Checkpoint(tuple([each.save() for each in self._bodies]), self._noise.drawn), ()

    def _go_to(self, moment: Moment) -> None:
        checkpoint, since = moment
        for each, saved in zip(self._bodies, checkpoint.bodies, strict=True):
            each.restore(saved)
        self._noise.drawn = checkpoint.noise_drawn
        self._circle_watch.forget()
        self._rectangle_watch.forget()
        self._forget()
        for moves in since:
            self._frame(*moves)

    def _forget(self) -> None:
        """One step far from everything ends every contact, and empties the broad phase's lists of pairs."""
        space = self._space
        for number, each in enumerate(self._bodies, 1):
            each.body.position = _FAR_AWAY * number, _FAR_AWAY
        persistence, space.collision_persistence = space.collision_persistence, 1
        space.step(_SUBSTEP)
        space.collision_persistence = persistence
        for each in self._bodies:
            arena.move(each.body, each.state)
            space.reindex_shapes_for_body(each.body)
