"""The forward model: a game of an agent's own, at the state that the agent senses."""

import math
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from geofriends.msgs.game import Character, Level, Move, Rectangle, State
from geofriends.nodes.agents.body.geometry import with_border
from geofriends.sim.game import Game

_STANDING = 2.0  # px between a body and the ground


class ForwardModel:
    """It has no noise, and the level's delay."""

    def __init__(self, level: Level) -> None:
        self._level, self._start = level, Game(level, noise=False, delay=level.action_delay)

    def at(self, state: State, chosen: Sequence[Mapping[Character, Move]] = ()) -> Game:
        """`chosen` are the agent's last moves, some of which are yet to act."""
        late = [(moves.get("circle", "none"), moves.get("rectangle", "none")) for moves in chosen]
        return self._start.at(state if self._level.sense_rotation else self._guessed(state), late)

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
