"""A trained network as an agent. It needs only numpy, and the weights that train_ppo.py saves beside it.

gf launch circle --planner examples/ppo_policy.py:Ppo --view
"""

from pathlib import Path

import numpy as np

from geofriends.sim.render.egocentric import COLUMNS, mirrored

HOP_X, HOP_VX = COLUMNS.index("hop_x"), COLUMNS.index("hop_vx")
MIRRORED_ACTIONS = np.array([0, 2, 1, 3, 4])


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

    def act(self, observation):
        values, is_mirrored = facing_right(observation)
        values = (values - self.mean) * self.scale
        for weights, biases in self.layers[:-1]:
            values = np.maximum(weights @ values + biases, 0)
        weights, biases = self.layers[-1]
        logits = (weights @ values + biases)[:-1]  # the last output is the critic's
        # Adding Gumbel noise draws from the softmax. Always taking the best action could go round in a loop.
        action = np.argmax(logits + self.dice.gumbel(size=len(logits)))
        return MIRRORED_ACTIONS[action] if is_mirrored else action


class RectanglePpo(Ppo):
    """Plays the rectangle with a network that PPO has trained."""

    characters = ("rectangle",)
    data_files = ("ppo_rectangle.npz",)
