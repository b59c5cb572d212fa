"""What both layers assume of the rectangle's body."""

from geofriends.msgs.game import Level, Obstacle, Point
from geofriends.sim import rules

FLAT, TALL = 50.0, 198.0
HEIGHTS = (FLAT, 60.0, 80.0, 100.0, 125.0, 140.0, 150.0, 165.0, 180.0, TALL)  # those that plans use
# A morph moves in steps, so it ends this far under or over the height that it was asked for.
UNDERSHOOT, OVERSHOOT = 2.5, 1.0

# In px/s², a little under what the game gives, so that feedback has something to spare.
ACCELERATION = 140.0
BRAKING = 235.0
AIR_STEERING = 150.0

LANDING_TOLERANCE = 40.0  # px from its plan at which a fall or a morph may leave it

_BORDER = 200.0


def width_at(height: float) -> float:
    return rules.RECTANGLE_AREA / height


def run_up(speed: float) -> float:
    return speed**2 / (2 * ACCELERATION)


def stopping_distance(velocity: float) -> float:
    """Signed, as the velocity is."""
    return velocity * abs(velocity) / (2 * BRAKING)


def distance_to(diamond: Point, x: float, base: float, height: float) -> float:
    """From an upright body to a diamond's centre, along the axes: they touch at about 35."""
    across = abs(diamond[0] - x) - width_at(height) / 2
    return max(across, 0) + max(base - height - diamond[1], diamond[1] - base, 0)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def solids_of(level: Level) -> list[Obstacle]:
    """All that blocks the rectangle, with the arena's border."""
    left, top = rules.LEFT - _BORDER, rules.TOP - _BORDER
    width, height = rules.RIGHT + _BORDER - left, rules.FLOOR + _BORDER - top
    return [
        Obstacle(left, rules.FLOOR, width, _BORDER),
        Obstacle(left, top, width, _BORDER),
        Obstacle(left, top, _BORDER, height),
        Obstacle(rules.RIGHT, top, _BORDER, height),
        *level.obstacles_for("rectangle"),
    ]
