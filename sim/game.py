"""One level being played."""

import copy
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self, get_args

from msgspec import Struct
from msgspec.structs import replace

from geofriends.msgs.game import MOVES, Character, Circle, Engine, Level, Rectangle, State
from geofriends.sim import rules
from geofriends.sim.levels.starts import free_starts
from geofriends.sim.physics.engine import Moves, Physics

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from geofriends.sim.compiled.batch import Batch
    from geofriends.sim.compiled.engine import CompiledPhysics

_IDLE: Moves = "none", "none"


class _Progress(Struct):
    """Each step makes a new one and changes none, so copies share it."""

    moment: Any  # the engine's own
    state: State
    late_moves: tuple[Moves, ...]  # chosen, but yet to act
    final: State | None = None

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Game:
    """A run is a function of the level, the seed, these options and the moves.

    `noise`, `friction` and `force` scale the official game's; `delay` makes each move that many frames late.
    With `upside_down_lock`, as in the competition's kit, the rectangle cannot morph upside down.
    Any copy is independent, and plays on exactly as its original would.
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
        upside_down_lock: bool = True,
        physics: Engine = "pymunk",
    ) -> None:
        if not all(0 <= value < math.inf for value in (noise, friction, force)):
            raise ValueError("noise, friction and force must be finite and not negative")
        seed, delay = _whole("seed", seed), _whole("delay", delay)
        level = replace(level, starts=free_starts(level), header=None)
        kind = Physics if checked_engine(physics) == "pymunk" else _compiled_physics()
        self._physics: Any = kind(level, seed, float(noise), friction, force, upside_down_lock)
        self._now = _Progress(self._physics.start, rules.start_state(level), (_IDLE,) * delay)
        self._last_frame = rules.last_frame(level)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def copy(self) -> Self:
        """A game that goes its own way from here."""
        return copy.deepcopy(self)

    def rewind(self, to: "Game") -> State:
        """Goes back to where a copy is. The copy stays as it is, and can be gone back to again."""
        self._physics, self._now, self._last_frame = to._physics, to._now, to._last_frame
        return self.state

    def at(self, state: State, late_moves: Sequence[Moves] = (), *, can_grow: bool | None = None) -> Self:
        """A copy with this state's frame, bodies and diamonds. `late_moves` are the last that were chosen.

        What a state does not show, such as the jump's grace, is kept if this game has reached about that
        state on that frame, and is otherwise inferred. `can_grow` says if the circle's size is free.
        """
        level, physics = self._level, self._physics
        if len(state.caught) != len(level.diamonds) or not all(map(state.has, level.starts)):
            raise ValueError("the state does not have this level's characters and diamonds")
        circle, rectangle = (state := _own(state)).circle, state.rectangle
        delay, game = len(self._now.late_moves), self.copy()
        late = ((_IDLE,) * delay + tuple(_checked(*moves) for moves in late_moves))[len(late_moves) :]
        own, moment = self._now.state, self._now.moment
        is_predicted = own.frame == state.frame
        if not is_predicted or can_grow is False or (own.circle, own.rectangle) != (circle, rectangle):
            if rectangle:  # first, since the circle may have stood on it
                moment = physics.place(moment, None, rectangle)
            if circle and "circle" in level.starts:
                moment = physics.correct(moment, circle, is_predicted, can_grow)
        game._now = _Progress(moment, state, late, state if state.over else None)
        return game

    def compiled(self) -> Self:
        """A copy that goes on from here with the compiled physics."""
        game, physics, now = self.copy(), self._physics, self._now
        if isinstance(physics, Physics):
            twin = game._physics = _twin(physics)
            moment = twin.place(twin.start, now.state.circle, now.state.rectangle, physics.memory(now.moment))
            game._now = replace(now, moment=moment)
        return game

    def batch(self, seeds: Iterable[int]) -> "Batch":
        """A compiled copy for each seed, which decides its noise."""
        from geofriends.sim.compiled.batch import Batch

        if not isinstance(seeds, Iterable):
            raise ValueError(f"give a seed for each game, as in range({seeds!r})")
        game, seeds = self.compiled(), [_whole("seed", seed) for seed in seeds]
        return Batch(game._physics, game._now.moment, game._now.state, game._now.late_moves, seeds)

    def roll_out(
        self, circle: "ArrayLike | None" = None, rectangle: "ArrayLike | None" = None
    ) -> list[State]:
        """Where each row of moves would lead from here, unless the level ends first."""
        from geofriends.sim.physics.moves import as_numbers

        moves = as_numbers(circle, rectangle)
        if not isinstance(self._physics, Physics):
            batch = self.batch([self._physics.options[0]] * moves.shape[1])
            batch.step(*moves)
            return batch.states()
        games = [self.copy() for _ in moves[0]]
        for game, *rows in zip(games, *moves.tolist(), strict=True):
            for roll, move in zip(*rows, strict=True):
                if game._now.state.over:
                    break
                game.step(MOVES["circle"][roll], MOVES["rectangle"][move])
        return [game.state for game in games]

    @property
    def _level(self) -> Level:
        level: Level = self._physics.level
        return level

    @property
    def level(self) -> Level:
        """The level as it started. It is the caller's to change."""
        return replace(self._level, starts=dict(self._level.starts))

    @property
    def state(self) -> State:
        """The game now. It is the caller's to change."""
        return _own(self._now.state)

    @property
    def completed(self) -> bool:
        """Whether every diamond was caught in time."""
        return all((self._now.final or self._now.state).caught)

    @property
    def score(self) -> float:
        """The score so far. It stops changing when the level ends."""
        state = self._now.final or self._now.state
        return rules.score(self.completed, sum(state.caught), state.seconds, self._level)

    def place(self, character: Character, x: float, y: float, **values: float) -> State:
        """Puts a character somewhere, with any of vx, vy, angle, spin, and radius or width and height."""
        if not all(map(math.isfinite, (x, y, *values.values()))):
            raise ValueError("a character's state must be finite numbers")
        if any(values.get(size, 1) <= 0 for size in ("radius", "width", "height")):
            raise ValueError("a character's size must be above 0")
        if character not in self._level.starts:
            raise ValueError(f"this level has no {character}")
        if character == "circle":
            self._put(Circle(x, y, **values), None)
        else:
            values.setdefault("width", rules.RECTANGLE_AREA / values.get("height", rules.RECTANGLE_SIDE))
            values.setdefault("height", rules.RECTANGLE_AREA / values["width"])
            self._put(None, Rectangle(x, y, **values))
        return self.state

    def step(self, circle: str = "none", rectangle: str = "none") -> State:
        """Plays one frame. It goes on simulating after the level is over."""
        now, moves = self._now, _checked(circle, rectangle)
        late = now.late_moves
        if late:
            moves, late = late[0], (*late[1:], moves)
        moment, disc, box, caught = self._physics.play(now.moment, moves, now.state.caught)
        frame = now.state.frame + 1
        state = State(
            episode=now.state.episode,
            frame=frame,
            seconds=frame / rules.FRAMES_PER_SECOND,
            circle=disc,
            rectangle=box,
            caught=caught,
            over=frame >= self._last_frame or all(caught),
        )
        self._now = _Progress(moment, state, late, now.final or (state if state.over else None))
        return _own(state)

    def expect(self, circle: str, rectangle: str) -> None:
        """A step is too quick to be worth starting early."""

    def close(self) -> None:
        """It holds nothing that needs closing."""

    def _put(self, circle: Circle | None, rectangle: Rectangle | None) -> None:
        now = self._now
        state = replace(
            now.state, circle=circle or now.state.circle, rectangle=rectangle or now.state.rectangle
        )
        self._now = replace(now, moment=self._physics.place(now.moment, circle, rectangle), state=state)


def _whole(name: str, value: int) -> int:
    if not isinstance(value, int | Integral) or value < 0:
        raise ValueError(f"{name} must be a whole number, at least 0, not {value!r}")
    return int(value)


def checked_engine(physics: Engine) -> Engine:
    if physics not in get_args(Engine):
        raise ValueError(f"physics must be {' or '.join(get_args(Engine))}, not {physics!r}")
    return physics


def _compiled_physics() -> "type[CompiledPhysics]":
    """Only those who ask for it pay for importing numba."""
    from geofriends.sim.compiled.engine import CompiledPhysics

    return CompiledPhysics


@lru_cache(maxsize=8)
def _twin(physics: Physics) -> "CompiledPhysics":
    return _compiled_physics()(physics.level, *physics.options)


def _checked(circle: str, rectangle: str) -> Moves:
    if circle in MOVES["circle"] and rectangle in MOVES["rectangle"]:
        return circle, rectangle
    who: Character = "rectangle" if circle in MOVES["circle"] else "circle"
    move = circle if who == "circle" else rectangle
    raise ValueError(f"the {who} has no move {move!r}; it has {', '.join(MOVES[who])}")


def _own(state: State) -> State:
    state = replace(state)
    state.circle = state.circle and replace(state.circle)
    state.rectangle = state.rectangle and replace(state.rectangle)
    return state
