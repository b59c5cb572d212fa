"""The model of the two together, and how they lie to each other."""

from typing import NamedTuple

from geofriends.msgs.team import Track
from geofriends.nodes.agents.racer.model import GRACE, chance_of, counted, never_grows, sure_roll
from geofriends.sim import rules
from geofriends.sim.compiled import pair
from geofriends.sim.compiled.circle import felt
from geofriends.sim.compiled.jit import inner, kernel, share
from geofriends.sim.compiled.rectangle import SLOP
from geofriends.sim.compiled.world import ABSENT, NONE, Body, World, is_clear, offset_from_box
from geofriends.sim.physics.polygon import BOUNCE
from geofriends.sim.rules import FALL, RECTANGLE_AREA

FLAT, TALL = 52.0, 192.0  # px
SECOND_JUMP = int(GRACE) - 1  # frames between two jumps
_RIDING, _NEAR = 130.0, 8.0  # px that a rider may bounce, and px apart at which the two may touch in a frame
_JUMP_RISE = rules.jump_speed(rules.CIRCLE_RADIUS) * rules.DT  # px a frame
_MASS_RATIO = rules.CIRCLE_MASS / rules.RECTANGLE_MASS


class Stage(NamedTuple):
    """Where the two meet: each one's world, and the rectangle's track."""

    circle: World
    rectangle: World
    floor: float
    left: float
    right: float

    @staticmethod
    def on(circle: World, rectangle: World, track: Track) -> "Stage":
        return Stage(circle, rectangle, track.floor, track.left, track.right)


@inner
def unbounded(stage: Stage) -> Stage:
    return Stage(stage.circle, stage.rectangle, stage.floor, float(rules.LEFT), float(rules.RIGHT))


def rolling(x: float, floor: float, radius: float, vx: float = 0.0) -> Body:
    return Body(float(x), float(floor - radius), vx, 0.0, 0.0, vx / radius, radius, 0.0, 0.0, 0.0)


def standing(x: float, floor: float, height: float, vx: float = 0.0) -> Body:
    return Body(float(x), floor - height / 2 + SLOP, vx, 0.0, 0.0, 0.0, float(height), 0.0, 0.0, 0.0)


def half_width(box: Body) -> float:
    return RECTANGLE_AREA / 2 / box.size


def gap_above(disc: Body, box: Body) -> float:
    """From the box's top up to the disc's lowest point."""
    return box.y - box.size / 2 - disc.y - disc.size


def is_on_top(disc: Body, box: Body) -> bool:
    return abs(gap_above(disc, box)) < 3 and abs(disc.x - box.x) < half_width(box)


def is_above(disc: Body, box: Body) -> bool:
    """Whether the disc is within a bounce of the box's top."""
    rise = min(_NEAR + _JUMP_RISE * disc.aloft, _RIDING)  # any higher, and it has come off a ledge
    return -_NEAR < gap_above(disc, box) < rise and abs(disc.x - box.x) < half_width(box) + disc.size / 2


share(half_width, gap_above, is_on_top, is_above)


@kernel
def is_near(disc: Body, box: Body) -> bool:
    dx, dy = offset_from_box(box, disc.x, disc.y)
    return dx * dx + dy * dy < (disc.size + _NEAR) ** 2


@kernel
def would_tip(stage: Stage, disc: Body, box: Body) -> bool:
    """Whether the disc on top is too far out over the ledge's end. A bounce outweighs the box."""
    share = 1.0 if abs(disc.vy) > BOUNCE else _MASS_RATIO / (1 + _MASS_RATIO)
    return is_clear(stage.rectangle, box.x + share * (disc.x - box.x), stage.floor + 1, 0.0, 0.0, 0.0)


@kernel
def bump(world: World, disc: Body, box: Body, disturbance: float) -> tuple[Body, bool]:
    """The disc after any contact with a box that keeps its course, and whether there was one."""
    bumped, _, at = pair.bump(never_grows(disc), box)
    if not at:
        return disc, False
    before = Body(disc.x, disc.y, disc.vx, disc.vy - FALL, 0.0, 0.0, disc.size, 0.0, 0.0, 0.0)
    return counted(disc, felt(world, before, bumped, ABSENT, chance_of(disturbance)), NONE), True


@kernel
def step_pair(
    stage: Stage, disc: Body, box: Body, roll: int, move: int, disturbance: float
) -> tuple[Body, Body, bool]:
    """One frame of the disc's `roll` and the box's `move`, and whether they touch."""
    roll, chance = sure_roll(disc, roll), chance_of(disturbance)
    after, box, touch = pair.step_pair(
        stage.circle, stage.rectangle, never_grows(disc), box, roll, move, chance
    )
    return counted(disc, after, roll), Body(*box[:8], float(int(box.turns) & 3), box.flags), touch
