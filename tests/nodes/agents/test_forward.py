"""The forward model predicts what the game then does."""

import math

import pytest
from msgspec.structs import replace

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs.agent import Plan
from geofriends.msgs.game import Level, Obstacle
from geofriends.nodes.agents import Follower, Problem
from geofriends.nodes.agents.following import Following
from geofriends.nodes.agents.forward import ForwardModel
from geofriends.nodes.agents.registry import Registry
from geofriends.nodes.controller.driver import Driver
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


SCRIPTED = """
from geofriends.nodes.agents import Follower, Planner, Route

class Script(Route, tag="script"):
    moves: list[str]

class Reader(Follower):
    route_type = Script

    def step(self, state):
        return self.route.moves[state.frame]

class Scripted(Planner):
    follower = Reader
"""
WAIT = ["none"] * 30
STORIES = {  # each with the obstacles that it needs
    "a jump": ([*WAIT, "jump", *WAIT], ()),
    "two jumps": (WAIT + ["jump"] + ["none"] * 5 + ["jump"] + WAIT, ()),
    "two jumps at once": (WAIT + ["jump"] * 2 + WAIT, ()),
    "an edge": (["roll_right"] * 150, (Obstacle(40, 540, 330, 20),)),
}


@pytest.fixture(scope="module")
def follow(tmp_path_factory):
    (file := tmp_path_factory.mktemp("agent") / "scripted.py").write_text(SCRIPTED)
    registry = Registry([f"{file}:Scripted"])

    def follow(level, moves):
        plan = Plan(planner="scripted", route={"type": "script", "moves": moves})
        return Following(plan, level, "circle", registry, registry.follower_defaults())

    return follow


def successor(earlier, later):
    driver = Driver(later.follower.level, "circle")
    driver.follow(earlier)
    driver.follow(later)
    return later.follower


def outcome(game, move):
    game = game.copy()
    return [game.step(each) for each in (move, "none", "none", "none")][-1].circle


def jumps(game):
    return outcome(game, "jump").vy < outcome(game, "none").vy - 1


@pytest.mark.parametrize("delay", [0, 1, 3])
@pytest.mark.parametrize("story", STORIES)
def test_every_model_knows_whether_a_jump_would_work(follow, story, delay):
    moves, obstacles = STORIES[story]
    start = {"circle": (300, 500 if obstacles else 720)}
    level = Level(starts=start, diamonds=((900, 100),), obstacles=obstacles, time_limit=9, action_delay=delay)
    game, following, chosen, answers = Game(level, noise=False, delay=delay), follow(level, moves), [], set()
    for _ in moves:
        chosen.append(following.step(game.state))
        state = level.sensed(game.step(**chosen[-1]))
        if state.frame < len(moves) - 45:
            continue
        models = {
            "follower": following.follower.game(state),
            "next follower": successor(following, follow(level, moves)).game(state),
            "last moves": ForwardModel(level).at(state, chosen[-3:]),
        }
        if delay == 0:
            models["planner"] = Problem(level, state, "circle").game()
        assert {name: jumps(model) for name, model in models.items()} == dict.fromkeys(models, jumps(game))
        answers.add(jumps(game))
    assert answers == {True, False}


def test_a_followers_game_keeps_the_grace_through_noise_and_a_bump(follow):
    level = level_for("circle", obstacles=(Obstacle(40, 620, 900, 20),), action_delay=1)
    moves = ["roll_right"] * 80 + ["jump"] + WAIT
    game, following = Game(level, seed=1, delay=1), follow(level, moves)
    for _ in moves:
        state = game.step(**following.step(game.state))
        assert jumps(following.follower.game(level.sensed(state))) == jumps(game)


@pytest.mark.parametrize("noise", [False, True])
def test_a_circle_whose_size_is_locked_stays_so_in_the_model(follow, noise):
    level = level_for("circle", obstacles=(Obstacle(200, 650, 103, 20),), action_delay=1)
    level.starts["circle"] = 300, 720
    moves = WAIT + ["grow"] * 15 + ["roll_right"] * 600
    game, following = Game(level, noise=noise, delay=1), follow(level, moves)
    for _ in moves:
        state = level.sensed(game.step(**following.step(game.state)))
    assert state.circle.x > 500 and outcome(game, "grow").radius == state.circle.radius < 50
    for follower in (following.follower, successor(following, follow(level, moves))):
        assert outcome(follower.game(state), "grow").radius == state.circle.radius


def test_the_example_searches_its_way_through_a_level():
    planner = f"{EXAMPLES / 'lookahead.py'}:Lookahead"
    assert play(local_graph(str(EXAMPLES / "flat.xml"), 1, {"circle": planner})).completed


@pytest.mark.parametrize("delay", [0, 2])
def test_a_follower_goes_by_the_moves_that_another_made_in_its_place(follow, delay):
    level = Level(starts={"circle": (300, 720)}, diamonds=((900, 100),), time_limit=9, action_delay=delay)
    game, following = Game(level, noise=False, delay=delay), follow(level, ["roll_left"] * 99)
    state = game.state
    for move in [*WAIT, "jump", "jump", "none", "none", "none", "roll_right"]:
        following.step(state)
        state = replace(game.step(move), moves={"circle": move})
    models = []
    following.follower.step = lambda state: models.append(following.follower.game(state)) or "none"
    following.step(state)
    assert not jumps(models[0])
    assert outcome(models[0], "none").spin == pytest.approx(outcome(game, "none").spin)
