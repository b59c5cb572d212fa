"""Either character's manoeuvres, as the rows that compiled code reads."""

from functools import cache

import numpy as np

from geofriends.nodes.agents.racer.control import circle_repertoire, rectangle_repertoire
from geofriends.sim.compiled.world import Array

_POOL = 4096


def planned(is_circle: bool) -> Array:
    return np.array((circle_repertoire if is_circle else rectangle_repertoire).planned())


@cache
def pool(is_circle: bool) -> Array:
    """Random manoeuvres, drawn once. Callers share them, and must not change them."""
    source = circle_repertoire if is_circle else rectangle_repertoire
    return np.array(source.drawn(np.random.default_rng(0), _POOL))
