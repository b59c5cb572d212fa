"""The shaped reward: the score's change plus a potential's (Ng, Harada and Russell, 1999).

The potential is 0 when an episode ends, so an episode's rewards add up to its score less the potential at its
start. That is the same for every policy, and so the best one stays the best.
"""

from collections.abc import Sequence

import numpy as np

from geofriends.sim import rules
from geofriends.sim.levels.ledges import Array
from geofriends.sim.render.scenes import Scenes

_POINTS_A_SECOND = 25.0
_MOST_SECONDS = 30.0  # to the next diamond
# Without a price for each later diamond, a catch would bring the way to the next one as a sudden loss.
_SECONDS_A_DIAMOND, _SECONDS_IF_LOST = 8.0, 16.0
_SECONDS_A_PX = 0.5  # by which the circle has grown: it cannot shrink, and then jumps lower than the map says


def potential(scenes: Scenes, signposts: Sequence[Array], is_over: Array) -> Array:
    """Minus the time that is still needed, in points. A team gets the mean of its characters'."""
    seconds, lost = (sum(each[:, field] for each in signposts) / len(signposts) for field in (0, 1))
    later = scenes.count_left() - 1
    needed = np.minimum(seconds, _MOST_SECONDS) + _SECONDS_A_DIAMOND * later + _SECONDS_IF_LOST * lost
    needed += _SECONDS_A_PX * np.maximum(scenes.bodies[:, 0, 4] - rules.CIRCLE_RADIUS, 0)
    return np.where(is_over, 0.0, -_POINTS_A_SECOND * needed)
