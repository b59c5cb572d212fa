"""A frame in the official game's small steps and with its contacts, for the box alone or with the disc."""

import math

from geofriends.sim import rules
from geofriends.sim.compiled.jit import inner, outlined
from geofriends.sim.compiled.solver import STILL, Inertia, Motion, ease, inertia_of, is_pinched, put, resolve
from geofriends.sim.compiled.world import (
    ABSENT,
    CAPPED,
    KNOCKED,
    MAX_CONTACTS,
    MAX_HELD,
    SQUEEZED,
    Array,
    Body,
    World,
    cell_at,
    half_of,
    offset_from_box,
    turn_of,
    way_out_of,
)
from geofriends.sim.physics import contacts as official
from geofriends.sim.physics.knocks import MARGIN, PASSES
from geofriends.sim.rules import SOLVER_STEP

_QUARTER_TURNS = 1 + 0j, 1j, -1 + 0j, -1j
_DEEP = 0.1  # px of overlap
_NO_KEY = math.inf  # ends the list of held impulses
_FALL = rules.GRAVITY * SOLVER_STEP


@outlined
def knock_alone(world: World, box: Body, thrust: float, early: float) -> tuple[Body, bool]:
    """The box a frame later, and whether it has jammed."""
    _, box, jammed = _play(world, world, ABSENT, box, thrust, early, 0.0)
    return box, jammed


@outlined
def knock_together(
    circle: World, rectangle: World, disc: Body, box: Body, thrust: float, early: float
) -> tuple[Body, Body]:
    lightness = rules.RECTANGLE_MASS / rules.circle_mass(disc.size)
    disc, box, _ = _play(circle, rectangle, disc, box, thrust, early, lightness)
    return disc, box


@inner
def _play(
    circle: World, rectangle: World, disc: Body, box: Body, thrust: float, early: float, lightness: float
) -> tuple[Body, Body, bool]:
    """The box meets the solids `early` by that many steps. With no `lightness`, there is no disc."""
    if box.flags:
        early = 0.0
    else:
        _hold(rectangle.contacts, 0, rectangle.held)
    x, y, angle = box.x + box.vx * early * SOLVER_STEP, box.y + box.vy * early * SOLVER_STEP, box.angle
    disc_x, disc_y, disc_angle = disc.x, disc.y, disc.angle
    m = Motion(box.vx, box.vy, box.spin, disc.vx, disc.vy, disc.spin * disc.size)
    inertia = inertia_of(box.size, lightness)
    reach = (abs(m.vx) + abs(m.vy) + abs(m.spin) * math.sqrt(3 / inertia.agility)) * rules.DT * 1.5 + MARGIN
    if lightness:
        reach += (abs(disc.vx) + abs(disc.vy)) * rules.DT
    near, contacts, count, overhead = gather(rectangle, box, reach), rectangle.contacts, 0, False
    for _ in range(rules.SOLVER_STEPS):
        m = Motion(m.vx + thrust * SOLVER_STEP, m.vy + _FALL, m.spin, m.disc_vx, m.disc_vy + _FALL, m.rim)
        now = Body(x, y, 0.0, 0.0, angle, 0.0, box.size, 0.0, box.turns, 0.0)
        count, top = touch(rectangle, near, now, inertia)
        overhead |= top < 0
        if rectangle.margins.jams and not lightness and is_pinched(contacts, count):
            return disc, box, True
        if lightness:
            count = _touch_disc(circle, contacts, count, now, disc_x, disc_y, disc.size, inertia)
        shift = STILL
        if count:
            _recall(contacts, count, rectangle.held)
            m = resolve(contacts, count, m, 0j, inertia, PASSES, rectangle.margins.tolerance)
            shift = ease(contacts, count, inertia)
        _hold(contacts, count, rectangle.held)
        x, y = x + shift.vx + m.vx * SOLVER_STEP, y + shift.vy + m.vy * SOLVER_STEP
        angle += shift.spin + m.spin * SOLVER_STEP
        disc_x += shift.disc_vx + m.disc_vx * SOLVER_STEP
        disc_y += shift.disc_vy + m.disc_vy * SOLVER_STEP
        disc_angle += m.rim / disc.size * SOLVER_STEP
    flags = (KNOCKED + CAPPED * overhead) * (overhead or count > 0)
    for i in range(count):
        flags |= SQUEEZED * (contacts[i]["depth"] > _DEEP and contacts[i]["disc"] == 0)
    return (
        Body(disc_x, disc_y, m.disc_vx, m.disc_vy, disc_angle, m.rim / disc.size, *disc[6:]),
        Body(x, y, m.vx, m.vy, angle, m.spin, box.size, box.aloft, box.turns, float(flags)),
        False,
    )


@inner
def gather(world: World, box: Body, reach: float) -> int:
    """Fills `world.near` with the solids that the box may touch if it moves by `reach`, and counts them."""
    (turn, half), cell, count = _pose(box), cell_at(box.x, box.y), 0
    for k in range(world.near_solids[cell, 0]):
        solid = world.near_solids[cell, k + 1]
        apart, size = _seen_from(world.solids, solid, box)
        points = official.near_points(apart, turn, half, size, reach)
        if points and count < len(world.near):
            world.near[count, 0], world.near[count, 1], count = solid, points, count + 1
    return count


@inner
def touch(world: World, near: int, box: Body, inertia: Inertia) -> tuple[int, float]:
    """Fills `world.contacts` from those solids. Gives their number, and the highest one's y."""
    (turn, half), count, top = _pose(box), 0, math.inf
    for k in range(near):
        solid = world.near[k, 0]
        apart, size = _seen_from(world.solids, solid, box)
        for point, offset, normal, depth in official.touches(world.near[k, 1], apart, turn, half, size):
            if depth > 0 and count < MAX_CONTACTS - 2:  # with room for the disc's
                contact = world.contacts[count]
                put(contact, inertia, normal, normal * offset.conjugate(), depth, 1.0, 0.0)
                contact["friction"], contact["restitution"] = world.solids[solid, 4], rules.RESTITUTION
                contact["key"] = solid * 2 * official.POINTS + point
                count, top = count + 1, min(top, offset.imag)
    return count, top


@inner
def _touch_disc(
    world: World, contacts: Array, count: int, box: Body, x: float, y: float, radius: float, inertia: Inertia
) -> int:
    """Adds the disc's contacts, with the box and then with its own solids."""
    cell = cell_at(x, y)
    for k in range(world.near_solids[cell, 0] + 1):
        solid = world.near_solids[cell, k] if k else -1
        dx, dy = way_out_of(world.solids, solid, x, y) if k else offset_from_box(box, x, y)
        if dx * dx + dy * dy < radius**2 and count < MAX_CONTACTS:
            contact, distance = contacts[count], math.sqrt(dx * dx + dy * dy)
            normal = complex(dx / distance, dy / distance)
            if k:
                put(contact, inertia, normal, 0j, radius - distance, 0.0, 1.0)
                contact["friction"], contact["restitution"] = world.solids[solid, 4], rules.RESTITUTION
            else:
                arms = -normal * complex(x - dx - box.x, box.y - y + dy)
                put(contact, inertia, -normal, arms, radius - distance, 1.0, -1.0)
                contact["friction"], contact["restitution"] = rules.PAIR_FRICTION, rules.PAIR_RESTITUTION
            contact["key"], count = -2 - solid, count + 1
    return count


@inner
def _recall(contacts: Array, count: int, held: Array) -> None:
    """A lasting contact starts from its last impulse."""
    for j in range(MAX_HELD):
        if held[j, 0] == _NO_KEY:
            break
        for i in range(count):
            if held[j, 0] == contacts[i]["key"]:
                contacts[i]["push"], contacts[i]["drag"] = held[j, 1], held[j, 2]


@inner
def _hold(contacts: Array, count: int, held: Array) -> None:
    for i in range(min(count, MAX_HELD)):
        held[i, 0], held[i, 1], held[i, 2] = contacts[i]["key"], contacts[i]["push"], contacts[i]["drag"]
    if count < MAX_HELD:
        held[count, 0] = _NO_KEY


@inner
def _pose(box: Body) -> tuple[complex, complex]:
    """Its true turn and half size: which points touch first depends on which way up it is."""
    turns, half = int(box.turns), half_of(box.size)
    turn = turn_of(box.angle) * _QUARTER_TURNS[turns & 3]
    return turn, complex(half.imag, half.real) if turns & 1 else half


@inner
def _seen_from(solids: Array, i: int, box: Body) -> tuple[complex, complex]:
    """The box's offset from a solid's centre, and half that solid's size."""
    return complex(box.x - solids[i, 5], box.y - solids[i, 6]), complex(solids[i, 7], solids[i, 8])
