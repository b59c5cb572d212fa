"""Two racers that see the same sensors make the same team's plan, so each can play its own half of it."""

import math

from msgspec.structs import replace

from geofriends.msgs.game import MOVES, Character, Level, Move, State
from geofriends.msgs.team import Teamwork
from geofriends.nodes.agents.racer.model import step
from geofriends.nodes.agents.racer.team.follower import TeamFollower, TeamParameters
from geofriends.nodes.agents.racer.team.pair import half_width
from geofriends.nodes.agents.racer.team.senses import Senses
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, Body, World

_WINDOW = 12  # frames that the partner is judged on at a time
_TELLING = 4.0  # px/s by which one account of a window must beat another
_FALL_WEIGHT, _SIZE_WEIGHT = 0.05, 1.0  # px/s for each px/s, and for each px
_WORST, _FORGIVEN = 15.0, 0.9  # the most doubt that a window adds, and the share that outlasts one
_TRUST, _EARNED, _MOST_TRUST = 15.0, 3.0, 60.0  # the doubt that it bears: at first, for each window, at most
_APART = 25.0  # px, within which the two may have pushed each other


class Twin:
    """Plays the whole team in its head, and tests whether the partner does what it would have it do."""

    def __init__(self, teamwork: Teamwork, level: Level, partner: Character) -> None:
        self.team, self._partner = TeamFollower(teamwork, level, "both", TeamParameters()), partner
        self.expected: int | None = None  # the partner's last move
        self._trust, self._doubt, self._moves = _TRUST, 0.0, list[int]()
        self._start: Body | None = None  # of the window

    @property
    def is_in_step(self) -> bool:
        return self._doubt < self._trust

    def step(self, state: State, senses: Senses) -> dict[Character, Move]:
        moves = self.team.step(replace(state, moves={}))  # it must know no more than the other one does
        body = senses.disc if self._partner == "circle" else senses.box
        if self._start and len(self._moves) == _WINDOW:
            self._judge(getattr(senses, self._partner).world, self._start, body)
        if not self._start or len(self._moves) == _WINDOW or _are_close(senses.disc, senses.box):
            self._start, self._moves = body, []
        self.expected = MOVES[self._partner].index(moves[self._partner])
        self._moves.append(self.expected)
        return moves

    def _judge(self, world: World, start: Body, end: Body) -> None:
        """Sets the expected moves against any one key held down."""
        expected = _miss(world, start, self._moves, end)
        held = min(_miss(world, start, [move] * _WINDOW, end) for move in (NONE, LEFT, RIGHT))
        is_tumbling = not world.is_circle and start.aloft > 0 and end.aloft > 0  # the model errs there
        self._doubt *= _FORGIVEN
        if expected > 1.5 * held + _TELLING and not is_tumbling:
            self._doubt += min(expected - held, _WORST)
        else:
            self._trust = min(self._trust + _EARNED, _MOST_TRUST)


def _miss(world: World, body: Body, moves: list[int], end: Body) -> float:
    for move in moves:
        body = step(world, body, move, 0.0)
    return (
        abs(body.vx - end.vx)
        + _FALL_WEIGHT * abs(body.vy - end.vy)
        + _SIZE_WEIGHT * abs(body.size - end.size)
    )


def _are_close(disc: Body, box: Body) -> bool:
    across, up = abs(disc.x - box.x) - half_width(box), abs(disc.y - box.y) - box.size / 2
    return math.hypot(max(across, 0), max(up, 0)) < disc.size + _APART
