"""Many games of one level, stepped in one call. Each game is a row of numbers."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from geofriends.msgs.game import CHARACTERS, MOVES, Circle, Rectangle, State
from geofriends.sim import rules
from geofriends.sim.compiled.circle import step_disc
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.pair import step_pair
from geofriends.sim.compiled.rectangle import step_box
from geofriends.sim.compiled.world import MAX_HELD, WORD, Array, Body, Chance, World, touched
from geofriends.sim.physics.engine import Moves
from geofriends.sim.physics.moves import as_numbers
from geofriends.sim.physics.polygon import side_of

if TYPE_CHECKING:
    from geofriends.sim.compiled.engine import CompiledPhysics

# A row has two bodies and the impulses that they hold, as floats. Then come these integers, the sets of
# diamonds that are left, and the moves that are yet to act.
BODY = len(Body._fields)
HELD = 2 * BODY
FRAME, OVER, SEED, DRAWN, LEFT_OVER = range(HELD + 3 * MAX_HELD, HELD + 3 * MAX_HELD + 5)
_BODY_TYPE = np.dtype([(name, "f8") for name in Body._fields])


class Setup(NamedTuple):
    circle: World
    rectangle: World
    has_circle: bool
    has_rectangle: bool
    noise: float


class Batch:
    """Made by `Game.batch`. A game that is over stands still.

    `circle` and `rectangle` have a `Body` for each game, as in `batch.circle["x"]`. They are views, which
    change with each step, and so is `frame`.
    """

    def __init__(
        self,
        physics: "CompiledPhysics",
        moment: Array,
        state: State,
        late: Sequence[Moves],
        seeds: Sequence[int],
    ) -> None:
        self._setup, self._level, self._episode = physics.new_setup(), physics.level, state.episode
        left = [
            sum(1 << bit for bit, is_caught in enumerate(word) if not is_caught) for word in _words(state)
        ]
        queue = [
            MOVES[who].index(move) for moves in late for who, move in zip(CHARACTERS, moves, strict=True)
        ]
        self._start = np.array([*moment[:LEFT_OVER], *left, *queue], np.int64)
        self._start[[FRAME, OVER]] = state.frame, state.over
        self._rows = np.tile(self._start, (len(seeds), 1))
        self._rows[:, SEED] = [seed_number(seed) for seed in seeds]

    def __len__(self) -> int:
        return len(self._rows)

    def __copy__(self) -> Self:
        return self.copy()

    def copy(self) -> Self:
        return copy.deepcopy(self)

    @property
    def circle(self) -> Array:
        return self._rows[:, :BODY].view(_BODY_TYPE)[:, 0]

    @property
    def rectangle(self) -> Array:
        return self._rows[:, BODY:HELD].view(_BODY_TYPE)[:, 0]

    @property
    def frame(self) -> Array:
        return self._rows[:, FRAME]

    @property
    def over(self) -> Array:
        return self._rows[:, OVER].astype(bool)

    @property
    def caught(self) -> Array:
        """A row for each game, and a column for each diamond."""
        word, bit = np.divmod(np.arange(len(self._level.diamonds)), WORD)
        return np.asarray(self._rows[:, LEFT_OVER + word] >> bit & 1 == 0)

    def step(self, circle: ArrayLike | None = None, rectangle: ArrayLike | None = None) -> None:
        """Plays a move in each game, or a row of moves. A move is a name, or its place in `MOVES`."""
        moves = as_numbers(circle, rectangle, len(self))
        play(self._setup, self._rows, self._rows.view(float), moves, rules.last_frame(self._level))

    def reset(self, which: ArrayLike | slice = slice(None)) -> None:
        """Takes those games back to the batch's start. Their noise goes on, so their next runs differ."""
        index: Any = which
        for columns in (slice(SEED), slice(LEFT_OVER, None)):
            self._rows[index, columns] = self._start[columns]

    def states(self) -> list[State]:
        has, columns = self._level.starts, (self.circle, self.rectangle, self.frame, self.over, self.caught)
        return [
            State(
                episode=self._episode,
                frame=frame,
                seconds=frame / rules.FRAMES_PER_SECOND,
                circle=as_circle(disc) if "circle" in has else None,
                rectangle=as_rectangle(box) if "rectangle" in has else None,
                caught=tuple(caught),
                over=over,
            )
            for disc, box, frame, over, caught in zip(*(each.tolist() for each in columns), strict=True)
        ]


def seed_number(seed: int) -> int:
    return int(seed) % 2**64 - 2**63


def as_circle(body: Sequence[float]) -> Circle:
    return Circle(*body[:7])


def as_rectangle(body: Sequence[float]) -> Rectangle:
    x, y, vx, vy, angle, spin, size, _, turns, _ = body
    sides = rules.RECTANGLE_AREA / size, size
    return Rectangle(x, y, vx, vy, angle + turns * np.pi / 2, spin, *(sides[::-1] if turns % 2 else sides))


def _words(state: State) -> list[tuple[bool, ...]]:
    return [state.caught[first : first + WORD] for first in range(0, len(state.caught) or 1, WORD)]


@kernel
def play(setup: Setup, rows: Array, floats: Array, moves: Array, last_frame: int) -> None:
    """`floats` is the same memory as `rows`, and `moves` is by character, game and frame."""
    circle, rectangle, has_circle, has_rectangle, noise = setup
    words = len(circle.near_diamonds)
    late = LEFT_OVER + words
    for i in range(len(rows)):
        row, disc, box = rows[i], _load(floats[i], 0), _load(floats[i], BODY)
        for j in range(3 * MAX_HELD if box.flags else 0):
            rectangle.held[j // 3, j % 3] = floats[i, HELD + j]
        for k in range(moves.shape[2]):
            if row[OVER]:
                break
            roll, move = int(moves[0, i, k]), int(moves[1, i, k])
            for j in range(len(row) - 2, late - 1, -2):  # the queue moves on
                row[j], row[j + 1], roll, move = roll, move, row[j], row[j + 1]
            chance = _draw(row[SEED], row[DRAWN], noise)
            if has_circle and has_rectangle:
                disc, box, _ = step_pair(circle, rectangle, disc, box, roll, move, chance)
            elif has_circle:
                disc = step_disc(circle, disc, roll, chance)
            else:
                box = step_box(rectangle, box, move, chance.early)
            any_left = 0
            for word in range(words):
                left = row[LEFT_OVER + word]
                if has_circle:
                    left &= ~touched(circle, disc, left, word)
                if has_rectangle:
                    left &= ~touched(rectangle, box, left, word)
                row[LEFT_OVER + word], any_left = left, any_left | left
            row[FRAME], row[DRAWN] = row[FRAME] + 1, row[DRAWN] + 1
            row[OVER] = row[FRAME] >= last_frame or not any_left
        for field in range(BODY):
            floats[i, field], floats[i, BODY + field] = disc[field], box[field]
        for j in range(3 * MAX_HELD if box.flags else 0):
            floats[i, HELD + j] = rectangle.held[j // 3, j % 3]


@inner
def _load(row: Array, at: int) -> Body:
    r = row[at:]
    return Body(r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], r[9])


@inner
def _draw(seed: int, drawn: int, noise: float) -> Chance:
    """A function of the seed and the frame, so a game needs no generator's state."""
    bits = _mixed(_mixed(np.uint64(seed)) + np.uint64(drawn) * np.uint64(0x9E3779B97F4A7C15))
    disc, box = float(bits >> np.uint64(32)) / 2**32, float(bits & np.uint64(0xFFFFFFFF)) / 2**32
    return Chance(noise * side_of(disc), noise * disc**2, noise * (box - 0.5))


@inner
def _mixed(bits: Any) -> Any:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
