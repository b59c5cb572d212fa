"""Which sets of diamonds get a column in the table: all of them for a few, those along a tour for many."""

from itertools import accumulate, pairwise

import numpy as np

from geofriends.nodes.agents.racer.planning.lattice import Lattice
from geofriends.nodes.agents.racer.planning.mdp import START, Mdp
from geofriends.nodes.agents.racer.planning.values import solve
from geofriends.sim.compiled.world import Array

ANY_ORDER = 5  # diamonds
_PASSES = 4
_LEG_QUANTILE = 0.15  # the quantile, among the ways to catch a diamond, that a leg starts from
_IN_REACH = 0.9  # of the price of a lost diamond


def choose_stages(lattice: Lattice, mdp: Mdp, lost_frames: float) -> list[int]:
    """Smallest first. Diamonds that no manoeuvre touches are left out."""
    seen = int(np.bitwise_or.reduce(mdp.links["caught"][: mdp.used[1]]))
    diamonds = [1 << i for i in range(seen.bit_length()) if seen >> i & 1]
    if len(diamonds) > ANY_ORDER:
        diamonds = [diamonds[i] for i in _tour(_legs(lattice, mdp, diamonds, lost_frames))]
        return [0, *accumulate(reversed(diamonds))]
    stages = [0]
    for diamond in diamonds:
        stages += [stage | diamond for stage in stages]
    return sorted(stages, key=int.bit_count)


def _legs(lattice: Lattice, mdp: Mdp, diamonds: list[int], lost_frames: float) -> Array:
    """The frames from each diamond to each other. The last row is from the start."""
    values = solve(lattice, mdp, [0, *diamonds], lost_frames).values[:, 1:]
    links = mdp.links[: mdp.used[1]]
    links = links[links["caught"] != 0]
    ends = (np.unique(links["node"][links["caught"] & diamond != 0]) for diamond in diamonds)
    legs = np.array([*(np.quantile(values[nodes], _LEG_QUANTILE, axis=0) for nodes in ends), values[START]])
    # A one-way drop strands every diamond above it, not only the next one.
    in_reach = (legs < _IN_REACH * lost_frames).sum(axis=1)
    return np.asarray(legs + lost_frames * (in_reach[:-1] - in_reach[:, None]).clip(0))


def _tour(legs: Array) -> list[int]:
    """A short open tour: each diamond in turn, and then each run of them, moves to where it adds least."""
    frames: list[list[float]] = legs.tolist()

    def inserted(tour: list[int], run: list[int]) -> list[int]:
        def added(place: tuple[int, list[int]]) -> float:
            at, piece = place
            before, after = tour[at - 1] if at else -1, tour[at : at + 1]
            detour = sum(frames[a][b] for a, b in pairwise([before, *piece, *after]))
            return detour - sum(frames[before][b] for b in after)

        at, piece = min(((at, piece) for at in range(len(tour) + 1) for piece in (run, run[::-1])), key=added)
        return tour[:at] + piece + tour[at:]

    tour: list[int] = []
    for diamond in np.argsort(legs[-1], kind="stable").tolist():
        tour = inserted(tour, [diamond])
    for length in [1, 2, 3, 5] * _PASSES:
        for at in range(len(tour) - length + 1):
            tour = inserted(tour[:at] + tour[at + length :], tour[at : at + length])
    return tour
