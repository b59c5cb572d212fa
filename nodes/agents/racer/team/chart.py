"""All that one character can do alone: its MDP over every ledge, and its times to diamonds and goals."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from geofriends.msgs.game import Character, Level, Point
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.racer.model import build_world
from geofriends.nodes.agents.racer.planning.lattice import build_lattice
from geofriends.nodes.agents.racer.planning.mdp import START, Mdp, build_mdp, look_closer
from geofriends.nodes.agents.racer.planning.stages import ANY_ORDER
from geofriends.nodes.agents.racer.planning.value_table import SPACING
from geofriends.nodes.agents.racer.planning.values import Solution, giving_up, number_events, relax
from geofriends.nodes.agents.racer.team.pair import FLAT, rolling, standing
from geofriends.nodes.agents.racer.team.tracks import stretches
from geofriends.sim import rules
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.world import Array, Body
from geofriends.sim.rules import RECTANGLE_SIDE as SIDE

_LOST, _IN_REACH = 14_000.0, 5000.0  # frames
_SLOW_CLIMB = 700.0  # frames, beyond which a character may do better with help
_STRANDED = 2500.0  # frames, for leaving all diamonds out of reach; and again for all goals
MANY = 10  # diamonds, beyond which a plan takes short cuts
_COARSE, _ROUGH, _FINE = 50.0, 12.0, 1.0  # frames of tolerance
_ROUNDS, _SAMPLES, _TRIALS = 2, 8, 1500
_MAX_STEPS = 600  # of a walk
_LIKELY = 0.12  # a link's share
_MOST_LEDGES = 16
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
    """`size` is as for a lattice. Call `solve` once, with the goals, before asking for times.

    It covers what the character can reach from its start, or if it may be `helped`, from any ledge.
    """

    def __init__(
        self, level: Level, character: Character, diamonds: Sequence[int], size: float, helped: bool = True
    ) -> None:
        self._diamonds, self._spacing = [*diamonds, len(level.diamonds)], SPACING[character]
        self.world = build_world(level, character, diamonds)
        self.lattice = build_lattice(self.world, self._spacing, size)
        self.has_many = len(diamonds) > MANY
        self._tolerance = _COARSE if self.has_many else _ROUGH
        self._shape = tuple(map(len, self.lattice[:4]))
        x, y = level.starts[character]
        start = rolling(x, y + size, size) if self.world.is_circle else standing(x, y + SIDE / 2, SIDE)
        self._start, seeds = start._replace(aloft=99.0), self._resting_keys(size) if helped else []
        self.mdp = build_mdp(self.world, self.lattice, self._start, seeds)
        self._fetches: dict[tuple[int, int], list[Fetch]] = {}
        self._first_goal = 1 + len(diamonds)

        is_ledge = (self.lattice.nodes > 0).reshape(self._shape).any(axis=(2, 3))
        self._ledges = (is_ledge & ~np.roll(is_ledge, 1, axis=1)).cumsum().reshape(is_ledge.shape) * is_ledge
        widest = np.argsort(-np.bincount(self._ledges.ravel())[1:], kind="stable")[: _MOST_LEDGES * helped]
        self._widest: list[int] = (widest + 1).tolist()
        self._place_nodes()
        random = np.random.default_rng(0)
        for _ in range(0 if self.has_many else _ROUNDS):
            self._look_closer(self._times_to_ledges(), random)

    def _resting_keys(self, size: float) -> list[int]:
        """Places on every ledge, since the partner may bring it to any."""
        is_circle = self.world.is_circle
        shapes = [(size, 2 * size, 0)] if is_circle else [(rules.RECTANGLE_AREA / FLAT / 2, FLAT, 0)]
        if size and not is_circle:
            shapes.append((rules.RECTANGLE_AREA / size / 2, size, self._shape[3] - 1))
        keys: set[int] = set()
        for half_width, height, layer in shapes:
            for track in stretches(self.world, half_width + self._spacing / 2, height):
                level = abs(self.lattice.ledges - track.floor).argmin()
                for x in np.arange(track.left, track.right + 1, _SEED_SPACING):
                    place = level, abs(self.lattice.columns - x).argmin(), self._shape[2] // 2, layer
                    keys.add(int(np.ravel_multi_index(place, self._shape)))
        return sorted(keys)

    def _place_nodes(self) -> None:
        ledge, column, speed, self.layer = np.unravel_index(self.mdp.keys[: self.mdp.used[0]], self._shape)
        self.floor, self.x = self.lattice.ledges[ledge], self.lattice.columns[column]
        self.speed, self.size = self.lattice.speeds[speed], self.lattice.sizes[self.layer]
        self.is_flipped = (self.layer == self._shape[3] - 1) & (not self.world.is_circle)
        self.ledge = self._ledges[ledge, column]
        self.floor[: START + 1], self.ledge[: START + 1] = -np.inf, 0

    def ledge_of(self, body: Body) -> int:
        """The number of the ledge that a body stands on, or 0 if the chart has none there."""
        level = abs(self.lattice.ledges - self._sole(body)).argmin()
        return int(self._ledges[level, abs(self.lattice.columns - body.x).argmin()])

    def _sole(self, body: Body) -> float:
        return body.y + (body.size if self.world.is_circle else body.size / 2)

    def nearest_point(self, ledge: int, x: float) -> Point:
        nodes = np.flatnonzero(self.ledge == ledge)
        node = nodes[abs(self.x[nodes] - x).argmin()]
        return float(self.x[node]), float(self.floor[node])

    @cached_property
    def touchable(self) -> int:
        """The diamonds that it can catch from some ledge."""
        links = self.mdp.links[: self.mdp.used[1]]
        return int(np.bitwise_or.reduce(links["caught"][links["share"] > _LIKELY]))

    def out_of_reach(self, body: Body) -> list[int]:
        """Those of the widest ledges that it cannot get to by itself, or only slowly."""
        frames = self._between_ledges[self.node_of(body), self._first_goal :]
        return [ledge for ledge, each in zip(self._widest, frames, strict=True) if each > _SLOW_CLIMB]

    @cached_property
    def _between_ledges(self) -> Array:
        return self._times_to_ledges().values

    def _times_to_ledges(self) -> Solution:
        rests = (self.speed == 0) & ~self.is_flipped
        return self._times(
            [Goal(np.flatnonzero(rests & (self.ledge == each)), np.zeros(1)) for each in self._widest]
        )

    def node_of(self, body: Body) -> int:
        return self.nearest(body.x, self._sole(body), body.vx, 0.0 if self.world.is_circle else body.size)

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
        columns = self._first_goal + len(goals)
        values = np.full((self.mdp.used[0], columns), _LOST, np.float32)
        values[:, 0] = 0
        for column, goal in enumerate(goals, self._first_goal):
            values[goal.nodes, column] = goal.frames
        events = number_events(self.mdp)
        after = np.tile(np.arange(columns, dtype=np.int32), (len(events), 1))
        after[:, 1 : self._first_goal] *= events[:, None] >> np.arange(self._first_goal - 1) & 1 == 0
        return relax(self.lattice, self.mdp, Solution(values, after), self._tolerance)

    def _look_closer(self, solution: Solution, random: np.random.Generator) -> None:
        """Prices again the rough moves that the ways from any ledge lean on."""
        choices = self.mdp.choices[: self.mdp.used[0]]
        played, draws = np.zeros(choices.shape, bool), random.random(_MAX_STEPS + _TRIALS)
        nodes = random.choice([START, *np.flatnonzero((self.speed == 0) & (self.layer == 0))], _TRIALS)
        columns = random.integers(1, solution.values.shape[1], _TRIALS)
        _trials(self.mdp, solution, nodes, columns, draws, played)
        picked = played & (choices["rough"] > 0) & (choices["samples"] < _SAMPLES)
        look_closer(self.world, self.lattice, self.mdp, self._start, picked, _SAMPLES)
        self._place_nodes()

    def frames_to(self, goal: int, node: int) -> float:
        return float(self._plain.values[node, self._first_goal + goal])

    def body_at(self, node: int) -> Body:
        x, floor, vx = float(self.x[node]), float(self.floor[node]), float(self.speed[node])
        if self.world.is_circle:
            return rolling(x, floor, self.lattice.radius, vx)
        return standing(x, floor, float(self.size[node]) or FLAT, vx)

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


def members(bits: int) -> list[int]:
    return [i for i in range(bits.bit_length()) if bits >> i & 1]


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
