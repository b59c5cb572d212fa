"""The compiled vector environment, the observations and the shaped reward."""

import copy
import math
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.wrappers import vector as wrappers
from msgspec.structs import replace

import geofriends.sim.env  # noqa: F401
from geofriends.msgs.game import ROLES, Level, Obstacle
from geofriends.sim import Game, LevelError, load_world
from geofriends.sim.generator import scatter
from geofriends.sim.levels.ledges import fly, map_ledges
from geofriends.sim.levels.starts import free_starts
from geofriends.sim.render.egocentric import COLUMNS, mirrored
from geofriends.sim.render.observation import Observer

CIRCLE = "geofriends/Circle-v0"
OBSERVATIONS = "sensors", "egocentric", "pixels"


def level(*obstacles, start=(300, 720), diamonds=((900, 720),), time_limit=20):
    boxes = tuple(Obstacle(*each) for each in obstacles)
    return Level(starts={"circle": start}, diamonds=diamonds, obstacles=boxes, time_limit=time_limit)


def view(level):
    return dict(
        zip(COLUMNS, Observer("egocentric", [level], "circle").observe(Game(level).state), strict=True)
    )


@pytest.mark.parametrize("observation", OBSERVATIONS)
@pytest.mark.parametrize("role", ROLES)
def test_it_plays_just_as_a_vector_of_single_environments(role, observation):
    levels = [replace(each, time_limit=1.3) for each in load_world(role).playable()[:4]]
    levels.append(replace(levels[0], number=99, diamonds=tuple((60 + 15 * n, 700) for n in range(70))))
    name = f"geofriends/{role.title()}-v0"
    options = {"level": levels, "observation": observation, "reward": "shaped", "frame_skip": 7}
    envs = gymnasium.make_vec(name, 8, "vector_entry_point", **options)
    singles = gymnasium.make_vec(name, 8, "sync", physics="compiled", **options)
    assert data_equivalence(envs.reset(seed=1), singles.reset(seed=1), exact=True)
    envs.action_space.seed(0)
    played = set()
    for _ in range(45):
        actions = envs.action_space.sample()
        (seen, rewards, *rest), (expected, gains, *others) = envs.step(actions), singles.step(actions)
        assert seen in envs.observation_space and rewards == pytest.approx(gains)
        assert data_equivalence((seen, *rest), (expected, *others), exact=True)
        played.update(rest[-1]["level"])
    assert len(played) == len(levels)


@pytest.mark.parametrize("observation", OBSERVATIONS[1:])
def test_gymnasiums_checker_passes(observation):
    check_env(gymnasium.make("geofriends/Both-v0", observation=observation).unwrapped, skip_render_check=True)


def test_threads_and_copies_change_no_result():
    one, three = (
        gymnasium.make_vec("geofriends/Both-v0", 16, observation="egocentric", threads=n) for n in (1, 3)
    )
    one.reset(seed=2), three.reset(seed=2)
    for step, actions in enumerate(np.random.default_rng(0).integers(5, size=(100, 16, 2))):
        three = copy.deepcopy(three) if step == 50 else three
        assert data_equivalence(one.step(actions), three.step(actions), exact=True)


def test_gymnasiums_wrappers_count_its_episodes():
    envs = gymnasium.make_vec(CIRCLE, 3, level=level(time_limit=5), render_mode="rgb_array")
    envs = wrappers.RecordEpisodeStatistics(envs)
    envs = wrappers.NormalizeReward(wrappers.NormalizeObservation(wrappers.FlattenObservation(envs)))
    envs = wrappers.DictInfoToList(envs)
    envs.reset(seed=0)
    infos = [envs.step(np.array([2, 2, 0]))[4] for _ in range(260)]
    won, idle = ([each[i] for each in infos if "episode" in each[i]] for i in (0, 2))
    assert [each["episode"]["r"] for each in won] == [round(300 - 40 * each["seconds"]) for each in won] != []
    assert [(each["episode"]["r"], each["episode"]["l"]) for each in idle] == [(0, 125)] * 2
    assert np.shape(envs.render()) == (3, 400, 640, 3)


def test_a_mask_resets_only_its_games():
    envs = gymnasium.make_vec(CIRCLE, 2, level=[1, 2])
    envs.reset(seed=0, options={"level": 1})
    envs.step([2, 2])
    _, infos = envs.reset(options={"reset_mask": np.array([False, True]), "level": 2})
    assert (infos["seconds"].tolist(), infos["level"].tolist()) == ([0.04, 0], [1, 2])


def test_each_game_gets_its_own_seed_or_else_fresh_chance():
    envs = gymnasium.make_vec(CIRCLE, 4)
    envs.reset()
    one, other = (copy.deepcopy(envs).reset(seed=[5, 5, 2**63 + 9, None])[1]["seed"] for _ in range(2))
    assert one[:3].tolist() == [5, 5, 9] and one[3] != other[3]
    with pytest.raises(ValueError, match="one seed or 4, not 2"):
        envs.reset(seed=[1, 2])


def test_bad_input_is_named():
    for options, cause in (
        ({"physics": "pymunk"}, "only the compiled physics"),
        ({"world": "both", "partner": "racer"}, "a partner is Python code"),
        ({"threads": 0}, "threads must be"),
        ({"observation": "rays"}, "not 'rays'"),
        ({"reward": "dense"}, "not 'dense'"),
    ):
        with pytest.raises(ValueError, match=cause):
            gymnasium.make_vec(CIRCLE, 2, **options)
    with pytest.raises(LevelError, match="time limit is 0 s"):
        gymnasium.make_vec(CIRCLE, 2, level=level(time_limit=0))
    envs = gymnasium.make_vec(CIRCLE, 2, level=1)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0, 0])
    with pytest.raises(LevelError, match="only the levels that it was made with"):
        envs.reset(options={"level": 2})
    envs.reset()
    for actions, cause in (
        ([0], "shape"),
        ([0.5, 1], "whole numbers"),
        ([0, 5], "0 to 4"),
        ([-1, 0], "0 to 4"),
    ):
        with pytest.raises(ValueError, match=cause):
            envs.step(actions)


def test_stable_baselines_sees_each_episode_end():
    sb3 = pytest.importorskip("stable_baselines3")
    from geofriends.sim.env.sb3 import Sb3VecEnv

    envs = gymnasium.make_vec(CIRCLE, 4, level=level(time_limit=0.4), observation="egocentric")
    envs = sb3.common.vec_env.VecMonitor(Sb3VecEnv(envs))
    model = sb3.PPO("MlpPolicy", envs, n_steps=32, n_epochs=1, seed=0).learn(128)
    assert [each["l"] for each in model.ep_info_buffer] == [10] * 12

    envs = Sb3VecEnv(gymnasium.make_vec(CIRCLE, 1, "sync", max_episode_steps=1))
    envs.reset()
    _, _, [ended], [info] = envs.step(np.array([0]))
    assert ended and info["TimeLimit.truncated"]


def test_the_egocentric_view_shows_what_is_near():
    diamonds = (1000, 720), (450, 570), (1100, 100), (150, 720)
    seen = view(level((450, 680, 40, 80), (100, 680, 40, 80, "yellow"), diamonds=diamonds))
    down, left, right = 40 / 190, 260 / 410, 150 / 300  # the circle passes through yellow
    assert [seen[f"ray{i}"] for i in (0, 6, 18)] == pytest.approx([down, left, right])
    nearest = [seen[f"diamond{i}_{axis}"] for i in range(3) for axis in "xy"]
    assert nearest == pytest.approx([-0.5, 0, 0.5, -0.5, 700 / 850, 0])


def test_a_mirrored_level_gives_the_mirrored_view():
    one = view(level((500, 500, 300, 32), start=(300, 720), diamonds=((700, 430),)))
    other = view(level((480, 500, 300, 32), start=(980, 720), diamonds=((580, 430),)))
    assert one["hop_vx"] > 0
    assert mirrored(np.array([*one.values()])) == pytest.approx([*other.values()], abs=1e-6)


def test_the_signpost_leaves_a_one_way_drop_for_last():
    shelf, near, far = (40, 300, 900, 32), (1000, 500), (100, 260)
    assert view(level(shelf, start=(860, 260), diamonds=(near,)))["hop_x"] > 0
    assert view(level(shelf, start=(860, 260), diamonds=(near, far)))["hop_x"] < 0


@pytest.mark.parametrize(("y", "height", "angle"), [(664, 192, 0), (734, 192, 1.57), (664, 52, 1.57)])
def test_the_rectangle_has_its_signpost_on_any_side(y, height, angle):
    flat = replace(level(), starts={"rectangle": (300, 710)})
    state = Game(flat).place("rectangle", 300, y, height=height, angle=angle)
    seen = dict(zip(COLUMNS, Observer("egocentric", [flat], "rectangle").observe(state), strict=True))
    assert (seen["flight_seconds"], seen["lost"]) == (0, 0) and seen["hop_x"] > 0


def test_pixels_show_each_thing_in_its_channel():
    both = Level(
        starts={"circle": (200, 712), "rectangle": (600, 710)},
        diamonds=((1000, 200),),
        obstacles=(Obstacle(320, 320, 160, 32, "green"),),
        time_limit=9,
    )
    image, _ = gymnasium.make("geofriends/Both-v0", level=both, observation="pixels").reset()
    places = (200, 712), (600, 710), (1000, 200), (400, 330), (8, 400), (700, 400)
    colours = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [110, 0, 0], [110, 110, 0], [0, 0, 0]]
    assert [image[y // 16, x // 16].tolist() for x, y in places] == colours


def test_observing_needs_no_compiler():
    program = """if True:
        import sys
        from geofriends.nodes.agents.learned import Observer
        from geofriends.sim import load_world, rules
        for name in ("egocentric", "pixels"):
            level = load_world("circle").level(1)
            Observer(name, [level], "circle").observe(rules.start_state(level))
        print(*{"numba", "scipy", "gymnasium", "pymunk"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "\n"


def test_shaping_leads_the_way_round_and_not_towards_the_diamond_or_growth():
    env = gymnasium.make(CIRCLE, level=level((40, 520, 900, 32), diamonds=((200, 480),)), reward="shaped")
    gains = []
    for action in (4, 1, 2):
        env.reset(seed=0)
        gains.append(sum(env.step(action)[1] for _ in range(25)))
    assert gains[0] < gains[1] < 0 < gains[2]


def test_shaping_adds_the_same_to_the_score_however_the_level_is_played():
    env, surpluses, scores = gymnasium.make(CIRCLE, level=level(time_limit=6), reward="shaped"), [], set()
    for actions in ([2], [1], [2, 2, 2, 3], [0] * 20 + [2] * 200):
        env.reset(seed=0)
        total, over = 0, False
        for action in actions * 200:
            if not over:
                _, reward, over, _, _ = env.step(action)
                total += reward
        surpluses.append(total - env.game.score)
        scores.add(env.game.score)
    assert len(scores) > 2 and surpluses == pytest.approx([surpluses[0]] * 4)


def test_a_flight_from_a_cells_edge_lands():
    cells, spots, _ = map_ledges(level((40, 300, 1200, 32)), "circle")
    spot, *_ = fly(cells, np.zeros((0, 2)), 600.0, math.nextafter(256, 0), 0.0, 400.0)
    assert spots[spot, :2].tolist() == [600, 260]


@pytest.mark.parametrize("who", ["circle", "rectangle"])
def test_scattered_levels_differ_by_seed_and_start_free(who):
    levels = [scatter(who, seed) for seed in range(60)]
    assert scatter(who, 7) == levels[7] and len({each.obstacles for each in levels}) == 60
    assert all(each.diamonds and free_starts(each) == each.starts for each in levels)
