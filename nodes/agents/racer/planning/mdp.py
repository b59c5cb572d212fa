"""Finds the nodes that can be reached, and where each manoeuvre leads from each of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geofriends.msgs.value_table import MAX_DIAMONDS
from geofriends.nodes.agents.racer.control.manoeuvres import (
    SHORTEST,
    Manoeuvre,
    Outcome,
    manoeuvre_in,
    roll_out,
)
from geofriends.nodes.agents.racer.control.rectangle_repertoire import STRIDE
from geofriends.nodes.agents.racer.control.repertoire import planned
from geofriends.nodes.agents.racer.model import UPSIDE_DOWN, is_grounded
from geofriends.nodes.agents.racer.planning.lattice import (
    CORNERS,
    Lattice,
    body_at,
    corner,
    locate,
    morphs_to_next,
)
from geofriends.sim.compiled.jit import inner, kernel, outlined
from geofriends.sim.compiled.world import UP, Array, Body, World, cell_at, is_clear
from geofriends.sim.rules import RECTANGLE_AREA

WEDGED, START = 0, 1  # two nodes that are no place in the lattice
_NO_ROOM = -1
_MAX_NODES = 60_000
_MAX_LINKS = 6_000_000
_CIRCLE_WORK, _RECTANGLE_WORK = 1.4e9, 5.4e9  # of one MDP, in the units of `_frame_work`
_CLOSER_SHARE = 1 / 8  # of that, for each closer look
_ROUGH_WORK = 8  # a tumbling box costs this many more frames
_ALL = -1  # as a set of diamonds
_FIRST_SAMPLES = 2
_GOLDEN = 0.6180339887
_LEAST_WEIGHT = 0.03
_ROOF = 24.0  # px overhead
_DROP_REACH, _DROP_SPEED = 40.0, 70.0  # px and px/s; from further off, plain moves lead here

_LINK = np.dtype([("node", "i4"), ("share", "f4"), ("caught", "i8"), ("spare", "f4"), ("event", "i4")])
_CHOICE = np.dtype([("first", "i4"), ("end", "i4"), ("frames", "f4"), ("samples", "i2"), ("rough", "i2")])


class Mdp(NamedTuple):
    """The Markov decision process. A choice is a manoeuvre from a node; its links are where it may end.

    A link's `share` is its probability. Its `spare` frames, after the last catch, are free if the level ends.
    """

    keys: Array  # by node
    choices: Array  # by node and manoeuvre; one without samples is not on offer
    links: Array
    used: Array  # how many nodes and links there are, and how much work they took


def build_mdp(
    world: World, lattice: Lattice, start: Body, seeds: Sequence[int] = (), share: float = 1.0
) -> Mdp:
    """Floods the lattice outwards from `start`, and from any keys in `seeds`, numbering its nodes.

    If its `share` of the usual work runs out, the furthest nodes are left with no choices.
    """
    manoeuvres = planned(world.is_circle)
    mdp = Mdp(
        np.zeros(_MAX_NODES, np.int64),
        np.zeros((_MAX_NODES, len(manoeuvres)), _CHOICE),
        np.zeros(_MAX_LINKS, _LINK),
        np.array([START + 1 + len(seeds), 0, 0]),
    )
    for node, key in enumerate(seeds, START + 1):
        lattice.nodes[key], mdp.keys[node] = node, key
    again, work = np.zeros((0, 2), np.int64), share * usual_work(world)
    _flood(world, lattice, mdp, manoeuvres, start, again, _FIRST_SAMPLES, START, _frame_work(world), work)
    return mdp


def look_closer(world: World, lattice: Lattice, mdp: Mdp, start: Body, picked: Array, samples: int) -> None:
    """Prices the picked choices again with more samples, and adds any new node that they lead to."""
    manoeuvres, again, node = planned(world.is_circle), np.argwhere(picked).copy(), int(mdp.used[0])
    work = mdp.used[2] + _CLOSER_SHARE * usual_work(world)
    _flood(world, lattice, mdp, manoeuvres, start, again, samples, node, _frame_work(world), work)


def usual_work(world: World) -> float:
    """Less with more diamonds, since each link that is found then takes longer to solve."""
    return (_CIRCLE_WORK if world.is_circle else _RECTANGLE_WORK) / (1 + len(world.diamonds) / MAX_DIAMONDS)


def _frame_work(world: World) -> Array:
    """What a frame of the model costs in each cell, in about nanoseconds. It grows with the solids near."""
    return 20.0 + 3.0 * world.near_solids[:, 0]


@kernel
def _flood(
    world: World,
    lattice: Lattice,
    mdp: Mdp,
    rows: Array,
    start: Body,
    again: Array,
    samples: int,
    node: int,
    prices: Array,
    work: float,
) -> None:
    """Takes `samples` of the choices in `again`, then a first look at every node from `node` on.

    `prices` has the work of a frame in each cell. It stops when the MDP has taken `work` in all.
    """
    for k in range(len(again)):
        if mdp.used[2] >= work:
            break
        body = _body_of(world, lattice, mdp, start, again[k, 0])
        manoeuvre = _offer(world, lattice, body, rows, again[k, 1])[0]
        _sample(world, lattice, mdp, body, manoeuvre, again[k, 0], again[k, 1], samples, prices)
    if node == START and not world.is_circle:  # it may be upside down, so flood from there too
        flipped = Body(*start[:8], UPSIDE_DOWN, 0.0)
        _link(world, lattice, mdp, Outcome(flipped, True, 0, 0, 0, 0), 1.0)
    while node < mdp.used[0] and mdp.used[2] < work:
        body = _body_of(world, lattice, mdp, start, node)
        brief = -1  # a first move that ends on a ledge, so that the last move makes no difference
        for i in range(len(rows)):
            manoeuvre, applies = _offer(world, lattice, body, rows, i)
            if applies and manoeuvre.first != brief:
                _sample(world, lattice, mdp, body, manoeuvre, node, i, _FIRST_SAMPLES, prices)
                is_brief = mdp.choices[node, i]["frames"] <= max(manoeuvre.first_frames, SHORTEST) <= STRIDE
                brief = manoeuvre.first if is_brief else -1
        node += 1


@inner
def _offer(world: World, lattice: Lattice, body: Body, rows: Array, i: int) -> tuple[Manoeuvre, bool]:
    """A row as the manoeuvre to try from a node, and whether it is worth trying there."""
    manoeuvre, applies = manoeuvre_in(world, body, rows, i, _DROP_REACH * (abs(body.vx) < _DROP_SPEED))
    if world.is_circle:
        return manoeuvre, is_grounded(body) or not manoeuvre.second_jump
    if manoeuvre.first_frames > STRIDE:
        half_width, top = RECTANGLE_AREA / 2 / body.size - 1, body.y - body.size / 2
        return manoeuvre, not is_clear(world, body.x, top - _ROOF / 2, half_width, _ROOF / 2, 0.0)
    if manoeuvre.first >= UP:
        frames = morphs_to_next(lattice, body.size, manoeuvre.first)
        return Manoeuvre(manoeuvre.first, frames, *manoeuvre[2:]), frames > 0
    return manoeuvre, applies


@inner
def _body_of(world: World, lattice: Lattice, mdp: Mdp, start: Body, node: int) -> Body:
    return start if node == START else body_at(world, lattice, mdp.keys[node])[0]


@outlined
def _sample(
    world: World,
    lattice: Lattice,
    mdp: Mdp,
    body: Body,
    manoeuvre: Manoeuvre,
    node: int,
    i: int,
    count: int,
    prices: Array,
) -> None:
    """Fills in a choice. If it stays on the ledge, one undisturbed rollout will do."""
    if mdp.used[1] + count * CORNERS > len(mdp.links):
        return
    choice, frames, done, is_smooth = mdp.choices[node, i], 0, 0, False
    choice["first"] = mdp.used[1]
    while done < count:
        # Stratified sampling: even steps, from a start that differs between neighbours.
        disturbance = 0.0 if is_smooth else 2 * (done + node * _GOLDEN % 1) / count - 1
        outcome = roll_out(world, body, manoeuvre, disturbance, _ALL)
        if not (outcome.rough or choice["rough"] or is_smooth):
            is_smooth, count = True, 1
            continue
        _link(world, lattice, mdp, outcome, 1 / count)
        choice["rough"] |= outcome.rough > 0
        frames, done = frames + outcome.frames, done + 1
        price = max(prices[cell_at(body.x, body.y)], prices[cell_at(outcome.body.x, outcome.body.y)])
        mdp.used[2] += int(price * (outcome.frames + (0 if world.is_circle else _ROUGH_WORK * outcome.rough)))
    mdp.used[1] = _merged(mdp.links, choice["first"], mdp.used[1])
    choice["end"], choice["frames"], choice["samples"] = mdp.used[1], frames / count, count


@inner
def _merged(links: Array, first: int, end: int) -> int:
    """Joins the links that say the same, since each costs time in every sweep. Gives their new end."""
    kept = first
    for i in range(first, end):
        link, j = links[i], first
        while j < kept and (links[j]["node"] != link["node"] or links[j]["caught"] != link["caught"]):
            j += 1
        twin = links[j]
        if j == kept:
            twin["node"], twin["caught"] = link["node"], link["caught"]
            twin["share"], twin["spare"], kept = link["share"], link["spare"], kept + 1
        else:
            twin["share"] += link["share"]
            twin["spare"] += (link["spare"] - twin["spare"]) * link["share"] / twin["share"]
    return kept


@inner
def _link(world: World, lattice: Lattice, mdp: Mdp, outcome: Outcome, share: float) -> None:
    """Shares an outcome between the nodes around its end."""
    cell, first, total = locate(world, lattice, outcome.body), mdp.used[1], 0.0
    end = first
    for which in range(CORNERS if outcome.settled else 0):
        key, weight = corner(lattice, cell, which)
        node = _node_at(world, lattice, mdp, key) if weight > _LEAST_WEIGHT else WEDGED
        if node > START:
            mdp.links[end]["node"], mdp.links[end]["share"] = node, weight
            end, total = end + 1, total + weight
    if end == first:
        mdp.links[end]["node"], mdp.links[end]["share"] = WEDGED, 1.0
        end, total = end + 1, 1.0
    for i in range(first, end):
        link = mdp.links[i]
        link["share"] *= share / total
        link["caught"], link["spare"] = outcome.caught, outcome.frames - outcome.caught_at
    mdp.used[1] = end


@inner
def _node_at(world: World, lattice: Lattice, mdp: Mdp, key: int) -> int:
    if lattice.nodes[key] == 0 and mdp.used[0] < len(mdp.keys):
        if body_at(world, lattice, key)[1]:
            lattice.nodes[key], mdp.keys[mdp.used[0]] = mdp.used[0], key
            mdp.used[0] += 1
        else:
            lattice.nodes[key] = _NO_ROOM
    node: int = lattice.nodes[key]
    return node
