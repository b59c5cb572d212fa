"""The two together, where the box slides on a track."""

from typing import NamedTuple

from geofriends.nodes.agents.racer.model import chance_of, counted, never_grows, sure_move, sure_roll
from geofriends.sim import rules
from geofriends.sim.compiled import pair
from geofriends.sim.compiled.circle import felt
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.rectangle import SLOP
from geofriends.sim.compiled.world import ABSENT, NONE, Body, World, is_clear
from geofriends.sim.physics.polygon import BOUNCE
from geofriends.sim.rules import FALL, RECTANGLE_AREA

FLAT, TALL = 52.0, 192.0  # px
_MASS_RATIO = rules.CIRCLE_MASS / rules.RECTANGLE_MASS


class Stage(NamedTuple):
    """Where the two meet: each one's world, and the rectangle's track."""

    circle: World
    rectangle: World
    floor: float
    left: float
    right: float


@inner
def half_width(box: Body) -> float:
    return RECTANGLE_AREA / 2 / box.size


@inner
def gap_above(disc: Body, box: Body) -> float:
    """From the box's top up to the disc's lowest point."""
    return box.y - box.size / 2 - disc.y - disc.size


@inner
def is_on_top(disc: Body, box: Body) -> bool:
    return abs(gap_above(disc, box)) < 1 and abs(disc.x - box.x) < half_width(box)


@kernel
def would_tip(stage: Stage, disc: Body, box: Body) -> bool:
    """Whether the disc on top is too far out over the ledge's end. A bounce outweighs the box."""
    share = 1.0 if abs(disc.vy) > BOUNCE else _MASS_RATIO / (1 + _MASS_RATIO)
    return is_clear(stage.rectangle, box.x + share * (disc.x - box.x), stage.floor + 1, 0.0, 0.0, 0.0)


@inner
def offset(x: float, y: float, box: Body) -> tuple[float, float]:
    """From the nearest point of the box."""
    dx, dy, a, b = x - box.x, y - box.y, half_width(box), box.size / 2
    return dx - min(max(dx, -a), a), dy - min(max(dy, -b), b)


@kernel
def bump(world: World, disc: Body, box: Body, disturbance: float) -> tuple[Body, bool]:
    """The disc after any contact with a box that keeps its course, and whether there was one."""
    bumped, _, at = pair.bump(never_grows(disc), _upright(box, box.y))
    if not at:
        return disc, False
    before = Body(disc.x, disc.y, disc.vx, disc.vy - FALL, 0.0, 0.0, disc.size, 0.0, 0.0, 0.0)
    return counted(disc, felt(world, before, bumped, ABSENT, chance_of(disturbance)), NONE), True


@inner
def step_pair(
    stage: Stage, disc: Body, box: Body, roll: int, move: int, disturbance: float
) -> tuple[Body, Body, bool]:
    """One frame of the disc's `roll` and the box's `move`, and whether they touch.

    The box starts it flat on the track, since the rules that steer it know no other pose.
    """
    box, roll = _upright(box, stage.floor - box.size / 2 + SLOP), sure_roll(disc, roll)
    move, chance = sure_move(stage.rectangle, box, move), chance_of(disturbance)
    after, box, touch = pair.step_pair(
        stage.circle, stage.rectangle, never_grows(disc), box, roll, move, chance
    )
    return counted(disc, after, roll), box, touch


@inner
def _upright(box: Body, y: float) -> Body:
    return Body(box.x, y, box.vx, 0.0, 0.0, 0.0, box.size, 0.0, box.turns, 0.0)
