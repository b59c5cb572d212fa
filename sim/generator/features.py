"""The obstacles that a level for one character is made of, in sizes that the character can get past."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from geofriends.msgs.game import Character
from geofriends.sim import rules

THICKNESS = 24  # px


class _Build(NamedTuple):
    """What a character needs and can do, in px. A pair is a range."""

    half: int  # from its centre to its sole
    headroom: int
    reach: int  # the highest diamond over a ledge
    step: tuple[int, int]
    gap: tuple[int, int]
    hole: tuple[int, int]
    tunnel: tuple[int, int]


BUILDS: dict[Character, _Build] = {
    "circle": _Build(40, 130, 340, (30, 120), (90, 280), (96, 140), (90, 120)),
    "rectangle": _Build(50, 215, 200, (24, 56), (60, 150), (64, 96), (60, 90)),
}


class Span(NamedTuple):
    """A box as seen from the end of the last ledge: how far ahead, and how far above."""

    near: int
    far: int
    low: int
    high: int


@dataclass
class Feature:
    landing: Span | None  # the platform that it ends on; from a dead end, the character comes back
    room: list[Span] = field(default_factory=list)
    solids: list[Span] = field(default_factory=list)
    run_up: int = 0
    passable: list[Span] = field(default_factory=list)  # in the colour that the character goes through
    diamond: tuple[int, int] | None = None
    heading: int = 0  # -1 or 1 if it may only be passed leftwards or rightwards


class Features:
    """Each method draws one kind of feature."""

    def __init__(self, character: Character, dice: random.Random) -> None:
        self._is_circle, self._build, self._between = character == "circle", BUILDS[character], dice.randint

    def ordinary(self) -> list[Callable[[], Feature]]:
        up = [self.stairs, self.short_stairs, self.low_ledge]
        along = [self.gap, self.tunnel, self.thin_ledge]
        down = [self.drop, self.leap, self.coloured_fall]
        holes = [self.hole, self.shaft, self.hole_by_a_wall, self.hole_by_a_lip]
        circle = [self.ledge, self.high_ledge, self.chimney]
        rectangle = [self.high_step, self.low_tunnel, self.pocket]
        return up + along + down + holes + (circle if self._is_circle else rectangle)

    def hard(self) -> list[Callable[[], Feature]]:
        """These are at the limit of what the rectangle can do."""
        return [self.hard_ledge, self.narrow_tunnel, self.narrow_pocket]

    def _platform(self, near: int, top: int) -> Span:
        return Span(near, near + self._between(180 if self._is_circle else 240, 460), top - THICKNESS, top)

    def _climb(self, near: int, rise: int) -> Feature:
        top = rise + self._build.headroom
        room = [Span(-160, near, 0, top), Span(near, near + 120, rise, top)]
        return Feature(self._platform(near, rise), room)

    def stairs(self) -> Feature:
        rise, tread = self._between(*self._build.step), self._between(100 if self._is_circle else 220, 260)
        return self._steps(self._between(1, 3), rise, tread)

    def short_stairs(self) -> Feature:
        """Each tread leaves a short run-up for the next step."""
        tread = self._between(48, 96) if self._is_circle else self._between(112, 200)
        return self._steps(self._between(2, 3), self._between(32, self._build.step[1]), tread)

    def high_step(self) -> Feature:
        return self._steps(1, self._between(50, 80), 0)

    def _steps(self, count: int, rise: int, tread: int) -> Feature:
        headroom = self._build.headroom
        steps = [Span(i * tread, (i + 1) * tread, -THICKNESS, (i + 1) * rise) for i in range(count)]
        room = [Span(step.near - 160, step.far, step.high, step.high + headroom) for step in steps]
        last = self._platform(steps[-1].near, steps[-1].high)._replace(low=-THICKNESS)
        return Feature(last, [Span(-160, 0, 0, rise), *room], steps[:-1], run_up=220)

    def low_ledge(self) -> Feature:
        """The rectangle only just gets onto it, and climbs higher leftwards."""
        if self._is_circle:
            return self._floating(96, 104)
        return self._floating(96, 100, heading=-1) if self._between(0, 1) else self._floating(64, 80)

    def hard_ledge(self) -> Feature:
        """A little higher than the rectangle is known to climb."""
        return self._floating(101, 104, -1) if self._between(0, 1) else self._floating(81, 104, 1)

    def _floating(self, lowest: int, highest: int, heading: int = 0) -> Feature:
        feature = self._climb(0, self._between(lowest, highest))
        feature.heading = heading
        feature.solids, feature.run_up = [Span(0, 200, -THICKNESS, 0)], 0 if self._is_circle else 400
        return feature

    def ledge(self) -> Feature:
        return self._climb(self._between(0, 140), self._between(110, 280))

    def high_ledge(self) -> Feature:
        """It takes the circle's second jump."""
        return self._climb(0, self._between(330, 360))

    def gap(self) -> Feature:
        width, fall = self._between(*self._build.gap), self._between(0, 60)
        headroom = 2 * self._build.headroom if self._is_circle else self._build.headroom
        room = [Span(-160, width + 160, 0, headroom), Span(0, width, -fall - THICKNESS, 0)]
        return Feature(self._platform(width, -fall), room, run_up=280)

    def leap(self) -> Feature:
        """To a lower ledge, with a diamond on the arc. The circle jumps, and the rectangle runs off."""
        if self._is_circle:
            fall, ahead, up, run_up = self._between(60, 200), self._between(110, 160), rules.jump_speed(), 280
        else:
            fall, ahead, up, run_up = self._between(120, 260), self._between(250, 320), 0, 400
        flight = (up + math.sqrt(up**2 + 2 * rules.GRAVITY * fall)) / rules.GRAVITY
        width, when = round(ahead * flight), flight * self._between(35, 65) / 100
        diamond = round(ahead * when), round(self._build.half + up * when - rules.GRAVITY * when**2 / 2)
        top = round(up**2 / (2 * rules.GRAVITY)) + self._build.headroom
        room = [Span(-160, width + 160, 0, top), Span(0, width + 160, -fall, 0)]
        return Feature(self._platform(width, -fall), room, run_up=run_up, diamond=diamond)

    def drop(self) -> Feature:
        fall = self._build.headroom + self._between(THICKNESS, 120)
        landing = self._platform(0, -fall)._replace(near=-self._between(0, 400))
        return Feature(landing, [Span(0, 200, -fall, self._build.headroom)])

    def hole(self) -> Feature:
        return self._hole(self._between(*self._build.hole), THICKNESS)

    def shaft(self) -> Feature:
        return self._hole(self._between(*self._build.hole), self._between(80, 200))

    def hole_by_a_wall(self) -> Feature:
        return self._hole(self._between(*self._build.hole), THICKNESS, rim=self._between(120, 240))

    def hole_by_a_lip(self) -> Feature:
        """The lip is beyond the hole, or has to be climbed first."""
        lip = self._between(16, 32)
        if self._between(0, 1):
            return self._hole(self._between(*self._build.hole), THICKNESS, rim=lip)
        near = self._between(32, 64)
        feature = self._hole(self._between(96, 140), THICKNESS, near=near)
        feature.solids.append(Span(0, near, 0, lip))
        feature.room.append(Span(-160, near + 140, lip, lip + self._build.headroom))
        return feature

    def coloured_fall(self) -> Feature:
        """The floor seems to go on, but the character falls through it, past a diamond."""
        width, depth = self._between(120, 300), self._between(120, 220)
        feature = self._hole(width, depth)
        feature.passable = [Span(0, width, top - 32, top) for top in (0, 32 - depth)]
        feature.diamond = width // 2, -depth // 2
        return feature

    def _hole(self, width: int, depth: int, near: int = 0, rim: int = 0) -> Feature:
        """`rim` is how much higher its far side is."""
        far, headroom = near + width, self._build.headroom
        fall = depth + headroom + self._between(0, 60)
        landing = Span(
            near - self._between(120, 400), far + self._between(120, 300), -fall - THICKNESS, -fall
        )
        room = [Span(near, far, -fall, headroom), Span(far, far + 120, rim, max(rim, headroom))]
        return Feature(landing, room, [Span(-60, near, -depth, 0), Span(far, far + 120, -depth, rim)])

    def tunnel(self) -> Feature:
        return self._tunnel(self._between(80, 260), self._between(*self._build.tunnel))

    def low_tunnel(self) -> Feature:
        return self._tunnel(self._between(200, 420), self._between(54, 59))

    def narrow_tunnel(self) -> Feature:
        """The flat rectangle is 52 px high."""
        return self._tunnel(self._between(200, 420), self._between(52, 53))

    def _tunnel(self, length: int, height: int) -> Feature:
        roof = Span(0, length, height, height + self._between(60, 200))
        solids = [Span(0, length, -THICKNESS, 0), roof]
        return Feature(self._platform(length, 0), [Span(0, length, 0, height)], solids, run_up=220)

    def pocket(self) -> Feature:
        """A dead end behind a tunnel, with a diamond that the rectangle must grow to reach."""
        return self._pocket(self._between(200, 260))

    def narrow_pocket(self) -> Feature:
        """It is shorter than the flat rectangle, which has to come in nearly as high as the tunnel."""
        return self._pocket(self._between(160, 190))

    def _pocket(self, width: int) -> Feature:
        near, height, top = self._between(80, 240), self._between(64, 72), self._build.headroom
        far = near + width
        floor, lid = (Span(0, far + THICKNESS, low, low + THICKNESS) for low in (-THICKNESS, top))
        solids = [floor, lid, Span(0, near, height, top), Span(far, far + THICKNESS, 0, top)]
        room = [Span(0, near, 0, height), Span(near, far, 0, top)]
        return Feature(None, room, solids, run_up=220, diamond=(near + width // 2, self._between(130, 180)))

    def thin_ledge(self) -> Feature:
        """A diamond is shut in a box, overhead or underfoot. Only its tip comes through the thin side."""
        length, thin, headroom = self._between(140, 200), self._between(8, 16), self._build.headroom
        if self._between(0, 1):
            face, inwards = self._between(130, self._build.reach - 20), 1
            solids, room = [Span(0, length, -THICKNESS, 0)], [Span(0, length, 0, face)]
        else:
            face, inwards = 0, -1
            solids, room = [], [Span(0, length, 0, headroom)]
        sides = [
            (0, length, 0, thin),
            (0, length, 72, 88),
            (0, 16, thin, 72),
            (length - 16, length, thin, 72),
        ]
        for near, far, *depths in sides:
            solids.append(Span(near, far, *sorted(face + inwards * depth for depth in depths)))
        diamond = length // 2, face + inwards * (thin + self._between(2, 8))
        return Feature(self._platform(length, 0), room, solids, diamond=diamond)

    def chimney(self) -> Feature:
        """A diamond up a narrow shaft, which is open below."""
        far, height = THICKNESS + self._between(100, 150), self._between(240, 340)
        walls = [Span(near, near + THICKNESS, 130, height + 40) for near in (0, far)]
        room = [Span(0, far + THICKNESS, 0, 130), Span(THICKNESS, far, 0, height + 40)]
        solids, diamond = (
            [Span(0, far + THICKNESS, -THICKNESS, 0), *walls],
            ((THICKNESS + far) // 2, height),
        )
        return Feature(self._platform(far + THICKNESS, 0), room, solids, diamond=diamond)
