"""A particle filter for the rectangle's angle and spin, and for which of its sides is up."""

import math

import numpy as np

from geofriends.nodes.agents.racer.model import can_morph, step
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.overlaps import find_contacts
from geofriends.sim.compiled.world import NONE, UP, Array, Body, World
from geofriends.sim.rules import FALL, RECTANGLE_AREA

_PARTICLES = 96
_INJECTED, _INJECTED_FLAT = 12, 2  # particles that start afresh on each frame with a contact
_PUSHED = 2.5  # px/s of velocity change that neither gravity nor a move explains
_SLIDING = 0.5  # px/s; a box that slides flat, and this close to what was foreseen, needs no particles
_PROBE = 2.0  # px against a push, within which its contact is looked for
_MOST_MISSED = 30.0  # px/s; a particle that misses by more has the wrong pose, and so the wrong contact
_ANGLE_JITTER, _SPIN_JITTER = 0.1, 1.0  # at most, in a contact
_FLIGHT_JITTER, _RESIDUAL_JITTER = 0.03, 0.2  # shares of that: in flight, and for each unit of residual
_SUNK, _SUNK_SCALE = 0.12, 0.3  # px of overlap that is expected, and px more that are a surprise

# Surprisal is negative log likelihood. The residual is a decaying sum of the best particle's surprisal.
_INJECTED_SURPRISAL, _LEAST_INJECTED_SURPRISAL, _FLAT_SURPRISAL = 5.0, 0.2, 1.0
_MISS_SURPRISAL, _SUNK_SURPRISAL, _TIE = 1.5, 3.0, 1e-3
_REFUSED_SURPRISAL, _STRAY_SURPRISAL = 1.0, 0.5  # the second is for each radian
_RESIDUAL_KEPT, _MOST_RESIDUAL = 0.9, 10.0
_UNSUPPORTED = 0.3  # the misfit of a first pose that rests on nothing


class PoseFilter:
    def __init__(self, world: World) -> None:
        self._world, self._random, self._residual = world, np.random.default_rng(0), 0.0
        self._particles = np.zeros((_PARTICLES, 5))  # angle, spin, size, turns, surprisal

    def restart(self, body: Body) -> None:
        self._particles[:] = body.angle, body.spin, body.size, body.turns, 0.0

    def update(self, before: Body, seen: Body, move: int) -> Body:
        """The state that was seen, with the pose of the particle that explains it best.

        A `move` that is a morph is one that the game refused.
        """
        if before.aloft == 0 and seen.size == before.size:
            guess = step(self._world, before, NONE if move >= UP else move, 0.0)
            if guess.aloft == 0 and math.hypot(seen.vx - guess.vx, seen.vy) < _SLIDING:
                self.restart(guess)
                self._residual *= _RESIDUAL_KEPT
                return Body(*seen[:4], *guess[4:])
        particles, draws = self._particles, self._random.random((_PARTICLES, 4))
        body = _weigh(self._world, before, seen, move, particles, draws, self._residual)
        self._residual = min(_RESIDUAL_KEPT * self._residual + particles[:, 4].min(), _MOST_RESIDUAL)
        weights = np.exp(-particles[:, 4]).cumsum()
        picks = weights.searchsorted((np.arange(_PARTICLES) + draws[0, 0]) * (weights[-1] / _PARTICLES))
        self._particles = particles[picks.clip(0, _PARTICLES - 1)]
        self._particles[0, :4] = body.angle, body.spin, body.size, body.turns
        return body


@kernel
def first_pose(world: World, seen: Body) -> Body:
    """The most upright pose that is clear of the solids, and rests on one unless it is falling."""
    best, least, resting = seen, math.inf, abs(seen.vy) < 2 * FALL
    for size in (seen.size, RECTANGLE_AREA / seen.size):
        for degrees in range(-45, 46):
            angle = math.radians(degrees)
            misfit = max(find_contacts(world, seen.x, seen.y, angle, size)[1] - 1, 0.0) + abs(angle) / 2
            if resting and not find_contacts(world, seen.x, seen.y + 1, angle, size)[0]:
                misfit += _UNSUPPORTED
            if misfit < least:
                best, least = Body(seen.x, seen.y, seen.vx, seen.vy, angle, 0.0, size, 1.0, 0.0, 0.0), misfit
    return best


@kernel
def _weigh(
    world: World, before: Body, seen: Body, move: int, particles: Array, draws: Array, residual: float
) -> Body:
    """Steps each particle, notes how far it misses what was seen, and gives the best."""
    pushed = math.hypot(seen.vx - before.vx, seen.vy - before.vy - FALL) > _PUSHED
    best, least = seen, math.inf
    for i in range(_PARTICLES):
        angle, spin, size, turns, surprisal = _perturbed(particles, draws, i, pushed, residual)
        start = Body(before.x, before.y, before.vx, before.vy, angle, spin, size, before.aloft, turns, 0.0)
        if move >= UP and before.aloft > 0 and can_morph(world, start, move):
            surprisal += _REFUSED_SURPRISAL
        guess = step(world, start, NONE if move >= UP else move, 2 * draws[i, 3] - 1)
        miss = (guess.vx - seen.vx) ** 2 + (guess.vy - seen.vy) ** 2
        sunk = max(find_contacts(world, seen.x, seen.y, guess.angle, guess.size)[1] - _SUNK, 0.0)
        surprisal += _MISS_SURPRISAL * math.log1p(miss / 2) + _SUNK_SURPRISAL * math.log1p(
            (sunk / _SUNK_SCALE) ** 2
        )
        spin = guess.spin
        if pushed and guess.aloft > 0 and _PUSHED**2 < miss < _MOST_MISSED**2:
            spin += _missed_spin(world, before, seen, guess)
        particles[i, 0], particles[i, 1], particles[i, 2] = guess.angle, spin, guess.size
        particles[i, 3], particles[i, 4] = guess.turns, surprisal
        # In flight little tells the particles apart, and they spread. The nearest that fits is the best.
        strayed = 0.0 if pushed else _STRAY_SURPRISAL * abs(angle - before.angle)
        if surprisal + strayed < least:
            least = surprisal + strayed
            best = Body(seen.x, seen.y, seen.vx, seen.vy, guess.angle, spin, *guess[6:])
    return best


@inner
def _missed_spin(world: World, before: Body, seen: Body, guess: Body) -> float:
    """An impulse that the model missed came through a contact, so it turned the box too."""
    push_x, push_y = seen.vx - before.vx, seen.vy - before.vy - FALL
    back = _PROBE / math.hypot(push_x, push_y)
    x, y = (before.x + seen.x) / 2 - back * push_x, (before.y + seen.y) / 2 - back * push_y
    missed_x, missed_y, moment, total = seen.vx - guess.vx, seen.vy - guess.vy, 0.0, 0.0
    contacts = world.contacts
    for i in range(find_contacts(world, x, y, guess.angle, guess.size)[0]):
        nx, ny, depth = contacts[i]["nx"], contacts[i]["ny"], contacts[i]["depth"]
        push, drag = missed_x * nx + missed_y * ny, missed_y * nx - missed_x * ny
        moment += depth * (push * contacts[i]["arm"] + drag * contacts[i]["side_arm"])
        total += depth
    return 12 * moment / total / (guess.size**2 + (RECTANGLE_AREA / guess.size) ** 2) if total else 0.0


@inner
def _perturbed(
    particles: Array, draws: Array, i: int, pushed: bool, residual: float
) -> tuple[float, float, float, float, float]:
    """A particle's pose with noise, and the surprisal of that noise. The first gets none."""
    angle, spin, size, turns = particles[i, 0], particles[i, 1], particles[i, 2], particles[i, 3]
    if i == 0:
        return angle, spin, size, turns, 0.0
    if pushed and i >= _PARTICLES - _INJECTED:
        if i % 2:  # it has tipped a quarter turn further than was thought
            size, turns = RECTANGLE_AREA / size, (turns + math.copysign(1.0, angle)) % 4
        if i >= _PARTICLES - _INJECTED_FLAT:
            return 0.0, 0.0, size, turns, _FLAT_SURPRISAL
        surprisal = max(_INJECTED_SURPRISAL - residual, _LEAST_INJECTED_SURPRISAL)
        return (draws[i, 0] - 0.5) * math.pi / 2, spin * (3 * draws[i, 1] - 1), size, turns, surprisal
    spread = draws[i, 2] ** 3 * (1.0 if pushed else _FLIGHT_JITTER + _RESIDUAL_JITTER * residual)
    angle += (draws[i, 0] - 0.5) * _ANGLE_JITTER * spread
    spin += (draws[i, 1] - 0.5) * _SPIN_JITTER * spread
    return angle, spin, size, turns, spread / (1 + residual) + _TIE
