"""Diamonds that no character can touch."""

import pytest

from geofriends.msgs.game import Level, Obstacle
from geofriends.sim.levels.burial import burial


def level_of(*obstacles, characters=("circle",)):
    return Level(starts=dict.fromkeys(characters, (100, 700)), diamonds=(), obstacles=obstacles, time_limit=9)


@pytest.mark.parametrize(
    ("diamond", "is_outside"),
    [
        ((600, 4), True),
        ((600, 6), False),
        ((1276, 400), True),
        ((1274, 400), False),
        ((20, 20), True),  # at a corner, its outline counts and not its bounds
        ((25, 25), False),
    ],
)
def test_a_diamond_is_outside_the_arena_unless_it_pokes_in(diamond, is_outside):
    assert burial(level_of(), diamond) == ("outside the arena" if is_outside else None)


@pytest.mark.parametrize(
    ("blocks", "diamond", "is_inside"),
    [
        ([(500, 500, 200, 200)], (600, 536), True),
        ([(500, 500, 200, 200)], (600, 534), False),
        ([(500, 500, 100.1, 200), (600.1, 500, 100, 200)], (600, 600), True),
        ([(500, 500, 95, 200), (605, 500, 100, 200)], (600, 600), False),
        ([(560, 580, 80, 40), (580, 560, 40, 80)], (600, 600), True),  # a cross covers it, but not its bounds
        ([(500, 720, 200, 40)], (600, 760), True),  # half in the floor
    ],
)
def test_a_diamond_is_inside_a_block_unless_it_pokes_out(blocks, diamond, is_inside):
    level = level_of(*(Obstacle(*block) for block in blocks))
    assert burial(level, diamond) == ("inside a block" if is_inside else None)


@pytest.mark.parametrize(("color", "passes"), [("yellow", "circle"), ("green", "rectangle")])
def test_a_coloured_platform_hides_a_diamond_only_from_the_character_that_it_blocks(color, passes):
    platform = Obstacle(500, 500, 200, 200, color)
    for characters in (["circle"], ["rectangle"], ["circle", "rectangle"]):
        expected = None if passes in characters else "inside a block"
        assert burial(level_of(platform, characters=characters), (600, 600)) == expected
