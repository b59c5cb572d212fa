"""Plays three episodes of the circle's Gymnasium environment with random moves."""

import gymnasium

import geofriends.sim.env  # noqa: F401 (registers the environments)

env = gymnasium.make("geofriends/Circle-v0", world="circle", level=1, frame_skip=10)
env.action_space.seed(0)
for seed in range(3):
    observation, info = env.reset(seed=seed)
    score, terminated, truncated = 0.0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        score += float(reward)
    print(f"seed {seed}: {info['diamonds']} diamonds in {info['seconds']:g} s, score {score:.0f}")
