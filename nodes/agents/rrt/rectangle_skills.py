"""The rectangle's special moves: morphing, dropping through a gap, falling, and tilting onto a step."""

from geofriends.msgs.game import Move, Point, State
from geofriends.nodes.agents.body.geometry import sign
from geofriends.nodes.agents.body.rectangle import width_at
from geofriends.nodes.agents.body.terrain import Ledge
from geofriends.nodes.agents.body.upright import (
    CLEAR_OF_EDGE,
    FLAT,
    IN_AIR,
    OVER_GAP,
    STRETCHED,
    TALL,
    UprightBox,
    lands_flat,
    leave,
    steer,
)
from geofriends.sim import rules

from .skills import Miss, Routine, Skills, Target

_STILL = 3.0  # px/s
_SNAGGED = 0.1  # px/s
_TOUCHING = 3.0  # px
_STEADY_EVERY, _DUCK_EVERY = 3, 4  # frames
_LONGEST_MORPH = 70  # frames
_LONGEST_TILT = 350  # frames
_CENTRED = 5.0  # px/s over a gap
_SETTLED = 40.0  # px/s
_DAWDLING = 110.0  # px/s over an edge, at which it starts to tip before it is seen to sink
_RIGHT_SIZE = 8.0  # px
_SHOVE, _ROCKING = 40, 400  # frames
_THINNEST = rules.MIN_SIDE + rules.MORPH_STEP  # px of width, at which it can grow no more
_FREE = 30.0  # px from where it was stuck


class RectangleSkills(Skills):
    """A morph sets the rectangle upright, so a small one now and then keeps it from tumbling."""

    pushes = ("none", "move_right", "move_left")
    point_types = ("turning_point", "fall", "morph", "diamond_above", "gap", "jump")

    def __init__(self, upright: UprightBox, notes: list[str]) -> None:
        super().__init__(upright.terrain, upright.motion, notes)
        self._upright = upright
        self._width = self._height = 0.0
        self._size: float | None = None  # the height to keep
        self._ground: float | None = None  # where it should be standing
        self._jolted = self._tilting = False
        self._steadied = 0

    def sense(self, state: State, last_move: Move, frames: int) -> None:
        body = state.rectangle
        assert body
        if abs(body.vy) > _STILL and abs(body.vy - self.vy - rules.FALL * frames) > 0.3:
            self._jolted = True
        elif last_move in self.pushes[1:] and abs(body.vx) + abs(self.velocity) < _SNAGGED:
            self._jolted = True  # a corner has caught on the far lip of a gap
        self.x, self.y, self.velocity, self.vy = body.x, body.y, body.vx, body.vy
        self._width, self._height = body.width, body.height

    def override(self) -> Move | None:
        if self._tilting or self.frame - self._steadied < _STEADY_EVERY:
            return None
        askew = self._ground is not None and abs(self._ground - self.y - self._height / 2) > _TOUCHING
        if not (self._jolted or askew):
            return None
        self._jolted, self._steadied = False, self.frame
        hemmed_in = self._ground is None and not self._upright.can_widen(self.x, self.y, self._height)
        up = self._is_flat() or hemmed_in or self._height < (self._size or self._height)
        return "morph_up" if up and not self._is_tall() else "morph_down"

    def perform(self, target: Target) -> Routine:
        point = target.point
        self._size = self._size or self._height
        self._ground = target.ground
        if point.type == "morph":
            yield from self._morph_point(target)
        elif point.type == "diamond_above":
            yield from self._reach_up(target)
        elif point.type == "gap":
            yield from self._drop(target)
        elif point.type == "fall" and not target.velocity:
            self._ground = None
            if point.size and abs(point.size - self._height) > _RIGHT_SIZE:
                yield from self._morph(point.size)
            self._size = point.size or self._size
            yield from self._land(target, self.y - CLEAR_OF_EDGE if self.vy > _SETTLED else self.y)
        else:
            size = point.size or (TALL if point.type == "jump" else self._size)
            if abs(size - self._height) > _RIGHT_SIZE:
                yield from self._morph(size)
            routines = {"turning_point": self.turn, "fall": self._fall, "jump": self._tilt}
            yield from routines[point.type](target)

    def turn(self, target: Target) -> Routine:
        """It presses on towards a diamond that is still out of reach, as one behind a thin wall may be."""
        yield from super().turn(target)
        for i in target.point.passes:
            while not self.caught[i] and abs(offset := self.terrain.diamonds[i][0] - self.x) > _FREE:
                yield self.towards(target, sign(offset) * _SETTLED)

    def wriggle(self) -> Routine:
        """Upright in a gap it only needs to be thinner; leaning, it has to rock itself free."""
        self._ground, self._tilting = None, True
        if not self._standing_on() and not self._upright.can_widen(self.x, self.y, self._height):
            yield from self._morph(TALL)
        x, way = self.x, 1 if self.frame % 2 else -1
        for frame in range(1, _ROCKING):
            if abs(self.x - x) > _FREE:
                return
            if self.velocity * way < -_SNAGGED or (frame % _SHOVE == 0 and abs(self.velocity) < _STILL):
                way = -way  # pushing with its motion builds up a rocking
            yield self.pushes[way]

    def _morph_point(self, target: Target) -> Routine:
        point, way = target.point, sign(target.velocity)
        if way:
            while (distance := (point.x - self.x) * way) > 0:
                if distance <= target.threshold and self.has(point.passes):
                    break
                yield self.towards(target, self.motion.to_pass(distance, target.velocity))
        else:
            yield from self.stop_at(target)
        self.notes.append("morph")
        yield from self._morph(point.size or FLAT, point.landing)

    def _reach_up(self, target: Target) -> Routine:
        point = target.point
        yield from self.stop_at(target)
        self.notes.append("morph up to a diamond")
        yield from self._morph(point.size or TALL, point.landing)
        if self.has(point.catches):
            return
        x = point.landing[0] if point.landing else point.x
        while not self.has(point.catches):
            self.watch()
            if abs(x - self.x) > _TOUCHING / 2:
                yield self.motion.to_stop(x - self.x)
            else:  # a step up is coarser than a step down, so ducking at full height gains a few px
                yield "morph_down" if self._is_tall() or self.frame % _DUCK_EVERY == 0 else "morph_up"
        if point.size and point.size < TALL:
            yield from self._morph(point.size)

    def _fetch(self, target: Target) -> Routine:
        """Goes for the diamonds that the way to a gap will not pass, since there is no way back up."""
        for i in target.point.passes:
            x = self.terrain.diamonds[i][0]
            if (x - self.x) * (target.point.x - x) < 0:
                while not self.caught[i]:
                    yield self.towards(target, self.motion.to_stop(x - self.x))

    def _drop(self, target: Target) -> Routine:
        yield from self._fetch(target)
        if abs(target.point.x - self.x) > OVER_GAP or self._height < FLAT + _RIGHT_SIZE:
            yield from self._morph(FLAT)
            yield from self.stop_at(target, _CENTRED)
        self.notes.append("drop through the gap")
        self.made_headway()
        self._ground, grown_from = None, 0.0
        while self.y + self._height / 2 < target.ground + CLEAR_OF_EDGE:
            self.watch()
            falling = self.vy > 5 * rules.FALL and self._height >= (target.point.size or TALL)
            blocked, grown_from = self._height == grown_from, self._height
            if falling or (blocked and self.frame % _STEADY_EVERY):
                yield self.motion.to_stop(target.point.x - self.x)
            else:
                yield "morph_up"
            self._size = self._height
        yield from self._land(target, self.y - CLEAR_OF_EDGE)

    def _fall(self, target: Target) -> Routine:
        yield from self.run_over_edge(target)
        yield from self._land(target, target.ground - self._height / 2)

    def _land(self, target: Target, start: float) -> Routine:
        """Holds its speed until it is clear of the edge, then steers for the landing until it stands."""
        self._ground, self.landing = None, target.landing
        aim = target.landing[0] if target.landing else self.x
        planned = self.terrain.ledge_under(*target.landing) if target.landing else None
        while (
            target.velocity
            and self.y < start + CLEAR_OF_EDGE
            and not (planned and self._standing_on() == planned)
        ):
            self.watch()
            self._jolted |= abs(self.velocity) < _DAWDLING
            yield leave(target.velocity, self.x, self.y + self._height / 2, aim, planned)
        flatten = planned is not None and lands_flat(planned, aim)
        if flatten and target.point.type == "gap" and abs(aim - target.point.x) < _FREE:
            aim = target.point.x  # it starts to flatten between the lips, where only the middle has room
        while not (ledge := self._standing_on()) or (target.point.type == "gap" and ledge.y == target.ground):
            self.watch()
            has_room = flatten and self._upright.can_flatten(self.x, self.y, self._height, start)
            if has_room and not self._is_flat():
                self._size = FLAT
                yield "morph_down"
            else:
                yield steer(self.x, self.y + self._height / 2, self.vy, aim, planned)
        self._arrive(target, ledge, planned)
        if target.point.landing and planned:
            yield from self._morph(2 * (planned.y - target.point.landing[1]))

    def _tilt(self, target: Target) -> Routine:
        way, stretch = sign(target.velocity), (target.point.size or 0) >= STRETCHED
        for command in self.run_at(target):
            if (target.point.x - self.x) * way < target.threshold and self.velocity * way >= 0:
                break
            if stretch and self._coming_height() < STRETCHED:
                yield "morph_down" if width_at(self._coming_height()) <= _THINNEST else "morph_up"
            elif (
                stretch
                and way < 0
                and command == self.motion.to_pass(self.x - target.point.x, target.velocity)
            ):
                yield -IN_AIR.top_speed  # leftwards, more speed only helps
            else:
                yield command
        self.notes.append("tilt")
        self._tilting, self._ground, self.landing = True, None, target.landing
        planned = self.terrain.ledge_under(*target.landing) if target.landing else None
        edge = (
            planned.end(-way) if planned and target.point.landing else target.point.x + way * self._width / 2
        )
        aim = target.landing[0] if target.landing else edge + way * TALL / 2
        for _ in range(_LONGEST_TILT):
            over = (self.x - edge) * way > min(2 * CLEAR_OF_EDGE, abs(aim - edge) / 2)
            if over and (ledge := self._standing_on()):
                self._tilting = False
                self._arrive(target, ledge, planned)
                yield from self._morph(
                    2 * (ledge.y - target.point.landing[1]) if target.point.landing else FLAT
                )
                return
            self.watch()
            yield self.motion.to_stop(aim - self.x) if over else way * IN_AIR.top_speed
        raise Miss("missed the tilt")

    def _arrive(self, target: Target, ledge: Ledge, planned: Ledge | None) -> None:
        self._ground = ledge.y
        if target.point.landing and ledge != planned:
            raise Miss(f"missed the {target.point.type}: landed on another platform")

    def _morph(self, size: float, towards: Point | None = None) -> Routine:
        """If a roof is in the way, it slides out from under it `towards` a place."""
        self._size = size
        for _ in range(_LONGEST_MORPH):
            while towards and self._is_under_roof(size):
                self.watch()
                yield self.pushes[sign(towards[0] - self.x)]
            height, coming = self._height, self._coming_height()
            if self._ground is not None and self._ground - self.y - height / 2 < -2 * _TOUCHING:
                yield "morph_down"  # lying on its side, which any morph mends
            elif coming < size - rules.MORPH_STEP / 2 and not self._is_tall():
                yield "morph_up"
            elif coming > size + rules.MORPH_STEP / 2 and not self._is_flat():
                yield "morph_down"
            elif self._ground is not None and self._ground - self.y - height / 2 > 2 * _TOUCHING:
                yield "morph_up"
            elif size == FLAT and coming > FLAT:
                yield "morph_up"  # the next step down then ends lower
            else:
                break
        self.made_headway()

    def _is_under_roof(self, size: float) -> bool:
        """Whether the next step of growth towards `size` would meet one."""
        taller = min(size, width_at(width_at(self._coming_height()) - rules.MORPH_STEP))
        y = self.y + (self._height - taller) / 2 - 1
        return not self._upright.is_clear(self.x, y, width_at(taller) / 2 - 1, taller / 2 - 1)

    def _coming_height(self) -> float:
        """After the morphs that are still on their way."""
        down = self._height - rules.MORPH_STEP * self.late.count("morph_down")
        up = rules.MORPH_STEP * self.late.count("morph_up")
        return width_at(max(rules.MIN_SIDE, width_at(max(rules.MIN_SIDE, down)) - up))

    def _standing_on(self) -> Ledge | None:
        ledge = self.terrain.ledge_under(self.x, self.y) if abs(self.vy) < _SETTLED else None
        sides = self._height, self._width  # it may be lying on its side
        touches = ledge and any(abs(ledge.y - self.y - side / 2) < _TOUCHING for side in sides)
        return ledge if touches else None

    def _is_flat(self) -> bool:
        return self._height - rules.MORPH_STEP <= rules.MIN_SIDE

    def _is_tall(self) -> bool:
        return self._width <= _THINNEST
