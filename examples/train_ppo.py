"""Trains ppo_policy.py's network by proximal policy optimisation (PPO), on generated levels alone.

python examples/train_ppo.py --minutes 10

It needs PyTorch. Beside itself it saves the weights, and the learning curve as a CSV file.
"""

import argparse
import csv
import math
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import torch
from ppo_policy import MIRRORED_ACTIONS, Ppo, RectanglePpo, facing_right
from torch import nn

import geofriends.sim.env  # noqa: F401 (registers the environments)
from geofriends.sim.generator import scatter
from geofriends.sim.render.egocentric import COLUMNS

POLICIES = {"circle": Ppo, "rectangle": RectanglePpo}
ACTIONS = {"circle": 4, "rectangle": 5}  # the circle does without `grow`, which it cannot undo
LEVELS_A_MINUTE, MOST_LEVELS = 500, 5000
GAMES, STEPS = 1024, 32  # of a rollout
WIDTH, EPOCHS, MINIBATCH = 128, 1, 1024
LEARNING_RATE, DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY = 2e-3, 0.98, 0.85, 0.2, 0.02
POINTS = 100  # in a unit of the critic's values
REPORTS = 40
FIRST_EPISODES = 700 * GAMES  # steps, before which mostly the won episodes have ended


class Network(nn.Module):
    """The actor and the critic share all but their last weights."""

    def __init__(self, actions):
        super().__init__()
        self.register_buffer("mean", torch.zeros(len(COLUMNS)))
        self.register_buffer("scale", torch.ones(len(COLUMNS)))
        first, second = nn.Linear(len(COLUMNS), WIDTH), nn.Linear(WIDTH, WIDTH)
        self.layers = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), nn.Linear(WIDTH, actions + 1))

    def standardise(self, observations):
        """Evens out the inputs. The rays and diamonds are many, and at full strength drown the rest."""
        self.mean = observations.mean(0)
        loudness = torch.tensor([0.3 if name.startswith(("ray", "diamond")) else 1 for name in COLUMNS])
        self.scale = loudness / (observations.std(0) + 0.1)

    def forward(self, observations):
        """The actions' log probabilities, and the values."""
        outputs = self.layers((observations - self.mean) * self.scale)
        return outputs[:, :-1].log_softmax(1), outputs[:, -1]


class Games:
    """Plays the games on, and keeps the outcomes of their episodes."""

    def __init__(self, character, levels, seed):
        self.envs = gymnasium.make_vec(
            f"geofriends/{character.title()}-v0",
            num_envs=GAMES,
            vectorization_mode="vector_entry_point",
            level=[scatter(character, seed * MOST_LEVELS + n) for n in range(levels)],
            observation=Ppo.observation,
            frame_skip=Ppo.frame_skip,
            reward="shaped",
        )
        self.observations, _ = self.envs.reset(seed=seed)
        self.ended = np.zeros(GAMES, bool)
        self.outcomes = []  # whether each episode was won, and its seconds

    @torch.no_grad()
    def roll_out(self, network):
        """The observations, actions, log probabilities, advantages and returns of some steps."""
        steps, results = [], []
        for _ in range(STEPS):
            seen, is_mirrored = facing_right(self.observations)
            log_chances, values = network(seen := torch.from_numpy(seen))
            actions = (log_chances - torch.empty_like(log_chances).exponential_().log()).argmax(1)
            moves = np.where(is_mirrored, MIRRORED_ACTIONS[actions], actions)
            self.observations, rewards, ended, _, info = self.envs.step(moves)
            # The step after an episode's end only resets it. Running out of time is no fault of one action.
            counts = ~self.ended & (~ended | info["completed"])
            self.ended = ended
            self.outcomes += zip(info["completed"][ended], info["seconds"][ended], strict=True)
            steps.append((seen, actions, log_chances.gather(1, actions[:, None])[:, 0]))
            results.append((values.numpy(), rewards / POINTS, ended, counts))

        # Generalised advantage estimation, from the last step back to the first.
        next_values = network(torch.from_numpy(facing_right(self.observations)[0]))[1].numpy()
        advantages, advantage = np.zeros((STEPS, GAMES), np.float32), 0
        for step, (values, rewards, ended, counts) in reversed(list(enumerate(results))):
            future = DISCOUNT * ~ended * (next_values + GAE_LAMBDA * advantage)
            advantages[step] = advantage = counts * (rewards + future - values)
            next_values = values
        returns = advantages + [values for values, *_ in results]
        return *map(torch.cat, zip(*steps, strict=True)), *(
            torch.tensor(e).ravel() for e in (advantages, returns)
        )


def learn(network, optimiser, observations, actions, old_log_chances, advantages, returns, entropy_bonus):
    advantages = (advantages - advantages.mean()) / advantages.std()
    for _ in range(EPOCHS):
        for some in torch.randperm(len(actions)).split(MINIBATCH):
            log_chances, values = network(observations[some])
            ratios = (log_chances.gather(1, actions[some, None])[:, 0] - old_log_chances[some]).exp()
            gains = torch.min(ratios * advantages[some], ratios.clamp(1 - CLIP, 1 + CLIP) * advantages[some])
            entropy = -(log_chances.exp() * log_chances).sum(1)
            loss = (0.5 * (values - returns[some]) ** 2 - gains - entropy_bonus * entropy).mean()
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimiser.step()


def train(character, minutes, seed, weights_file, curve_file):
    began = time.monotonic()
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # so small a network gains little from more
    levels = min(math.ceil(LEVELS_A_MINUTE * minutes), MOST_LEVELS)
    print(f"making {levels} levels")
    games = Games(character, levels, seed)
    network = Network(ACTIONS[character])
    network.standardise(torch.cat([games.roll_out(network)[0] for _ in range(2)]))
    optimiser = torch.optim.Adam(network.parameters(), fused=True)

    with curve_file.open("w", newline="", buffering=1) as file:
        curve = csv.writer(file)
        curve.writerow(["seconds", "processor_seconds", "steps", "completed", "episode_seconds"])
        steps = reports = progress = 0
        while progress < 1:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
            learn(network, optimiser, *games.roll_out(network), ENTROPY * (1 - progress))
            steps, seconds = steps + GAMES * STEPS, time.monotonic() - began
            progress = seconds / (60 * minutes)
            if progress >= min((reports + 1) / REPORTS, 1):
                np.savez(weights_file, **{name: each.numpy() for name, each in network.state_dict().items()})
                reports, line = int(progress * REPORTS), f"{seconds:4.0f} s {steps:11,} steps"
                if steps > FIRST_EPISODES and games.outcomes:
                    won, length = np.mean(games.outcomes, axis=0).round(3)
                    curve.writerow([round(seconds), round(time.process_time()), steps, won, length])
                    line += f" {won:4.0%} of episodes completed, {length:.1f} s each"
                    games.outcomes = []
                print(line)
    print(f"wrote {weights_file} and {curve_file}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--character", choices=POLICIES, default="circle")
    parser.add_argument("--minutes", type=float, default=10, help="by the clock, in all (default: 10)")
    parser.add_argument("--seed", type=int, default=0, help="of the levels, the network and the games")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier run's files")
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    if not (0 < given.minutes < math.inf and 0 <= given.seed < 2**32):
        parser.error("--minutes must be above 0, and --seed from 0 to 4294967295")
    weights_file = Path(__file__).with_name(POLICIES[given.character].data_files[0])
    curve_file = weights_file.with_suffix(".csv")
    for file in (weights_file, curve_file):
        if file.exists() and not given.overwrite:
            parser.error(f"{file} exists; give --overwrite to replace it")
    try:
        train(given.character, given.minutes, given.seed, weights_file, curve_file)
    except KeyboardInterrupt:
        parser.exit(130, "stopped; the weights of the last report are saved, if there was one\n")


if __name__ == "__main__":
    main()
