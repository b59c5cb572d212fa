"""The forward model: a game of an agent's own, at the state that the agent senses."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from geofriends.msgs.game import Engine, Level, Move, Rectangle, State
from geofriends.nodes.agents.body.geometry import with_border
from geofriends.nodes.agents.history import Choice, History
from geofriends.sim.game import Game, checked_engine

_STANDING = 2.0  # px between a body and the ground


class ForwardModel:
    """It has no noise, and the level's delay."""

    def __init__(self, level: Level) -> None:
        self._level, self._start = level, Game(level, noise=False, delay=level.action_delay)

    def at(self, state: State, chosen: Sequence[Choice] = (), physics: Engine = "pymunk") -> Game:
        """The game at `state`, with its past inferred. `chosen` are the agent's last moves."""
        return _played_by(physics, self._corrected(self._start, state, chosen))

    def after(self, history: History, state: State, late_moves: Sequence[Choice], physics: Engine) -> Game:
        """The game at `state`, with the past that `history` has recorded."""
        game = history.played or self._start
        while history.unplayed:
            sensed, (*late, choice) = history.unplayed.popleft()
            game = history.played = self._corrected(game, sensed, late)
            game.step(*_moves(choice))
        return _played_by(physics, self._corrected(game, state, late_moves, history.can_grow(state)))

    def _corrected(self, game: Game, state: State, chosen: Sequence[Choice], can_grow: bool = True) -> Game:
        """`can_grow` is false if `grow` has been seen to do nothing."""
        level, own = self._level, game.state
        predicted = replace(state, frame=own.frame, circle=own.circle, rectangle=own.rectangle)
        if level.sensed(predicted) == level.sensed(state):
            state = predicted  # with its angles and spins
        elif not level.sense_rotation:
            state = self._guessed(state)
        late = [_moves(choice) for choice in chosen]
        # Whether a bump locks the circle's size hangs on its angle, so a guess must not decide that.
        return game.at(state, late, can_grow=None if can_grow and level.sense_rotation else can_grow)

    def _guessed(self, state: State) -> State:
        """Angle and spin are not sensed, so the circle is taken to roll without slipping."""
        circle, box = state.circle, state.rectangle
        return replace(
            state,
            circle=circle and replace(circle, spin=circle.vx / circle.radius),
            rectangle=box and replace(box, angle=math.pi / 2 if self._is_on_its_side(box) else 0.0),
        )

    def _is_on_its_side(self, box: Rectangle) -> bool:
        def stands(width: float, height: float) -> bool:
            return any(
                abs(box.y + height / 2 - solid.y) < _STANDING
                and -width / 2 < box.x - solid.x < solid.width + width / 2
                for solid in with_border(self._level.obstacles_for("rectangle"))
            )

        return abs(box.vy) < 1 and stands(box.height, box.width) and not stands(box.width, box.height)


def _played_by(physics: Engine, game: Game) -> Game:
    """The reference works out a game's past, whichever engine then plays it."""
    return game if checked_engine(physics) == "pymunk" else game.compiled()


def _moves(choice: Choice) -> tuple[Move, Move]:
    return choice.get("circle", "none"), choice.get("rectangle", "none")
