"""A trained policy as an agent. train_policy.py makes its weights.

gf launch circle --planner examples/policy.py:Linear --world examples/flat.xml
"""

from pathlib import Path

import numpy as np

WEIGHTS = Path(__file__).with_name("policy.npy")


class Linear:
    """Scores each move by a weighted sum of five numbers, and makes the best."""

    characters = ("circle",)
    frame_skip = 10
    data_files = (WEIGHTS.name,)

    def __init__(self, weights=None):
        self.weights = np.load(WEIGHTS) if weights is None else weights

    def act(self, observation):
        x, y, vx, _, _ = observation["circle"].tolist()
        left = [(dx - x, y - dy) for dx, dy, there in observation["diamonds"].tolist() if there]
        across, up = min(left, key=lambda offset: abs(offset[0]))
        features = [1, np.tanh(across / 200), vx / 200, np.tanh(abs(across) / 200), up / 200]
        return int(np.argmax(self.weights @ features))  # none, roll_left, roll_right or jump
