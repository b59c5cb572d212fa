"""The walls and platforms as pymunk shapes. Each character has its own set, with its own friction."""

import math
from collections.abc import Iterator
from itertools import groupby

import pymunk

from geofriends.msgs.game import Body, Character, Level, Obstacle
from geofriends.sim import rules
from geofriends.sim.physics.knocks import Solid

_FLOOR, _CEILING, *_SIDE_WALLS = rules.border(1000.0, ends=(-1000.0, -1000.0, 3000.0, 2000.0))

_BODIES = 0b001
_SOLIDS: dict[Character, int] = {"circle": 0b010, "rectangle": 0b100}
# pymunk multiplies the coefficients of the two shapes in a contact.
_BODY_FRICTION, _BODY_ELASTICITY = math.sqrt(rules.PAIR_FRICTION), math.sqrt(rules.PAIR_RESTITUTION)


def add_solids(space: pymunk.Space, level: Level, character: Character, friction_scale: float) -> None:
    friction, wall_friction = rules.FRICTION[character]
    platforms = _without_seams([_FLOOR, _CEILING, *level.obstacles_for(character)])
    for box in [*_SIDE_WALLS, *platforms]:
        corners = [(box.x, box.y), (box.right, box.y), (box.right, box.bottom), (box.x, box.bottom)]
        shape = pymunk.Poly(space.static_body, corners)
        shape.friction = (wall_friction if box in _SIDE_WALLS else friction) * friction_scale / _BODY_FRICTION
        shape.elasticity = rules.RESTITUTION / _BODY_ELASTICITY
        shape.filter = pymunk.ShapeFilter(categories=_SOLIDS[character], mask=_BODIES)
        space.add(shape)


def rectangle_solids(level: Level, friction_scale: float) -> list[Solid]:
    """What the rectangle can be knocked against, box by box as the official game has it."""
    friction, wall_friction = (value * friction_scale for value in rules.FRICTION["rectangle"])
    floor, ceiling, *walls = rules.border(rules.LEFT)
    platforms = [floor, ceiling, *level.obstacles_for("rectangle")]
    boxes = [(box, wall_friction) for box in walls] + [(box, friction) for box in platforms]
    return [Solid(number, *each) for number, each in enumerate(boxes)]


def add_body(space: pymunk.Space, body: pymunk.Body, shape: pymunk.Shape, character: Character) -> None:
    shape.friction, shape.elasticity = _BODY_FRICTION, _BODY_ELASTICITY
    solids = _SOLIDS[character]
    shape.filter = pymunk.ShapeFilter(group=solids, categories=_BODIES, mask=_BODIES | solids)
    space.add(body, shape)


def move(body: pymunk.Body, state: Body) -> None:
    body.position, body.velocity = (state.x, state.y), (state.vx, state.vy)
    body.angle, body.angular_velocity = state.angle, state.spin


def _without_seams(boxes: list[Obstacle]) -> Iterator[Obstacle]:
    """The same solid, with one lid over boxes whose tops join: pymunk trips a sliding box on a seam."""
    for top, row in groupby(sorted(boxes, key=lambda box: (box.y, box.x)), key=lambda box: box.y):
        runs: list[list[Obstacle]] = []
        for box in row:
            if runs and box.x <= max(other.right for other in runs[-1]):
                runs[-1].append(box)
            else:
                runs.append([box])
        for run in runs:
            lid = min(box.height for box in run)
            yield Obstacle(run[0].x, top, max(box.right for box in run) - run[0].x, lid)
            for box in run:
                if box.height > lid:
                    yield Obstacle(box.x, top + lid / 2, box.width, box.height - lid / 2)
