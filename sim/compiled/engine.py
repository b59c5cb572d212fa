"""The compiled game with the reference engine's methods, so that a `Game` can play on either."""

import math
import threading
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from geofriends.msgs.game import CHARACTERS, MOVES, Circle, Level, Rectangle
from geofriends.sim import rules
from geofriends.sim.compiled import batch
from geofriends.sim.compiled.batch import BODY, HELD, LEFT_OVER, OVER, SEED, Setup
from geofriends.sim.compiled.world import ABSENT, WORD, Array, Body, build_world
from geofriends.sim.physics.circle import FORESEEN, Memory
from geofriends.sim.physics.engine import Caught, Moves, Physics
from geofriends.sim.physics.moves import as_numbers

_NUMBERS: dict[Moves, Array] = {
    (roll, move): as_numbers([roll], [move], 1) for roll, move in product(*MOVES.values())
}
_NEVER = 2**62  # the frame on which a `Game` stops playing


class CompiledPhysics:
    """A moment is a batch's row, which is never changed. The copies of a game share one of these."""

    def __init__(
        self, level: Level, seed: int, noise: float, friction: float, force: float, upside_down_lock: bool
    ) -> None:
        self.level, self.options = level, (seed, noise, friction, force, upside_down_lock)
        circle, rectangle = (
            build_world(level, who, friction=friction, force=force, upside_down_lock=upside_down_lock)
            for who in CHARACTERS
        )
        self._setup = Setup(circle, rectangle, "circle" in level.starts, "rectangle" in level.starts, noise)
        self._lock = threading.Lock()
        row = np.zeros(LEFT_OVER + len(circle.near_diamonds), np.int64)
        row[:HELD].view(float)[:], row[SEED] = ABSENT + ABSENT, batch.seed_number(seed)
        start = rules.start_state(level)
        self.start = self.place(row, start.circle, start.rectangle)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledPhysics, (self.level, *self.options)

    def new_setup(self) -> Setup:
        """With scratch space of its own, for another thread."""
        box = self._setup.rectangle
        return self._setup._replace(
            rectangle=box._replace(
                **{name: getattr(box, name).copy() for name in ("contacts", "held", "near")}
            )
        )

    def play(
        self, moment: Array, moves: Moves, caught: Caught
    ) -> tuple[Array, Circle | None, Rectangle | None, Caught]:
        rows = moment[None].copy()
        row, floats = rows[0], rows.view(float)
        row[OVER], row[LEFT_OVER:] = 0, -1
        with self._lock:
            batch.play(self._setup, rows, floats, _NUMBERS[moves], _NEVER)
        if any(word != -1 for word in row[LEFT_OVER:].tolist()):
            left = row[LEFT_OVER:].tolist()
            caught = tuple(was or not left[i // WORD] >> i % WORD & 1 for i, was in enumerate(caught))
        return row, *self._bodies(row), caught

    def place(
        self, moment: Array, circle: Circle | None, rectangle: Rectangle | None, memory: Memory | None = None
    ) -> Array:
        """The same moment, with these bodies instead."""
        row = moment.copy()
        floats = row.view(float)
        if rectangle and self._setup.has_rectangle:
            if not math.isclose(rectangle.width * rectangle.height, rules.RECTANGLE_AREA, rel_tol=0.01):
                raise ValueError(f"the rectangle's area must be {rules.RECTANGLE_AREA:.0f} px²")
            r, turns = rectangle, round(rectangle.angle / (math.pi / 2))
            size = rules.RECTANGLE_AREA / r.height if turns % 2 else r.height
            floats[BODY:HELD] = Body(
                r.x, r.y, r.vx, r.vy, r.angle - turns * math.pi / 2, r.spin, size, 1, turns, 0
            )
        if circle and self._setup.has_circle:
            c = circle
            if memory is None:
                reference = self._reference
                memory = reference.memory(reference.place(reference.start, c, self._bodies(row)[1]))
            aloft, can_grow = memory
            floats[:BODY] = Body(c.x, c.y, c.vx, c.vy, c.angle, c.spin, c.radius, aloft, 0, not can_grow)
        return row

    def correct(self, moment: Array, circle: Circle, is_predicted: bool, can_grow: bool | None) -> Array:
        """The same moment, with a circle that is under way and so has a past."""
        own, reference = Body(*moment[:BODY].view(float).tolist()), self._reference
        if is_predicted and math.dist((own.x, own.y), (circle.x, circle.y)) < FORESEEN:
            aloft, could_grow = own.aloft, not own.flags or circle.radius > own.size
        else:
            among = reference.place(reference.start, None, self._bodies(moment)[1])
            aloft, could_grow = reference.memory(reference.correct(among, circle, False, None))
        return self.place(moment, circle, None, (aloft, could_grow if can_grow is None else can_grow))

    @cached_property
    def _reference(self) -> Physics:
        """It works out what a circle's state does not show, which need not be quick."""
        return Physics(self.level, *self.options)

    def _bodies(self, row: Array) -> tuple[Circle | None, Rectangle | None]:
        numbers = row[:HELD].view(float).tolist()
        return (
            batch.as_circle(numbers) if self._setup.has_circle else None,
            batch.as_rectangle(numbers[BODY:]) if self._setup.has_rectangle else None,
        )
