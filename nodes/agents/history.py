"""What an agent has lately sensed and chosen. A forward model learns from it what one state does not show."""

from collections import deque
from typing import TYPE_CHECKING

from geofriends.msgs.game import Character, Move, State

if TYPE_CHECKING:
    from geofriends.sim.game import Game

Choice = dict[Character, Move]

_FRAMES_KEPT = 500  # a model may have to play them all at once


class History:
    def __init__(self, action_delay: int) -> None:
        self.late_moves: deque[Choice] = deque(maxlen=action_delay)
        self.played: Game | None = None  # a model that has kept in step, and so remembers what the game does
        # Each state that it has yet to play, with its late moves and then the move chosen on it.
        self.unplayed: deque[tuple[State, tuple[Choice, ...]]] = deque(maxlen=_FRAMES_KEPT)
        self._radius, self._tried_to_grow, self._can_grow = 0.0, False, True

    def record(self, state: State, choice: Choice) -> None:
        moves = (*self.late_moves, choice)
        self.unplayed.append((state, moves))
        if state.circle:
            self._can_grow, self._radius = self.can_grow(state), state.circle.radius
            self._tried_to_grow = len(self.late_moves) == self.late_moves.maxlen and (
                moves[0].get("circle") == "grow"
            )
        self.late_moves.append(choice)

    def overrule(self, state: State) -> bool:
        """Puts the moves that the game took in place of the last choice. Says whether they differ."""
        if not self.unplayed:
            return False
        before, (*late, choice) = self.unplayed[-1]
        if state.frame <= before.frame or (taken := {**choice, **state.moves}) == choice:
            return False
        self.unplayed[-1] = before, (*late, taken)
        if self.late_moves:
            self.late_moves[-1] = taken
        else:
            self._tried_to_grow = taken.get("circle") == "grow"
        return True

    def can_grow(self, state: State) -> bool:
        """False once `grow` has been seen to do nothing. `state` follows the last one recorded."""
        has_grown = state.circle is not None and state.circle.radius > self._radius
        return has_grown or (self._can_grow and not self._tried_to_grow)
