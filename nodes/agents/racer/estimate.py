"""Works out what the game's sensors leave out: angle, spin, and how late moves take effect."""

import math
from collections import deque

import numpy as np

from geofriends.msgs.game import Circle, Rectangle
from geofriends.nodes.agents.racer.compiled import kernel
from geofriends.nodes.agents.racer.contacts import find_contacts
from geofriends.nodes.agents.racer.disc import BOUNCE, DRAG, GRACE, spun
from geofriends.nodes.agents.racer.manoeuvres import step
from geofriends.nodes.agents.racer.world import NONE, UP, Array, Body, World, cell_at, offset_from
from geofriends.sim import rules
from geofriends.sim.rules import DT, GRAVITY, RECTANGLE_AREA

_MAX_LAG = 3  # frames
_TELLING_MISS, _WORST_MISS, _LAG_PRICE = 0.5, 3.0, 0.1  # px/s
_LAG_KEPT = 0.995
_MAX_SKIP = 10  # frames that the model bridges
_PARTICLES = 96
_STRAYS = 12  # particles that start afresh on each frame with a contact
_STRAY_PENALTY = 5.0
_DOUBT_KEPT = 0.9
_GRIPPED = 0.4  # friction this far short of its limit has stopped the slipping
_LEAK = 0.02  # a frame, towards rolling, so that errors do not add up
_TOUCH = 3.0  # px that a bounce can carry a body within its frame


def sensed(body: Circle | Rectangle) -> Body:
    """What the sensors alone suggest: a circle that rolls, or an upright rectangle."""
    x, y, vx, vy = float(body.x), float(body.y), float(body.vx), float(body.vy)
    if isinstance(body, Circle):
        return Body(x, y, vx, vy, 0.0, vx / body.radius, float(body.radius), GRACE)
    return Body(x, y, vx, vy, 0.0, 0.0, float(body.height), 1.0)


class Estimator:
    """Follows the circle's spin through its impulses, and the rectangle's pose with a particle filter."""

    def __init__(self, world: World, first: Circle | Rectangle) -> None:
        self._world, self._seen = world, sensed(first)
        self._random = np.random.default_rng(0)
        self._moves = deque([NONE] * (_MAX_LAG + 1), maxlen=_MAX_LAG + 1)  # the latest first
        self._lag_errors = [0.0] * (_MAX_LAG + 1)
        self._doubt = 0.0  # how badly the best particles have fitted of late
        self.body = self._seen
        if not world.is_circle:
            angle, size = _resting_pose(world, self._seen)
            self.body = self.body._replace(angle=angle, size=size)
        self._particles = np.tile([*self.body[4:7], 0.0], (_PARTICLES, 1))  # angle, spin, size, surprise

    @property
    def lag(self) -> int:
        return self._lag_errors.index(min(self._lag_errors))

    def sent(self, move: int) -> None:
        self._moves.appendleft(move)

    def ahead(self) -> Body:
        """The state in which the next move will take effect."""
        body = self.body
        for age in reversed(range(self.lag)):
            body = step(self._world, body, self._moves[age], 0.0)
        return body

    def update(self, reading: Circle | Rectangle, frames: int) -> None:
        """Takes in a reading that is `frames` after the last."""
        seen = sensed(reading)
        for _ in range(min(frames, _MAX_SKIP) - 1):  # the game repeats a move until the next comes
            self.body = step(self._world, self.body, self._moves[self.lag], 0.0)
            self._particles[:, :3] = self.body[4:7]
            self.sent(self._moves[0])
        self._judge_lag(seen)
        move = self._moves[self.lag]
        if self._world.is_circle:
            self.body = _track_disc(self._world, self.body, seen, move)
        else:
            self.body = self._track_box(seen, NONE if move >= UP else move)
        self._seen = seen

    def _judge_lag(self, seen: Body) -> None:
        """Scores each of the latest moves by how well it explains the reading."""
        if len(set(self._moves)) == 1:
            return
        misses = {}
        for move in set(self._moves):
            guess = step(self._world, self.body, move, 0.0)
            wrong_size = (guess.size != self.body.size) != (seen.size != self._seen.size)
            misses[move] = min(
                abs(guess.vx - seen.vx) + abs(guess.vy - seen.vy) / 20 + wrong_size, _WORST_MISS
            )
        if max(misses.values()) - min(misses.values()) > _TELLING_MISS:
            for lag, move in enumerate(self._moves):
                self._lag_errors[lag] = _LAG_KEPT * self._lag_errors[lag] + misses[move] + _LAG_PRICE * lag

    def _track_box(self, seen: Body, move: int) -> Body:
        particles = self._particles
        if seen.size != self._seen.size:  # only a morph does that, and it sets the box upright
            particles[:] = 0.0, 0.0, seen.size, 0.0
            before = self.body._replace(y=seen.y - self.body.vy * DT)
        else:
            before = self.body
        pushed = math.hypot(seen.vx - before.vx, seen.vy - before.vy - GRAVITY * DT) > 2.5
        dice = self._random.random((_PARTICLES, 4))
        body = _weigh(self._world, before, seen, move, particles, dice, pushed, self._doubt)
        self._doubt = min(_DOUBT_KEPT * self._doubt + particles[:, 3].min(), 2 * _STRAY_PENALTY)
        weights = np.exp(-particles[:, 3]).cumsum()
        picks = weights.searchsorted((np.arange(_PARTICLES) + dice[0, 0]) * (weights[-1] / _PARTICLES))
        self._particles = particles[picks.clip(0, _PARTICLES - 1)]
        self._particles[0, :3] = body[4:7]
        return body


@kernel
def _resting_pose(world: World, seen: Body) -> tuple[float, float]:
    """The angle and height at which a box best fits: clear of the solids, and on one if it is not falling."""
    best, least = (0.0, seen.size), math.inf
    for size in (seen.size, RECTANGLE_AREA / seen.size):
        for degrees in range(-45, 46):
            angle = math.radians(degrees)
            misfit = max(find_contacts(world, seen.x, seen.y, angle, size, 0.0)[1] - 1, 0.0) + abs(angle) / 2
            if abs(seen.vy) < 5 and find_contacts(world, seen.x, seen.y + 1, angle, size, 0.0)[0] == 0:
                misfit += 0.3
            if misfit < least:
                best, least = (angle, size), misfit
    return best


@kernel
def _track_disc(world: World, before: Body, seen: Body, move: int) -> Body:
    radius, aloft = seen.size, before.aloft + 1
    rim = spun(before, move) * radius
    push_x, push_y = seen.vx - before.vx, seen.vy - before.vy - GRAVITY * DT
    if abs(seen.vy - GRAVITY * DT + 17_500 // radius) < 1 and push_y < -1:  # it jumped
        aloft = GRACE
    elif abs(push_x) + abs(push_y) > 0.1:
        most, nx, ny, cell = 0.0, 0.0, 0.0, cell_at(seen.x, seen.y)
        for k in range(world.near_solids[cell, 0]):
            dx, dy = offset_from(world.solids, world.near_solids[cell, k + 1], seen.x, seen.y)
            distance = math.sqrt(dx * dx + dy * dy)
            push = (push_x * dx + push_y * dy) / distance
            if 0 < distance < radius + _TOUCH and push > most:
                most, nx, ny = push, dx / distance, dy / distance
        if most > 0:
            along, rolling = push_y * nx - push_x * ny, seen.vy * nx - seen.vx * ny
            # The push that was seen includes a rolling polygon's hops, which give no grip.
            approach = -(before.vx * nx + (before.vy + GRAVITY * DT) * ny)
            push = min(most, (1 + rules.RESTITUTION) * approach)
            grip = rules.CIRCLE_FRICTION * push
            if push > BOUNCE:  # what friction does not explain was a corner's kick, which rolls it
                friction = min(max((rim - rolling + along) / 3, -grip), grip)
                rim += along - 3 * friction
            elif abs(along) < _GRIPPED * grip:
                rim = rolling
            else:
                rim -= 2 * along + 3 * rolling * DRAG * abs(rolling) * DT
                rim += _LEAK * (rolling - rim)
            aloft = 0.0 if ny < -0.3 else aloft
    return Body(seen.x, seen.y, seen.vx, seen.vy, 0.0, rim / radius, radius, aloft)


@kernel
def _weigh(
    world: World,
    before: Body,
    seen: Body,
    move: int,
    particles: Array,
    dice: Array,
    pushed: bool,
    doubt: float,
) -> Body:
    """Steps each particle, notes how far it misses what was seen, and gives the best."""
    best, least = seen, math.inf
    for i in range(len(particles)):
        angle, spin, size, surprise = particles[i, 0], particles[i, 1], particles[i, 2], 0.0
        if pushed and i >= len(particles) - _STRAYS:
            flat = i >= len(particles) - 2
            angle, spin = (
                (0.0, 0.0) if flat else ((dice[i, 0] - 0.5) * math.pi / 2, spin * (3 * dice[i, 1] - 1))
            )
            size, surprise = (
                RECTANGLE_AREA / size if i % 2 else size,
                1.0 if flat else max(_STRAY_PENALTY - doubt, 0.2),
            )
        elif i > 0:
            spread = dice[i, 2] ** 3 * (1.0 if pushed else 0.03 + doubt / 5)
            angle, spin = angle + (dice[i, 0] - 0.5) * 0.1 * spread, spin + (dice[i, 1] - 0.5) * spread
            surprise = spread / (1 + doubt)
        start = Body(before.x, before.y, before.vx, before.vy, angle, spin, size, before.aloft)
        guess = step(world, start, move, 2 * dice[i, 3] - 1)
        miss = (guess.vx - seen.vx) ** 2 + (guess.vy - seen.vy) ** 2
        sunk = max(find_contacts(world, seen.x, seen.y, guess.angle, guess.size, 0.0)[1] - 0.5, 0.0)
        surprise += 1.5 * math.log1p(miss / 2) + 3 * math.log1p(sunk**2) + 1e-3 * (i > 0)
        particles[i, 0], particles[i, 1], particles[i, 2] = guess.angle, guess.spin, guess.size
        particles[i, 3] = surprise
        if surprise < least:
            least = surprise
            best = Body(seen.x, seen.y, seen.vx, seen.vy, guess.angle, guess.spin, guess.size, guess.aloft)
    return best
