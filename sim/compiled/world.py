"""A level and a body, as compiled code sees them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geofriends.msgs.game import Character, Level
from geofriends.sim import rules
from geofriends.sim.compiled.jit import inner, kernel, share
from geofriends.sim.physics import contacts, diamonds, polygon

Array = NDArray[Any]

NONE, LEFT, RIGHT, UP, DOWN = range(5)  # as in `MOVES`: the circle's UP is a jump, and its DOWN is `grow`
WORD = 63  # diamonds in one set
MAX_CONTACTS, MAX_HELD = 10, 6

# The normal points into the box, and `box` is 1; or into the disc, and `disc` is 1. Between the two, `disc`
# is −1. An arm is a unit impulse's moment about the box's centre, and a give is the speed that it adds.
_GEOMETRY = "key", "nx", "ny", "depth", "box", "disc", "arm", "side_arm", "per_give", "per_side_give"
_CONTACT = np.dtype(
    [(name, "f8") for name in (*_GEOMETRY, "friction", "restitution", "goal", "push", "drag")]
)
_CELL = 32  # px
_CELLS_ACROSS, _CELLS_DOWN = rules.ARENA_WIDTH // _CELL, rules.ARENA_HEIGHT // _CELL
REACH = {"circle": rules.CIRCLE_MAX_RADIUS + 6, "rectangle": 115.0}  # from the centre, with a frame's travel
_THICK, _HAIR = 500.0, 1e-6  # px
_FLOOR, _CEILING, *_WALLS = rules.border(
    _THICK, (-_THICK, -_THICK, rules.RIGHT + _THICK, rules.FLOOR + _THICK)
)
BORDER = [*_WALLS, _FLOOR, _CEILING]  # the first solids

share(rules.circle_mass, rules.jump_speed, rules.turned, rules.is_lying, rules.is_upright, rules.morphed)
share(diamonds.circle_touches, diamonds.rectangle_touches, diamonds.on_its_axes)
share(
    *(each for module in (contacts, polygon) for each in vars(module).values() if type(each) is type(share))
)


class Body(NamedTuple):
    """`size` is a radius or a height. A box is named by its most upright side: its angle is within 45°."""

    x: float
    y: float
    vx: float
    vy: float
    angle: float
    spin: float
    size: float
    aloft: float  # frames since the disc could push off something, or since the box slid flat
    turns: float  # clockwise quarter turns of the box that `angle` leaves out
    flags: float  # see below


# The disc's flags are 1 once it can never grow again. The box's say that it is in the middle of a knock, and
# `World.held` has its impulses; that it has touched something overhead; and that it is deep in something.
KNOCKED, CAPPED, SQUEEZED = 1, 2, 4

ABSENT = Body(-1e6, -1e6, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0)  # in the place of a partner


class Chance(NamedTuple):
    """The noise in one frame's contacts."""

    kick: float  # the side to which the disc bounces, from −1 to 1
    hop: float  # of the rolling disc, from 0 to 1
    early: float  # solver steps by which the box meets a knock, from −0.5 to 0.5


class Margins(NamedTuple):
    """What an agent will not count on, or will not pay for. The defaults are the game's own."""

    graze: float = 0.0  # px of a diamond's edge that catch nothing
    jams: bool = False  # whether a box that is pinched stays where it is
    gentle: float = 2.5  # px/s; contacts that change the box's velocity by less take one step, not 21
    tolerance: float = 0.03  # px/s; a pass of the solver that changes less is its last


class World(NamedTuple):
    """One character's side of a level. Only one thread at a time may play in it."""

    is_circle: bool
    solids: Array  # left, top, right, bottom, friction; then the centre and half size of the game's own box
    near_solids: Array  # for each cell, a count and then that many solids
    diamonds: Array
    near_diamonds: Array  # for each word of diamonds and each cell, a set
    force: float  # scales the character's force or torque
    upside_down_lock: bool
    margins: Margins
    contacts: Array  # scratch
    held: Array  # the key, push and drag of each contact in the last small step
    near: Array  # scratch: solids, and their points that may touch
    user_data: Array  # for the caller's own compiled code


def build_world(
    level: Level,
    character: Character,
    wanted: Sequence[int] | None = None,
    margins: Margins = Margins(),  # noqa: B008
    friction: float = 1.0,
    force: float = 1.0,
    upside_down_lock: bool = True,
) -> World:
    """`wanted` are the diamonds that it has, by their places in the level; by default, all."""
    usual, on_walls = rules.FRICTION[character]
    floor, ceiling, *walls = rules.border(rules.LEFT)
    boxes = [*walls, floor, ceiling, *level.obstacles_for(character)]
    own = np.array(
        [(box.x + box.width / 2, box.y + box.height / 2, box.width / 2, box.height / 2) for box in boxes]
    )
    edges = np.array([(box.x, box.y, box.right, box.bottom) for box in BORDER + boxes[len(BORDER) :]], float)
    frictions = friction * np.where(np.arange(len(boxes)) < len(walls), on_walls, usual)
    solids = np.column_stack([edges.clip(-_THICK, rules.RIGHT + _THICK), frictions, own])
    near = _near(solids[:, :4], REACH[character])
    counts = near.sum(axis=1)
    near_solids = np.column_stack([counts, np.argsort(~near, kind="stable")[:, : counts.max()]])
    points = np.array(level.diamonds, float).reshape(-1, 2)[slice(None) if wanted is None else list(wanted)]
    near = _near(np.hstack([points, points]), REACH[character] + rules.DIAMOND_TIP)
    words = np.array_split(near, range(WORD, len(points), WORD), axis=1)
    return World(
        is_circle=character == "circle",
        solids=solids,
        near_solids=np.ascontiguousarray(near_solids, np.int32),
        diamonds=points,
        near_diamonds=np.array([word @ (1 << np.arange(word.shape[1], dtype=np.int64)) for word in words]),
        force=float(force),
        upside_down_lock=upside_down_lock,
        margins=margins,
        contacts=np.zeros(MAX_CONTACTS, _CONTACT),
        held=np.zeros((MAX_HELD, 3)),
        near=np.zeros((MAX_CONTACTS, 2), np.int64),
        user_data=np.zeros((0, 0)),
    )


def _near(boxes: Array, reach: float) -> Array:
    """Whether each cell is within reach of each box."""
    y, x = np.divmod(np.arange(_CELLS_ACROSS * _CELLS_DOWN)[:, None], _CELLS_ACROSS)
    left, top, right, bottom = boxes.T
    dx = np.maximum(left - (x + 1) * _CELL, x * _CELL - right).clip(0)
    dy = np.maximum(top - (y + 1) * _CELL, y * _CELL - bottom).clip(0)
    return np.asarray(np.hypot(dx, dy) <= reach)


@inner
def cell_at(x: float, y: float) -> int:
    across = min(max(int(x * (1 / _CELL)), 0), _CELLS_ACROSS - 1)
    return min(max(int(y * (1 / _CELL)), 0), _CELLS_DOWN - 1) * _CELLS_ACROSS + across


@inner
def offset_from(solids: Array, i: int, x: float, y: float) -> tuple[float, float]:
    """From the nearest point of a solid."""
    return x - min(max(x, solids[i, 0]), solids[i, 2]), y - min(max(y, solids[i, 1]), solids[i, 3])


@inner
def way_out_of(solids: Array, i: int, x: float, y: float) -> tuple[float, float]:
    """Like `offset_from`, but a point inside the solid gets a hair's offset, through the nearest side."""
    dx, dy = offset_from(solids, i, x, y)
    if dx or dy:
        return dx, dy
    left, top, right, bottom = x - solids[i, 0], y - solids[i, 1], solids[i, 2] - x, solids[i, 3] - y
    if min(left, right) < min(top, bottom):
        return math.copysign(_HAIR, left - right), 0.0
    return 0.0, math.copysign(_HAIR, top - bottom)


@inner
def offset_from_box(box: Body, x: float, y: float) -> tuple[float, float]:
    """From the nearest point of the box. A point inside it is led out through the nearest side."""
    turn, half = turn_of(box.angle), half_of(box.size)
    at = complex(x - box.x, y - box.y) * turn.conjugate()
    side, top = abs(at.real) - half.real, abs(at.imag) - half.imag
    if max(side, top) <= 0:
        side, top = (_HAIR, 0.0) if side > top else (0.0, _HAIR)
    out = complex(math.copysign(max(side, 0.0), at.real), math.copysign(max(top, 0.0), at.imag)) * turn
    return out.real, out.imag


@inner
def is_clear(world: World, x: float, y: float, half_width: float, half_height: float, radius: float) -> bool:
    """Whether no solid is within `radius` of an upright box."""
    cell = cell_at(x, y)
    for k in range(world.near_solids[cell, 0]):
        dx, dy = offset_from(world.solids, world.near_solids[cell, k + 1], x, y)
        if max(abs(dx) - half_width, 0.0) ** 2 + max(abs(dy) - half_height, 0.0) ** 2 <= radius**2:
            return False
    return True


@kernel
def touched(world: World, body: Body, wanted: int, word: int = 0) -> int:
    """Those of the wanted diamonds that the body touches."""
    near, found = wanted & world.near_diamonds[word, cell_at(body.x, body.y)], 0
    while near:
        i, graze = word * WORD + contacts.lowest_bit(near), world.margins.graze
        dx, dy = body.x - world.diamonds[i, 0], body.y - world.diamonds[i, 1]
        if (
            diamonds.circle_touches(dx, dy, body.size, graze)
            if world.is_circle
            else diamonds.rectangle_touches(dx, dy, turn_of(body.angle), half_of(body.size), graze)
        ):
            found |= near & -near
        near &= near - 1
    return found


@inner
def half_of(height: float) -> complex:
    """Half the width and half the height of a box."""
    return complex(rules.RECTANGLE_AREA / 2 / height, height / 2)


@inner
def turn_of(angle: float) -> complex:
    """Its cosine and sine, by series, which within 45° is as good as the library and much faster."""
    square = angle * angle
    cos = 1 + square * (-1 / 2 + square * (1 / 24 - square * (1 / 720)))
    return complex(cos, angle * (1 + square * (-1 / 6 + square * (1 / 120 - square * (1 / 5040)))))
