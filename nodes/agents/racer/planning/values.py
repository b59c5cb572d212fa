"""Value iteration: the expected frames to finish, from every node at every stage."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geofriends.nodes.agents.racer.planning.lattice import Lattice
from geofriends.nodes.agents.racer.planning.mdp import START, WEDGED, Mdp
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.world import Array

_MAX_SWEEPS = 200
_MAX_STEPS = 1000  # of a trial
_STUCK = 0.99  # the share of a link back to its own node
_index = np.uint64  # spares numba its test for a negative index


class Solution(NamedTuple):
    values: Array  # by node and stage
    after: Array  # by a link's event and the stage before it: the stage after it


def solve(
    lattice: Lattice, mdp: Mdp, stages: Sequence[int], lost_frames: float, tolerance: float = 1.0
) -> Solution:
    """`stages` are sets of diamonds left, smallest first, from the empty one. `tolerance` is in frames."""
    return relax(lattice, mdp, giving_up(mdp, stages, lost_frames), tolerance)


def giving_up(mdp: Mdp, stages: Sequence[int], lost_frames: float) -> Solution:
    """Where value iteration starts: at the price of giving up, from which values only fall."""
    sets = np.array(stages)
    left = sets & ~number_events(mdp)[:, None]
    after = np.array([(row[:, None] & ~sets == 0).argmax(axis=1) for row in left], np.int32)
    prices = np.array([lost_frames * stage.bit_count() for stage in stages], np.float32)
    return Solution(np.tile(prices, (mdp.used[0], 1)), after.reshape(-1, len(stages)))


def number_events(mdp: Mdp) -> Array:
    """The sets of diamonds that links catch. Each link's `event` becomes its index among them."""
    links = mdp.links[: mdp.used[1]]
    catches = np.flatnonzero(links["caught"])
    events, links["event"][catches] = np.unique(links["caught"][catches], return_inverse=True)
    return events


def relax(lattice: Lattice, mdp: Mdp, solution: Solution, tolerance: float) -> Solution:
    """Lowers the values, in place, until no choice improves on them."""
    changed_in, scratch = np.zeros(mdp.used[0], np.int32), np.zeros(solution.values.shape[1], np.float32)
    _iterate(mdp, solution, _sweep_order(lattice, mdp), changed_in, scratch, tolerance)
    return solution


def _sweep_order(lattice: Lattice, mdp: Mdp) -> Array:
    """Low ledges first, and against the motion, so that one sweep carries news along a whole ledge."""
    shape = len(lattice.ledges), len(lattice.columns), len(lattice.speeds), len(lattice.sizes)
    ledge, column, speed, _ = np.unravel_index(mdp.keys[START + 1 : mdp.used[0]], shape)
    heading = np.sign(lattice.speeds[speed])
    order = np.lexsort((-abs(lattice.speeds[speed]), -column * heading, heading, -ledge))
    return np.append(order + START + 1, START)


@kernel
def _iterate(
    mdp: Mdp, solution: Solution, order: Array, changed_in: Array, cost: Array, tolerance: float
) -> None:
    values = solution.values
    for sweep in range(1, _MAX_SWEEPS):
        busy = False
        for node in order:
            for i in range(mdp.choices.shape[1]):
                choice, stale = mdp.choices[node, i], False
                for link in range(choice["first"], choice["end"]):
                    if changed_in[_index(mdp.links[_index(link)]["node"])] >= sweep - 1:
                        stale = True
                        break
                if stale:
                    scale, own, gain = _price(mdp, solution, node, i, cost), values[node], np.float32(0)
                    for stage in range(len(cost)):
                        price = scale * cost[stage]
                        gain, own[stage] = max(gain, own[stage] - price), min(own[stage], price)
                    if gain > tolerance:
                        changed_in[node], busy = sweep, True
        if not busy:
            return


@inner
def _price(mdp: Mdp, solution: Solution, node: int, manoeuvre: int, cost: Array) -> np.float32:
    """A choice's expected frames to finish, at each stage, are `cost` times what this gives.

    That is the number of tries until it leaves the node. Solving for it saves the sweeps of a loop.
    """
    choice, values, leaves = mdp.choices[node, manoeuvre], solution.values, np.float32(1)
    for stage in range(len(cost)):
        cost[stage] = choice["frames"]
    for i in range(choice["first"], choice["end"]):
        link = mdp.links[_index(i)]
        end, share = _index(link["node"]), link["share"]
        if link["caught"]:
            for stage in range(len(cost)):
                after = solution.after[_index(link["event"]), stage]
                cost[stage] += share * (values[end, _index(after)] if after else -link["spare"])
        elif end == _index(node) and share < _STUCK:
            leaves -= share
        else:
            for stage in range(len(cost)):
                cost[stage] += share * values[end, stage]
    return np.float32(1) / leaves


def trials(mdp: Mdp, solution: Solution, count: int, seed: int) -> tuple[Array, float]:
    """Plays the best choices on the MDP itself. Gives whether each was played, and the mean frames taken."""
    played = np.zeros((mdp.used[0], mdp.choices.shape[1]), bool)
    draws = np.random.default_rng(seed).random((count, _MAX_STEPS))
    return played, _walk(mdp, solution, draws, played, np.zeros(solution.values.shape[1], np.float32)) / count


@kernel
def _walk(mdp: Mdp, solution: Solution, draws: Array, played: Array, cost: Array) -> float:
    frames = 0.0
    for trial in range(len(draws)):
        node, stage = START, len(cost) - 1
        for step in range(draws.shape[1]):
            best, least = -1, solution.values[WEDGED, stage]
            for i in range(mdp.choices.shape[1]):
                if mdp.choices[node, i]["end"]:
                    price = _price(mdp, solution, node, i, cost) * cost[stage]
                    if price < least:
                        best, least = i, price
            if best < 0 or stage == 0:
                break
            played[node, best] = True
            choice, draw = mdp.choices[node, best], draws[trial, step]
            i = choice["first"]
            while i < choice["end"] - 1 and draw > mdp.links[i]["share"]:
                i, draw = i + 1, draw - mdp.links[i]["share"]
            node, frames = mdp.links[i]["node"], frames + choice["frames"]
            if mdp.links[i]["caught"]:
                stage = solution.after[mdp.links[i]["event"], stage]
                frames -= 0.0 if stage else mdp.links[i]["spare"]
        frames += solution.values[WEDGED, stage]
    return frames
