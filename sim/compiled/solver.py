"""The impulses that keep the bodies out of what they touch. An impulse is a change of the box's velocity."""

from typing import Any, NamedTuple

from geofriends.sim.compiled.jit import inner
from geofriends.sim.compiled.world import Array, half_of
from geofriends.sim.physics.knocks import EASING, PASSES, SLACK

_PINCH = 0.5  # px of overlap, on both sides together
_OPPOSED = -0.7  # the cosine between two normals
_CONE_MARGIN = 1.15
_EASED = 1e-4  # px; a pass that moves less is the last


class Motion(NamedTuple):
    """Of the box, and of the disc if it takes part. It also serves for a displacement."""

    vx: float
    vy: float
    spin: float
    disc_vx: float
    disc_vy: float
    rim: float  # the disc's spin times its radius


STILL = Motion(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


class Inertia(NamedTuple):
    agility: float  # the box's mass over its moment
    lightness: float  # the box's mass over the disc's, or 0 if the disc takes no part


@inner
def inertia_of(height: float, lightness: float) -> Inertia:
    half = half_of(height)
    return Inertia(3 / (half.real**2 + half.imag**2), lightness)


@inner
def put(
    contact: Any, inertia: Inertia, normal: complex, arms: complex, depth: float, box: float, disc: float
) -> None:
    """`arms` is the normal times the conjugate of the contact's offset from the box's centre."""
    contact["nx"], contact["ny"], contact["depth"] = normal.real, normal.imag, depth
    contact["box"], contact["disc"], contact["arm"], contact["side_arm"] = box, disc, arms.imag, arms.real
    contact["per_give"] = 1 / (box + inertia.agility * arms.imag**2 + inertia.lightness * abs(disc))
    contact["per_side_give"] = 1 / (box + inertia.agility * arms.real**2 + 3 * inertia.lightness * abs(disc))
    contact["push"] = contact["drag"] = 0.0


@inner
def _parting(contact: Any, m: Motion, inertia: Inertia) -> float:
    nx, ny = contact["nx"], contact["ny"]
    speed: float = m.vx * nx + m.vy * ny + m.spin * contact["arm"]
    if inertia.lightness:
        speed = contact["box"] * speed + contact["disc"] * (m.disc_vx * nx + m.disc_vy * ny)
    return speed


@inner
def _slipping(contact: Any, m: Motion, inertia: Inertia) -> float:
    nx, ny, disc = contact["nx"], contact["ny"], contact["disc"]
    speed: float = m.vy * nx - m.vx * ny + m.spin * contact["side_arm"]
    if inertia.lightness:
        speed = contact["box"] * speed + disc * (m.disc_vy * nx - m.disc_vx * ny) - abs(disc) * m.rim
    return speed


@inner
def _struck(
    contact: Any, m: Motion, inertia: Inertia, x: float, y: float, moment: float, drag: float
) -> Motion:
    spin = m.spin + inertia.agility * moment
    if not inertia.lightness:
        return Motion(m.vx + x, m.vy + y, spin, 0.0, 0.0, 0.0)
    box, disc = contact["box"], contact["disc"] * inertia.lightness
    rim = m.rim - 2 * abs(disc) * drag
    return Motion(m.vx + box * x, m.vy + box * y, spin, m.disc_vx + disc * x, m.disc_vy + disc * y, rim)


@inner
def _pushed(contact: Any, m: Motion, inertia: Inertia, push: float) -> Motion:
    return _struck(
        contact, m, inertia, push * contact["nx"], push * contact["ny"], push * contact["arm"], 0.0
    )


@inner
def _dragged(contact: Any, m: Motion, inertia: Inertia, drag: float) -> Motion:
    x, y = -drag * contact["ny"], drag * contact["nx"]
    return _struck(contact, m, inertia, x, y, drag * contact["side_arm"], drag)


@inner
def resolve(
    contacts: Array, count: int, m: Motion, gain: complex, inertia: Inertia, passes: int, tolerance: float
) -> Motion:
    """The motion after the contacts, while the box's velocity has a `gain` that does not bounce.

    As in the official game, each contact's bounce is set after the last has given the impulse that it holds.
    """
    for i in range(count):
        contact = contacts[i]
        contact["goal"] = -contact["restitution"] * _parting(contact, m, inertia)
        m = _dragged(contact, _pushed(contact, m, inertia, contact["push"]), inertia, contact["drag"])
    m = Motion(m.vx + gain.real, m.vy + gain.imag, m.spin, m.disc_vx, m.disc_vy, m.rim)
    for _ in range(passes):
        change = 0.0
        for i in range(count):
            contact = contacts[i]
            push = max(
                (contact["goal"] - _parting(contact, m, inertia)) * contact["per_give"], -contact["push"]
            )
            contact["push"] += push
            m, grip = _pushed(contact, m, inertia, push), contact["friction"] * contact["push"]
            total = contact["drag"] - _slipping(contact, m, inertia) * contact["per_side_give"]
            drag = min(max(total, -grip), grip) - contact["drag"]
            contact["drag"] += drag
            m, change = _dragged(contact, m, inertia, drag), change + abs(push) + abs(drag)
        if change < tolerance:
            break
    return m


@inner
def ease(contacts: Array, count: int, inertia: Inertia) -> Motion:
    """The displacement that works the bodies out of their overlaps. It leaves them no velocity."""
    shift, deepest = STILL, 0.0
    for i in range(count):
        contacts[i]["goal"], deepest = 0.0, max(deepest, contacts[i]["depth"])  # now the total so far
    for _ in range(0 if deepest <= SLACK else PASSES if count > 1 else 1):
        change = 0.0
        for i in range(count):
            contact = contacts[i]
            wanted = EASING * max(contact["depth"] - SLACK, 0.0) - _parting(contact, shift, inertia)
            push = max(wanted * contact["per_give"], -contact["goal"])
            contact["goal"] += push
            shift, change = _pushed(contact, shift, inertia, push), change + abs(push)
        if change < _EASED:
            break
    return shift


@inner
def is_pinched(contacts: Array, count: int) -> bool:
    """Whether two contacts hold the box fast. A few passes would let it creep through them."""
    for i in range(count):
        for j in range(i):
            a, b = contacts[i], contacts[j]
            if a["nx"] * b["nx"] + a["ny"] * b["ny"] < _OPPOSED and (
                a["depth"] + b["depth"] > _PINCH or (_pushes_at(a, b) and _pushes_at(b, a))
            ):
                return True
    return False


@inner
def _pushes_at(a: Any, b: Any) -> bool:
    """Whether contact b lies in the friction cone of contact a."""
    cos, sin = a["nx"] * b["nx"] + a["ny"] * b["ny"], a["nx"] * b["ny"] - a["ny"] * b["nx"]
    ahead = b["side_arm"] * cos + b["arm"] * sin - a["side_arm"]
    aside = b["side_arm"] * sin - b["arm"] * cos + a["arm"]
    return bool(abs(aside) < ahead * a["friction"] * _CONE_MARGIN)
