"""The official game's constants and simplest rules, in pixels and physics seconds."""

import math

from geofriends.msgs.game import Circle, Level, Obstacle, Rectangle, State

ARENA_WIDTH, ARENA_HEIGHT = 1280, 800
LEFT, TOP, RIGHT, FLOOR = 40.0, 40.0, 1240.0, 760.0

FRAMES_PER_SECOND = 100  # on the game clock
DT = 0.0105  # physics seconds in a frame
SOLVER_STEPS = 21  # in a frame of the official game
SOLVER_STEP = DT / SOLVER_STEPS
MEAN_GAIN = (SOLVER_STEPS + 1) / (2 * SOLVER_STEPS)  # of a frame's gain in speed, as those steps add it up
ACTION_DELAY = 1  # frames by which the moves of a competition's entry are late
GRAVITY = 300.0
FALL = GRAVITY * DT  # px/s gained in a frame
RESTITUTION = 0.35

DIAMOND_SIDE = 50.0
DIAMOND_ANGLE = 0.75
DIAMOND_COS, DIAMOND_SIN = math.cos(DIAMOND_ANGLE), math.sin(DIAMOND_ANGLE)
DIAMOND_TIP = DIAMOND_SIDE / math.sqrt(2)  # from its centre to a corner

CIRCLE_RADIUS, CIRCLE_MAX_RADIUS = 40.0, 60.0
CIRCLE_MASS = 3.0
CIRCLE_SIDES = 50  # the official circle is a polygon
CIRCLE_FRICTION, CIRCLE_WALL_FRICTION = 0.5, 0.65
ROLLING_DRAG = 1.6e-4  # the polygon's corners cost this × speed² px/s each second
ROLL_TORQUE = 25_000.0
MAX_SPIN = 5.0
JUMP_GRACE_FRAMES = 19

RECTANGLE_SIDE = 100.0
RECTANGLE_AREA = 10_000.0
RECTANGLE_MASS = 5.0
RECTANGLE_FRICTION, RECTANGLE_WALL_FRICTION = 0.2, 0.35
MOVE_FORCE = 1000.0 * 22 / 21  # as measured: the official game applies 1,000 once more than it steps
MORPH_STEP = 3.0
MIN_SIDE = 50.0
MORPH_MAX_TILT = math.radians(4)
LYING_MAX_TILT = math.radians(5)
LYING_ANGLES = tuple(map(math.radians, (90, 225, 270)))  # the official game counts 225° too

FRICTION = {  # on most solids, and on the arena's side walls
    "circle": (CIRCLE_FRICTION, CIRCLE_WALL_FRICTION),
    "rectangle": (RECTANGLE_FRICTION, RECTANGLE_WALL_FRICTION),
}
PAIR_FRICTION = PAIR_RESTITUTION = 0.5  # between the two characters

BONUS, DIAMOND_VALUE = 200.0, 100.0


def border(thickness: float, ends: tuple[float, float, float, float] | None = None) -> list[Obstacle]:
    """The floor, ceiling, left wall and right wall. They run on to `ends`: left, top, right and bottom."""
    corners = LEFT - thickness, TOP - thickness, RIGHT + thickness, FLOOR + thickness
    left, top, right, bottom = ends or corners
    flat = [Obstacle(left, y, right - left, thickness) for y in (FLOOR, TOP - thickness)]
    return flat + [Obstacle(x, top, thickness, bottom - top) for x in (LEFT - thickness, RIGHT)]


def circle_mass(radius: float) -> float:
    return CIRCLE_MASS + max(0.0, radius - CIRCLE_RADIUS)


def jump_speed(radius: float = CIRCLE_RADIUS) -> float:
    return 17_500 // radius


def turned(angle: float, period: float) -> float:
    """How far an angle is from the nearest multiple of `period`."""
    return abs(angle - period * math.floor(angle * (1 / period) + 0.5))


def is_lying(angle: float) -> bool:
    """Whether a morph would first exchange the rectangle's width and height, and set it upright."""
    a, b, c = LYING_ANGLES
    return (
        min(turned(angle - a, math.tau), turned(angle - b, math.tau), turned(angle - c, math.tau))
        <= LYING_MAX_TILT
    )


def is_upright(angle: float, upside_down_lock: bool) -> bool:
    return turned(angle, math.tau if upside_down_lock else math.pi) <= MORPH_MAX_TILT


def morphed(y: float, width: float, height: float, up: bool) -> tuple[float, float, float]:
    """The upright rectangle's y, width and height after a morph. They stay as they are at its limits."""
    if (width if up else height) - MORPH_STEP <= MIN_SIDE:
        return y, width, height
    if up:
        taller = RECTANGLE_AREA / (width - MORPH_STEP)
        return y - (taller - height) / 2, width - MORPH_STEP, taller
    return y + MORPH_STEP, RECTANGLE_AREA / (height - MORPH_STEP), height - MORPH_STEP


def last_frame(level: Level) -> int:
    return math.ceil(round(level.time_limit * FRAMES_PER_SECOND, 6))


def start_state(level: Level) -> State:
    circle, rectangle = level.starts.get("circle"), level.starts.get("rectangle")
    return State(
        episode=level.episode,
        circle=Circle(*circle) if circle else None,
        rectangle=Rectangle(*rectangle) if rectangle else None,
        caught=(False,) * len(level.diamonds),
    )


def score(
    completed: bool,
    diamonds: int,
    seconds: float,
    level: Level,
    bonus: float = BONUS,
    diamond_value: float = DIAMOND_VALUE,
) -> float:
    """Rounded, as the official game does. With no time limit, a win gets the whole bonus."""
    time_left = max(0.0, 1 - seconds / level.time_limit) if level.timed else 1.0
    return float(round(bonus * time_left * completed + diamond_value * diamonds))
