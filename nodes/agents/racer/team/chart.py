"""All that one character can do alone: its MDP over every ledge, and its times to diamonds and goals."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from geofriends.msgs.game import Character, Level
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.racer.model import build_world
from geofriends.nodes.agents.racer.planning.lattice import build_lattice
from geofriends.nodes.agents.racer.planning.mdp import START, Mdp, build_mdp, look_closer
from geofriends.nodes.agents.racer.planning.stages import ANY_ORDER
from geofriends.nodes.agents.racer.planning.value_table import SPACING
from geofriends.nodes.agents.racer.planning.values import Solution, giving_up, number_events, relax
from geofriends.nodes.agents.racer.team.pair import FLAT
from geofriends.nodes.agents.racer.team.tracks import stretches
from geofriends.sim import rules
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.world import Array, Body

_LOST, _IN_REACH = 14_000.0, 5000.0  # frames
_STRANDED = 2500.0  # frames, for leaving all diamonds out of reach; and again for all goals
MANY = 10  # diamonds, beyond which a plan takes short cuts
_COARSE, _ROUGH, _FINE = 50.0, 12.0, 1.0  # frames of tolerance
_ROUNDS, _SAMPLES, _TRIALS = 2, 8, 1500
_MAX_STEPS = 600  # of a walk
_LIKELY = 0.12  # a link's share
_SEED_SPACING = 160.0  # px


class Goal(NamedTuple):
    """The nodes at which it is met, and the frames that each then adds."""

    nodes: Array
    frames: Array


class Fetch(NamedTuple):
    """A way to a diamond: the frames to the catch and to the landing, where that is, and all it catches."""

    frames: float
    until_landed: float
    node: int
    caught: int


class Chart:
    """`size` is as for a lattice. Call `solve` once, with the goals, before asking for times."""

    def __init__(self, level: Level, character: Character, diamonds: Sequence[int], size: float) -> None:
        self._diamonds, self._spacing = [*diamonds, len(level.diamonds)], SPACING[character]
        self.world = build_world(level, character, diamonds)
        self.lattice = build_lattice(self.world, self._spacing, size)
        self.has_many = len(diamonds) > MANY
        self._tolerance = _COARSE if self.has_many else _ROUGH
        self._shape = tuple(map(len, self.lattice[:4]))
        x, y = level.starts[character]
        self._start = Body(
            float(x),
            float(y),
            0.0,
            0.0,
            0.0,
            0.0,
            size if self.world.is_circle else rules.RECTANGLE_SIDE,
            99.0,
            0.0,
            0.0,
        )
        self._seeds = self._resting_keys(size)
        self.mdp = build_mdp(self.world, self.lattice, self._start, self._seeds)
        self._fetches: dict[tuple[int, int], list[Fetch]] = {}
        self._place_nodes()

    def _resting_keys(self, size: float) -> list[int]:
        """Places on every ledge, since the partner may bring it to any."""
        is_circle = self.world.is_circle
        shapes = [(size, 2 * size, 0)] if is_circle else [(rules.RECTANGLE_AREA / FLAT / 2, FLAT, 0)]
        if size and not is_circle:
            shapes.append((rules.RECTANGLE_AREA / size / 2, size, self._shape[3] - 1))
        keys: set[int] = set()
        for half_width, height, layer in shapes:
            for track in stretches(self.world, half_width + self._spacing / 2, height):
                xs = np.arange(track.left, track.right + 1, _SEED_SPACING)
                keys.update((self._keys(xs, xs * 0 + track.floor, xs * 0) + layer).tolist())
        return sorted(keys)

    def _keys(self, x: Array, floor: Array, speed: Array) -> Array:
        axes = zip(self.lattice[:3], (floor, x, speed), strict=True)
        ticks = [np.abs(axis - values[:, None]).argmin(axis=1) for axis, values in axes]
        return np.asarray(np.ravel_multi_index([*ticks, ticks[0] * 0], self._shape))

    def _place_nodes(self) -> None:
        ledge, column, speed, self.layer = np.unravel_index(self.mdp.keys[: self.mdp.used[0]], self._shape)
        self.floor, self.x = self.lattice.ledges[ledge], self.lattice.columns[column]
        self.speed, self.size = self.lattice.speeds[speed], self.lattice.sizes[self.layer]
        self.is_flipped = (self.layer == self._shape[3] - 1) & (not self.world.is_circle)
        self.floor[: START + 1] = -np.inf

    def nodes_at(self, x: Array, floor: Array, speed: Array) -> Array:
        """The nearest nodes of the first size, with 0 for none."""
        return np.asarray(self.lattice.nodes[self._keys(x, floor, speed)].clip(0))

    def nearest(self, x: float, floor: float, speed: float = 0.0, size: float = 0.0) -> int:
        off = (
            10 * abs(self.floor - floor)
            + abs(self.x - x)
            + (abs(self.speed - speed) + abs(self.size - size)) / 4
        )
        return int((off + 1000 * self.is_flipped).argmin())

    def solve(self, goals: Sequence[Goal]) -> None:
        """Finds the times to each diamond and goal, and the regions: nodes with the same ones in reach."""
        count = len(self.world.diamonds)
        self._first_goal, self._stranded = 1 + count, 1 + count + len(goals)
        random = np.random.default_rng(0)
        for _ in range(0 if self.has_many else _ROUNDS):
            self._look_closer(self._times(goals), random)
        plain = self._times(goals)
        in_reach = plain.values[:, 1:] < _IN_REACH
        rows, self.region = np.unique(
            np.packbits(in_reach, axis=1, bitorder="little"), axis=0, return_inverse=True
        )
        sets = [int.from_bytes(row.tobytes(), "little") for row in rows]
        self.diamonds_in_reach = [each & (1 << count) - 1 for each in sets]
        self.goals_in_reach = [each >> count for each in sets]

        shares = [(~part).sum(axis=1) / max(part.shape[1], 1) for part in np.hsplit(in_reach, [count])]
        self.stranded = _STRANDED * (shares[0] + shares[1])
        values = np.column_stack([plain.values[:, 0], self.stranded, np.full((len(in_reach), count), _LOST)])
        is_caught = plain.after[:, 1 : 1 + count] == 0
        after = np.column_stack(
            [plain.after[:, 0], plain.after[:, 0] + 1, np.where(is_caught, 1, np.arange(count) + 2)]
        )
        careful = Solution(np.ascontiguousarray(values, np.float32), np.ascontiguousarray(after, np.int32))
        self._plain, self._careful = plain, relax(self.lattice, self.mdp, careful, self._tolerance)

    def _times(self, goals: Sequence[Goal]) -> Solution:
        values = np.full((self.mdp.used[0], self._stranded), _LOST, np.float32)
        values[:, 0] = 0
        for column, goal in enumerate(goals, self._first_goal):
            values[goal.nodes, column] = goal.frames
        events = number_events(self.mdp)
        after = np.tile(np.arange(self._stranded, dtype=np.int32), (len(events), 1))
        after[:, 1 : self._first_goal] *= events[:, None] >> np.arange(self._first_goal - 1) & 1 == 0
        return relax(self.lattice, self.mdp, Solution(values, after), self._tolerance)

    def _look_closer(self, solution: Solution, random: np.random.Generator) -> None:
        """Prices again the rough moves that the ways from any ledge lean on."""
        choices = self.mdp.choices[: self.mdp.used[0]]
        played, draws = np.zeros(choices.shape, bool), random.random(_MAX_STEPS + _TRIALS)
        nodes = random.integers(START, START + 1 + len(self._seeds), _TRIALS)
        columns = random.integers(1, solution.values.shape[1], _TRIALS)
        _trials(self.mdp, solution, nodes, columns, draws, played)
        picked = played & (choices["rough"] > 0) & (choices["samples"] < _SAMPLES)
        look_closer(self.world, self.lattice, self.mdp, self._start, picked, _SAMPLES)
        self._place_nodes()

    def frames_to(self, goal: int, node: int) -> float:
        return float(self._plain.values[node, self._first_goal + goal])

    def body_at(self, node: int) -> Body:
        size = self.lattice.radius if self.world.is_circle else float(self.size[node]) or FLAT
        x, floor, vx = float(self.x[node]), float(self.floor[node]), float(self.speed[node])
        if self.world.is_circle:
            return Body(x, floor - size, vx, 0.0, 0.0, vx / size, size, 0.0, 0.0, 0.0)
        return Body(x, floor - size / 2, vx, 0.0, 0.0, 0.0, size, 0.0, 0.0, 0.0)

    def soonest(self, diamonds: Sequence[int], node: int) -> list[int]:
        """In the order of the time that each takes, with care."""
        frames = self._careful.values[node, 2:].tolist()
        return sorted(diamonds, key=frames.__getitem__)

    def fetches(self, diamond: int, node: int) -> list[Fetch]:
        """The quickest way, and if that leaves anything out of reach, the most careful one."""
        if (diamond, node) not in self._fetches:
            found: list[Fetch] = []
            for solution, column in ((self._plain, 1 + diamond), (self._careful, 2 + diamond)):
                end, caught, spare = _walk(
                    self.mdp, solution, node, column, np.zeros(0), np.zeros((0, 0), bool)
                )
                frames = float(
                    solution.values[node, column] - (self.stranded[end] if solution is self._careful else 0)
                )
                if not found or (caught >> diamond & 1 and self.stranded[end] < self.stranded[found[0].node]):
                    frames = max(frames, found[0].frames) if found else frames
                    found.append(Fetch(frames, frames + spare, end, caught | 1 << diamond))
                if self.stranded[end] <= self.stranded[node]:
                    break
            self._fetches[diamond, node] = found
        return self._fetches[diamond, node]

    def value_table(self, order: Sequence[int], goal: Goal | None, lost_frames: float) -> ValueTable:
        """For the diamonds in `order`, and then the goal, which counts as a diamond that nothing touches."""
        if goal is None and not order:
            goal = Goal(np.arange(START, self.mdp.used[0]), np.zeros(1))
        last, bits = 1 << len(self._diamonds) - 1 if goal else 0, [1 << i for i in order]
        sets = [0, *accumulate(reversed(bits))]
        if len(bits) <= ANY_ORDER:
            sets = [sum(bit for i, bit in enumerate(bits) if some >> i & 1) for some in range(1 << len(bits))]
        stages = sorted({0, *(each | last for each in sets)}, key=lambda each: (each.bit_count(), each))
        solution = giving_up(self.mdp, stages, lost_frames)
        if goal:
            solution.values[goal.nodes, 1] = goal.frames.clip(0, lost_frames)
        values = (
            relax(self.lattice, self.mdp, solution, _ROUGH if len(bits) > MANY else _FINE)
            .values[START + 1 :]
            .astype("<f4")
            .tobytes()
        )
        nodes = self.mdp.keys[START + 1 : self.mdp.used[0]].astype("<i4").tobytes()
        return ValueTable(self._spacing, lost_frames, self._diamonds, stages, nodes, values)


@inner
def _link_value(solution: Solution, link: Array, column: int) -> float:
    after = solution.after[link["event"], column] if link["caught"] else column
    return float(solution.values[link["node"], after] if after else -link["spare"])


@kernel
def _walk(
    mdp: Mdp, solution: Solution, node: int, column: int, draws: Array, played: Array
) -> tuple[int, int, float]:
    """Plays a column's best choices: by `draws`, marking them, or with none by the best likely links.

    Gives the last node, all that was caught, and the frames from the last catch to the landing.
    """
    caught = 0
    for step in range(_MAX_STEPS):
        best, least = -1, solution.values[node, column] + _COARSE
        for i in range(mdp.choices.shape[1]):
            choice = mdp.choices[node, i]
            cost = float(choice["frames"])
            for k in range(choice["first"], choice["end"]):
                cost += mdp.links[k]["share"] * _link_value(solution, mdp.links[k], column)
            if choice["end"] and cost < least:
                best, least = i, cost
        if best < 0:
            break
        choice = mdp.choices[node, best]
        taken = choice["first"]
        if len(draws):
            played[node, best], draw = True, draws[step]
            while taken < choice["end"] - 1 and draw > mdp.links[taken]["share"]:
                taken, draw = taken + 1, draw - mdp.links[taken]["share"]
        else:
            least = np.inf
            for k in range(choice["first"], choice["end"]):
                cost = _link_value(solution, mdp.links[k], column) + _LOST * (mdp.links[k]["share"] < _LIKELY)
                if cost < least:
                    taken, least = k, cost
        link = mdp.links[taken]
        node, caught = link["node"], caught | link["caught"]
        if link["caught"] and solution.after[link["event"], column] != column:
            return node, caught, float(link["spare"])
    return node, caught, 0.0


@kernel
def _trials(mdp: Mdp, solution: Solution, nodes: Array, columns: Array, draws: Array, played: Array) -> None:
    for i in range(len(nodes)):
        if solution.values[nodes[i], columns[i]] < _IN_REACH:
            _walk(mdp, solution, nodes[i], columns[i], draws[i:], played)
