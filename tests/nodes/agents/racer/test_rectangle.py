"""The rectangle's own ways: high ledges, tight places, and being upside down."""

import math

import pytest

from geofriends.msgs.game import Level, Obstacle
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.racer.control.follower import PilotParameters, TableFollower
from geofriends.nodes.agents.racer.planner import Racer
from geofriends.sim import Game

ROOF = Obstacle(700, 40, 540, 656)


def level_for(x, diamond, *obstacles):
    return Level(starts={"rectangle": (x, 710)}, diamonds=(diamond,), obstacles=obstacles, time_limit=30)


def drive(game):
    """Plays to the end, with a new plan whenever the follower asks for one, and gives the states."""
    states = [game.state]
    while not states[-1].over:
        table = Racer().plan(Problem(game.level, states[-1], "rectangle"))
        follower = TableFollower(table, game.level, "rectangle", PilotParameters())
        while not states[-1].over and not follower.replan_reason:
            states.append(game.step(rectangle=follower.step(states[-1])))
    return states


@pytest.mark.parametrize(("rise", "thickness"), [(96, 24), (100, 32), (104, 104)])
def test_it_gets_onto_a_high_ledge_on_its_left(rise, thickness):
    states = drive(Game(level_for(1100, (150, 470), Obstacle(40, 760 - rise, 408, thickness)), delay=1))
    assert all(states[-1].caught)


@pytest.mark.parametrize(
    ("x", "diamond", "roof"),
    [
        (1100, (300, 715), Obstacle(560, 668, 412, 40)),  # as high as the flat rectangle
        (1000, (120, 620), Obstacle(200, 480, 240, 216)),  # into a pocket that is narrower than that one
        (300, (1180, 620), Obstacle(860, 480, 220, 216)),
    ],
)
def test_it_gets_through_a_tight_tunnel(x, diamond, roof):
    end = drive(Game(level_for(x, diamond, roof), delay=1))[-1]
    assert all(end.caught)
    assert end.seconds < 6


def test_upside_down_it_tips_itself_over_to_morph_again():
    game = Game(level_for(300, (1100, 730), ROOF, Obstacle(40, 728, 100, 32)), delay=1)
    game.place("rectangle", 400, 710, angle=math.pi)
    assert all(drive(game)[-1].caught)


def test_upside_down_it_finishes_without_morphing_if_it_can():
    game = Game(level_for(300, (1100, 730), ROOF), delay=1)
    game.place("rectangle", 300, 734, height=52, angle=math.pi)
    states = drive(game)
    assert all(states[-1].caught)
    assert {state.rectangle.height for state in states} == {52}
