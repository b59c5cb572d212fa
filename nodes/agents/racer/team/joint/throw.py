"""The rectangle runs at the circle, which is its step or jumps under it: up a ledge, or over a gap."""

from collections.abc import Iterator

import numpy as np

from geofriends.msgs.team import Track
from geofriends.nodes.agents.racer.control.manoeuvres import BRAKE
from geofriends.nodes.agents.racer.control.skills import brake
from geofriends.nodes.agents.racer.model import can_morph, sure_roll
from geofriends.nodes.agents.racer.team.chart import Chart
from geofriends.nodes.agents.racer.team.joint.kind import Kind, Place, Script, Venue, compiled, script_type
from geofriends.nodes.agents.racer.team.pair import FLAT, TALL, Stage, is_near, rolling, standing
from geofriends.nodes.agents.racer.team.tracks import Bay, stretches
from geofriends.sim.compiled.jit import kernel
from geofriends.sim.compiled.world import DOWN, LEFT, NONE, RIGHT, UP, Array, Body
from geofriends.sim.rules import RECTANGLE_SIDE

_NEAR_ENOUGH = 8.0  # px of height
_TUMBLING = 0.2  # rad/s
_CONTACT = 50  # frames after the first touch, for which the two need each other
_HIGHEST, _FURTHEST = 330.0, 600.0  # px above a track and beyond its end, within which a target is tried for
_RUN_UP, _BESIDE = (200.0, 650.0), 300.0  # px from the rectangle's start and from the target to the circle
_STARTS, _MOST_STARTS = 120, 600  # for a track and a way, and in all

# The circle keeps to `x`. The rectangle waits, morphs to `height`, and runs at up to `speed`. Once it is
# within `jump_at`, or `jump_by` frames after the first touch, the circle jumps for some frames, and rolls.
# The rectangle pushes on for some frames and then makes its `last` move. From `steady_at` it stops a tumble.
_SCRIPT = script_type(
    amounts="x wait height speed jump_at jump_by jump_frames push_frames steady_at", choices="way roll last"
)


@kernel
def _play(stage: Stage, disc: Body, box: Body, script: Script) -> tuple[int, int]:
    way, launched = script["way"], script["launched"]
    ahead, forward = (disc.x - box.x) * way, RIGHT if way > 0 else LEFT
    roll = brake(Body(0.0, 0.0, disc.vx - 2 * (script["x"] - disc.x), *disc[3:]))
    if ahead < script["jump_at"] or launched > script["jump_by"]:
        roll = sure_roll(disc, UP) if script["jump_frames"] > 0 else script["roll"]
        script["jump_frames"] -= 1
    script["wait"] -= 1
    is_touching = is_near(disc, box)
    script["launched"] += launched > 0 or is_touching or ahead < -TALL
    script["landing"] = script["parted"] = launched > _CONTACT and not is_touching

    if launched:
        if launched > script["steady_at"] and abs(box.spin) > _TUMBLING:
            return (
                roll,
                UP if box.size < RECTANGLE_SIDE else DOWN,
            )  # the game takes it when the angle is right
        move = forward if launched < script["push_frames"] else script["last"]
        return roll, brake(box) if move == BRAKE else move
    morph = UP if script["height"] > box.size else DOWN
    if abs(box.size - script["height"]) > _NEAR_ENOUGH and can_morph(stage.rectangle, box, morph):
        return roll, morph
    return roll, brake(box) if script["wait"] > 0 else forward if box.vx * way < script["speed"] else NONE


def _draw(random: np.random.Generator, count: int, disc: Body, box: Body, x: float, goes_on: bool) -> Array:
    def between(low: float, high: float) -> Array:
        return random.uniform(low, high, count)

    depth = max(disc.y - box.y - box.size / 2, 0.0)
    return THROW.scripts(
        x=x + between(-1, 1) ** 3 * 80,
        way=1 if x > box.x else -1,
        wait=between(-400, 200),
        height=between(FLAT - 30, TALL + 50).clip(FLAT, TALL),
        speed=between(150, 500),
        jump_at=between(-60, 80 + depth),
        jump_by=between(10, 120),
        jump_frames=between(-8, 50),
        roll=random.choice([NONE, LEFT, RIGHT], count),
        push_frames=between(0, 450),
        last=random.choice([NONE, BRAKE], count),
        steady_at=between(0, 250),
    )


def _venues(
    random: np.random.Generator, circle: Chart, rectangle: Chart, bay: Bay | None, bays: list[Bay]
) -> Iterator[Venue]:
    """Every track from which a ledge or a diamond is near, and yet out of the rectangle's own reach."""
    if bay:
        return
    radius, diamonds = circle.lattice.radius, ~(circle.touchable | rectangle.touchable)
    floors = stretches(circle.world, radius, 2 * radius)
    points = [
        (x, y + TALL / 2) for i, (x, y) in enumerate(circle.world.diamonds.tolist()) if diamonds >> i & 1
    ]

    def starts(run: Track, targets: list[float], count: int) -> Iterator[tuple[Body, Body, float]]:
        for _ in range(count):
            target = targets[random.integers(len(targets))]
            near = min(max(target, run.left), run.right)
            x = near + random.uniform(-_BESIDE, _BESIDE)
            way = np.sign(target - near or target - x)
            start = min(max(x - way * random.uniform(*_RUN_UP), run.left), run.right)
            under = [each.floor for each in floors if each.left < x < each.right and each.floor >= run.floor]
            if under and (x - start) * way > _RUN_UP[0] / 2:
                yield rolling(x, min(under), radius), standing(start, run.floor, RECTANGLE_SIDE), x

    found = []
    for run in stretches(rectangle.world, RECTANGLE_SIDE / 2 + 2, RECTANGLE_SIDE + 2):
        middle = (run.left + run.right) / 2
        ledges = rectangle.out_of_reach(standing(middle, run.floor, RECTANGLE_SIDE))
        targets = [
            x
            for x, y in (*points, *(rectangle.nearest_point(ledge, middle) for ledge in ledges))
            if -_HIGHEST < run.floor - y < _HIGHEST and run.left - _FURTHEST < x < run.right + _FURTHEST
        ]
        if targets:
            found.append((run, targets, ledges))
    for run, targets, ledges in found:

        def is_new(place: Place, ledges: list[int] = ledges) -> bool:
            return place[1] in ledges

        count = min(_STARTS, _MOST_STARTS // len(found))
        yield Venue(run, starts(run, targets, count), diamonds, is_new)


THROW = Kind("throw", _SCRIPT, _draw, _venues, 16, 4, *compiled(_play, 60.0))
