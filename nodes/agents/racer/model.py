"""The compiled game as racer counts on it: with margins for all that it cannot sense or time exactly."""

import math
from collections.abc import Sequence

import numpy as np

from geofriends.msgs.game import Character, Level
from geofriends.sim import rules
from geofriends.sim.compiled import circle, rectangle
from geofriends.sim.compiled import world as engine
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.rectangle import SOLE, standing_height
from geofriends.sim.compiled.world import (
    DOWN,
    NONE,
    UP,
    Array,
    Body,
    Chance,
    Margins,
    World,
    is_clear,
    touched,
)
from geofriends.sim.physics.polygon import BOUNCE
from geofriends.sim.rules import DT, FALL, MEAN_GAIN, MORPH_STEP, RECTANGLE_AREA

UPRIGHT, ON_SIDE, UPSIDE_DOWN = 0.0, 1.0, 2.0  # as `Body.turns`, which racer keeps under 4
GRACE = rules.JUMP_GRACE_FRAMES - 2.0  # the rest is for late moves
FRICTION = rules.RECTANGLE_FRICTION * rules.GRAVITY  # px/s² that the rectangle loses in sliding

_MARGINS = Margins(graze=1.5, jams=True, gentle=25.0, tolerance=0.1)
_ELBOW_ROOM = 0.6  # px on each side that a morph needs
_SINKING = 0.3  # px
_HOPPING = 62.0  # px/s, above which a rolling polygon is often in the air
_SLAP = 40.0  # px/s: a hit this hard gets a sideways kick, which stands for the model's own error
_MODEL_ERROR = 0.02  # that kick at most, as a share of the velocity change
_STRIDE, _SIGHT = (
    16,
    engine.REACH["circle"],
)  # frames of a glide at most, and px within which solids are known
_SAG, _FOOTING, _LEVEL = 0.5, 18.0, 0.05  # px; px of ledge ahead of its middle that prevent it; radians
_WIDEST_GAP = 180.0  # the rectangle spans no more


def build_world(level: Level, character: Character, diamonds: Sequence[int]) -> World:
    """Its `user_data` is the middle, top and width of each gap that the rectangle can drop through."""
    world = engine.build_world(level, character, diamonds, _MARGINS)
    return world._replace(user_data=_gaps(world.solids[:, :4]))


def _gaps(solids: Array) -> Array:
    gaps = set()
    for _, top, edge, _ in solids[len(engine.BORDER) :]:
        beyond = solids[(solids[:, 1] <= top) & (solids[:, 3] > top) & (solids[:, 2] > edge)]
        if len(beyond):
            left, other_top, _, _ = beyond[beyond[:, 0].argmin()]
            if other_top == top and rules.MIN_SIDE < left - edge < _WIDEST_GAP:
                gaps.add(((edge + left) / 2, top, left - edge))
    return np.array(sorted(gaps), float).reshape(-1, 3)


@kernel
def step(world: World, body: Body, move: int, disturbance: float) -> Body:
    """One frame. `disturbance`, from about −1 to 1, is the side to which contacts err, and how far."""
    if world.is_circle:
        return step_disc(world, body, move, disturbance)
    box, move = _sagged(world, body, abs(disturbance)), sure_move(world, body, move)
    after = rectangle.step_box(world, box, move, disturbance / 2)
    x, y, vx, vy, angle, spin, height, aloft, turns, _ = after
    hit_x, hit_y = vx - body.vx, vy - body.vy - FALL
    if aloft and (vx or vy) and hit_x**2 + hit_y**2 > _SLAP**2:
        share = _MODEL_ERROR * disturbance
        vx, vy = vx - share * hit_y, vy + share * hit_x
        spin += share * math.sqrt(hit_x**2 + hit_y**2) * 2 / max(height, RECTANGLE_AREA / height)
    return Body(x, y, vx, vy, angle, spin, height, aloft, float(int(turns) & 3), 0.0)


@inner
def _sagged(world: World, box: Body, error: float) -> Body:
    """A box that reaches a gap's far edge, with little under its middle, may hang lower than it seems."""
    way, sole, sag = math.copysign(1.0, box.vx), box.y + box.size / 2, _SAG * error
    if sag == 0 or abs(box.angle) > _LEVEL or _is_solid(world, box.x + way * _FOOTING * error, sole + 1):
        return box
    front = way * RECTANGLE_AREA / 2 / box.size
    x, y = box.x + front - box.angle * box.size / 2, sole + box.angle * front
    ahead = x + box.vx * DT + way * MORPH_STEP
    if _is_solid(world, ahead, y + sag) and not (
        _is_solid(world, x, y + sag) or _is_solid(world, ahead, y - sag)
    ):
        return Body(box.x, box.y + sag, *box[2:])
    return box


@inner
def _is_solid(world: World, x: float, y: float) -> bool:
    return not is_clear(world, x, y, 0.0, 0.0, 0.0)


@inner
def step_disc(world: World, disc: Body, move: int, disturbance: float) -> Body:
    roll = sure_roll(disc, move)
    return counted(disc, circle.step_disc(world, never_grows(disc), roll, chance_of(disturbance)), roll)


@inner
def glide(world: World, disc: Body, roll: int, wanted: int) -> tuple[Body, int]:
    """The disc after some frames of flight at once, and how many: none if it might touch anything."""
    x, y, vx, vy, _, spin, radius, aloft, _, _ = disc
    travel = (abs(vx) + abs(vy) + _STRIDE * FALL) * DT  # at most, in a frame
    frames = min(int(2 * (_SIGHT - radius) / travel), _STRIDE)
    dx, dy = vx * DT * frames, (vy + FALL * (MEAN_GAIN + (frames - 1) / 2)) * DT * frames
    half_x, half_y = abs(dx) / 2, abs(dy) / 2 + FALL * DT * frames**2 / 8
    middle = Body(x + dx / 2, y + dy / 2, 0.0, 0.0, 0.0, 0.0, radius + half_x + half_y, 0.0, 0.0, 0.0)
    if not is_clear(world, middle.x, middle.y, half_x, half_y, radius) or touched(world, middle, wanted):
        return disc, 0
    gain = (circle.spun(world, disc, roll) - spin) * frames
    spin += min(max(gain, min(-rules.MAX_SPIN - spin, 0.0)), max(rules.MAX_SPIN - spin, 0.0))
    return Body(x + dx, y + dy, vx, vy + FALL * frames, 0.0, spin, radius, aloft + frames, 0.0, 0.0), frames


@inner
def chance_of(disturbance: float) -> Chance:
    return Chance(disturbance, 0.0, disturbance / 2)


@inner
def never_grows(disc: Body) -> Body:
    """That spares the game its search for what would lock the size."""
    return Body(disc.x, disc.y, disc.vx, disc.vy, 0.0, disc.spin, disc.size, disc.aloft, 0.0, 1.0)


@inner
def counted(before: Body, after: Body, roll: int) -> Body:
    """The disc after a frame, with a second jump left only if that is certain."""
    aloft = (1.0 if is_grounded(before) else GRACE) if roll == UP and after.aloft else after.aloft
    return Body(after.x, after.y, after.vx, after.vy, 0.0, after.spin, after.size, aloft, 0.0, 0.0)


@inner
def sure_roll(disc: Body, move: int) -> int:
    return NONE if move == UP and disc.aloft >= GRACE else move


@inner
def sure_move(world: World, box: Body, move: int) -> int:
    return move if move < UP or can_morph(world, box, move) else NONE


@inner
def is_grounded(disc: Body) -> bool:
    """Whether a jump is sure to be from the ground, which leaves the grace for a second one."""
    return disc.aloft == 0 and (abs(disc.vx) < _HOPPING or disc.vy < -BOUNCE)


@inner
def is_due(disc: Body, second_jump: int) -> bool:
    """Whether a second jump is left, and the first was at least `second_jump` frames ago."""
    return second_jump <= disc.aloft < GRACE and disc.vy < -rules.jump_speed(disc.size) / 2


@inner
def can_morph(world: World, box: Body, move: int) -> bool:
    """Whether the game allows it and there is room: what a morph into a solid does is not to be trusted."""
    size = standing_height(world, box)
    if size == 0:
        return False
    y, _, height = rules.morphed(box.y, RECTANGLE_AREA / size, size, move != DOWN)
    if height == size:
        return False
    half_width = RECTANGLE_AREA / 2 / min(height, size) + _ELBOW_ROOM
    top, bottom = y - height / 2, y + height / 2 - SOLE
    if is_clear(world, box.x, (top + bottom) / 2, half_width, (bottom - top) / 2, 0.0):
        return True
    # Over a hole, a ceiling only presses it down into the hole.
    lowered = box.y + (height - size) / 2 + _SINKING
    return move == UP and is_clear(world, box.x, lowered, RECTANGLE_AREA / 2 / height, height / 2, 0.0)
