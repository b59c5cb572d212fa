"""The planner and its follower, playing the simulator."""

import math
import statistics
import subprocess
import sys
from copy import deepcopy

import pytest
from msgspec.structs import replace

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs.agent import Failure
from geofriends.msgs.game import Level, Obstacle
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.racer.control.follower import NO_PROGRESS, PilotParameters, TableFollower
from geofriends.nodes.agents.racer.control.pilot import Pilot
from geofriends.nodes.agents.racer.planner import Racer
from geofriends.nodes.agents.racer.planning.value_table import remembered_plan
from geofriends.sim import Game
from geofriends.sim.compiled.world import Body

from support import needs_official, official, write_world

SHELF_WITH_HOLE = [(40, 400, 560, 32), (668, 400, 572, 32)]


def level_for(character, start, diamonds, obstacles=(), time_limit=25):
    boxes = tuple(Obstacle(*box) for box in obstacles)
    return Level(starts={character: start}, diamonds=tuple(diamonds), obstacles=boxes, time_limit=time_limit)


def follower_for(game):
    (character,) = game.level.starts
    table = Racer().plan(Problem(game.level, game.state, character))
    return TableFollower(table, game.level, character, PilotParameters())


def drive(game, follower=None, see=lambda state: state, every=1):
    """Plays until the level ends or the follower asks for a plan, and gives the moves."""
    follower, moves = follower or follower_for(game), []
    while not game.state.over and not follower.replan_reason:
        moves.append(follower.step(see(game.state)))
        for _ in range(every):
            game.step(**{follower.character: moves[-1]})
    return moves


LEVELS = {
    "jumps up two ledges": level_for(
        "circle", (100, 720), [(1100, 200)], [(400, 560, 200, 32), (900, 360, 340, 32)]
    ),
    "needs a second jump": level_for("circle", (500, 720), [(1100, 350)], [(700, 405, 540, 32)]),
    "leaves a one-way drop for last": level_for(
        "circle", (500, 160), [(700, 700), (100, 160)], [(40, 200, 560, 32)]
    ),
    "crosses a hole, then drops through it": level_for(
        "rectangle", (300, 350), [(1100, 250), (300, 720)], SHELF_WITH_HOLE
    ),
    "ducks under a roof": level_for("rectangle", (200, 710), [(1100, 600)], [(500, 40, 300, 656)]),
    "tips onto a step": level_for("rectangle", (200, 710), [(1100, 600)], [(700, 704, 540, 56)]),
}
ONE_EACH = [LEVELS["jumps up two ledges"], LEVELS["tips onto a step"]]

# A ceiling on the seconds of the runs below. The slack is for processors that round otherwise.
SECONDS = {
    "jumps up two ledges": 6.0,
    "needs a second jump": 5.4,
    "leaves a one-way drop for last": 7.07,
    "crosses a hole, then drops through it": 8.2,
    "ducks under a roof": 3.35,
    "tips onto a step": 4.2,
    "Circle2014": 4.68,
    "Rectangle2014": 7.89,
}
SLACK = 1.03


@pytest.mark.parametrize("name", LEVELS)
def test_it_completes_a_level_where_it(name):
    games = [Game(LEVELS[name], seed=seed) for seed in range(3)]
    for game in games:
        drive(game)
    assert all(game.completed for game in games)
    assert statistics.median(game.state.seconds for game in games) <= SECONDS[name] * SLACK


@pytest.mark.parametrize("level", ONE_EACH)
def test_it_reads_neither_angle_nor_spin(level):
    (character,) = level.starts

    def blanked(state):
        return replace(state, **{character: replace(state.body(character), angle=0.0, spin=0.0)})

    assert drive(Game(level, seed=2), see=blanked) == drive(Game(level, seed=2))


@pytest.mark.parametrize("level", ONE_EACH)
def test_it_measures_late_moves_and_copes_with_other_physics(level):
    game = Game(level, seed=3, noise=2.0, friction=1.05, force=0.95, delay=1)
    drive(game, follower := follower_for(game))
    assert game.completed
    assert follower.insight().detail["lag"] == 1


@pytest.mark.parametrize("level", ONE_EACH)
def test_it_copes_with_skipped_frames(level):
    game = Game(level, seed=4)
    drive(game, every=3)
    assert game.completed


@pytest.mark.parametrize(
    ("character", "pose"),
    [
        ("circle", {"x": 600, "y": 300, "vx": -150, "vy": -200}),
        ("circle", {"x": 300, "y": 710, "radius": 50}),
        ("rectangle", {"x": 300, "y": 734, "width": 52, "angle": math.pi / 2}),
        ("rectangle", {"x": 680, "y": 675, "width": 52, "angle": 0.6}),
    ],
)
def test_it_plans_from_any_pose(character, pose):
    game = Game(level_for(character, (200, 700), [(100, 700)], [(700, 680, 540, 80)]))
    game.place(character, **pose)
    drive(game)
    assert game.completed


def test_it_collects_the_rest_when_a_diamond_is_out_of_reach():
    game = Game(level_for("rectangle", (600, 710), [(200, 720), (600, 100), (1000, 600)]))
    drive(game, follower := follower_for(game))
    assert game.state.caught == (True, False, True)
    assert follower.replan_reason
    assert Racer().plan(Problem(game.level, game.state, "rectangle")) == Failure(
        "no_route", "no diamond that is left can be reached from here"
    )


def test_it_does_not_give_up_a_diamond_that_takes_longer_than_its_price():
    shelves = [(40 if i % 2 else 200, 620 - 140 * i, 1040, 24) for i in range(4)]
    game = Game(level_for("circle", (100, 150), [(1150, 720)], shelves, time_limit=60))
    table = Racer(lost_seconds=20).plan(Problem(game.level, game.state, "circle"))
    drive(game, TableFollower(table, game.level, "circle", PilotParameters()))
    assert game.completed
    assert game.state.seconds > 20


def test_with_time_short_it_takes_gambles_that_are_slower_on_average():
    level = LEVELS["jumps up two ledges"]
    table = follower_for(Game(level)).route

    def expected(body, frames_left):
        return Pilot(table, level, "circle", 0).decide(body, 1, 1_000_000, frames_left).frames_to_go

    bodies = [
        Body(x, 720.0, v, 0.0, 0.0, v / 40, 40.0, 0.0, 0.0, 0.0)
        for x in map(float, range(100, 900, 8))
        for v in (90.0, 190.0)
    ]
    usual = {body: expected(body, math.inf) for body in bodies}
    assert any(expected(body, 0.85 * frames) > frames + 5 for body, frames in usual.items())


def test_it_searches_on_few_frames_while_all_goes_as_foreseen():
    game = Game(LEVELS["jumps up two ledges"])
    follower, searches = follower_for(game), 0
    while not game.state.over:
        game.step(circle=follower.step(game.state))
        searches += follower.insight().detail["manoeuvres_tried"] > 0
    assert game.completed
    assert searches < game.state.frame / 2


def test_a_value_table_is_made_once_for_all_seeds_and_is_the_same_if_made_again():
    def plan(seed, start):
        level = replace(LEVELS["ducks under a roof"], seed=seed)
        game = Game(level)
        return Racer().plan(Problem(level, game.place("rectangle", x=start, y=710), "rectangle", seed))

    first = plan(0, 200)
    assert plan(1, 200.3) is first
    assert plan(1, 300) is not first
    remembered_plan.cache_clear()
    assert plan(2, 199.8) == first


def test_a_kept_value_table_serves_no_other_problem_and_no_run_changes_it():
    level = LEVELS["ducks under a roof"]

    def plan(level, **parameters):
        return Racer(**parameters).plan(Problem(level, Game(level).state, "rectangle"))

    kept = plan(level)
    before = deepcopy(kept)
    drive(Game(level), TableFollower(kept, level, "rectangle", PilotParameters()))
    assert plan(level) == before
    assert plan(level, lost_seconds=30) != kept
    assert plan(replace(level, diamonds=((1000, 700),))) != kept


def test_it_takes_many_diamonds_above_a_one_way_drop_first():
    rows = [(100 + 62 * i, 340) for i in range(18)] + [(100 + 62 * i, 700) for i in range(17)]
    game = Game(level_for("rectangle", (500, 350), rows, SHELF_WITH_HOLE, time_limit=40))
    drive(game, follower := follower_for(game))
    assert game.completed
    assert len(follower.route.stages) == len(rows) + 1


def test_it_notices_an_obstacle_that_it_was_not_told_of():
    known = level_for("rectangle", (200, 710), [(1100, 700)])
    follower = follower_for(Game(known))
    follower.parameters = PilotParameters(effort=2000, idle_seconds=6)
    drive(Game(replace(known, obstacles=(Obstacle(300, 40, 40, 720),))), follower)
    assert any(note.startswith("stuck") for note in follower.notes)
    assert follower.replan_reason == "no progress"


def test_a_plan_that_has_failed_is_not_made_again():
    game = Game(level_for("rectangle", (200, 710), [(1100, 700)]))

    def plan(x, reason, height=100):
        game.place("rectangle", x, 760 - height / 2, height=height)
        return Racer().plan(Problem(game.level, game.step(), "rectangle", reason=reason))

    assert not isinstance(plan(200, NO_PROGRESS), Failure)
    assert "has failed" in plan(260, NO_PROGRESS).detail
    assert not isinstance(plan(260, "no plan yet"), Failure)  # as from a controller that was restarted
    assert not isinstance(plan(260, NO_PROGRESS, height=60), Failure)


def test_a_run_has_a_budget_of_planning_and_the_next_run_has_a_new_one(monkeypatch):
    monkeypatch.setattr("geofriends.nodes.agents.racer.planning.attempts._BUDGET", 0.25)
    level = level_for("rectangle", (200, 710), [(1000, 700)])
    runs = [
        [Racer().plan(Problem(level, replace(Game(level).state, frame=i), "rectangle")) for i in range(6)]
        for _ in range(2)
    ]
    assert not isinstance(runs[0][1], Failure)
    assert "spent all" in runs[0][-1].detail
    assert runs[0] == runs[1]


def test_it_does_not_linger_for_ever_where_the_table_promises_too_much():
    game = Game(LEVELS["needs a second jump"])
    follower = follower_for(game)
    lattice, values = follower._pilot.lattice, follower._pilot.table.values
    values[lattice.nodes.reshape(len(lattice.ledges), -1)[-1].clip(1), 1] -= 300
    follower.parameters = PilotParameters(still_seconds=60)
    drive(game, follower)
    assert game.completed


def test_it_shows_its_route_and_its_landing():
    game = Game(LEVELS["jumps up two ledges"])
    problem = Problem(game.level, game.state, "circle")
    follower = TableFollower(Racer().plan(problem), game.level, "circle", PilotParameters())
    (route,) = problem.markers
    assert route.layer == "route"
    assert math.dist(route.points[-1], game.level.diamonds[0]) < 80

    while follower.step(game.state) != "jump":
        game.step(circle=follower.step(game.state))
    (landing,) = follower.insight().markers
    assert landing.layer == "landing"
    assert landing.points[0][1] == pytest.approx(520, abs=1)


def test_it_plays_in_a_graph(tmp_path):
    world = write_world(tmp_path / "world.xml", circle=(100, 720), diamonds=[(500, 450)])
    assert play(local_graph(world, 1, {"circle": "racer"})).completed


@needs_official
@pytest.mark.parametrize("world", ["Circle2014", "Rectangle2014"])
def test_it_completes_the_first_level_of_an_official_world(world):
    summary = play(local_graph(official(world), 1, {world.removesuffix("2014").lower(): "racer"}))
    assert summary.completed
    assert summary.seconds <= SECONDS[world] * SLACK


def test_finding_it_does_not_import_numba():
    code = "import sys, geofriends.nodes.agents.racer.planner; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.fixture(scope="module")
def sound():
    return follower_for(Game(LEVELS["ducks under a roof"]))


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ({"diamonds": [1]}, "a diamond that the level does not have"),
        ({"stages": []}, "its stages"),
        ({"stages": [0, 2]}, "its stages"),
        ({"values": b"1234"}, "a row for each node"),
        ({"nodes": b"\xff\xff\xff\x7f", "values": bytes(8)}, "outside this level's lattice"),
        ({"nodes": b"\xff\xff\xff\xff", "values": bytes(8)}, "outside this level's lattice"),
        ({"nodes": bytes(4), "values": b"\xff" * 8}, "not finite"),
    ],
)
def test_a_damaged_value_table_is_refused(sound, damage, complaint):
    with pytest.raises(ValueError, match=complaint):
        TableFollower(replace(sound.route, **damage), sound.level, "rectangle", PilotParameters())


@pytest.mark.parametrize(("y", "roof"), [(740, 600), (710, 570)])
def test_a_rectangle_that_starts_jammed_under_a_roof_gets_out(tmp_path, y, roof):
    world = write_world(tmp_path / "w.xml", rectangle=(600, y), obstacles=[(450, roof, 300, 100)])
    assert play(local_graph(world, 1, {"rectangle": "racer"})).completed


def test_many_nearer_diamonds_out_of_reach_do_not_hide_a_far_one():
    level = level_for("rectangle", (120, 710), [(100 + 3 * i, 300) for i in range(60)] + [(1100, 720)])
    assert Racer().plan(Problem(level, Game(level).state, "rectangle")).diamonds == [60]
