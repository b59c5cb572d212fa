"""What the official circle, a polygon with 50 sides, does that a true disc would not.

Both engines run these functions, so they keep to what numba can compile. A push is the change of velocity
that a frame's contacts caused. docs/physics.md compares the noise with the official game's.
"""

import math

from geofriends.sim import rules

BOUNCE = 20.0  # px/s of push; less is rolling or resting
CORNER = math.sin(math.pi / rules.CIRCLE_SIDES)  # a corner's furthest offset from a contact, in radii
PRESSED = 0.05  # px by which it sinks into what it presses on
BOUNCED = 3.0  # px that a bounce can carry it from a surface within its frame
FOOTING = 0.25  # radii below the centre, from where a contact allows a jump

_SIDE = math.tau / rules.CIRCLE_SIDES  # radians
_SLIPPING = 40.0  # px/s
_HOP = 0.08  # a rolling circle's highest hop, as a share of its speed

Motion = tuple[float, float, float]  # vx, vy and spin


def is_too_heavy(spin: float, radius: float, torque: float) -> bool:
    """Fully grown and at rest on the ground, the torque cannot tip it off its flat side."""
    return abs(spin) < 0.05 and rules.circle_mass(radius) * rules.GRAVITY * radius * CORNER > torque


def pressure(vx: float, spin: float, radius: float, push: float) -> tuple[float, float]:
    """How far off the surfaces are that a push has pressed it on, and how deep. 0 if it only rolls."""
    if push <= BOUNCE and abs(spin * radius - vx) <= _SLIPPING:
        return 0.0, 0.0
    sunk = max(PRESSED, push / (1 + rules.RESTITUTION) * rules.SOLVER_STEP / 2)
    return BOUNCED if push > BOUNCE else PRESSED, sunk


def is_pinch(dx: float, dy: float, angle: float, radius: float, sunk: float) -> bool:
    """Whether two corners would be inside a surface at this offset, which it cannot jump from."""
    if dy > radius * FOOTING:
        return False
    to_corner = rules.turned(math.atan2(dy, dx) - angle, _SIDE)
    nearest, second = radius * math.cos(to_corner), radius * math.cos(_SIDE - to_corner)
    return second > min(math.hypot(dx, dy), nearest - sunk)


def dragged(motion: Motion, radius: float, push_y: float) -> Motion:
    """The corners' loss follows the push, so it is the same whether the circle hops or not."""
    vx, vy, spin = motion
    borne = min(max(-push_y, 0.0), 10 * rules.FALL)
    kept = 1 - rules.ROLLING_DRAG * _rolling_speed(vx, spin * radius) * borne / rules.GRAVITY
    return vx * kept, vy, spin * kept


def side_of(chance: float) -> float:
    """From a number between 0 and 1: to which side the corner of a bounce lies, from −1 to 1."""
    side = 2 * chance - 1
    return math.copysign(math.sqrt(abs(side)), side)


def kicked(motion: Motion, radius: float, push_x: float, push_y: float, push: float, offset: float) -> Motion:
    """After a bounce on a corner that lies `offset` radii to one side."""
    vx, vy, spin = motion
    normal_x, normal_y = push_x / push, push_y / push
    roll = push * offset / 1.5  # the impulse's moment, over a disc's inertia about its rim
    lift = (1 + rules.RESTITUTION) * (spin * radius) * offset / 2  # the corner's own approach speed
    along_x, along_y = lift * normal_x - roll * normal_y, lift * normal_y + roll * normal_x
    return vx + along_x, vy + along_y, spin + roll / radius


def may_hop(vy: float, push_y: float) -> bool:
    return push_y < 0 and vy > -BOUNCE / 4


def hopped(motion: Motion, radius: float, scale: float, chance: float) -> Motion:
    """After a rolling circle's hop, which is a push from the ground and grips as any other does."""
    vx, vy, spin = motion
    hop = _HOP * scale * _rolling_speed(vx, spin * radius) * chance**2
    most = rules.CIRCLE_FRICTION * hop
    grip = min(max((spin * radius - vx) / 3, -most), most)
    return vx + grip, vy - hop, spin - 2 * grip / radius


def _rolling_speed(vx: float, rim: float) -> float:
    """Neither a circle that is carried nor one that spins on the spot is rolling."""
    return min(abs(vx), abs(rim))
