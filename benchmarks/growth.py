"""How a plan's processor time grows: with ten times the diamonds or obstacles, and at the limits of a level.

python benchmarks/growth.py [PLANNER ...]
"""

import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from geofriends.msgs.agent import Failure, Route
from geofriends.msgs.game import Level, Obstacle, Point, Role, characters_of
from geofriends.nodes.agents import Planner, Problem
from geofriends.nodes.agents.racer.planning.value_table import remembered_plan
from geofriends.nodes.agents.racer.team.roadmap import rectangle_chart, roadmap_of
from geofriends.nodes.agents.registry import Registry
from geofriends.sim import load_world, rules
from geofriends.sim.levels.reading import MAX_DIAMONDS, MAX_OBSTACLES


def more_diamonds(level: Level, dice: random.Random) -> Level:
    """Nine more for each, just above platforms and the floor, where most can be reached."""
    tops = [(box.x, box.right, box.y) for box in level.obstacles] + [(rules.LEFT, rules.RIGHT, rules.FLOOR)]
    places = dice.choices(tops, [right - left for left, right, _ in tops], k=9 * len(level.diamonds))
    extra = [(dice.uniform(left + 20, right - 20), y - dice.uniform(40, 150)) for left, right, y in places]
    return replace(level, diamonds=(*level.diamonds, *extra))


def more_obstacles(level: Level, dice: random.Random) -> Level:
    """Nine small ledges for each, clear of the starts and the diamonds."""
    extra: list[Obstacle] = []
    while len(extra) < 9 * len(level.obstacles):
        x, y = dice.uniform(40, 1180), dice.uniform(80, 640)
        if all(
            abs(x + 30 - px) > 110 or abs(y - py) > 110
            for px, py in (*level.starts.values(), *level.diamonds)
        ):
            extra.append(Obstacle(x, y, 60, 16))
    return replace(level, obstacles=(*level.obstacles, *extra))


def tiled(level: Level, dice: random.Random) -> Level:
    """Each obstacle cut in ten, which leaves the routes as they were."""
    tiles = (
        replace(box, x=box.x + i * box.width / 10, width=box.width / 10)
        for box in level.obstacles
        for i in range(10)
    )
    return replace(level, obstacles=tuple(tiles))


def blocks(dice: random.Random, i: int) -> Obstacle:
    return Obstacle(dice.uniform(260, 1220), dice.uniform(180, 740), 8, 8)


def dust(dice: random.Random, i: int) -> Obstacle:
    return replace(blocks(dice, i), width=1, height=1)


def ledges(dice: random.Random, i: int) -> Obstacle:
    return Obstacle(dice.uniform(260, 1180), dice.uniform(180, 600), 60, 16)


def shelves(dice: random.Random, i: int) -> Obstacle:
    """Five rows, with room to jump between them."""
    return Obstacle(260 + i % 100 // 20 * 200 + i % 20 * 5, 660 - i // 100 * 115 - i % 3, 4, 8)


def grid(dice: random.Random, i: int) -> Obstacle:
    """Short ledges in four rows, each wide enough for the two to meet on."""
    return Obstacle(240 + i % 25 * 40, 620 - i // 25 % 4 * 140 + i // 100, 32, 1)


def stairs(dice: random.Random, i: int) -> Obstacle:
    return Obstacle(240 + 2 * i, 759 - i, 1000 - 2 * i, 1 + i)


def slide(dice: random.Random, i: int) -> Obstacle:
    """Steps that lead down from under the start."""
    return Obstacle(40, 300 + 0.9 * i, 200 + 2 * i, 460 - 0.9 * i)


def rubble(dice: random.Random, i: int) -> Obstacle:
    return Obstacle(dice.uniform(260, 1220), dice.uniform(730, 755), dice.uniform(4, 40), 30)


def heaps(dice: random.Random, i: int) -> Obstacle:
    """Ten platforms, each of many that overlap."""
    x, y = 260 + i % 5 * 200, 680 - i % 2 * 180
    return Obstacle(x + dice.uniform(0, 30), y + dice.uniform(0, 30), 70, 20)


def coloured(dice: random.Random, i: int) -> Obstacle:
    return replace(blocks(dice, i), color=dice.choice(("black", "green", "yellow")))


def anywhere(dice: random.Random) -> Point:
    return dice.uniform(60, 1220), dice.uniform(60, 740)


def low(dice: random.Random) -> Point:
    return dice.uniform(60, 1220), dice.uniform(450, 740)


def one_spot(dice: random.Random) -> Point:
    return 900, 560


def out_of_reach(dice: random.Random) -> Point:
    return dice.uniform(60, 1220), dice.uniform(-200, -100)


def crowded(
    obstacle: Callable[[random.Random, int], Obstacle],
    obstacles: int,
    diamond: Callable[[random.Random], Point],
    diamonds: int,
) -> Level:
    dice = random.Random(0)
    level = load_world("both").playable("circle", "rectangle")[0]
    return replace(
        level,
        starts={"circle": (90.0, 120.0), "rectangle": (700.0, 110.0)},
        obstacles=tuple(obstacle(dice, i) for i in range(obstacles)),
        diamonds=tuple(diamond(dice) for _ in range(diamonds)),
    )


def largest_levels() -> Iterator[tuple[str, Level]]:
    full = (blocks, ledges, shelves, stairs, slide, rubble, heaps, coloured)
    for obstacle, obstacles, diamond, diamonds in (
        *((obstacle, MAX_OBSTACLES, anywhere, MAX_DIAMONDS) for obstacle in full),
        *((obstacle, MAX_OBSTACLES, out_of_reach, MAX_DIAMONDS) for obstacle in (slide, rubble)),
        *((obstacle, MAX_OBSTACLES, anywhere, 5) for obstacle in (shelves, rubble)),
        (heaps, MAX_OBSTACLES, one_spot, MAX_DIAMONDS),
        (heaps, 10, anywhere, MAX_DIAMONDS),
        (ledges, 30, anywhere, MAX_DIAMONDS),
        (ledges, 0, low, MAX_DIAMONDS),
        (dust, MAX_OBSTACLES, anywhere, MAX_DIAMONDS),
        (grid, MAX_OBSTACLES, anywhere, MAX_DIAMONDS),
        (grid, MAX_OBSTACLES, anywhere, 5),
    ):
        name = f"{obstacles} {obstacle.__name__}, {diamonds} {diamond.__name__}"
        yield name, crowded(obstacle, obstacles, diamond, diamonds)


def seconds(planner: Planner, level: Level, character: Role) -> tuple[float, Route | Failure]:
    for plans in (remembered_plan, roadmap_of, rectangle_chart):
        plans.cache_clear()
    started = time.process_time()
    answer = planner.plan(Problem(level, rules.start_state(level), character))
    return time.process_time() - started, answer


def report(planner: Planner, character: Role) -> None:
    """Each time is also given as a ratio to the median on the bundled levels."""
    levels, dice = load_world(character).playable(*characters_of(character)), random.Random(0)
    seconds(planner, levels[0], character)  # imports and compiles
    usual = statistics.median(seconds(planner, level, character)[0] for level in levels)

    def show(name: str, taken: float, note: str = "") -> None:
        print(f"  {name:32}{taken:6.2f} s{taken / usual:7.1f} ×  {note}", flush=True)

    show("bundled", usual)
    for grow in (more_diamonds, more_obstacles, tiled):
        times = [seconds(planner, grow(level, dice), character)[0] for level in levels]
        show(grow.__name__, statistics.median(times), f"longest {max(times):.1f} s")
    for name, level in largest_levels():
        taken, answer = seconds(planner, level, character)
        show(name, taken, answer.name if isinstance(answer, Failure) else "")


def main() -> None:
    planners = Registry().planners
    for name in sys.argv[1:] or planners:
        for character in planners[name].characters:
            print(f"{name}, {character}")
            report(planners[name](), character)


if __name__ == "__main__":
    main()
