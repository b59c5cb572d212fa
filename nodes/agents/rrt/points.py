"""Turns a path's steps into path points, each with its required velocity and threshold."""

from itertools import takewhile

from msgspec.structs import replace

from geofriends.msgs.path import PathPoint, PointType
from geofriends.nodes.agents.body.geometry import clamp, sign
from geofriends.nodes.agents.body.terrain import indices
from geofriends.sim import rules

from .domain import Domain, Place, Step

THRESHOLDS: dict[PointType, float] = {
    "turning_point": 6.0,
    "fall": 4.0,
    "morph": 6.0,
    "diamond_above": 12.0,
    "gap": 1.0,
    "jump": 16.0,
    "double_jump": 16.0,
}
_EARLY, _COAST = 30.0, 140.0  # px before and after its point that a morph at speed takes up


def path_points(steps: list[Step], left: int, domain: Domain) -> list[PathPoint]:
    """A run of steps along the ground leaves only a turning point, and that only where it turns or ends."""
    points: list[PathPoint] = []
    heading = passed = 0

    def add(point: PathPoint, catches: int = 0) -> None:
        nonlocal passed
        # A level may start its character inside a border.
        x, y = clamp(point.x, rules.LEFT, rules.RIGHT), clamp(point.y, rules.TOP, rules.FLOOR)
        point = replace(point, x=x, y=y)
        threshold = point.threshold or THRESHOLDS[point.type]
        points.append(replace(point, threshold=threshold, passes=indices(passed), catches=indices(catches)))
        passed = 0

    def turn_at(place: Place) -> None:
        add(PathPoint(*domain.center(place), "turning_point", place.size, velocity=0.0))

    steps = [step for i, step in enumerate(steps) if step.point or step.diamonds or _moves(step) or not i]
    for i, step in enumerate(steps):
        point, new, left = step.point, step.diamonds & left, left & ~step.diamonds
        if point and point.type == "morph":
            point = replace(point, type="diamond_above") if new else _in_passing(point, steps[i:], domain)
        direction = sign(point.velocity or 0) if point else _moves(step)
        if direction * heading < 0:
            turn_at(step.start)
        if point:
            add(point, new)
            heading = direction if point.type == "morph" else 0
        else:
            passed, heading = passed | new, direction or heading
    if passed:
        turn_at(steps[-1].to)
    return points


def _moves(step: Step) -> int:
    return sign(step.to.x - step.start.x)


def _in_passing(morph: PathPoint, steps: list[Step], domain: Domain) -> PathPoint:
    """It squeezes down at full speed, if the way ahead leaves it time to."""
    before, way = steps[0].start, _moves(steps[1]) if steps[1:] else 0
    ahead = list(takewhile(lambda step: not step.point and _moves(step) != -way, steps[1:]))
    distance = (ahead[-1].to.x - morph.x) * way if ahead else 0.0
    if steps[0].to.size >= before.size or distance < _COAST:
        return morph
    if not domain.is_clear(before, morph.x + way * _COAST):
        return morph
    return replace(morph, velocity=round(domain.motion.to_stop(way * distance)), threshold=_EARLY)
