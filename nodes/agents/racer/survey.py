"""Finds the nodes that can be reached, and where each manoeuvre leads from each of them."""

from typing import NamedTuple

import numpy as np

from geofriends.nodes.agents.racer.compiled import inner, kernel
from geofriends.nodes.agents.racer.lattice import CORNERS, Lattice, body_at, corner, locate
from geofriends.nodes.agents.racer.manoeuvres import Outcome, manoeuvre_in, repertoire, roll_out
from geofriends.nodes.agents.racer.world import Array, Body, World

WEDGED, START = 0, 1  # two nodes that are no place in the lattice
_NO_ROOM = -1
_MAX_NODES = 60_000
_MAX_LINKS = 6_000_000
_ALL = -1  # as a set of diamonds
_GOLDEN = 0.6180339887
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
    dice: float


def survey(world: World, lattice: Lattice, start: Body, samples: int, seed: int) -> Graph:
    """Floods the lattice outwards from `start`, numbering its nodes."""
    manoeuvres = np.array(repertoire(world.is_circle))
    graph = Graph(
        np.zeros(_MAX_NODES, np.int64),
        np.zeros((_MAX_NODES, len(manoeuvres)), _CHOICE),
        np.zeros(_MAX_LINKS, _LINK),
        np.array([START + 1, 0]),
        np.random.default_rng(seed).random(),
    )
    _flood(world, lattice, graph, manoeuvres, start, START, samples)
    return graph


def look_closer(
    world: World, lattice: Lattice, graph: Graph, start: Body, picked: Array, samples: int
) -> None:
    """Prices the picked choices again with more samples, and surveys any new node that they lead to."""
    known = int(graph.used[0])
    graph.choices["samples"][:known][picked] = -samples
    _flood(world, lattice, graph, np.array(repertoire(world.is_circle)), start, known, 1)


@kernel
def _flood(
    world: World, lattice: Lattice, graph: Graph, manoeuvres: Array, start: Body, new: int, samples: int
) -> None:
    """Tries every manoeuvre from the nodes from `new` on, and before it those that ask for more samples."""
    node = START
    while node < graph.used[0]:
        body = start if node == START else body_at(world, lattice, graph.keys[node])[0]
        smooth = -1
        for i in range(len(manoeuvres)):
            reach = _DROP_REACH if abs(body.vx) < _DROP_SPEED else 0.0
            manoeuvre, applies = manoeuvre_in(world, body, manoeuvres, i, reach)
            choice = graph.choices[node, i]
            if node < new:
                count = -choice["samples"]
            elif manoeuvre.first == smooth or not applies:
                count = 0
            else:
                count = samples
            if count > 0 and graph.used[1] + count * CORNERS <= len(graph.links):
                choice["first"], frames, done = graph.used[1], 0, 0
                while done < count:
                    # Even steps through the range of luck, from a start that differs between neighbours.
                    luck = 2 * (done + (graph.dice + node * _GOLDEN) % 1) / count - 1
                    outcome = roll_out(world, body, manoeuvre, luck, _ALL)
                    if done == 0 and outcome.rough == 0 and node >= new:
                        outcome = roll_out(world, body, manoeuvre, 0.0, _ALL)
                        count = 1
                        smooth = manoeuvre.first if outcome.rough == 0 else -1
                    _link(world, lattice, graph, outcome, 1 / count)
                    choice["rough"] |= outcome.rough > 0
                    frames, done = frames + outcome.frames, done + 1
                choice["end"], choice["frames"], choice["samples"] = graph.used[1], frames / count, count
        node += 1


@inner
def _link(world: World, lattice: Lattice, graph: Graph, outcome: Outcome, share: float) -> None:
    """Shares an outcome between the nodes around its end."""
    cell, first, total = locate(world, lattice, outcome.body), graph.used[1], 0.0
    end = first
    for which in range(CORNERS if outcome.settled else 0):
        key, weight = corner(lattice, cell, which)
        node = _node_at(world, lattice, graph, key) if weight > 0.01 else WEDGED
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
