"""Generated levels."""

import math
import random
from itertools import combinations

import pytest

from geofriends.msgs.game import CHARACTERS
from geofriends.sim import load_world
from geofriends.sim.generator import generate
from geofriends.sim.generator.features import Feature, Features, Span
from geofriends.sim.generator.solo import _Draft
from geofriends.sim.levels.burial import burial
from geofriends.sim.levels.starts import free_starts
from geofriends.sim.levels.writing import world_xml

OWN_FEATURES = {
    "circle": {"ledge", "high ledge", "chimney"},
    "rectangle": {"high step", "low tunnel", "pocket"},
}


@pytest.fixture(scope="module", params=CHARACTERS)
def levels(request):
    return [generate(request.param, seed) for seed in range(40)]


def test_a_seed_gives_one_level_and_no_other_seed_gives_it(levels):
    assert generate(*levels[7].starts, 7) == levels[7]
    assert len({level.obstacles for level in levels}) == len(levels)


def test_they_have_every_kind_of_feature_and_every_colour(levels):
    features = {name for level in levels for name in level.description.split(", ")}
    assert features == {
        *("stairs", "short stairs", "low ledge", "gap", "leap", "drop", "coloured fall", "tunnel"),
        *("hole", "shaft", "hole by a wall", "hole by a lip", "thin ledge"),
        *OWN_FEATURES[next(iter(levels[0].starts))],
    }
    assert {box.color for level in levels for box in level.obstacles} == {"black", "green", "yellow"}


def test_a_hard_level_has_one_hard_feature():
    hard = {"hard ledge", "narrow tunnel", "narrow pocket"}
    found = [hard & set(generate("rectangle", seed, hard=True).description.split(", ")) for seed in range(12)]
    assert {len(each) for each in found} == {1} and set().union(*found) == hard


@pytest.mark.parametrize("kind", ["low_ledge", "hard_ledge"])
def test_only_a_hard_ledge_is_higher_than_the_rectangle_is_known_to_climb(kind):
    features = Features("rectangle", random.Random(0))
    ledges = [getattr(features, kind)() for _ in range(100)]
    assert {each.landing.high <= (100 if each.heading < 0 else 80) for each in ledges} == {
        kind == "low_ledge"
    }


def test_levels_for_both_have_every_manoeuvre_and_free_starts():
    levels = [generate("both", seed) for seed in range(60)]
    features = {name for level in levels for name in level.description.split(", ")}
    assert features == {
        *("perch", "balcony", "catch", "changing places", "lift"),
        *("step", "drop", "wall", "hurdle", "pit", "ferry"),
        *("gate", "tunnel", "slot", "shelf"),
    }
    assert len({level.description for level in levels}) >= 40
    assert not any(burial(level, diamond) for level in levels for diamond in level.diamonds)
    assert all(free_starts(level) == level.starts for level in levels)
    assert generate("both", 7) == levels[7] and world_xml(levels)


def test_starts_and_diamonds_are_in_the_open(levels):
    for level in levels:
        assert free_starts(level) == level.starts
        for box in level.obstacles_for(*level.starts):
            assert not any(box.x < x < box.right and box.y < y < box.bottom for x, y in level.diamonds)


def test_no_two_diamonds_overlap_and_no_block_leaves_the_screen(levels):
    boxes = [box for level in levels for box in level.obstacles]
    assert all(0 <= box.x < box.right <= 1280 and 0 <= box.y < box.bottom <= 800 for box in boxes)
    assert all(math.dist(*pair) > 71 for level in levels for pair in combinations(level.diamonds, 2))


def test_a_block_beyond_the_ceiling_is_left_out():
    draft = _Draft("circle", random.Random(0))
    assert draft.extend("lid", Feature(None, solids=[Span(-50, 0, 800, 816)]))
    assert all(box.height > 0 for box in draft.finish(0).obstacles)


def test_they_survive_a_level_file(levels, tmp_path):
    (file := tmp_path / "world.xml").write_bytes(world_xml(levels))
    for written, read in zip(levels, load_world(str(file)).playable(*levels[0].starts), strict=True):
        assert (set(read.obstacles), read.diamonds) == (set(written.obstacles), written.diamonds)
        assert read.description == written.description
