"""Where a character starts when its level puts it inside something."""

import math
from collections.abc import Iterator

from geofriends.msgs.game import Character, Level, Obstacle, Point
from geofriends.sim import rules

# px. The physics clears such an overlap, as in the official levels. From deeper it may push into the floor.
_SLIGHT = 12.0
_HALF: dict[Character, float] = {"circle": rules.CIRCLE_RADIUS, "rectangle": rules.RECTANGLE_SIDE / 2}


def free_starts(level: Level) -> dict[Character, Point]:
    """The level's starts. One that is well inside a wall or the other character goes to the nearest room."""
    starts = {who: _freed(who, start, level.obstacles_for(who)) for who, start in level.starts.items()}
    if len(starts) == 2:
        # The circle gives way, unless the rectangle has to move anyway.
        rectangle = starts["rectangle"]
        if rectangle != level.starts["rectangle"]:
            circle = _nearest_room("circle", starts["circle"], level.obstacles_for("circle"))
            starts["circle"] = circle
            blocks = [*level.obstacles_for("rectangle"), _outline("circle", circle)]
            starts["rectangle"] = _nearest_room("rectangle", level.starts["rectangle"], blocks)
        else:
            blocks = [*level.obstacles_for("circle"), _outline("rectangle", rectangle)]
            starts["circle"] = _freed("circle", level.starts["circle"], blocks)
    return starts


def _outline(who: Character, centre: Point) -> Obstacle:
    half = _HALF[who]
    return Obstacle(centre[0] - half, centre[1] - half, 2 * half, 2 * half)


def _freed(who: Character, start: Point, blocks: list[Obstacle]) -> Point:
    room = _nearest_room(who, start, blocks)
    return start if math.dist(start, room) <= _SLIGHT else room


def _nearest_room(who: Character, start: Point, blocks: list[Obstacle]) -> Point:
    (x, y), half = start, _HALF[who]
    if not (0 <= x <= rules.ARENA_WIDTH and 0 <= y <= rules.ARENA_HEIGHT):
        raise ValueError(f"the {who} starts at ({x:g}, {y:g}), outside the arena")
    left, right = rules.LEFT + half, rules.RIGHT - half
    if left <= x <= right and any(top <= y <= bottom for top, bottom in _gaps(who, x, blocks)):
        return start
    beside = (edge for box in blocks for edge in (box.x - half, box.right + half))
    columns = {at for at in (x, *beside, *range(int(left), int(right) + 1)) if left <= at <= right}

    distance, nearest = math.inf, start
    for column in sorted(columns, key=lambda column: (abs(column - x), column)):
        if abs(column - x) >= distance:
            break
        for top, bottom in _gaps(who, column, blocks):
            place = float(column), min(max(y, top), bottom)
            if math.dist(place, start) < distance:
                distance, nearest = math.dist(place, start), place
    if distance == math.inf:
        raise ValueError(f"the {who} starts inside a block, and there is no room for it anywhere")
    return nearest


def _gaps(who: Character, x: float, blocks: list[Obstacle]) -> Iterator[tuple[float, float]]:
    """The ranges of y, from the top down, in which a character at `x` overlaps nothing."""
    half = _HALF[who]
    top, floor = rules.TOP + half, rules.FLOOR - half
    taken = [(floor, math.inf)]
    for box in blocks:
        if box.x - half < x < box.right + half:
            aside = min(max(box.x - x, x - box.right, 0), half)
            reach = math.sqrt(half**2 - aside**2) if who == "circle" else half
            taken.append((box.y - reach, box.bottom + reach))
    for low, high in sorted(taken):
        if top <= low:
            yield top, low
        top = max(top, high)
