"""Finds the nodes that can be reached, and where each manoeuvre leads from each of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geofriends.msgs.value_table import MAX_DIAMONDS
from geofriends.nodes.agents.racer.control.manoeuvres import Manoeuvre, Outcome, manoeuvre_in, roll_out
from geofriends.nodes.agents.racer.control.repertoire import SLIDE, planned
from geofriends.nodes.agents.racer.model import UPSIDE_DOWN, is_grounded
from geofriends.nodes.agents.racer.planning.lattice import (
    CORNERS,
    Lattice,
    body_at,
    corner,
    locate,
    morphs_to,
)
from geofriends.sim.compiled.jit import inner, kernel, outlined
from geofriends.sim.compiled.world import UP, Array, Body, World, cell_at, is_clear
from geofriends.sim.rules import RECTANGLE_AREA

WEDGED, START = 0, 1  # two nodes that are no place in the lattice
_NO_ROOM = -1
_MAX_NODES = 60_000
_MAX_LINKS = 6_000_000
_CIRCLE_WORK, _RECTANGLE_WORK = 0.9e9, 5.4e9  # of one MDP, in about nanoseconds
_CLOSER_SHARE = 1 / 8  # of that, for each closer look
_ROUGH_WORK = 8  # a tumbling box costs this many more frames
_CIRCLE_SAMPLES, _RECTANGLE_SAMPLES = 3, 2  # of a first look; the circle's are cheap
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


class _Survey(NamedTuple):
    world: World
    lattice: Lattice
    mdp: Mdp
    start: Body
    rows: Array  # the manoeuvres


def build_mdp(
    world: World, lattice: Lattice, start: Body, seeds: Sequence[int] = (), share: float = 1.0
) -> Mdp:
    """Floods the lattice outwards from `start`, and from any keys in `seeds`, numbering its nodes.

    If its `share` of the usual work runs out, the furthest nodes are left with no choices.
    """
    rows, used = planned(world.is_circle), np.array([START + 1 + len(seeds), 0, 0])
    choices = np.zeros((_MAX_NODES, len(rows)), _CHOICE)
    mdp = Mdp(np.zeros(_MAX_NODES, np.int64), choices, np.zeros(_MAX_LINKS, _LINK), used)
    for node, key in enumerate(seeds, START + 1):
        lattice.nodes[key], mdp.keys[node] = node, key
    survey = _Survey(world, lattice, mdp, start, rows)
    samples = _CIRCLE_SAMPLES if world.is_circle else _RECTANGLE_SAMPLES
    _flood(survey, np.zeros((0, 2), np.int64), samples, START, share * usual_work(world))
    return mdp


def look_closer(world: World, lattice: Lattice, mdp: Mdp, start: Body, picked: Array, samples: int) -> None:
    """Prices the picked choices again with more samples, and adds any new node that they lead to."""
    survey = _Survey(world, lattice, mdp, start, planned(world.is_circle))
    work = mdp.used[2] + _CLOSER_SHARE * usual_work(world)
    _flood(survey, np.argwhere(picked).copy(), samples, int(mdp.used[0]), work)


def usual_work(world: World) -> float:
    """Less with more diamonds, since each link that is found then takes longer to solve."""
    return (_CIRCLE_WORK if world.is_circle else _RECTANGLE_WORK) / (1 + len(world.diamonds) / MAX_DIAMONDS)


@kernel
def _flood(survey: _Survey, again: Array, samples: int, node: int, work: float) -> None:
    """Takes `samples` of the choices in `again`, and of all from `node` on, until `work` is reached."""
    world, lattice, mdp, start, rows = survey
    for k in range(len(again)):
        if mdp.used[2] < work:
            body = _body_of(survey, again[k, 0])
            _sample(survey, body, _offer(survey, body, again[k, 1])[0], again[k, 0], again[k, 1], samples)
    if node == START and not world.is_circle:  # it may be upside down, so flood from there too
        _link(survey, Outcome(Body(*start[:8], UPSIDE_DOWN, 0.0), True, 0, 0, 0, 0), 1.0, mdp.used[1])
    while node < mdp.used[0] and mdp.used[2] < work:
        body = _body_of(survey, node)
        brief = -1  # a first move that ends on a ledge, so that the last move makes no difference
        for i in range(len(rows)):
            manoeuvre, applies = _offer(survey, body, i)
            is_jump = world.is_circle and manoeuvre.first == UP
            if applies and manoeuvre.first != brief and not (is_jump and _borrow(lattice, mdp, node, i)):
                _sample(survey, body, manoeuvre, node, i, samples)
                brief = manoeuvre.first if mdp.choices[node, i]["frames"] <= rows[i, 1] <= SLIDE else -1
        node += 1


@inner
def _body_of(survey: _Survey, node: int) -> Body:
    return survey.start if node == START else body_at(survey.world, survey.lattice, survey.mdp.keys[node])[0]


@inner
def _offer(survey: _Survey, body: Body, i: int) -> tuple[Manoeuvre, bool]:
    """A row as the manoeuvre to try from a node, and whether it is worth trying there."""
    world, top = survey.world, body.y - body.size / 2
    manoeuvre, applies = manoeuvre_in(world, body, survey.rows, i, _DROP_REACH * (abs(body.vx) < _DROP_SPEED))
    if world.is_circle:
        return manoeuvre, is_grounded(body) or not manoeuvre.second_jump
    if manoeuvre.first_frames > SLIDE:
        is_open = is_clear(world, body.x, top - _ROOF / 2, RECTANGLE_AREA / 2 / body.size - 1, _ROOF / 2, 0.0)
        return manoeuvre, not is_open and world.near_diamonds[0, cell_at(body.x, top - 2 * _ROOF)] != 0
    if manoeuvre.first >= UP:
        frames = morphs_to(survey.lattice, body.size, manoeuvre.first)
        return Manoeuvre(manoeuvre.first, frames, *manoeuvre[2:]), frames > 0
    return manoeuvre, applies


@inner
def _borrow(lattice: Lattice, mdp: Mdp, node: int, i: int) -> bool:
    """Takes a jump from a node that differs only in its rebound, which a jump overrides, if one has it."""
    lowest = mdp.keys[node] - mdp.keys[node] % len(lattice.sizes)
    for key in range(lowest, lowest + len(lattice.sizes) * (node > START)):
        if lattice.nodes[key] > START and mdp.choices[lattice.nodes[key], i]["samples"]:
            mdp.choices[node, i] = mdp.choices[lattice.nodes[key], i]
            return True
    return False


@outlined
def _sample(survey: _Survey, body: Body, manoeuvre: Manoeuvre, node: int, i: int, count: int) -> None:
    """Fills in a choice. If it stays on the ledge, one undisturbed rollout will do."""
    world, mdp = survey.world, survey.mdp
    if mdp.used[1] + count * CORNERS > len(mdp.links):
        return
    choice, first, frames, done, is_smooth = mdp.choices[node, i], mdp.used[1], 0, 0, False
    while done < count:
        # Stratified sampling: even steps, from a start that differs between neighbours.
        disturbance = 0.0 if is_smooth else 2 * (done + node * _GOLDEN % 1) / count - 1
        outcome = roll_out(world, body, manoeuvre, disturbance, -1)
        if not (outcome.rough or choice["rough"] or is_smooth):
            is_smooth, count = True, 1
            continue
        _link(survey, outcome, 1 / count, first)
        choice["rough"] |= outcome.rough > 0
        frames, done, end = frames + outcome.frames, done + 1, outcome.body
        near = max(world.near_solids[cell_at(body.x, body.y), 0], world.near_solids[cell_at(end.x, end.y), 0])
        mdp.used[2] += (20 + 3 * near) * (
            outcome.frames + _ROUGH_WORK * outcome.rough * (not world.is_circle)
        )
    choice["first"], choice["end"] = first, mdp.used[1]
    choice["frames"], choice["samples"] = frames / count, count


@inner
def _link(survey: _Survey, outcome: Outcome, share: float, first: int) -> None:
    """Shares an outcome between the nodes around its end, in the links from `first` on."""
    cell, total = locate(survey.world, survey.lattice, outcome.body), 0.0
    for which in range(CORNERS if outcome.settled else 0):
        key, weight = corner(survey.lattice, cell, which)
        total += weight if weight > _LEAST_WEIGHT and _node_at(survey, key) > START else 0.0
    for which in range(CORNERS if total else 0):
        key, weight = corner(survey.lattice, cell, which)
        if weight > _LEAST_WEIGHT and survey.lattice.nodes[key] > START:
            _add(survey.mdp, first, survey.lattice.nodes[key], share * weight / total, outcome)
    if not total:
        _add(survey.mdp, first, WEDGED, share, outcome)


@inner
def _add(mdp: Mdp, i: int, node: int, share: float, outcome: Outcome) -> None:
    """Joins a link from the `i`th on that says the same, if any does: each costs time in every sweep."""
    links = mdp.links
    while i < mdp.used[1] and (links[i]["node"] != node or links[i]["caught"] != outcome.caught):
        i += 1
    link, mdp.used[1] = links[i], max(mdp.used[1], i + 1)
    link["node"], link["caught"], link["share"] = node, outcome.caught, link["share"] + share
    link["spare"] += (outcome.frames - outcome.caught_at - link["spare"]) * share / link["share"]


@inner
def _node_at(survey: _Survey, key: int) -> int:
    nodes, mdp = survey.lattice.nodes, survey.mdp
    if nodes[key] == 0 and mdp.used[0] < len(mdp.keys):
        nodes[key] = mdp.used[0] if body_at(survey.world, survey.lattice, key)[1] else _NO_ROOM
        mdp.keys[mdp.used[0]] = key
        mdp.used[0] += nodes[key] > 0
    return int(nodes[key])
