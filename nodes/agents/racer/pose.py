"""A particle filter for the rectangle's angle and spin, and for which of its sides is up."""

import math

import numpy as np

from geofriends.nodes.agents.racer.compiled import inner, kernel
from geofriends.nodes.agents.racer.contacts import find_contacts
from geofriends.nodes.agents.racer.manoeuvres import step
from geofriends.nodes.agents.racer.world import Array, Body, World
from geofriends.sim.rules import DT, GRAVITY, RECTANGLE_AREA

_PARTICLES = 96
_STRAYS, _FLAT_STRAYS = 12, 2  # particles that start afresh on each frame with a contact
_PUSHED = 2.5  # px/s of velocity change that neither gravity nor a move explains
_ANGLE_JITTER, _SPIN_JITTER = 0.1, 1.0  # at most, in a contact
_FLIGHT_JITTER, _DOUBT_JITTER = 0.03, 0.2  # shares of that: in flight, and for each unit of doubt
_SUNK = 0.5  # px of overlap that is no surprise

# Surprise is a negative log likelihood. Doubt is the recent surprise of the best particles.
_STRAY_SURPRISE, _LEAST_STRAY_SURPRISE, _FLAT_SURPRISE = 5.0, 0.2, 1.0
_MISS_SURPRISE, _SUNK_SURPRISE, _TIE = 1.5, 3.0, 1e-3
_DOUBT_KEPT, _MOST_DOUBT = 0.9, 10.0
_UNSUPPORTED = 0.3  # the misfit of a first pose that rests on nothing


class PoseFilter:
    def __init__(self, world: World) -> None:
        self._world, self._random, self._doubt = world, np.random.default_rng(0), 0.0
        self._particles = np.zeros((_PARTICLES, 4))  # angle, spin, size, surprise

    def restart(self, body: Body) -> None:
        self._particles[:] = body.angle, body.spin, body.size, 0.0

    def update(self, before: Body, seen: Body, move: int) -> Body:
        """The state that was seen, with the pose of the particle that explains it best."""
        particles, dice = self._particles, self._random.random((_PARTICLES, 4))
        body = _weigh(self._world, before, seen, move, particles, dice, self._doubt)
        self._doubt = min(_DOUBT_KEPT * self._doubt + particles[:, 3].min(), _MOST_DOUBT)
        weights = np.exp(-particles[:, 3]).cumsum()
        picks = weights.searchsorted((np.arange(_PARTICLES) + dice[0, 0]) * (weights[-1] / _PARTICLES))
        self._particles = particles[picks.clip(0, _PARTICLES - 1)]
        self._particles[0, :3] = body.angle, body.spin, body.size
        return body


@kernel
def first_pose(world: World, seen: Body) -> Body:
    """The most upright pose that is clear of the solids, and rests on one unless it is falling."""
    best, least = seen, math.inf
    for size in (seen.size, RECTANGLE_AREA / seen.size):
        for degrees in range(-45, 46):
            angle = math.radians(degrees)
            misfit = max(find_contacts(world, seen.x, seen.y, angle, size, 0.0)[1] - 1, 0.0) + abs(angle) / 2
            if (
                abs(seen.vy) < 2 * GRAVITY * DT
                and not find_contacts(world, seen.x, seen.y + 1, angle, size, 0.0)[0]
            ):
                misfit += _UNSUPPORTED
            if misfit < least:
                best, least = Body(seen.x, seen.y, seen.vx, seen.vy, angle, 0.0, size, seen.aloft), misfit
    return best


@kernel
def _weigh(
    world: World, before: Body, seen: Body, move: int, particles: Array, dice: Array, doubt: float
) -> Body:
    """Steps each particle, notes how far it misses what was seen, and gives the best."""
    pushed = math.hypot(seen.vx - before.vx, seen.vy - before.vy - GRAVITY * DT) > _PUSHED
    best, least = seen, math.inf
    for i in range(_PARTICLES):
        angle, spin, size, surprise = _shaken(particles, dice, i, pushed, doubt)
        start = Body(before.x, before.y, before.vx, before.vy, angle, spin, size, before.aloft)
        guess = step(world, start, move, 2 * dice[i, 3] - 1)
        miss = (guess.vx - seen.vx) ** 2 + (guess.vy - seen.vy) ** 2
        sunk = max(find_contacts(world, seen.x, seen.y, guess.angle, guess.size, 0.0)[1] - _SUNK, 0.0)
        surprise += _MISS_SURPRISE * math.log1p(miss / 2) + _SUNK_SURPRISE * math.log1p(sunk**2)
        particles[i, 0], particles[i, 1], particles[i, 2] = guess.angle, guess.spin, guess.size
        particles[i, 3] = surprise
        if surprise < least:
            least = surprise
            best = Body(seen.x, seen.y, seen.vx, seen.vy, guess.angle, guess.spin, guess.size, guess.aloft)
    return best


@inner
def _shaken(
    particles: Array, dice: Array, i: int, pushed: bool, doubt: float
) -> tuple[float, float, float, float]:
    """A particle's angle, spin and size with noise, and the surprise of that noise. The first gets none."""
    angle, spin, size = particles[i, 0], particles[i, 1], particles[i, 2]
    if i == 0:
        return angle, spin, size, 0.0
    if pushed and i >= _PARTICLES - _STRAYS:
        size = RECTANGLE_AREA / size if i % 2 else size
        if i >= _PARTICLES - _FLAT_STRAYS:
            return 0.0, 0.0, size, _FLAT_SURPRISE
        surprise = max(_STRAY_SURPRISE - doubt, _LEAST_STRAY_SURPRISE)
        return (dice[i, 0] - 0.5) * math.pi / 2, spin * (3 * dice[i, 1] - 1), size, surprise
    spread = dice[i, 2] ** 3 * (1.0 if pushed else _FLIGHT_JITTER + _DOUBT_JITTER * doubt)
    angle += (dice[i, 0] - 0.5) * _ANGLE_JITTER * spread
    spin += (dice[i, 1] - 0.5) * _SPIN_JITTER * spread
    return angle, spin, size, spread / (1 + doubt) + _TIE
