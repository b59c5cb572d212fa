"""Finds the nodes that can be reached, and where each manoeuvre leads from each of them."""

from typing import NamedTuple

import numpy as np

from geofriends.nodes.agents.racer.compiled import inner, kernel
from geofriends.nodes.agents.racer.lattice import CORNERS, Lattice, body_at, corner, locate
from geofriends.nodes.agents.racer.manoeuvres import Manoeuvre, Outcome, manoeuvre_in, repertoire, roll_out
from geofriends.nodes.agents.racer.world import Array, Body, World

WEDGED, START = 0, 1  # two nodes that are no place in the lattice
_NO_ROOM = -1
_MAX_NODES = 60_000
_MAX_LINKS = 6_000_000
_ALL = -1  # as a set of diamonds
_FIRST_SAMPLES = 2
_GOLDEN = 0.6180339887
_LEAST_WEIGHT = 0.01
_DROP_REACH, _DROP_SPEED = 40.0, 70.0  # px and px/s; from further off, plain moves lead here

_LINK = np.dtype([("node", "i4"), ("share", "f4"), ("caught", "i8"), ("spare", "f4"), ("event", "i4")])
_CHOICE = np.dtype([("first", "i4"), ("end", "i4"), ("frames", "f4"), ("samples", "i2"), ("rough", "i2")])


class Graph(NamedTuple):
    """A choice is a manoeuvre from a node. Its links are where it may end, each with its share of the odds.

    A link's `spare` is the frames after its last catch, which do not count if that catch ends the level.
    """

    keys: Array  # by node
    choices: Array  # by node and manoeuvre; one without samples is not on offer
    links: Array
    used: Array  # how many nodes and links there are
    dice: float  # from 0 to 1; it varies the lucks between plans


def survey(world: World, lattice: Lattice, start: Body, seed: int) -> Graph:
    """Floods the lattice outwards from `start`, numbering its nodes."""
    manoeuvres = np.array(repertoire(world.is_circle))
    graph = Graph(
        np.zeros(_MAX_NODES, np.int64),
        np.zeros((_MAX_NODES, len(manoeuvres)), _CHOICE),
        np.zeros(_MAX_LINKS, _LINK),
        np.array([START + 1, 0]),
        np.random.default_rng(seed).random(),
    )
    _flood(world, lattice, graph, manoeuvres, start, np.zeros((0, 2), np.int64), _FIRST_SAMPLES, START)
    return graph


def look_closer(
    world: World, lattice: Lattice, graph: Graph, start: Body, picked: Array, samples: int
) -> None:
    """Prices the picked choices again with more samples, and surveys any new node that they lead to."""
    manoeuvres = np.array(repertoire(world.is_circle))
    _flood(world, lattice, graph, manoeuvres, start, np.argwhere(picked).copy(), samples, int(graph.used[0]))


@kernel
def _flood(
    world: World,
    lattice: Lattice,
    graph: Graph,
    manoeuvres: Array,
    start: Body,
    again: Array,
    samples: int,
    node: int,
) -> None:
    """Takes `samples` of the choices in `again`, then a first look at every node from `node` on."""
    for k in range(len(again)):
        body = _body_of(world, lattice, graph, start, again[k, 0])
        manoeuvre = manoeuvre_in(world, body, manoeuvres, again[k, 1], _DROP_REACH)[0]
        _sample(world, lattice, graph, body, manoeuvre, again[k, 0], again[k, 1], samples)
    while node < graph.used[0]:
        body = _body_of(world, lattice, graph, start, node)
        reach = _DROP_REACH if abs(body.vx) < _DROP_SPEED else 0.0
        smooth = -1  # a first move that stays on the ledge, so that the last move makes no difference
        for i in range(len(manoeuvres)):
            manoeuvre, applies = manoeuvre_in(world, body, manoeuvres, i, reach)
            if applies and manoeuvre.first != smooth:
                _sample(world, lattice, graph, body, manoeuvre, node, i, _FIRST_SAMPLES)
                smooth = -1 if graph.choices[node, i]["rough"] else manoeuvre.first
        node += 1


@inner
def _body_of(world: World, lattice: Lattice, graph: Graph, start: Body, node: int) -> Body:
    return start if node == START else body_at(world, lattice, graph.keys[node])[0]


@inner
def _sample(
    world: World,
    lattice: Lattice,
    graph: Graph,
    body: Body,
    manoeuvre: Manoeuvre,
    node: int,
    i: int,
    count: int,
) -> None:
    """Fills in a choice. If it stays on the ledge, one rollout without luck will do."""
    if graph.used[1] + count * CORNERS > len(graph.links):
        return
    choice, frames, done = graph.choices[node, i], 0, 0
    choice["first"] = graph.used[1]
    while done < count:
        # Even steps through the range of luck, from a start that differs between neighbours.
        luck = 2 * (done + (graph.dice + node * _GOLDEN) % 1) / count - 1
        outcome = roll_out(world, body, manoeuvre, luck, _ALL)
        if not (outcome.rough or choice["rough"]):
            outcome, count = roll_out(world, body, manoeuvre, 0.0, _ALL), 1
        _link(world, lattice, graph, outcome, 1 / count)
        choice["rough"] |= outcome.rough > 0
        frames, done = frames + outcome.frames, done + 1
    choice["end"], choice["frames"], choice["samples"] = graph.used[1], frames / count, count


@inner
def _link(world: World, lattice: Lattice, graph: Graph, outcome: Outcome, share: float) -> None:
    """Shares an outcome between the nodes around its end."""
    cell, first, total = locate(world, lattice, outcome.body), graph.used[1], 0.0
    end = first
    for which in range(CORNERS if outcome.settled else 0):
        key, weight = corner(lattice, cell, which)
        node = _node_at(world, lattice, graph, key) if weight > _LEAST_WEIGHT else WEDGED
        if node > START:
            graph.links[end]["node"], graph.links[end]["share"] = node, weight
            end, total = end + 1, total + weight
    if end == first:
        graph.links[end]["node"], graph.links[end]["share"] = WEDGED, 1.0
        end, total = end + 1, 1.0
    for i in range(first, end):
        link = graph.links[i]
        link["share"] *= share / total
        link["caught"], link["spare"] = outcome.caught, outcome.frames - outcome.caught_at
    graph.used[1] = end


@inner
def _node_at(world: World, lattice: Lattice, graph: Graph, key: int) -> int:
    if lattice.nodes[key] == 0 and graph.used[0] < len(graph.keys):
        if body_at(world, lattice, key)[1]:
            lattice.nodes[key], graph.keys[graph.used[0]] = graph.used[0], key
            graph.used[0] += 1
        else:
            lattice.nodes[key] = _NO_ROOM
    node: int = lattice.nodes[key]
    return node
