"""A trained network as an agent. It needs only numpy, and the weights that train_ppo.py saves beside it.

gf launch circle --planner examples/ppo_policy.py:Ppo --view
"""

from pathlib import Path

import numpy as np

from geofriends.sim.render.egocentric import COLUMNS, mirrored

HOP_X, HOP_VX, SECONDS, NEAREST = map(COLUMNS.index, ("hop_x", "hop_vx", "seconds", "diamond0_x"))
MIRRORED_ACTIONS = np.array([0, 2, 1, 3, 4])
CALM, WILD = 0.6, 2.6  # temperatures of the softmax
PATIENCE, SPELL = 90, 25  # steps


def facing_right(observations):
    """Mirrors those whose next hop goes left, and says which. So the network has half as much to learn."""
    heading = np.where(observations[..., HOP_VX], observations[..., HOP_VX], observations[..., HOP_X])
    return np.where(heading[..., None] < 0, mirrored(observations), observations), heading < 0


class Ppo:
    """Plays the circle with a network that PPO has trained."""

    characters = ("circle",)
    data_files = ("ppo_circle.npz",)
    observation = "egocentric"
    frame_skip = 8

    def reset(self, seed):
        with np.load(Path(__file__).with_name(self.data_files[0])) as file:
            self.mean, self.scale, *arrays = file.values()
        self.layers = list(zip(arrays[::2], arrays[1::2], strict=True))
        self.dice = np.random.default_rng(seed)
        self.least_seconds, self.idle_steps = 1, 0

    def act(self, observation):
        values, is_mirrored = facing_right(observation)
        values = (values - self.mean) * self.scale
        for weights, biases in self.layers[:-1]:
            values = np.maximum(weights @ values + biases, 0)
        weights, biases = self.layers[-1]
        logits = (weights @ values + biases)[:-1]  # the last output is the critic's
        # Adding Gumbel noise draws from the softmax.
        action = np.argmax(logits + self.temperature(observation) * self.dice.gumbel(size=len(logits)))
        return MIRRORED_ACTIONS[action] if is_mirrored else action

    def temperature(self, observation):
        """The network has no memory, and can go round in a loop. Spells of wilder play break out of one."""
        self.idle_steps += 1
        if np.hypot(*observation[NEAREST : NEAREST + 2]) < 0.45:  # it is at a diamond
            self.least_seconds = 1
        if observation[SECONDS] < self.least_seconds - 0.01:
            self.least_seconds, self.idle_steps = observation[SECONDS], 0
        return WILD if self.idle_steps > PATIENCE and self.idle_steps // SPELL % 2 == 0 else CALM


class RectanglePpo(Ppo):
    """Plays the rectangle with a network that PPO has trained."""

    characters = ("rectangle",)
    data_files = ("ppo_rectangle.npz",)
