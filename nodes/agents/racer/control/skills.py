"""The rectangle's closed-loop skills. Each chooses one frame's move."""

from geofriends.nodes.agents.body.braking import AT_REST
from geofriends.nodes.agents.racer.model import FRICTION, UPRIGHT, UPSIDE_DOWN, can_morph
from geofriends.sim.compiled.jit import inner
from geofriends.sim.compiled.rectangle import THRUST
from geofriends.sim.compiled.world import DOWN, LEFT, NONE, RIGHT, UP, Body, World
from geofriends.sim.rules import DT, MIN_SIDE, MORPH_STEP, RECTANGLE_AREA

_SHORTEST_SIDE = 50.4  # px; plain morphs from the square stop at 52
_TUMBLING, _FALLING = 0.2, 25.0  # rad/s and px/s
_ABOVE, _SUNK = 8.0, 30.0  # px over and under a ledge within which a drop goes on
_THINNEST = 52.0  # px
_PLAY_SHARE = 0.2  # of a gap's spare width: how far off its middle the box may stop
_DROP_SPEED, _DROP_SPEED_PER_PLAY = 25.0, 4.0  # px/s, and px/s for each px of play
_LOOK_AHEAD, _CENTRED = 0.2, 1.0  # seconds and px
_THINNING = 0.4  # seconds
_FOOTING = 12.0  # px of ledge under each end
_CLEAR = 8.0  # px from the gap's middle to the near end, beyond which there is time to widen
_BRAKING = 0.9 * (THRUST + FRICTION)  # px/s², with some in hand


@inner
def brake(body: Body) -> int:
    return NONE if abs(body.vx) < AT_REST else LEFT if body.vx > 0 else RIGHT


@inner
def is_tumbling(body: Body) -> bool:
    """Whether it spins, and is not merely tipping over an edge."""
    return abs(body.spin) > _TUMBLING and (not 0 <= body.vy < _FALLING or body.turns != UPRIGHT)


@inner
def is_on_its_side(body: Body) -> bool:
    """Whether it slides on a ledge, a quarter turn from being upside down."""
    return body.aloft == 0 and body.turns != UPRIGHT and body.turns != UPSIDE_DOWN


@inner
def steady(world: World, body: Body) -> int:
    """Any morph that it can make: each zeroes the spin, and makes the side that is up the top."""
    for morph in (DOWN, UP):
        if can_morph(world, body, morph):
            return morph
    return NONE


@inner
def stretch(body: Body, morph: int) -> int:
    """As tall or as flat as can be. A side shrinks in steps, so it goes back a little to fit in one more."""
    side = RECTANGLE_AREA / body.size if morph == UP else body.size
    return UP + DOWN - morph if _SHORTEST_SIDE < side <= MIN_SIDE + MORPH_STEP else morph


@inner
def is_over(world: World, body: Body, gap: int) -> bool:
    """Whether the box is on a gap's ledge, or has only begun to sink into the gap."""
    return bool(gap >= 0 and -_ABOVE < body.y + body.size / 2 - world.user_data[gap, 1] < _SUNK)


@inner
def is_in(world: World, body: Body, gap: int) -> bool:
    """Whether the box is falling through a gap, and its top is not yet under the ledge."""
    if gap < 0 or body.aloft == 0 or abs(world.user_data[gap, 0] - body.x) > world.user_data[gap, 2] / 2:
        return False
    return bool(abs(body.y - world.user_data[gap, 1]) < body.size / 2)


@inner
def centre(world: World, body: Body, gap: int) -> int:
    """Keeps to the middle of a gap, where there is most room to widen."""
    off = body.x + body.vx * _LOOK_AHEAD - world.user_data[gap, 0]
    return NONE if abs(off) < _CENTRED else LEFT if off > 0 else RIGHT


@inner
def drop(world: World, body: Body, gap: int) -> int:
    """Stops astride a gap, and grows thin enough to fall through."""
    ahead, span, width = world.user_data[gap, 0] - body.x, world.user_data[gap, 2], RECTANGLE_AREA / body.size
    play = 1 + _PLAY_SHARE * (span - _THINNEST)
    coast = body.vx * min(abs(body.vx) / (2 * FRICTION), _THINNING)
    if abs(ahead - coast) < play and abs(body.vx) < _DROP_SPEED + _DROP_SPEED_PER_PLAY * play:
        if can_morph(world, body, UP):
            return UP
        if abs(ahead) < (span - width) / 2:
            return NONE
    if width < span + 2 * _FOOTING and abs(ahead) > width / 2 + _CLEAR and can_morph(world, body, DOWN):
        return DOWN
    stopping = body.vx * (abs(body.vx) / (2 * _BRAKING) + DT)
    return RIGHT if ahead > stopping else LEFT
