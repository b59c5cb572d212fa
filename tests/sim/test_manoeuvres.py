"""Each check must hold for the official game's recording of a manoeuvre, and for the simulator."""

import functools
import statistics

import pytest

from geofriends.sim import Game
from geofriends.sim.official.game import OfficialGame

from manoeuvres import MANOEUVRES, recordings
from support import ENGINES, KIT, each_engine, needs_kit

recorded = functools.cache(recordings)


def simulated(physics, name, seed=None):
    return MANOEUVRES[name].play(
        Game(MANOEUVRES[name].level, seed or 0, noise=seed is not None, physics=physics)
    )


@pytest.fixture(params=["official", *ENGINES])
def states(request):
    return recorded().get if request.param == "official" else functools.partial(simulated, request.param)


def near(value, within):
    return pytest.approx(value, abs=within)


def test_every_manoeuvre_is_recorded():
    assert list(recorded()) == list(MANOEUVRES)


@needs_kit
def test_the_kit_still_plays_as_recorded():
    manoeuvre = MANOEUVRES["hit the floor"]
    end = manoeuvre.play(OfficialGame(manoeuvre.level, KIT))[-1]
    assert end.rectangle.spin == near(recorded()["hit the floor"][-1].rectangle.spin, 0.01)


@pytest.mark.parametrize(("idle", "rise"), [(5, 345), (18, 399), (19, 319)])
def test_a_second_jump_works_after_up_to_18_idle_frames(states, idle, rise):
    assert 720 - min(state.circle.y for state in states(f"second jump after {idle}")) == near(rise, 1.5)


@pytest.mark.parametrize(
    ("where", "radius"),
    [
        ("under a roof", 46),
        ("beside a wall", 46),
        ("after rolling against a wall", 40),
        ("beside the rectangle", 46),
        ("on the rectangle", 60),
        ("under the rectangle", 40),
    ],
)
def test_growing_stops_for_good_at_a_wall_a_roof_or_the_rectangle(states, where, radius):
    assert states(f"grow {where}")[-1].circle.radius == radius


@pytest.mark.parametrize("degrees", [3, 45, 90, 135, 180, 225, 270])
def test_it_morphs_only_upright_lying_or_at_225_degrees(states, degrees):
    morphs = degrees in (3, 90, 225, 270)
    assert states(f"morph at {degrees} degrees")[-1].rectangle.height == near(109.9 if morphs else 100, 0.1)


@pytest.mark.parametrize(
    ("where", "height"),
    [("from the left wall", 192.3), ("from the right wall", 100), ("into a diamond", 156.2)],
)
def test_a_wall_on_the_right_blocks_morphing_up(states, where, height):
    assert states(f"morph up {where}")[-1].rectangle.height == near(height, 0.1)


@pytest.mark.parametrize(("side", "x"), [("left", 136.2), ("right", 1143.8)])
def test_flattening_pushes_it_from_a_wall_and_leaves_it_no_speed(states, side, x):
    box = states(f"morph down at the {side} wall")[-1].rectangle
    assert (box.x, box.vx, box.height) == near((x, 0, 52), 0.5)


def test_flattening_in_a_shaft_tilts_it_until_it_cannot_morph(states):
    box = states("morph down in a shaft")[-1].rectangle
    assert box.height == near(77, 4)
    assert box.angle > 0.07


@pytest.mark.parametrize(
    ("what", "vx", "vy", "spin"),
    [("floor", 103, -63, 2.06), ("left wall", 92, 149, 1.48), ("right wall", -91, -42, 1.51)],
)
def test_a_flat_hit_turns_it_clockwise(states, what, vx, vy, spin):
    box = states(f"hit the {what}")[-1].rectangle
    assert (box.vx, box.vy) == near((vx, vy), 10)
    assert box.spin == near(spin, 0.2)


def pushed(states):
    return states[-1].rectangle.x - 400


def strayed(states):
    return max(abs(state.circle.x - state.rectangle.x) for state in states[300:])


def test_the_circle_pushes_the_square(states):
    assert pushed(states("push the square")) == near(88, 5)


def test_a_rider_neither_hops_nor_strays(states):
    ride = states("carry the circle")
    assert max(state.rectangle.y - state.circle.y for state in ride[300:]) == near(66, 0.2)
    assert strayed(ride) < 11


@each_engine
def test_noise_spoils_neither_pushing_nor_riding(physics):
    assert statistics.mean(pushed(simulated(physics, "push the square", seed)) for seed in range(8)) == near(
        88, 10
    )
    assert statistics.median(strayed(simulated(physics, "carry the circle", seed)) for seed in range(8)) < 11
