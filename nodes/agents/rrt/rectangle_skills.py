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
    TALL,
    UprightBox,
    lands_flat,
)
from geofriends.sim import rules

from .skills import Miss, Routine, Skills, Target

_STILL = 3.0  # px/s
_SNAGGED = 0.1  # px/s
_TOUCHING = 3.0  # px
_STEADY_EVERY = 3  # frames
_LONGEST_MORPH = 70  # frames
_LONGEST_TILT = 350  # frames
_CENTRED = 5.0  # px/s over a gap
_SETTLED = 40.0  # px/s
_RIGHT_SIZE = 8.0  # px
_SHOVE, _ROCKING = 40, 400  # frames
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
            self._size = point.size or self._size
            yield from self._land(target, self.y - CLEAR_OF_EDGE if self.vy > _SETTLED else self.y)
        else:
            size = point.size or (TALL if point.type == "jump" else self._size)
            if abs(size - self._height) > _RIGHT_SIZE:
                yield from self._morph(size)
            routines = {"turning_point": self.turn, "fall": self._fall, "jump": self._tilt}
            yield from routines[point.type](target)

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
        yield from self._morph(point.size or FLAT)

    def _reach_up(self, target: Target) -> Routine:
        point = target.point
        yield from self.stop_at(target)
        self.notes.append("morph up to a diamond")
        yield from self._morph(point.size or TALL)
        while not self.has(point.catches):
            self.watch()
            if abs(point.x - self.x) > _TOUCHING:
                yield self.motion.to_stop(point.x - self.x)
            else:  # a step up is coarser than a step down, so ducking at full height gains a few px
                yield "morph_down" if self._is_tall() else "morph_up"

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
        while target.velocity and self.y < start + CLEAR_OF_EDGE:
            self.watch()
            yield target.velocity
        flatten = planned is not None and lands_flat(planned, aim)
        while not (ledge := self._standing_on()) or (target.point.type == "gap" and ledge.y == target.ground):
            self.watch()
            has_room = flatten and self._upright.can_flatten(self.x, self.y, self._height, start)
            if has_room and not self._is_flat():
                self._size = FLAT
                yield "morph_down"
            else:
                yield IN_AIR.to_stop(aim - self.x)
        self._arrive(target, ledge, planned)
        if target.point.landing and planned:
            yield from self._morph(2 * (planned.y - target.point.landing[1]))

    def _tilt(self, target: Target) -> Routine:
        way = sign(target.velocity)
        for command in self.run_at(target):
            if (target.point.x - self.x) * way < target.threshold:
                break
            yield command
        self.notes.append("tilt")
        self._tilting, self._ground, self.landing = True, None, target.landing
        edge: Point = target.point.x + way * self._width / 2, target.ground
        planned = self.terrain.ledge_under(*target.landing) if target.landing else None
        aim = target.landing[0] if target.landing else edge[0] + way * TALL / 2
        for _ in range(_LONGEST_TILT):
            over = (self.x - edge[0]) * way > 2 * CLEAR_OF_EDGE
            if over and (ledge := self._standing_on()):
                self._tilting = False
                self._arrive(target, ledge, planned)
                yield from self._morph(FLAT)
                return
            self.watch()
            yield self.motion.to_stop(aim - self.x) if over else way * IN_AIR.top_speed
        raise Miss("missed the tilt")

    def _arrive(self, target: Target, ledge: Ledge, planned: Ledge | None) -> None:
        self._ground = ledge.y
        if target.point.landing and ledge != planned:
            raise Miss(f"missed the {target.point.type}: landed on another platform")

    def _morph(self, size: float) -> Routine:
        self._size = size
        for _ in range(_LONGEST_MORPH):
            height, coming = self._height, self._coming_height()
            if self._ground is not None and self._ground - self.y - height / 2 < -2 * _TOUCHING:
                yield "morph_down"  # lying on its side, which any morph mends
            elif coming < size - rules.MORPH_STEP / 2 and not self._is_tall():
                yield "morph_up"
            elif coming > size + rules.MORPH_STEP / 2 and not self._is_flat():
                yield "morph_down"
            elif self._ground is not None and self._ground - self.y - height / 2 > 2 * _TOUCHING:
                yield "morph_up"
            else:
                break
        self.made_headway()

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
        return self._width - rules.MORPH_STEP <= rules.MIN_SIDE
