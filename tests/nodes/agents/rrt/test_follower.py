import math

import msgspec
import pytest

from geofriends.msgs.game import Level, Obstacle
from geofriends.msgs.path import Path, PathPoint
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.rrt.follower import PathFollower
from geofriends.nodes.agents.rrt.pid import Gains
from geofriends.nodes.agents.rrt.planner import Rrt
from geofriends.sim import Game, load_world

from support import ROOT

SHELVES = [(40, 400, 560, 32), (680, 400, 560, 32)]  # with a gap at 640


def game_of(who, start, diamond, obstacles=()):
    boxes = tuple(Obstacle(*box) for box in obstacles)
    return Game(Level(starts={who: start}, diamonds=(diamond,), obstacles=boxes, time_limit=30))


def typed(game, *points):
    """A follower for points as a person would write them."""
    path = msgspec.convert({"points": [{"x": x, "y": y, "type": kind} for x, y, kind in points]}, Path)
    return PathFollower(path, game.level, next(iter(game.level.starts)), Gains())


def planned(game, who):
    return PathFollower(
        Rrt(shortcuts=300).plan(Problem(game.level, game.state, who)), game.level, who, Gains()
    )


def follow(game, follower, frames=3000):
    while frames and not game.state.over and not follower.replan_reason:
        game.step(**{follower.character: follower.step(game.state)})
        frames -= 1
    return game.state.body(follower.character)


def finish(game, who):
    while not game.state.over:
        follow(game, planned(game, who))
    return game.completed


@pytest.mark.parametrize(
    ("who", "start", "diamond", "obstacles", "points"),
    [
        ("circle", (100, 720), (900, 720), [], [(900, 720, "turning_point")]),
        ("circle", (100, 720), (700, 420), [], [(700, 720, "diamond_above")]),
        ("circle", (100, 360), (900, 720), SHELVES[:1], [(600, 360, "fall"), (900, 720, "turning_point")]),
        (
            "circle",
            (100, 720),
            (950, 560),
            [(700, 600, 540, 160)],
            [(500, 720, "jump"), (950, 560, "turning_point")],
        ),
        ("rectangle", (100, 710), (700, 550), [], [(700, 710, "diamond_above")]),
        ("rectangle", (100, 350), (640, 720), SHELVES, [(640, 374, "gap")]),
        (
            "rectangle",
            (100, 710),
            (1100, 720),
            [(600, 40, 200, 656)],
            [(300, 710, "morph"), (1100, 734, "turning_point")],
        ),
        (
            "rectangle",
            (100, 710),
            (1000, 680),
            [(600, 712, 640, 48)],
            [(570, 710, "jump"), (1000, 686, "turning_point")],
        ),
    ],
)
def test_a_point_needs_only_its_place_and_type(who, start, diamond, obstacles, points):
    game = game_of(who, start, diamond, obstacles)
    follow(game, typed(game, *points))
    assert game.completed


def test_it_stops_at_the_last_point_and_asks_for_more():
    game = game_of("circle", (100, 720), (600, 100))
    follower = typed(game, (800, 720, "turning_point"))
    follow(game, follower)
    for _ in range(100):
        body = game.step(circle=follower.step(game.state)).circle
    assert abs(body.x - 800) < 10 and abs(body.vx) < 3
    assert follower.replan_reason == "the path has ended"


def test_a_point_that_it_cannot_reach_is_a_miss():
    game = game_of("circle", (100, 720), (600, 100), [(400, 40, 50, 720)])
    follower = typed(game, (800, 720, "turning_point"))
    follow(game, follower)
    assert follower.replan_reason == "point 1: stuck"


def test_a_senseless_plan_is_refused():
    game = game_of("circle", (100, 720), (600, 100))
    with pytest.raises(ValueError, match="point 2 has the type gap, which the circle cannot do"):
        typed(game, (200, 720, "jump"), (300, 720, "gap"))
    path = msgspec.convert({"points": [{"x": 1, "y": 1, "catches": [1]}]}, Path)
    with pytest.raises(ValueError, match="names a diamond"):
        PathFollower(path, game.level, "circle", Gains())


def test_gains_act_as_soon_as_they_change():
    game = game_of("circle", (100, 720), (600, 100))
    follower = typed(game, (1100, 720, "turning_point"))
    follower.parameters = Gains(kp=0, ki=0, kd=0)
    assert follow(game, follower, 50).vx == pytest.approx(0, abs=1)
    follower.parameters = Gains()
    assert follow(game, follower, 50).vx > 50


def overshoot(gains, delay):
    """How far the circle runs past a turning point."""
    level = Level(starts={"circle": (200, 720)}, diamonds=((600, 100),), time_limit=30, action_delay=delay)
    game, follower = (
        Game(level, delay=delay),
        PathFollower(Path([PathPoint(400, 720)]), level, "circle", gains),
    )
    return max(follow_on(game, follower).x for _ in range(400)) - 400


def follow_on(game, follower):
    return game.step(circle=follower.step(game.state)).circle


@pytest.mark.parametrize("gain", ["kp", "ki"])
def test_without_a_gain_it_overshoots(gain):
    assert overshoot(Gains(), delay=1) + 2 < overshoot(Gains(**{gain: 0}), delay=1)


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_a_late_jump_is_not_taken_for_a_miss(delay):
    level = msgspec.structs.replace(load_world("circle").level(1), action_delay=delay)
    game = Game(level, delay=delay)
    follow(game, planned(game, "circle"))
    assert game.completed


def test_the_status_shows_the_loop_and_a_landing_that_comes_true():
    game = Game(load_world("circle").level(1), noise=False)
    follower = planned(game, "circle")
    while "jump" not in follower.notes:
        follow(game, follower, 1)
    insight = follower.insight()
    assert set(insight.signals) == {"required_velocity", "velocity", "error", "p", "i", "d", "duty"}
    assert insight.signals["p"] == 5 * insight.signals["error"]
    assert insight.detail["point"]["type"] == follower.route.points[insight.detail["index"]].type == "jump"
    (marker,) = insight.markers
    flight = [follow(game, follower, 1) for _ in range(300)]
    assert marker.layer == "landing"
    assert min(math.dist(marker.points[0], (body.x, body.y)) for body in flight) < 6


@pytest.mark.parametrize("who", ["circle", "rectangle"])
def test_it_copes_with_skipped_and_repeated_frames(who):
    game = Game(load_world(who).level(1))
    follower = planned(game, who)
    while not game.state.over and not follower.replan_reason:
        move = follower.step(game.state)
        assert follower.step(game.state) == move
        for _ in range(1 + (game.state.frame % 5 == 0)):
            game.step(**{who: move})
    assert game.completed


@pytest.mark.parametrize(
    ("who", "body"),
    [
        ("circle", {"x": 300, "y": 150, "vx": -150, "vy": -200}),
        ("circle", {"x": 560, "y": 360, "vx": 190, "spin": 4.75}),
        ("rectangle", {"x": 300, "y": 150, "vx": 100, "angle": 0.6, "spin": 2}),
        ("rectangle", {"x": 300, "y": 374, "height": 192, "angle": math.pi / 2}),
        ("rectangle", {"x": 560, "y": 350, "vx": 300}),
    ],
)
def test_it_finishes_from_any_state(who, body):
    game = game_of(who, (100, 300), (200, 580), SHELVES[:1])
    game.place(who, **body)
    assert finish(game, who)


def test_a_new_plan_halfway_into_a_gap_does_not_wedge_it():
    game = game_of("rectangle", (100, 300), (200, 720), SHELVES)
    game.place("rectangle", 641, 334, height=132)
    assert finish(game, "rectangle")


def test_it_does_not_drop_through_a_gap_before_it_has_the_diamonds_above():
    game = game_of("rectangle", (400, 350), (1000, 370), SHELVES)
    path = Path([PathPoint(640, 374, "gap", passes=(0,))])
    follow(game, PathFollower(path, game.level, "rectangle", Gains()))
    assert game.completed


def test_the_manuals_path_completes_its_level():
    text = (ROOT / "docs" / "rrt.md").read_text(encoding="utf-8").split("```yaml")[1].split("```")[0]
    game = Game(load_world("circle").level(1))
    follow(game, PathFollower(msgspec.yaml.decode(text, type=Path), game.level, "circle", Gains()))
    assert game.completed


@pytest.mark.parametrize("delay", [0, 1])
@pytest.mark.parametrize(
    ("diamond", "obstacles"),
    [
        ((600, 300), []),
        ((900, 370), [(700, 410, 540, 350)]),
        ((900, 380), [(600, 647, 50, 113), (650, 534, 50, 226), (700, 421, 540, 339)]),
    ],
    ids=["a high diamond", "a high ledge", "narrow stairs"],
)
def test_the_circle_jumps_twice_where_once_is_too_low(diamond, obstacles, delay):
    level = game_of("circle", (100, 720), diamond, obstacles).level
    for seed in range(3):
        game = Game(msgspec.structs.replace(level, action_delay=delay), seed, delay=delay)
        follower = planned(game, "circle")
        assert "double_jump" in {point.type for point in follower.route.points}
        follow(game, follower)
        assert game.completed
