"""How many steps a second the vector environment makes, beside a single environment with its defaults.

python benchmarks/environments.py [ROLE...]

Both play random actions on the same levels at the default frame skip, in turns. Times are the processor's,
except in the column for two threads, which is by the clock and so needs two idle cores. Busy neighbours also
slow a batch far more than a single game, because they empty the processor's cache.
"""

import sys
import time
from collections.abc import Callable

import gymnasium
import numpy as np

import geofriends.sim.env  # noqa: F401 (registers the environments)
from geofriends.msgs.game import ROLES
from geofriends.sim.generator import generate, scatter
from geofriends.sim.render.observation import Observer

LEVELS, GAMES, ROUNDS, STEPS, SINGLE_STEPS = 2000, (256, 1024), 5, 60_000, 1500


def rate(play: Callable[[], int], clock: Callable[[], float] = time.process_time) -> float:
    began = clock()
    return play() / (clock() - began)


def single(name: str, **options: object) -> Callable[[], int]:
    env = gymnasium.make(name, **options)
    env.reset(seed=0), env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(SINGLE_STEPS)]

    def play() -> int:
        for action in actions:
            if env.step(action)[2]:
                env.reset()
        return len(actions)

    return play


def vector(name: str, games: int, **options: object) -> Callable[[], int]:
    envs = gymnasium.make_vec(name, games, "vector_entry_point", observation="egocentric", **options)
    envs.reset(seed=0), envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(STEPS // games)]
    envs.step(actions[0])  # compiles
    return lambda: sum(len(envs.step(action)[1]) for action in actions)


def pictures() -> None:
    env = gymnasium.make("geofriends/Both-v0", render_mode="rgb_array", observation="pixels").unwrapped
    env.reset(seed=0), env.render()
    plain, state = Observer("pixels", [env.game.level], "both"), env.game.state
    render = rate(lambda: len([env.render() for _ in range(20)]))
    print(f"render(): {render:,.0f} a second")
    for name, observer in (("in an environment", env._observer), ("in the graph, uncompiled", plain)):
        images = rate(lambda each=observer: len([each.observe(state) for _ in range(500)]))
        print(f"pixels {name}: {images:,.0f} a second, {images / render:.0f} times as many")


def main(roles: list[str]) -> None:
    print(f"{'':10}{'games':>6}{'single':>8}{'vector':>10}{'ratio':>7}{'2 threads':>11}")
    for role in roles:
        name = f"geofriends/{role.title()}-v0"
        levels = [generate(role, n) if role == "both" else scatter(role, n) for n in range(LEVELS)]
        for games in GAMES:
            players = single(name, level=levels), vector(name, games, level=levels)
            one, many = np.median([[*map(rate, players)] for _ in range(ROUNDS)], axis=0)
            two = rate(vector(name, games, level=levels, threads=2), time.perf_counter)
            print(f"{role:10}{games:6}{one:8,.0f}{many:10,.0f}{many / one:7.0f}{two:11,.0f}", flush=True)
    pictures()


if __name__ == "__main__":
    main(sys.argv[1:] or list(ROLES))
