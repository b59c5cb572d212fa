from random import Random

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from geofriends.msgs.game import CHARACTERS, Level, Obstacle
from geofriends.msgs.path import ABBREVIATIONS, Path
from geofriends.nodes.agents import Failure, Problem
from geofriends.nodes.agents.body.disc import Disc
from geofriends.nodes.agents.rrt.domain import Step
from geofriends.nodes.agents.rrt.planner import Rrt
from geofriends.nodes.agents.rrt.shortcuts import shorten
from geofriends.nodes.agents.rrt.tree import State
from geofriends.sim import Game, load_world
from geofriends.sim.rules import start_state

TACTICS = {
    "circle": {"go_left", "go_right", "jump_up", "jump_to_platform"},
    "rectangle": {"go_left", "go_right", "morph_up", "morph_down", "tilt"},
}


def problem(who, start, diamonds, *obstacles, seed=0):
    boxes = tuple(Obstacle(*box) for box in obstacles)
    level = Level(starts={who: start}, diamonds=tuple(diamonds), obstacles=boxes, time_limit=60)
    return Problem(level, start_state(level), who, seed)


def bundled(who, number, seed=0):
    level = load_world(who).level(number)
    return Problem(level, start_state(level), who, seed)


def collected(path):
    return [i for point in path.points for i in point.passes + point.catches]


def grown(task, limit=30_000):
    search = Rrt().search(task)
    return search, search.run(limit)


def test_the_bundled_worlds_need_every_tactic_and_point_type_of_the_paper():
    types = set()
    for who in CHARACTERS:
        tactics = set()
        for number in load_world(who).numbers:
            tactics |= {x.tactic for x in grown(bundled(who, number))[1][1:]}
            path = Rrt(shortcuts=50).plan(task := bundled(who, number))
            assert sorted(collected(path)) == list(task.diamonds)
            types |= {point.type for point in path.points}
        assert tactics == TACTICS[who]
    assert types >= set(ABBREVIATIONS) - {"double_jump"}  # which is not in the paper


@pytest.mark.parametrize("limit", [1, 10, 40])
def test_the_limit_bounds_the_tree_and_the_flights(limit, monkeypatch):
    flights, fly = [], Disc.fly
    monkeypatch.setattr(Disc, "fly", lambda *args, **named: flights.append(1) or fly(*args, **named))
    assert len(grown(bundled("circle", 8), limit)[0].graph.nodes) <= 1 + limit
    flights.clear()
    Rrt(limit=limit).plan(bundled("circle", 8))
    assert len(flights) <= 1 + 3 * limit  # a flight, and two with a slightly wrong take-off


def test_validate_checks_the_way_and_not_only_its_end():
    search = Rrt().search(problem("rectangle", (100, 710), [(1100, 720)], (500, 40, 200, 656)))
    x = search.x_init
    near, beyond = (search.domain.nearest(x.place.ledge, to, x.place.size) for to in (300, 1000))
    assert search.validate(State(Step(near, near), 0, x), x)
    assert not search.validate(State(Step(beyond, beyond), 0, x), x)


def test_shortcuts_make_a_path_quicker_and_add_no_diamond():
    task = problem("circle", (100, 720), [(x, 500) for x in (300, 600, 900, 1150)])
    search, branch = grown(task)
    steps, caught = [x.step for x in branch], branch[-1].caught
    before, after = (shorten(steps, caught, search.domain, Random(0), tries) for tries in (0, 500))
    assert sum(step.cost for step in after) < sum(step.cost for step in before)
    search, branch = grown(task, limit=3)
    assert len(collected(Rrt(limit=3).plan(task))) == branch[-1].caught.bit_count() < 4


def test_points_have_the_papers_velocities_and_a_threshold():
    paths = [Rrt(shortcuts=300).plan(bundled(who, n)) for who in CHARACTERS for n in (2, 3, 5)]
    points = [point for path in paths for point in path.points]
    assert all(point.threshold and point.size for point in points)
    assert {p.velocity for p in points if p.type in ("turning_point", "diamond_above", "gap")} == {0}
    assert any(p.velocity for p in points if p.type == "morph")


def test_a_plan_does_not_depend_on_what_was_planned_before():
    first = Rrt(shortcuts=50).plan(bundled("rectangle", 7, seed=5))
    Rrt(shortcuts=50).plan(bundled("rectangle", 7, seed=6))
    assert Rrt(shortcuts=50).plan(bundled("rectangle", 7, seed=5)) == first


@pytest.mark.parametrize("who", CHARACTERS)
def test_each_seed_grows_its_own_tree(who):
    trees = [tuple(x.place for x in grown(bundled(who, 2, seed))[0].graph.nodes) for seed in (0, 1, 2, 3, 0)]
    assert len(set(trees)) == 4 and trees[0] == trees[-1]


@pytest.mark.parametrize("who", CHARACTERS)
def test_it_leaves_no_diamond_behind_a_one_way_drop(who):
    below, far = (200, 720), (1180, 250)
    assert collected(Rrt().plan(problem(who, (330, 240), [below, far], (300, 300, 940, 32)))) == [1, 0]


@pytest.mark.parametrize("who", CHARACTERS)
def test_of_two_pits_it_chooses_the_richer(who):
    diamonds = [(450, 720), (900, 720), (1100, 720)]
    assert sorted(collected(Rrt().plan(problem(who, (600, 240), diamonds, (540, 300, 240, 460))))) == [1, 2]


@pytest.mark.parametrize("who", CHARACTERS)
def test_it_collects_what_it_can_reach_and_then_fails_by_name(who):
    assert collected(Rrt().plan(problem(who, (100, 700), [(600, 100), (900, 720)]))) == [1]
    task = problem(who, (100, 700), [(600, 100), (900, 720), (800, 90)])
    task.state.caught = (False, True, False)
    lost = f"the {who} found no way to the diamonds at (600, 100) and (800, 90)"
    assert Rrt().plan(task) == Failure("no_route", lost)


@pytest.mark.parametrize(
    ("who", "obstacle", "passable"),
    [
        ("rectangle", (500, 712, 200, 48), True),
        ("rectangle", (500, 660, 200, 100), False),
        ("rectangle", (500, 40, 200, 660), True),
        ("rectangle", (500, 40, 200, 675), False),
        ("rectangle", (500, 40, 200, 720, "green"), True),
        ("rectangle", (500, 40, 200, 720, "yellow"), False),
        ("circle", (500, 500, 200, 260), True),
        ("circle", (500, 400, 200, 360), True),
        ("circle", (500, 360, 200, 400), False),
        ("circle", (500, 40, 200, 660), False),
        ("circle", (500, 40, 200, 720, "yellow"), True),
    ],
)
def test_it_plans_only_steps_that_the_body_can_make(who, obstacle, passable):
    assert isinstance(Rrt().plan(problem(who, (100, 700), [(1100, 720)], obstacle)), Path) == passable


def test_at_the_iteration_limit_it_returns_the_best_path_so_far():
    task = problem("circle", (100, 720), [(250, 720), (1200, 100)])
    assert collected(Rrt(limit=60).plan(task)) == [0]
    assert Rrt(limit=60).plan(problem("circle", (100, 720), [(1200, 100)])).name == "iteration_limit"


def test_many_diamonds_need_few_iterations():
    diamonds = [(120 + 170 * (i % 7), 720 - 70 * (i // 7)) for i in range(35)]
    assert len(collected(Rrt(limit=1000).plan(problem("circle", (100, 720), diamonds)))) == 35


def test_markers_show_the_tree_and_each_point_by_type():
    task = bundled("circle", 3)
    path = Rrt().plan(task)
    assert {marker.layer for marker in task.markers} == {"tree", "path"}
    labels = {label for marker in task.markers for label in marker.labels}
    assert labels == {f"{n} {ABBREVIATIONS[point.type]}" for n, point in enumerate(path.points, 1)}


_x, _y, _side = st.integers(-50, 1330), st.integers(-50, 850), st.integers(1, 500)


@settings(derandomize=True, deadline=None, max_examples=40)
@example("rectangle", (-1, 90), (0, 0), [(0, 10)], [])
@given(
    st.sampled_from(CHARACTERS),
    st.tuples(_x, _y),
    st.tuples(st.integers(-600, 600), st.integers(-600, 600)),
    st.lists(st.tuples(_x, _y), min_size=1, max_size=3),
    st.lists(st.tuples(_x, _y, _side, _side), max_size=6),
)
def test_any_level_and_state_gets_a_playable_plan_or_a_failure(who, start, velocity, diamonds, obstacles):
    task = problem(who, start, diamonds, *obstacles)
    game = Game(msgspec.structs.replace(task.level, starts={who: (640, 400)}))
    task.state = game.place(who, *start, vx=velocity[0], vy=velocity[1])
    answer = Rrt(limit=500).plan(task)
    if isinstance(answer, Failure):
        assert answer.name in ("iteration_limit", "no_ground")
        return
    assert collected(answer)
    path = msgspec.convert(msgspec.to_builtins(answer), Path)
    follower = Rrt.follower(path, task.level, who, Rrt.follower.parameter_type())
    for _ in range(300):
        game.step(**{who: follower.step(game.state)})
