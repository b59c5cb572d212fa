"""A leap: the body runs off a ledge, pushes on, meets the corner of the next one, and tips over it."""

from geofriends.nodes.agents.body.flight import MAX_TICKS, TICK, TRAIL_TICKS, Flight
from geofriends.nodes.agents.body.geometry import sign
from geofriends.nodes.agents.body.rectangle import half_width
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.nodes.agents.body.upright import IN_AIR, UprightBox
from geofriends.sim import rules

from .body import SLIDING

DEEPEST = 0.3  # of its height, by which its base may be under the corner
_KEPT = 0.8  # of its speed, after the corner
_RISK, _OVERSHOOT_RISK, _REBOUND_RISK, _ROLL_RISK = 0.1, 0.4, 0.2, 0.4
_SURE, _HOPELESS = 0.7, 1.15  # the speed that it needs, as a share of what it has
_ROLLS = 70.0, 160.0  # heights at which it may roll on, and end upside down
_SNAG = 0.5  # px under the corner at which a flat body begins to catch on it
_GRAZE = 3.0  # px


def leap(upright: UprightBox, x: float, y: float, vx: float, height: float, onto: Ledge) -> Flight | None:
    """From where its centre leaves the ground, until its nose is at the corner."""
    way, half = sign(vx), half_width(height)
    corner = onto.end(-way)
    distance, push = (corner - x) * way - half, IN_AIR.acceleration
    if not onto.drops(-way) or (corner - x) * way <= 0:
        return None
    speed = (vx**2 + 2 * push * max(distance, 0)) ** 0.5
    seconds = (speed - abs(vx)) / push
    depth = y + height / 2 + rules.GRAVITY * seconds**2 / 2 - onto.y
    strain = _speed_needed(height, rules.GRAVITY * seconds, max(depth, 0)) / speed
    swings = upright.is_clear(corner + way * height / 3, onto.y - height / 2, height / 3, height / 2 - _GRAZE)
    if abs(depth) > DEEPEST * height or strain > _HOPELESS or not swings:
        return None

    diamonds, trail = 0, []
    for t in (tick * TICK for tick in range(MAX_TICKS) if tick * TICK <= seconds):
        trail.append(at := (x + vx * t + way * push * t**2 / 2, y + rules.GRAVITY * t**2 / 2))
        if not upright.is_clear(*at, half - _GRAZE, height / 2 - _GRAZE) and abs(at[0] - x) > half:
            return None
        diamonds |= upright.touched(*at, height, _GRAZE)
    rest = corner + way * SLIDING.stopping(_KEPT * speed)
    risk = _RISK + 2 * max(0.0, strain - _SURE) + _OVERSHOOT_RISK * (onto.margin(rest) < 0)
    risk += _ROLL_RISK * (_ROLLS[0] < height < _ROLLS[1])
    risk += max(0.0, depth - _SNAG) * (height <= _ROLLS[0])
    risk += _REBOUND_RISK * (not onto.left < rest < onto.right)
    seconds += _KEPT * speed / SLIDING.braking
    return Flight(onto, corner, rest, seconds, diamonds, risk, tuple(trail[::TRAIL_TICKS]))


def _speed_needed(height: float, vy: float, depth: float) -> float:
    """To get over a corner `depth` px above its base. It is fitted to trials in the simulator."""
    return float((160 / height) ** 1.7 * (vy + 6 * depth))
