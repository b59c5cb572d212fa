"""The racer's own physics and its estimator, against the simulator."""

import math

import numpy as np
import pytest

from geofriends.msgs.game import MOVES, Level, Obstacle
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.racer.control.manoeuvres import Manoeuvre
from geofriends.nodes.agents.racer.control.pilot import Pilot
from geofriends.nodes.agents.racer.control.search import decide, next_move
from geofriends.nodes.agents.racer.estimation.estimator import Estimator
from geofriends.nodes.agents.racer.estimation.pose import PoseFilter
from geofriends.nodes.agents.racer.model import GRACE, UPSIDE_DOWN, build_world, step
from geofriends.sim import Game
from geofriends.sim.compiled.world import DOWN, LEFT, NONE, RIGHT, UP, Body, touched

STEP = Obstacle(500, 712, 400, 48)
SCRIPTS = {
    "circle": [(RIGHT, 120), (UP, 1), (LEFT, 200), (NONE, 60)],
    "rectangle": [(UP, 16), (RIGHT, 290), (NONE, 60)],  # tips onto the step
}


def begin(character, obstacles=(STEP,), **options):
    start = 200, 720 if character == "circle" else 710
    level = Level(starts={character: start}, diamonds=((1200, 80),), obstacles=obstacles, time_limit=60)
    return Game(level, **options), build_world(level, character, [0])


def played(game, character):
    for move, frames in SCRIPTS[character]:
        for _ in range(frames):
            yield move, game.step(**{character: MOVES[character][move]}).body(character)


@pytest.mark.parametrize("character", SCRIPTS)
def test_the_model_stays_near_the_simulator(character):
    game, world = begin(character, noise=False)
    body = Estimator(world, game.state.body(character)).body
    for move, truth in played(game, character):
        body = step(world, body, move, 0.0)
        assert math.dist((body.x, body.y), (truth.x, truth.y)) < 35
    assert body.x > STEP.x


def test_the_estimator_follows_the_angle_of_a_tumble():
    game, world = begin("rectangle", seed=1)
    estimator, angles, errors = Estimator(world, game.state.rectangle), [], []
    for move, truth in played(game, "rectangle"):
        estimator.sent(move)
        estimator.update(truth, 1)
        angles.append(truth.angle)
        errors.append(abs(math.remainder(estimator.body.angle - truth.angle, math.pi / 2)))
    assert max(angles) > 1
    assert np.quantile(errors, 0.95) < 0.05


def test_the_estimator_follows_spin_in_the_air():
    game, world = begin("circle", seed=1)
    estimator, slips, errors = Estimator(world, game.state.circle), [], []
    for move, truth in played(game, "circle"):
        estimator.sent(move)
        estimator.update(truth, 1)
        slips.append(abs(truth.spin - truth.vx / truth.radius))
        errors.append(abs(estimator.body.spin - truth.spin))
    assert max(slips) > 5
    assert np.quantile(errors, 0.9) < 0.3


@pytest.mark.parametrize(
    ("move", "solid", "least", "most"),
    [(UP, Obstacle(100, 600, 200, 30), 120, 130), (DOWN, Obstacle(270, 600, 50, 160), 10_000 / 140, 76)],
)
def test_the_model_never_morphs_into_a_solid(move, solid, least, most):
    game, world = begin("rectangle", (solid,))
    body = Estimator(world, game.state.rectangle).body
    for _ in range(30):
        body = step(world, body, move, 0.0)
    assert least < body.size < most


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(
    ("x", "y", "vx", "vy"), [(300, 700, 0, 400), (100, 400, -300, 0), (1180, 400, 300, 0)]
)
def test_a_flat_hit_tumbles_the_model_as_it_does_the_simulator(x, y, vx, vy, turns):
    game, world = begin("rectangle", noise=False)
    game.place("rectangle", x, y, vx=vx, vy=vy, angle=turns * math.pi / 2)
    body = Body(*map(float, (x, y, vx, vy, 0, 0, 100, 1, turns, 0)))
    for _ in range(8):
        body, truth = step(world, body, NONE, 0.0), game.step().rectangle
    assert turns or truth.spin > 1  # which points touch first depends on which way up it is
    assert body.spin == pytest.approx(truth.spin, abs=0.3)
    assert (body.vx, body.vy) == pytest.approx((truth.vx, truth.vy), abs=15)


@pytest.mark.parametrize("degrees", [0, 10, 90, 135, 180, 225, 270, 315])
def test_the_model_morphs_at_the_angles_at_which_the_simulator_does(degrees):
    game, world = begin("rectangle")
    game.place("rectangle", 300, 300, height=80, angle=math.radians(degrees))
    turns = (degrees + 44) // 90
    size = 125.0 if turns % 2 else 80.0
    body = Body(300.0, 300.0, 0.0, 0.0, math.radians(degrees - 90 * turns), 0.0, size, 1.0, float(turns), 0.0)
    height = game.step(rectangle="morph_down").rectangle.height
    assert step(world, body, DOWN, 0.0).size == pytest.approx(size if height == 80 else height)


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_refused_morphs_tell_the_estimator_that_it_is_upside_down(degrees):
    game, world = begin("rectangle")
    estimator = Estimator(world, game.place("rectangle", 200, 710, angle=math.radians(degrees)).rectangle)
    for move in [NONE] * 5 + [DOWN] * 10:
        estimator.sent(move)
        estimator.update(game.step(rectangle=MOVES["rectangle"][move]).rectangle, 1)
    assert (estimator.body.turns == UPSIDE_DOWN) == (degrees == 180)


@pytest.mark.parametrize(("aloft", "move"), [(GRACE - 1, UP), (GRACE, NONE)])
def test_a_jump_is_sent_only_if_the_model_makes_it(aloft, move):
    _, world = begin("circle")
    body = Body(200.0, 716.0, 0.0, 0.0, 0.0, 0.0, 40.0, aloft, 0.0, 0.0)
    assert next_move(world, body, Manoeuvre(UP, 1, NONE, 0, NONE, 0)) == move
    assert (step(world, body, UP, 0.0).vy < 0) == (move == UP)


def test_a_touch_that_the_model_misses_still_turns_the_estimate():
    """In the official game its last corner clips the ledge. This pose is half a degree off, and misses."""
    _, world = begin("rectangle", (Obstacle(328, 168, 912, 32),))
    before = Body(232.05, 157.97, -153.61, 89.42, -0.185, -0.65, 52.96, 47.0, 0.0, 0.0)
    seen = before._replace(x=230.45, y=158.92, vx=-149.53, vy=82.94)
    poses = PoseFilter(world)
    poses.restart(before)
    assert poses.update(before, seen, RIGHT).spin == pytest.approx(-0.95, abs=0.1)


@pytest.mark.parametrize("speed", [120.0, 250.0, -120.0, -250.0])
@pytest.mark.parametrize(("height", "trips"), [(58.0, False), (91.0, True)])
def test_the_model_trips_on_a_gap_where_the_official_game_does(height, trips, speed):
    """There, at these speeds, 24 of 24 runs trip at 91 px, and none at 52 or 64 px."""
    _, world = begin("rectangle", (Obstacle(40, 400, 568, 32), Obstacle(672, 400, 568, 32)))
    for disturbance in (1.0, -0.6):
        body = Body(640 - speed / 2, 400 - height / 2, speed, 0.0, 0.0, 0.0, height, 0.0, 0.0, 0.0)
        for _ in range(60):
            body = step(world, body, RIGHT if speed > 0 else LEFT, disturbance)
        assert (body.vx / speed < 1) == trips


def test_a_rollout_of_a_jump_is_the_flight_frame_by_frame():
    level = Level(
        starts={"circle": (200, 720)},
        diamonds=((440, 350),),
        time_limit=60,
        obstacles=(Obstacle(40, 380, 200, 8),),
    )
    pilot = Pilot(ValueTable(12.0, 6000.0, [0], [0, 1], b"", b""), level, "circle", 0)
    for vx in range(-200, 201, 20):
        body = Body(*map(float, (300, 720, vx, 0, 0, 0, 40, 0, 0, 0)))
        jump = np.array([Manoeuvre(UP, 1, NONE, 0, LEFT, 0)])
        landing = decide(pilot.world, pilot.lattice, pilot.table, body, 1, jump, 1, math.inf).landing
        body = step(pilot.world, body, UP, 0.0)
        while body.aloft and not touched(pilot.world, body, 1):
            body = step(pilot.world, body, LEFT, 0.0)
        assert tuple(landing) == pytest.approx(tuple(body), abs=1e-6)


def test_a_morph_that_is_refused_in_flight_only_nudges_the_estimate():
    _, world = begin("rectangle", ())
    body, poses = Body(300.0, 100.0, 0.0, 0.0, -0.7, 0.6, 100.0, 1.0, 0.0, 0.0), PoseFilter(world)
    poses.restart(body)
    while body.angle < -0.068:
        body = poses.update(body, step(world, body, NONE, 0.0), NONE)
    assert step(world, body, DOWN, 0.0).size != body.size
    assert poses.update(body, step(world, body, NONE, 0.0), DOWN).angle == pytest.approx(-0.07, abs=0.015)
