"""Each drill is a recording of the official game. The same check must hold for it and for the simulator."""

import csv
import math
import statistics
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from geofriends.sim import Game, load_world

from fidelity import recorded, replay
from support import ENGINES, each_engine

CHECKS = {}


@pytest.fixture(scope="module")
def drill(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drills")
    zipfile.ZipFile(Path(__file__).with_name("drills.zip")).extractall(folder)

    def load(number):
        rows = list(csv.DictReader(next(folder.glob(f"{number:02}_*")).read_text().splitlines()))
        return load_world(folder / "drills.xml").level(number), rows

    return load


def official(level, rows):
    """States by frame, from frame 1 at index 0."""
    return [
        SimpleNamespace(
            caught=tuple(digit == "1" for digit in row["caught"]),
            **{who: SimpleNamespace(**recorded(row, who)) for who in level.starts},
        )
        for row in rows
    ]


def simulated(level, rows, physics):
    game = Game(level, noise=False, physics=physics)
    moves = [{}] + [{who: row[f"{who}_move"] for who in level.starts} for row in rows[:-1]]
    return [game.step(**move) for move in moves]


def shows(number):
    return lambda check: CHECKS.setdefault(number, check)


def near(value, within):
    return pytest.approx(value, abs=within)


def top(states, who="circle"):
    return min(getattr(state, who).y for state in states)


@shows(1)
def the_circle_bounces_with_a_third_of_its_speed(s):
    assert s[188].circle.vy == near(595, 1)
    assert s[191].circle.vy == near(-207, 6)


@shows(2)
def coasting_loses_five_pixels_a_second_each_second(s):
    assert (s[160].circle.vx - s[540].circle.vx) / 3.8 == near(5, 1.5)


@shows(3)
def rolling_has_a_top_speed(s):
    assert s[-1].circle.vx == near(198, 2.5)
    assert s[-1].circle.spin == near(5, 0.05)


@shows(4)
def rolling_back_brakes_and_reverses(s):
    assert next(i for i in range(251, 600) if s[i].circle.vx < 0) == near(386, 8)
    assert s[-1].circle.vx == near(-198, 2.5)


@shows(5)
def a_jump_rises_318_pixels(s):
    assert s[51].circle.vy == near(-433.85, 0.1)
    assert 720 - top(s) == near(318, 2)


@shows(6)
def a_running_jump_keeps_its_speed(s):
    assert s[380].circle.vx == near(s[122].circle.vx, 0.5)
    assert s[122].circle.vx == near(172, 6)


@shows(7)
def backspin_in_the_air_holds_a_landing(s):
    assert s[380].circle.spin == near(-5, 0.02)
    assert s[380].circle.vx - s[420].circle.vx > 90


@shows(8)
def holding_jump_jumps_again_at_each_landing(s):
    fired = [i + 1 for i, state in enumerate(s) if state.circle.vy < -433]
    assert fired == near([52, 53, 332, 333, 612, 613], 1)


@shows(9)
def a_wall_turns_the_circle_back(s):
    hit = next(i for i, state in enumerate(s) if state.circle.vx < -10)
    assert s[hit + 1].circle.vx == near(-64, 8)


@shows(10)
def the_ceiling_stops_a_jump(s):
    assert top(s) == near(80, 2)


@shows(11)
def the_circle_rolls_off_an_edge(s):
    assert s[300].circle.vx == near(198, 3)
    assert s[300].circle.y > 430


@shows(12)
def a_jump_works_during_a_hop_at_the_edge(s):
    assert s[232].circle.vy == near(-433.85, 0.1)


@shows(13)
def a_jump_fails_long_after_the_edge(s):
    assert s[272].circle.vy > 100


@shows(14)
def a_grown_circle_is_too_heavy_to_roll_and_jumps_lower(s):
    assert [s[i].circle.radius for i in (30, 31, 49, 50, 60)] == [40, 41, 59, 60, 60]
    assert s[170].circle.x == near(640, 1)
    assert s[171].circle.vy == near(-287.85, 0.1)


@shows(15)
def the_circle_passes_yellow_and_not_green(s):
    assert max(state.circle.x for state in s) == near(760, 1)


@shows(16)
def the_circle_catches_what_it_touches(s):
    assert s[-1].caught == (True, True, False, False)
    assert s[[state.caught[0] for state in s].index(True)].circle.x == near(326, 3)


@shows(17)
def a_dropped_square_bounces_and_settles(s):
    assert s[186].rectangle.vy == near(589, 1)
    assert s[191].rectangle.vy < -150
    assert s[-1].rectangle.y == near(710, 0.5)


@shows(18)
def friction_stops_a_sliding_rectangle(s):
    assert (s[-1].rectangle.x, s[-1].rectangle.vx) == near((767.2, 0), 1)


@shows(19)
def pushing_back_brakes_and_reverses(s):
    assert (s[-1].rectangle.x, s[-1].rectangle.vx) == near((341, -295), 1.5)


@shows(20)
def a_wall_throws_the_rectangle_back(s):
    assert max(state.rectangle.x for state in s) == near(1190, 1.5)
    assert min(state.rectangle.vx for state in s) == near(-105, 20)


@shows(21)
def morphing_keeps_the_area_the_floor_and_the_limits(s):
    assert [s[i].rectangle.height for i in (89, 179, -1)] == near([192.31, 51.31, 196.45], 0.01)
    for state in s:
        assert state.rectangle.width * state.rectangle.height == near(10_000, 2)
        assert state.rectangle.y + state.rectangle.height / 2 == near(760, 1)


@shows(22)
def a_tall_rectangle_slides_without_tipping(s):
    assert max(abs(state.rectangle.angle) for state in s) < 0.01
    assert s[-1].rectangle.x == near(568, 1.5)


@shows(23)
def a_tunnel_blocks_morphing_up_and_jams_the_rectangle(s):
    assert s[244].rectangle.vx == near(336, 1)
    assert s[-1].rectangle.height == near(65.23, 0.01)
    assert s[-1].rectangle.x == near(721, 15)


@shows(24)
def a_tall_rectangle_tips_onto_a_low_step_and_morphs_upright(s):
    assert (s[460].rectangle.y, s[460].rectangle.angle) == near((670, math.pi / 2), 0.2)
    assert (s[461].rectangle.width, s[461].rectangle.angle) == near((189.31, 0), 0.02)


@shows(25)
def it_does_not_tip_onto_a_high_step(s):
    assert (s[-1].rectangle.x, s[-1].rectangle.y, s[-1].rectangle.angle) == near((614, 663.85, 0), 0.2)


@shows(26)
def sliding_off_an_edge_tumbles(s):
    assert s[-1].rectangle.angle == near(3 * math.pi / 2, 0.01)
    assert s[-1].rectangle.x == near(1168, 8)


@shows(27)
def a_wide_rectangle_crosses_a_gap(s):
    assert (s[-1].rectangle.x, s[-1].rectangle.y) == near((1066, 374), 1)


@shows(28)
def narrowing_drops_it_through_a_gap(s):
    assert s[49].rectangle.y == near(350, 0.5)
    assert s[-1].rectangle.y > 650


@shows(29)
def the_rectangle_passes_green_and_not_yellow(s):
    assert max(state.rectangle.x for state in s) == near(750, 2)


@shows(30)
def the_rectangle_catches_what_it_touches(s):
    assert s[-1].caught == (True, True, False, False)
    assert [[state.caught[i] for state in s].index(True) + 1 for i in (0, 1)] == near([155, 227], 1)


@shows(31)
def the_rectangle_lifts_the_circle_which_jumps_from_it(s):
    assert s[149].circle.y == near(620, 1)
    assert s[200].circle.y == near(527.5, 2)
    assert s[281].circle.vy == near(-433.85, 0.1)


@shows(32)
def the_rectangle_pushes_the_circle(s):
    assert s[-1].circle.x - s[-1].rectangle.x == near(90, 0.5)
    assert s[-1].rectangle.x == near(905, 20)


@shows(33)
def it_is_left_leaning_on_a_middle_step(s):
    assert s[-1].rectangle.angle == near(1.03, 0.05)


def test_every_drill_has_a_check():
    assert sorted(CHECKS) == list(range(1, 34))


@pytest.mark.parametrize("player", ["official", *ENGINES])
@pytest.mark.parametrize("number", CHECKS, ids=lambda number: CHECKS[number].__name__)
def test_drill(drill, number, player):
    CHECKS[number](official(*drill(number)) if player == "official" else simulated(*drill(number), player))


@each_engine
def test_noise_kicks_a_dropped_circle_sideways_as_in_drill_1(drill, physics):
    level, rows = drill(1)
    kicks = [abs(replay(level, rows[185:195], "circle", seed, physics).vx) for seed in range(100)]
    assert statistics.median(kicks) < float(rows[194]["circle_vx"]) < max(kicks) < 36


@each_engine
def test_a_dropped_square_always_tumbles_clockwise_as_in_drill_17(drill, physics):
    level, rows = drill(17)
    spins = [replay(level, rows[183:195], "rectangle", seed, physics).spin for seed in range(100)]
    assert 2 < min(spins) < max(spins) < 3.5
    assert statistics.median(spins) == near(float(rows[194]["rectangle_spin"]), 0.1)
