"""Plays a value table: proposes manoeuvres, and has the search choose among them."""

import math

import numpy as np

from geofriends.msgs.game import Character, Level
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.racer.control.manoeuvres import Manoeuvre
from geofriends.nodes.agents.racer.control.repertoire import planned, pool
from geofriends.nodes.agents.racer.control.search import Decision, Table, decide, next_move
from geofriends.nodes.agents.racer.model import build_world, step
from geofriends.nodes.agents.racer.planning.lattice import build_lattice
from geofriends.sim.compiled.jit import kernel
from geofriends.sim.compiled.world import NONE, UP, Array, Body
from geofriends.sim.physics.polygon import BOUNCE

_FRESH = 24  # random manoeuvres on offer in a search
# A variant of the manoeuvre being played takes two fields from a random one, shifts a switch, or is put off.
_SWAPPED = (0, 0), (2, 3), (2, 3), (4, 4), (5, 7)
_VARIANTS = 16
_SHIFT = 7  # frames
_PERIOD, _FLYING_PERIOD = 4, 10  # frames between searches while all goes as foreseen
_FLYING = 20  # frames aloft
_OFF_VX, _OFF_VY, _OFF_SPIN = 6.0, 45.0, 0.2  # surprises in px/s and rad/s, beyond a rolling circle's hops
_ESCAPES, _ESCAPE_FRAMES = 3, (15, 60)


class Pilot:
    """Raises ValueError for a value table that does not fit the level."""

    def __init__(self, table: ValueTable, level: Level, character: Character, seed: int) -> None:
        if not all(0 <= i < len(level.diamonds) for i in table.diamonds):
            raise ValueError("it names a diamond that the level does not have")
        stages = table.stages
        if len(stages) < 2 or stages[0] or not all(0 < s < 1 << len(table.diamonds) for s in stages[1:]):
            raise ValueError("its stages must be the empty set, then sets of its diamonds")
        if len(table.nodes) % 4 or len(table.values) != len(table.nodes) * len(stages):
            raise ValueError("its values must have a row for each node and a column for each stage")
        self.world = build_world(level, character, table.diamonds)
        self.lattice = build_lattice(self.world, table.spacing, 0.0)
        keys, values = np.frombuffer(table.nodes, "<i4"), np.frombuffer(table.values, "<f4")
        if ((keys < 0) | (keys >= len(self.lattice.nodes))).any():
            raise ValueError(f"it has a node outside this level's lattice for the {character}")
        if not np.isfinite(values).all():
            raise ValueError("a value in it is not finite")
        self.lattice.nodes[keys] = np.arange(1, len(keys) + 1)
        giving_up = [table.lost_frames * stage.bit_count() for stage in stages]
        rows = np.vstack([giving_up, values.reshape(-1, len(stages))])
        self.table = Table(np.array(stages), rows.astype(np.float32))

        self._random = np.random.default_rng(seed)
        self._repertoire = planned(self.world.is_circle)
        self._pool = pool(self.world.is_circle)
        self._proposals = np.zeros_like(self._pool[: 1 + 2 * len(self._repertoire) + _VARIANTS + _FRESH])
        self._playing = Manoeuvre(NONE, 0, NONE, 0, NONE, 0)
        self._bound_for = 0  # frames for which it keeps to an escape
        self._decision: Decision | None = None  # the last search's
        self._search_in = 0  # frames
        self._foreseen: tuple[Body, int, int] | None = None  # the next body, diamonds wanted and move

    def wait(self, frames: int) -> None:
        """Moves the manoeuvre being played on."""
        self._playing = _later(self._playing, frames)
        self._bound_for -= frames
        self._search_in -= frames

    def decide(self, body: Body, wanted: int, effort: int, frames_left: float = math.inf) -> Decision:
        """Plays on, and searches only now and then: after a surprise, and before any change of move."""
        move = next_move(self.world, body, self._playing)
        if self._decision and self._search_in > 0 and self._is_on_course(body, wanted, move):
            self._foreseen = step(self.world, body, move, 0.0), wanted, move
            return self._decision._replace(tried=0)
        candidates = self._candidates() if self._bound_for <= 0 else np.array([self._playing])
        return self._search(body, wanted, candidates, effort, frames_left)

    def escape(self, body: Body, wanted: int, effort: int, frames_left: float = math.inf) -> Decision:
        """Keeps to the least harmful of a few random manoeuvres, whatever the model thinks of it later."""
        candidates = self._random.choice(self._pool, _ESCAPES)
        candidates[:, [1, 3]] = self._random.integers(*_ESCAPE_FRAMES, (_ESCAPES, 2))
        decision = self._search(body, wanted, candidates, effort, frames_left)
        self._bound_for = self._playing.first_frames + self._playing.second_frames
        return decision

    def lose_patience(self, body: Body, frames: float) -> None:
        """Raises the values of this ledge, so that a gamble on leaving it, or on a catch, begins to pay.

        The table can promise a sure jump from a node that no real moves bring the character to.
        """
        ledges, sole = self.lattice.ledges, body.y + (body.size if self.world.is_circle else body.size / 2)
        nodes = self.lattice.nodes.reshape(len(ledges), -1)[abs(ledges - sole).argmin()]
        self.table.values[nodes, 1:] += frames

    def price(self, body: Body, wanted: int, manoeuvre: Manoeuvre) -> float:
        """The expected frames to finish by way of one manoeuvre. It changes nothing."""
        table, rows = self.table._replace(values=self.table.values.copy()), np.array([manoeuvre])
        return decide(self.world, self.lattice, table, body, wanted, rows, 1, math.inf).frames_to_go

    def _is_on_course(self, body: Body, wanted: int, move: int) -> bool:
        if self._foreseen is None or self._foreseen[1:] != (wanted, move):
            return False
        if self.world.is_circle and body.aloft == 0 and body.vy < -BOUNCE:
            return False  # a bounce is a chance to jump
        vx, vy, _, spin = self._foreseen[0][2:6]
        return (
            abs(body.vx - vx) < _OFF_VX and abs(body.vy - vy) < _OFF_VY and abs(body.spin - spin) < _OFF_SPIN
        )

    def _search(
        self, body: Body, wanted: int, candidates: Array, effort: int, frames_left: float
    ) -> Decision:
        decision = self._choose(body, wanted, candidates, effort, float(frames_left))
        period = _FLYING_PERIOD if self.world.is_circle and body.aloft > _FLYING else _PERIOD
        self._search_in = period if decision.manoeuvre == self._playing else 1  # a new one may yet improve
        self._decision, self._playing = decision, decision.manoeuvre
        self._foreseen = step(self.world, body, decision.move, 0.0), wanted, decision.move
        return decision

    def _choose(self, body: Body, wanted: int, rows: Array, effort: int, frames_left: float) -> Decision:
        return decide(self.world, self.lattice, self.table, body, wanted, rows, effort, frames_left)

    def _candidates(self) -> Array:
        held = self._decision.move if self._decision and self._decision.move < UP else NONE
        draws = self._random.random(len(self._proposals) * 2)
        _propose(np.array(self._playing), held, self._repertoire, self._pool, draws, self._proposals)
        return self._proposals


@kernel
def _propose(playing: Array, held: int, repertoire: Array, pool: Array, draws: Array, rows: Array) -> None:
    """Fills `rows` with the manoeuvre being played, and then in random order its rivals."""
    count = len(repertoire)
    for i in range(len(rows)):
        k = i - 1 - 2 * count
        fresh = pool[int(draws[i] * len(pool))]
        source = playing if i == 0 or 0 <= k < _VARIANTS else fresh if k > 0 else repertoire[(i - 1) % count]
        row = rows[i]
        for field in range(len(row)):
            row[field] = source[field]
        if -count <= k < 0:  # one of the repertoire, begun on a frame between this search and the next
            row[0], row[1], row[2], row[3] = held, 1 + int(draws[i] * (_PERIOD - 1)), row[0], row[1]
        elif 0 <= k < len(_SWAPPED):
            for field in _SWAPPED[k]:
                row[field] = fresh[field]
        elif 0 <= k < _VARIANTS and k % 3:
            switch = 1 if k % 3 == 1 else 3
            row[switch] = max(row[switch] + int(draws[i] * (2 * _SHIFT + 1)) - _SHIFT, 0)
        elif 0 <= k < _VARIANTS:
            row[0], row[1], row[2], row[3] = fresh[0], 1 + fresh[1] // 4, row[0], row[1]
    for i in range(2, len(rows) - _FRESH * 2 // 3):  # most of the random ones stay last
        other = 1 + int(draws[-i] * i)
        for field in range(rows.shape[1]):
            rows[i, field], rows[other, field] = rows[other, field], rows[i, field]


def _later(manoeuvre: Manoeuvre, frames: int) -> Manoeuvre:
    first, first_frames, second, second_frames, last, *rest = manoeuvre
    if first_frames > frames:
        return Manoeuvre(first, first_frames - frames, second, second_frames, last, *rest)
    return Manoeuvre(second, max(first_frames + second_frames - frames, 0), last, 0, last, *rest)
