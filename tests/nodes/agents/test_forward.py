"""The forward model predicts what the game then does."""

import math

import pytest

from geofriends.launch.runs import local_graph, play
from geofriends.msgs.game import Level
from geofriends.nodes.agents import Follower, Problem
from geofriends.sim import Game

from support import EXAMPLES


def level_for(who, **conditions):
    return Level(starts={who: (300, 710)}, diamonds=((300, 720), (900, 100)), time_limit=30, **conditions)


def test_a_problems_game_goes_on_from_a_rolling_circle_whose_spin_is_not_sensed():
    level = level_for("circle")
    game = Game(level, noise=False)
    for _ in range(120):
        state = game.step("roll_right")
    problem = Problem(level, level.sensed(state), "circle")
    model = problem.game()
    assert (model.state.frame, model.state.caught) == (120, (True, False))
    for move in ["none"] * 30 + ["jump"] + ["none"] * 100:
        real, predicted = game.step(move).circle, model.step(move).circle
    assert (predicted.x, predicted.y) == pytest.approx((real.x, real.y), abs=5)
    assert problem.game().state.frame == 120


def test_it_finds_a_rectangle_that_lies_on_its_side():
    level = level_for("rectangle")
    game = Game(level, noise=False)
    game.place("rectangle", 600, 728, height=160, angle=math.pi / 2)
    for _ in range(60):
        state = game.step()
    model = Problem(level, level.sensed(state), "rectangle").game()
    assert [model.step() for _ in range(30)][-1].rectangle.y == pytest.approx(state.rectangle.y, abs=0.5)


def test_a_followers_game_holds_the_moves_that_are_yet_to_act():
    level = level_for("rectangle", action_delay=2)
    game, follower = Game(level, noise=False, delay=2), Follower(None, level, "rectangle", None)
    for move in ["none"] * 20 + ["move_left", "morph_up"]:
        state = game.step(rectangle=move)
        follower.late_moves.append({"rectangle": move})
    model = follower.game(level.sensed(state))
    real, predicted = ([each.step() for _ in range(2)][-1].rectangle for each in (game, model))
    assert real.height > 100
    assert (predicted.vx, predicted.height) == pytest.approx((real.vx, real.height), abs=0.05)


def test_the_example_searches_its_way_through_a_level():
    planner = f"{EXAMPLES / 'lookahead.py'}:Lookahead"
    assert play(local_graph(str(EXAMPLES / "flat.xml"), 1, {"circle": planner})).completed
