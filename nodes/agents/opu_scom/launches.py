"""Where the body can leave the ground, and how far gravity lets it get from there."""

import math
from collections.abc import Sequence

from msgspec import Struct

from geofriends.msgs.game import Rectangle
from geofriends.nodes.agents.body.flight import seconds_to_fall
from geofriends.nodes.agents.body.geometry import Span, clamp, sign
from geofriends.nodes.agents.body.rectangle import half_width, width_at
from geofriends.nodes.agents.body.upright import IN_AIR, UprightBox

from .body import FLATTEST, SLIDING, TALLEST
from .grounds import Ground
from .leaps import DEEPEST

SHORT_DROP, STILL = 32.0, 15.0  # px and px/s; from no higher, it just waits to land
_PLAY = 4.0  # px between the body and a solid, or by which it may be pressed into one


class Launch(Struct, eq=False):
    """The base leaves `x`, `y`: off a ground's end, through a `hole` in it, or as the `body` already is."""

    x: float
    y: float
    velocities: Span = (0.0, 0.0)
    ground: Ground | None = None
    hole: float = 0.0
    body: Rectangle | None = None

    def reach(self, y: float, leaping: bool = False) -> Span:
        """Bounds on x when it has fallen to `y`, were nothing in the way. A leap may dip under a corner."""
        dip = DEEPEST * TALLEST if leaping and self.ground and not self.hole else 0.0
        seconds = seconds_to_fall(max(y - self.y, dip), self.body.vy if self.body else 0.0)
        spread = half_width(FLATTEST) + IN_AIR.acceleration * seconds**2 / 2
        return self.x + self.velocities[0] * seconds - spread, self.x + self.velocities[1] * seconds + spread


def off_the_end(ground: Ground, way: int) -> Launch | None:
    x = ground.ledge.end(way)
    run_up = max((lane.right - lane.left for lane in ground.lanes_at(x)), default=0.0)
    fastest = way * math.sqrt(2 * SLIDING.acceleration * run_up)
    return Launch(x, ground.y, (min(fastest, 0), max(fastest, 0)), ground) if run_up else None


def through(ground: Ground, gap: Span, upright: UprightBox) -> Launch | None:
    """From over the gap's middle, or a little aside if a roof is in the way there."""
    middle, width = (gap[0] + gap[1]) / 2, gap[1] - gap[0]
    for x in (middle, middle - _PLAY, middle + _PLAY) if width > width_at(TALLEST) + _PLAY else ():
        if ground.lanes_at(x) and upright.can_grow(x, ground.y, FLATTEST, width_at(width)):
            return Launch(x, ground.y, ground=ground, hole=width)
    return None


def whereabouts(body: Rectangle, grounds: Sequence[Ground], upright: UprightBox) -> Ground | Launch | None:
    """The ground on which the body can stop, or else the fall that it is committed to."""

    def distance(ground: Ground) -> float:
        return 4 * abs(clamp(body.x, ground.ledge.left, ground.ledge.right) - body.x) + ground.y - body.y

    ground = min((ground for ground in grounds if ground.y > body.y), key=distance, default=None)
    x, base = body.x, body.y + body.height / 2
    still = math.hypot(body.vx, body.vy) < STILL
    stops = ground and ground.ledge.margin(x + SLIDING.stopping(body.vx)) >= 0
    if ground and ground.bears(body):
        if stops or still:
            return ground
        x, base = ground.ledge.end(sign(body.vx)), ground.y
        body = Rectangle(x, body.y, body.vx, height=ground.height_of(body))
    elif ground and ground.y - base < SHORT_DROP and (still or (stops and base < ground.y + _PLAY)):
        return ground
    elif not upright.is_clear(x, body.y, body.width / 2 - _PLAY, body.height / 2 - _PLAY):
        return ground  # it leans or is wedged, and will be there once it is free
    return Launch(x, base, (body.vx, body.vx), body=body)
