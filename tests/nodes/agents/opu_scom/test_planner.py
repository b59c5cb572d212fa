import random
from typing import get_args

import pytest
from msgspec.structs import replace

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs import orders as o
from geofriends.msgs.game import Obstacle
from geofriends.nodes.agents import Failure, Problem
from geofriends.nodes.agents.opu_scom.planner import OpuScom
from geofriends.sim import Game, load_world
from geofriends.sim.rules import start_state

from support import needs_official, official

WORLD = load_world("rectangle")

# The most seconds that the runs below may take in all: about 4% over what they do.
SECONDS = {"rectangle": 173, "Rectangle2014": 210, "Rectangle2016": 187}


def seconds_to_complete(world, numbers, seeds):
    total = 0.0
    for number in numbers:
        for seed in range(seeds):
            summary = play(local_graph(world, number, {"rectangle": "opu-scom"}, seed))
            assert summary.completed, f"level {number}, seed {seed}"
            total += summary.seconds
    return total


def problem_of(level):
    return Problem(level, start_state(level), "rectangle")


def catches(plan):
    return [order.diamond for order in plan.orders if isinstance(order, o.Catch)]


def test_the_bundled_world_needs_all_nine_orders():
    plans = [OpuScom().plan(problem_of(WORLD.level(number))) for number in WORLD.numbers]
    assert {type(order) for plan in plans for order in plan.orders} == set(get_args(o.Order))
    assert len(get_args(o.Order)) == 9


def test_it_completes_the_bundled_world():
    assert all(WORLD.level(number).description for number in WORLD.numbers)
    seconds = seconds_to_complete("rectangle", WORLD.numbers, seeds=1)
    assert seconds < SECONDS["rectangle"]


def test_the_first_level_is_always_won():
    assert seconds_to_complete("rectangle", [1], seeds=3) / 3 < 14


@pytest.mark.parametrize("number", WORLD.numbers)
def test_it_completes_the_level_in_a_mirror(number, finish):
    level = WORLD.level(number)
    x, y = level.starts["rectangle"]
    mirrored = replace(
        level,
        starts={"rectangle": (1280 - x, y)},
        diamonds=tuple((1280 - x, y) for x, y in level.diamonds),
        obstacles=tuple(replace(box, x=1280 - box.right) for box in level.obstacles),
    )
    assert all(finish(Game(mirrored)))


@needs_official
@pytest.mark.parametrize("world", ["Rectangle2014", "Rectangle2016"])
def test_it_completes_an_official_world(world):
    assert seconds_to_complete(official(world), range(1, 11), seeds=1) < SECONDS[world]


@pytest.mark.parametrize(
    "body",
    [
        {"x": 500, "y": 390, "vx": -250},
        {"x": 860, "y": 390, "vx": 350},
        {"x": 300, "y": 342, "height": 196},
        {"x": 300, "y": 414, "height": 192, "angle": 1.5708},
        {"x": 1050, "y": 200, "vx": 80, "vy": -100},
        {"x": 600, "y": 200, "angle": 0.7, "spin": 2},
        {"x": 1165, "y": 668, "height": 190, "angle": 0.6},
    ],
    ids=["moving", "too fast to stop", "tall", "on its side", "in the air", "tumbling", "leaning"],
)
def test_it_plans_from_any_state(body, level_of, finish):
    game = Game(level_of((200, 390), [(150, 600), (700, 720)], (40, 440, 880, 32)))
    game.place("rectangle", **body)
    assert all(finish(game))


def test_it_leaves_a_one_way_drop_for_last(level_of):
    level = level_of((850, 250), [(1000, 720), (100, 250)], (40, 300, 880, 32))
    assert catches(OpuScom().plan(problem_of(level))) == [1, 0]


def test_it_collects_what_it_can_and_then_names_its_failure(level_of, finish):
    game = Game(level_of((200, 710), [(600, 200), (900, 720), (400, 600)]))
    assert finish(game) == (False, True, True)
    lost = Failure("no_route", "the rectangle found no way to the diamond at (600, 200)")
    assert OpuScom().plan(Problem(game.level, game.state, "rectangle")) == lost


# The start, the diamonds, and the obstacles as x, y, width and height.
KINDS = {
    "short treads": ((150, 710), [(1150, 560)], [(400 + 112 * i, 712 - 48 * i, 800, 48) for i in range(3)]),
    "a step of 80 px": ((150, 710), [(1100, 560)], [(600, 680, 640, 80)]),
    "a floating ledge 96 px up": ((1100, 710), [(100, 560)], [(40, 664, 400, 32)]),
    "a step under a low roof": ((150, 710), [(1100, 660)], [(700, 712, 540, 48), (40, 40, 1200, 528)]),
    "a level leap": ((150, 250), [(1150, 250)], [(40, 300, 560, 32), (780, 300, 460, 32)]),
    "a long leap": ((150, 250), [(1180, 380), (760, 290)], [(40, 300, 500, 32), (960, 430, 280, 32)]),
    "a wide hole": ((150, 250), [(1100, 700)], [(40, 300, 340, 48), (492, 300, 748, 48)]),
    "a hole by a roof": (
        (150, 370),
        [(150, 700)],
        [(40, 424, 912, 32), (1016, 424, 224, 32), (600, 40, 304, 320)],
    ),
    "a fall through green": (
        (150, 130),
        [(1100, 700)],
        [(40, 184, 656, 32), (296, 440, 944, 32), (40, 216, 656, 224, "green")],
    ),
    "a narrow pocket": ((1000, 710), [(120, 620)], [(200, 480, 240, 216)]),
    "a diamond on a thin roof": ((150, 710), [(700, 592)], [(500, 608, 400, 16)]),
    "a platform just over the floor": ((150, 410), [(900, 700)], [(40, 460, 320, 24), (140, 756, 1000, 24)]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_gets_past(kind, level_of, finish):
    start, diamonds, obstacles = KINDS[kind]
    assert all(finish(Game(level_of(start, diamonds, *obstacles))))


def test_it_collects_more_diamonds_than_one_plan_holds(level_of, finish):
    level = level_of((100, 710), [(200 + 15 * i, 720 - i % 3 * 60) for i in range(60)])
    assert len(catches(OpuScom().plan(problem_of(level)))) < 60
    assert all(finish(Game(level)))


def test_it_plans_among_40_obstacles(level_of):
    rng = random.Random(0)
    clutter = [Obstacle(rng.uniform(200, 1200), rng.uniform(100, 500), 20, 10) for _ in range(40)]
    level = level_of((100, 100), [(rng.uniform(100, 1200), rng.uniform(600, 740)) for _ in range(8)])
    plan = OpuScom().plan(problem_of(replace(level, obstacles=tuple(clutter))))
    assert sorted(catches(plan)) == list(range(8))


def test_a_plan_depends_only_on_the_problem():
    assert OpuScom().plan(problem_of(WORLD.level(7))) == OpuScom().plan(problem_of(WORLD.level(7)))


def test_it_shows_the_cells_the_reduced_map_and_the_orders():
    problem = problem_of(WORLD.level(8))
    plan = OpuScom().plan(problem)
    cells, reduced, _, orders = problem.markers
    assert [marker.layer for marker in (cells, reduced, orders)] == ["cells", "reduced map", "orders"]
    assert set(reduced.points) < set(cells.points)
    assert [label.split()[1] for label in orders.labels] == [type(order).__name__ for order in plan.orders]
