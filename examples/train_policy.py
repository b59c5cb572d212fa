"""Trains policy.py's weights by the cross-entropy method, with numpy alone.

python examples/train_policy.py [GENERATIONS]
"""

import sys

import gymnasium
import numpy as np
from policy import WEIGHTS, Linear

import geofriends.sim.env  # noqa: F401 (registers the environments)
from geofriends.msgs.game import Level

POPULATION, ELITE, EPISODES = 32, 6, 6


def open_floor(dice, number):
    """Three diamonds, on the floor or a jump above it."""
    diamonds = tuple((dice.uniform(120, 1160), dice.uniform(450, 720)) for _ in range(3))
    start = dice.uniform(120, 1160), 720
    return Level(number=number, starts={"circle": start}, diamonds=diamonds, time_limit=30)


def play(env, weights, seed, **options):
    """An episode's score. Its seed draws its level, unless the options name one."""
    policy, (observation, _) = Linear(weights), env.reset(seed=seed, options=options)
    score, over = 0.0, False
    while not over:
        observation, reward, over, _, _ = env.step(policy.act(observation))
        score += reward
    return score


def main(generations=11):
    dice = np.random.default_rng(0)
    levels = [open_floor(dice, number) for number in range(1, 61)]
    train, test = levels[:40], levels[40:]
    env = gymnasium.make("geofriends/Circle-v0", level=train, frame_skip=Linear.frame_skip)

    mean, spread = np.zeros((4, 5)), np.ones((4, 5))
    for generation in range(generations):
        population = dice.normal(mean, spread, (POPULATION, *mean.shape))
        seeds = range(generation * EPISODES, (generation + 1) * EPISODES)
        scores = np.array([np.mean([play(env, each, seed) for seed in seeds]) for each in population])
        elite = population[np.argsort(scores)[-ELITE:]]
        mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.1
        print(f"generation {generation + 1}: mean score {scores.mean():.0f}", flush=True)

    np.save(WEIGHTS, mean)
    # Three diamonds give 300 points, and only a completed level gives more.
    completed = sum(play(env, mean, 0, level=level) > 300 for level in test)
    print(f"completed {completed} of {len(test)} levels that it was not trained on; wrote {WEIGHTS}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
