import copy

import gymnasium
import numpy as np
import pytest

import geofriends.sim.env  # noqa: F401
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import MOVES
from geofriends.nodes.teacher import Teacher
from geofriends.sim import LevelError
from geofriends.sim.parallel_env import parallel_env

from support import small_room, write_world


def finish(env, choose):
    actions, over = [], False
    while not over:
        actions.append(choose())
        _, _, over, _, info = env.step(actions[-1])
    return info["completed"], actions


def test_racer_advises_after_a_learners_own_moves(tmp_path):
    env = gymnasium.make("geofriends/Circle-v0", world=small_room(tmp_path, "circle"))
    teacher = Teacher(env, "racer")
    for seed in range(2):
        env.reset(seed=seed)
        for step, action in enumerate(np.random.default_rng(seed).integers(3, size=60)):
            if not 20 < step < 30:  # it need not be asked on every step
                assert teacher.action() == teacher.action()
            env.step(action)
        completed, actions = finish(env, teacher.action)
        assert completed and MOVES["circle"].index("jump") in actions


def test_a_teacher_sees_a_character_that_was_placed_by_hand(tmp_path):
    env = gymnasium.make("geofriends/Circle-v0", world=write_world(tmp_path / "w.xml", circle=(700, 720)))
    teacher = Teacher(env, "rrt")
    env.reset(seed=0)
    before = teacher.action()
    env.game.place("circle", 1190, 720)
    assert (before, teacher.action()) == (2, 1)


def test_a_partner_plays_the_other_character_also_in_a_copy(tmp_path):
    world = write_world(tmp_path / "w.xml", circle=(700, 720), rectangle=(200, 710), time_limit=8)
    alone, env = (gymnasium.make("geofriends/Rectangle-v0", world=world, partner=e) for e in (None, "rrt"))
    for each in (alone, env):
        each.reset(seed=0)
        each.step(0)
    assert [finish(each, lambda: 0)[0] for each in (alone, copy.copy(env), env)] == [False, True, True]


def test_a_team_is_advised_in_its_environments_form(tmp_path):
    (file := tmp_path / "p.py").write_text(
        "class Pair:\n    characters = ('both',)\n    def act(self, observation):\n        return [1, 2]\n"
    )
    single, parallel = gymnasium.make("geofriends/Both-v0"), parallel_env()
    single.reset(), parallel.reset()
    assert Teacher(single, f"{file}:Pair").action().tolist() == [1, 2]
    assert Teacher(parallel, f"{file}:Pair").action() == {"circle": 1, "rectangle": 2}


def test_bad_input_is_named():
    env = gymnasium.make("geofriends/Circle-v0")
    with pytest.raises(UserError, match="rrt"):
        Teacher(env, "rtt")
    with pytest.raises(gymnasium.error.ResetNeeded):
        Teacher(env, "rrt").action()
    with pytest.raises(ValueError, match="not a vector"):
        Teacher(gymnasium.make_vec("geofriends/Circle-v0", 2, "sync"))
    with pytest.raises(LevelError, match="the circle and the rectangle"):
        gymnasium.make("geofriends/Circle-v0", world="circle", partner="rrt")
