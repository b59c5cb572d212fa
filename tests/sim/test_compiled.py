"""The compiled engine's own calls. The drills, the manoeuvres and the traces hold its physics."""

import copy
import math
import pickle

import numpy as np
import pytest

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs.game import MOVES, Level, Obstacle
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.agents import Problem
from geofriends.sim import Game, load_world
from geofriends.sim.env import GeometryFriendsEnv

from support import each_engine

WORLDS = "circle", "rectangle", "both"


def random_moves(level, games, frames=600):
    dice = np.random.default_rng(0)
    return {who: dice.integers(5, size=(games, frames // 20)).repeat(20, axis=1) for who in level.starts}


def stepped(game, moves, row):
    for frame in range(next(iter(moves.values())).shape[1]):
        if not game.state.over:
            game.step(**{who: MOVES[who][each[row, frame]] for who, each in moves.items()})
    return game.state


def room(*obstacles, diamonds=((1200, 80),), **starts):
    return Level(starts=starts, diamonds=diamonds, obstacles=obstacles, time_limit=30)


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("world", WORLDS)
def test_a_batch_plays_each_game_as_it_would_play_alone(world, delay):
    level = load_world(world).level(7)
    moves, options = random_moves(level, 6), {"delay": delay, "physics": "compiled"}
    at_once, by_frame = (Game(level, **options).batch(range(6)) for _ in range(2))
    at_once.step(**moves)
    for frame in range(600):
        by_frame.step(**{who: each[:, frame] for who, each in moves.items()})
    alone = [stepped(Game(level, seed, **options), moves, seed) for seed in range(6)]
    assert at_once.states() == by_frame.states() == alone


@pytest.mark.parametrize("world", WORLDS)
def test_random_play_stays_in_the_arena(world):
    for level in load_world(world).playable():
        batch = Game(level).batch(range(30))
        batch.step(**random_moves(level, 30, 1500))
        for who in level.starts:
            body = getattr(batch, who)
            assert ((body["x"] > 40) & (body["x"] < 1240) & (body["y"] > 40) & (body["y"] < 760)).all()


def test_the_seed_decides_the_noise():
    game, moves = Game(room(circle=(600, 300)), physics="compiled"), np.zeros((3, 300), int)
    noisy, clean = game.batch([1, 1, 2**70]), Game(game.level, noise=False).batch([1, 2, 3])
    noisy.step(moves), clean.step(moves)
    assert noisy.circle["x"][0] == noisy.circle["x"][1] != noisy.circle["x"][2]
    assert clean.circle["x"].tolist() == [600] * 3


def test_a_game_that_is_over_stands_still_until_it_is_reset():
    batch = Game(room(circle=(600, 720), diamonds=((700, 720),))).batch(range(2))
    batch.step([["roll_right"] * 200, ["roll_left"] * 200])
    assert batch.over.tolist() == batch.caught[:, 0].tolist() == [True, False]
    assert batch.frame[0] < batch.frame[1] == 200
    batch.reset(batch.over)
    assert (batch.frame.tolist(), batch.circle["x"][0], batch.caught.any()) == ([0, 200], 600, False)


@each_engine
def test_every_one_of_many_diamonds_can_be_caught(physics):
    level = room(rectangle=(100, 710), diamonds=tuple((1200 - 5 * i, 720) for i in range(200)))
    game = Game(level, physics=physics)
    (end,) = game.roll_out(rectangle=[["move_right"] * 500])
    assert all(end.caught) and end.over
    assert stepped(game, {"rectangle": np.full((1, 500), 2)}, 0) == end


@each_engine
def test_roll_outs_start_from_the_game_with_its_late_moves_and_leave_it_as_it_is(physics):
    level = load_world("both").level(1)
    game, moves = Game(level, 3, delay=2, physics=physics), random_moves(level, 3, 100)
    before = [game.step("roll_right", "morph_up") for _ in range(60)][-1]
    assert game.roll_out(**moves) == [stepped(game.copy(), moves, row) for row in range(3)]
    assert game.state == before


@each_engine
@pytest.mark.parametrize(
    ("moves", "complaint"),
    [
        ({"circle": [["fly"]]}, "no move 'fly'"),
        ({"circle": [[5]]}, "no move 5"),
        ({"circle": [[-1]]}, "no move -1"),
        ({"circle": [[1.5]]}, "no move 1.5"),
        ({"circle": [[1, 2]], "rectangle": [[1]]}, "equally long"),
        ({"circle": [[1, 2], [1]]}, "equally long"),
        ({"circle": "jump"}, "a row of moves"),
        ({"circle": ["jump"] * 50}, "a row of moves"),
    ],
)
def test_wrong_moves_are_refused(physics, moves, complaint):
    with pytest.raises(ValueError, match=complaint):
        Game(load_world("both").level(1), physics=physics).roll_out(**moves)


@pytest.mark.parametrize("clone", [copy.copy, lambda each: pickle.loads(pickle.dumps(each))])
def test_copies_play_on_alike(clone):
    level = load_world("both").level(3)
    game, moves = Game(level, 1, physics="compiled"), random_moves(level, 1, 200)
    stepped(game, moves, 0)
    batch = game.batch([1])
    twin, batch_twin = clone(game), clone(batch)
    batch.step(**moves), batch_twin.step(**moves)
    assert [stepped(game, moves, 0)] == [stepped(twin, moves, 0)] == batch.states() == batch_twin.states()


@each_engine
def test_the_options_change_both_engines_alike(physics):
    def after(move, frames, angle=0, **options):
        game = Game(room(rectangle=(200, 710)), noise=False, physics=physics, **options)
        game.place("rectangle", 200, 710, angle=angle)
        return [game.step(rectangle=move) for _ in range(frames)][-1].rectangle

    assert after("move_right", 100, force=2, friction=0.5).vx == pytest.approx(1.05 * (419 - 30), abs=2)
    heights = [after("morph_down", 1, math.pi, upside_down_lock=lock).height for lock in (True, False)]
    assert heights == [100, 97]


@pytest.mark.parametrize(("idle", "jumps"), [(0, True), (18, True), (19, False)])
def test_a_planners_compiled_model_keeps_the_grace(idle, jumps):
    game = Game(room(circle=(600, 720)), noise=False)
    for move in ["none"] * 5 + ["jump"] + ["none"] * idle:
        state = game.step(move)
    models = [
        game.compiled(),
        Problem(game.level, state, "circle").game("compiled"),
        Game(game.level, physics="compiled").at(state),
    ]
    for model in models:
        again, not_again = model.roll_out(circle=[["jump"], ["none"]])
        assert (again.circle.vy < not_again.circle.vy) == jumps


def test_a_locked_size_stays_locked_in_a_compiled_copy():
    game = Game(room(Obstacle(500, 600, 200, 70), circle=(600, 720)), noise=False)
    for move in ["grow"] * 30 + ["roll_right"] * 400:
        state = game.step(move)
    assert state.circle.x > 800
    assert game.compiled().step("grow").circle.radius == state.circle.radius


def test_the_graph_plays_it_and_its_result_says_so():
    nodes = [NodeSpec("simulator", parameters={"physics": "compiled"})]
    nodes += [NodeSpec(kind, "circle") for kind in ("planner", "controller")]
    compiled, usual = (play(local_graph("circle", 1, {"circle": "rrt"}, 0, each)) for each in (nodes, ()))
    assert (compiled.completed, compiled.game, usual.game) == (True, "compiled", "simulator")
    assert compiled.frames != usual.frames


def test_an_environment_plays_it():
    env = GeometryFriendsEnv("circle", level=1, frame_skip=300, physics="compiled")
    env.reset(seed=4), env.step(3)
    game = Game(env.game.level, 4, delay=1, physics="compiled")
    assert [env.game.state] == game.roll_out([["jump"] * 300])
    with pytest.raises(ValueError, match="pymunk or compiled"):
        GeometryFriendsEnv("circle", physics="fast")


@pytest.mark.parametrize("seeds", [1000, [1.5], [-1], ["3"]])
def test_wrong_seeds_are_refused(seeds):
    with pytest.raises(ValueError, match="seed"):
        Game(room(circle=(600, 720))).batch(seeds)


@each_engine
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("x", [590, 606, 614])
def test_the_circle_bounces_straight_up_from_a_seam(physics, order, x):
    platforms = [Obstacle(200, 600, 400, 32), Obstacle(600, 600, 400, 32)][::order]
    (end,) = Game(room(*platforms, circle=(x, 240)), noise=False, physics=physics).roll_out([[0] * 160])
    assert end.circle.vy < 0 and end.circle.vx == pytest.approx(0, abs=1)


@each_engine
@pytest.mark.parametrize(
    ("who", "pose"),
    [
        ("circle", {"x": 120, "y": 760}),
        ("circle", {"x": 40, "y": 700}),
        ("circle", {"x": 600, "y": 600, "vy": 5000}),
        ("circle", {"x": 600, "y": 100, "radius": 1}),
        ("rectangle", {"x": 600, "y": 600, "spin": 200}),
    ],
)
def test_a_body_that_is_placed_wildly_stays_in_the_arena(physics, who, pose):
    game = Game(room(**{who: (600, 300)}), physics=physics)
    game.place(who, **pose)
    body = game.roll_out(**{who: [[0] * 400]})[0].body(who)
    assert 40 < body.x < 1240 and 40 < body.y < 760


def test_a_rectangle_that_lies_against_the_right_wall_grows_as_in_the_official_game():
    game = Game(room(rectangle=(1100, 710)), noise=False, physics="compiled")
    game.place("rectangle", 1180, 710, angle=math.pi / 2)
    (end,) = game.roll_out(rectangle=[["move_right"] * 100 + ["morph_up"] * 20])
    assert end.rectangle.height > 190
