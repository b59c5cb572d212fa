"""A frame in which the rectangle is knocked or squeezed, played in the official game's small steps.

pymunk meets a flat hit with both ends at once. The official game gives it a volley of one-sided impulses.
"""

import cmath

from geofriends.msgs.game import Obstacle, Rectangle
from geofriends.sim import rules
from geofriends.sim.physics import contacts
from geofriends.sim.physics.contacts import Touch
from geofriends.sim.rules import SOLVER_STEP

PASSES = 5
SLACK, EASING = 0.05, 0.8  # px of overlap that stay, and the share of the rest that a step removes
MARGIN = 1.5  # px that a knock or a squeeze may add to a point's travel in a frame
_SETTLED = 1e-3  # px/s; a pass that changes less is the last

Impulses = dict[tuple[int, int], list[float]]  # along and across each contact, by its solid and point


class Solid:
    def __init__(self, number: int, box: Obstacle, friction: float) -> None:
        self.number = number
        self.half = complex(box.width, box.height) / 2
        self.centre = complex(box.x, box.y) + self.half
        self.friction = friction


def encounters(
    solids: list[Solid], centre: complex, turn: complex, half: complex, reach: float
) -> list[tuple[Solid, int]]:
    """The solids that may touch if no point moves further than `reach`, with the points at which they may."""
    radius = abs(half) + reach
    return [
        (solid, points)
        for solid in solids
        if abs((apart := centre - solid.centre).imag) < solid.half.imag + radius
        and abs(apart.real) < solid.half.real + radius
        and (points := contacts.near_points(apart, turn, half, solid.half, reach))
    ]


def touching(
    near: list[tuple[Solid, int]], centre: complex, turn: complex, half: complex
) -> list[tuple[Solid, Touch]]:
    return [
        (solid, touch)
        for solid, points in near
        for touch in contacts.touches(points, centre - solid.centre, turn, half, solid.half)
        if touch[3]
    ]


class Knocks:
    """Impulses here are changes of velocity, as the rectangle is the only body that moves."""

    def __init__(self, solids: list[Solid]) -> None:
        self._solids = solids
        self.impulses: Impulses = {}  # a lasting contact starts from its last; replaced, and never edited
        self.depth = 0.0  # the deepest overlap of the frame's last step
        self.overhead = False  # whether anything touched above the centre during the frame

    def forget(self) -> None:
        """The next frame does not follow on from the last."""
        self.impulses = {}

    def play(self, box: Rectangle, thrust: float) -> Rectangle:
        centre, velocity, angle, spin = complex(box.x, box.y), complex(box.vx, box.vy), box.angle, box.spin
        half = complex(box.width, box.height) / 2
        agility = 3 / abs(half) ** 2  # mass over moment
        gain = complex(thrust, rules.GRAVITY) * SOLVER_STEP
        reach = (abs(velocity) + abs(spin * half)) * rules.DT * 1.5 + MARGIN
        near = encounters(self._solids, centre, cmath.rect(1, angle), half, reach)
        self.overhead = False

        for _ in range(rules.SOLVER_STEPS):
            velocity += gain
            turn = cmath.rect(1, angle)
            touches = touching(near, centre, turn, half)
            self.depth = 0.0
            if touches:
                velocity, spin = self._bounce(touches, velocity, spin, agility)
                self.depth = max(touch[3] for _, touch in touches)
                self.overhead = self.overhead or any(touch[1].imag < 0 for _, touch in touches)
                if self.depth > SLACK:
                    shift, twist = _ease(touches, agility)
                    centre, angle = centre + shift, angle + twist
            elif self.impulses:
                self.impulses = {}
            centre, angle = centre + velocity * SOLVER_STEP, angle + spin * SOLVER_STEP
        return Rectangle(
            centre.real, centre.imag, velocity.real, velocity.imag, angle, spin, box.width, box.height
        )

    def _bounce(
        self, touches: list[tuple[Solid, Touch]], velocity: complex, spin: float, agility: float
    ) -> tuple[complex, float]:
        vx, vy = velocity.real, velocity.imag
        rows, totals = [], {}
        for solid, (index, offset, normal, _) in touches:
            nx, ny, arms = normal.real, normal.imag, normal * offset.conjugate()
            arm, grip_arm = arms.imag, arms.real  # of an impulse along the normal, and across it
            target = -rules.RESTITUTION * (vx * nx + vy * ny + spin * arm)
            push, grip = total = totals[solid.number, index] = list(
                self.impulses.get((solid.number, index), (0.0, 0.0))
            )
            vx, vy = vx + push * nx - grip * ny, vy + push * ny + grip * nx
            spin += agility * (push * arm + grip * grip_arm)
            gives = 1 + agility * arm**2, 1 + agility * grip_arm**2
            rows.append((total, nx, ny, arm, grip_arm, *gives, target, solid.friction))

        for _ in range(PASSES):
            changed = 0.0
            for total, nx, ny, arm, grip_arm, give, grip_give, target, friction in rows:
                pushed, gripped = total
                push = (target - vx * nx - vy * ny - spin * arm) / give
                if push < -pushed:
                    push = -pushed
                spin += agility * push * arm
                grip, most = (vx * ny - vy * nx - spin * grip_arm) / grip_give, friction * (pushed + push)
                if abs(gripped + grip) > most:
                    grip = (most if gripped + grip > 0 else -most) - gripped
                vx, vy = vx + push * nx - grip * ny, vy + push * ny + grip * nx
                spin += agility * grip * grip_arm
                total[:] = pushed + push, gripped + grip
                changed += abs(push) + abs(grip)
            if changed < _SETTLED:
                break
        self.impulses = totals
        return complex(vx, vy), spin


def _ease(touches: list[tuple[Solid, Touch]], agility: float) -> tuple[complex, float]:
    """The shift and twist that work the rectangle out of its overlaps. They leave it no velocity."""
    shift, twist, totals = 0j, 0.0, [0.0] * len(touches)
    for _ in range(PASSES if len(touches) > 1 else 1):
        for i, (_, (_, offset, normal, depth)) in enumerate(touches):
            arm = (normal * offset.conjugate()).imag
            wanted = EASING * max(depth - SLACK, 0) - (shift * normal.conjugate()).real - twist * arm
            push = max(wanted / (1 + agility * arm**2), -totals[i])
            totals[i] += push
            shift, twist = shift + push * normal, twist + agility * push * arm
    return shift, twist
