"""Order generation (paper, IV.A): each pattern in the sequence of nodes has its scheme of orders."""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from geofriends.msgs import orders as o
from geofriends.msgs.game import Point, Rectangle
from geofriends.nodes.agents.body.flight import RISK_SECONDS, seconds_to_fall
from geofriends.nodes.agents.body.geometry import Span, clamp, sign
from geofriends.nodes.agents.body.rectangle import width_at
from geofriends.nodes.agents.body.tipping import Climb
from geofriends.sim import rules

from .body import LANDING_TOLERANCE, PACE, SLIDING
from .falls import Fall, Falls
from .graph import CellNode, Link
from .grounds import HIGH_STEP, MARGIN, Ground, Lane, inset
from .launches import SHORT_DROP, STILL, Launch
from .tables import Leg, reduced_map

_STEP_TOP_ROOM = 70.0  # px past a step's corner at which it stops
_HASTE, _VARIETY = 6.5, 0.04  # px/s for each px of rise, and a share of the speed
_FLAT_OUT = 1000.0  # px/s
_MORPH_SECONDS, _MORPH_RATE = 0.4, 250.0  # to begin one, and px/s


class Script:
    """The `orders` for a path, the `places` where they lead, and the `tolls` that its falls turn out to have.

    If a fall cannot be worked out, its toll is infinite and the orders end before it.
    """

    def __init__(
        self, path: Sequence[Link], body: Rectangle, diamonds: Mapping[int, Point], falls: Falls, seed: int
    ):
        self._dice = random.Random(seed)
        self.orders: list[o.Order] = []
        self.places: list[Point] = []
        self.tolls: dict[Leg, float] = {}
        self._diamonds, self._falls, self._reduced_map = diamonds, falls, reduced_map(path)
        self._x, self._y = body.x, body.y + body.height / 2
        self._origins: list[float] = []  # the x at which each order begins
        self._lane: Lane

        nodes = [path[0].source, *(link.target for link in path)]
        if nodes[0].ground:
            self._start_on(nodes[0].ground, body)
        for pattern, following in pairwise([*_patterns(nodes), nodes[-1:]]):
            match pattern:
                case [CellNode(diamond=int(diamond))]:
                    self._catch(diamond)
                case [CellNode(climb=Climb() as climb), *_, CellNode(ground=Ground() as upper)]:
                    self._climb(climb, upper)
                case [CellNode(launch=Launch() as launch), *_]:
                    if not self._fall(launch, pattern, following[0].point[0]):
                        break
        _keep_speed(self.orders, self._origins)

    def _start_on(self, ground: Ground, body: Rectangle) -> None:
        drop = ground.y - self._y
        self._arrive(ground, ground.nearest_lane(body.x, ground.height_of(body)), body.x, slack=0.0)
        if not ground.bears(body):
            if 0 < drop < SHORT_DROP:
                self._add(o.NoAction(round(seconds_to_fall(drop, 0.0), 2)))
            self._add(o.Morph(self._lane.height))  # if it leans or is wedged this fails, and it wriggles
            self._upright = True
        if abs(body.vx) > STILL:
            self._move_to(clamp(body.x + SLIDING.stopping(body.vx), *inset(self._lane[1:])))

    def _catch(self, diamond: int) -> None:
        x = self._shape_for(self._ground.within_reach(self._diamonds[diamond]), reaching=True)
        self._add(o.Catch(diamond, round(x, 1), floor=self._y))
        self._x, self._slack = x, 0.0

    def _climb(self, climb: Climb, upper: Ground) -> None:
        lane, velocity, rise = self._ground.lane_for(climb), climb.velocity, self._y - upper.y
        if velocity < 0 and rise > HIGH_STEP:  # that way more speed is surer, if there is room for it
            room = math.sqrt(2 * SLIDING.acceleration * max(lane.right - climb.x, 0))
            velocity = min(velocity, -min(_HASTE * (rise - HIGH_STEP / 2), room))
        if rise > HIGH_STEP:  # a run that failed would fail again at the very same speed
            velocity *= self._dice.uniform(1 - _VARIETY, 1 + _VARIETY)
        self._run_up(lane, velocity)
        corner = climb.upper.end(-sign(climb.velocity))
        rest = corner + math.copysign(_STEP_TOP_ROOM, climb.velocity)
        lying = upper.nearest_lane(rest, width_at(climb.size))
        rest = clamp(rest, *inset(lying[1:], 2 * MARGIN))
        beyond = round(abs(rest - corner), 1)
        self._add(o.FallOver(corner, upper.y, round(abs(velocity)), beyond, floor=upper.y))
        self._arrive(upper, lying, rest, slack=0.0)

    def _fall(self, launch: Launch, nodes: Sequence[CellNode], next_x: float) -> bool:
        caught = {node: node.diamond for node in nodes if node.diamond is not None and not node.ground}
        wanted, landing = sum({1 << diamond for diamond in caught.values()}), nodes[-1].ground
        fall = self._falls.work_out(
            launch, wanted, landing, self._reduced_map, lambda fall: self._seconds_around(fall, next_x)
        )
        stops = [nodes[0], *caught]
        leg: Leg = (stops[-1], landing) if landing and len(caught) < 2 else (stops[-2], stops[-1])
        self.tolls[leg] = PACE * RISK_SECONDS * fall.flight.risk if fall else math.inf
        if not fall:
            return False

        at, floor, height = fall.take_off, fall.ground.y, fall.lane.height if fall.flattens else None
        if launch.hole:
            self._shape_for(dict.fromkeys(self._ground.lanes_at(launch.x), (launch.x, launch.x)))
            self._add(o.DropAt(launch.x, launch.y + MARGIN, hole=launch.hole))
        elif at.lane:
            self._run_up(at.lane, at.vx)
            self._add(o.SpeedTo(launch.x, abs(at.vx), floor=launch.y))
        if fall.leaps:
            self._leap(fall, caught.values())
            return True
        for node, diamond in caught.items():
            past = max(node.point[1] + rules.DIAMOND_TIP + at.height, launch.y + MARGIN)
            self._add(o.Catch(diamond, fall.aim, round(min(past, floor - MARGIN)), height=height))
        self._add(o.DropAt(fall.aim, height=height, floor=floor))
        self._arrive(fall.ground, fall.lane, fall.aim, LANDING_TOLERANCE)
        return True

    def _leap(self, fall: Fall, diamonds: Iterable[int]) -> None:
        """It cannot steer for the diamonds on its way, so their orders only check that it has them."""
        corner, floor = fall.flight.x, fall.ground.y
        self._add(o.FallOver(corner, floor, _FLAT_OUT, round(abs(fall.aim - corner), 1), floor=floor))
        self._arrive(fall.ground, fall.lane, fall.aim, slack=0.0)
        for diamond in diamonds:
            self._add(o.Catch(diamond, round(fall.aim, 1), floor=floor))

    def _seconds_around(self, fall: Fall, next_x: float) -> float:
        """Roughly what it takes to get to the take-off, and from the touchdown to the next pattern."""
        at, slides = fall.take_off, [abs(fall.aim - fall.flight.x), abs(next_x - fall.aim)]
        seconds = 0.0
        if at.lane:
            ahead, run_up, speed = abs(at.x - self._x), SLIDING.run_up(at.vx), abs(at.vx)
            slides += [max(run_up - ahead, 0), max(run_up, ahead) + SLIDING.stopping(speed)]
            morph = abs(at.height - self._lane.height)
            seconds = _MORPH_SECONDS * bool(morph) + morph / _MORPH_RATE - speed / SLIDING.braking
        slowness = 2 / SLIDING.acceleration + 2 / SLIDING.braking
        return seconds + sum(math.sqrt(slowness * distance) for distance in slides)

    def _run_up(self, lane: Lane, velocity: float) -> None:
        """Gets into the lane, far enough from its end to reach the velocity."""
        way = sign(velocity)
        far = lane.end(-way)
        if far == self._ground.ledge.end(-way):  # on the brink it would rock, and topple as it ran
            far += way * min(MARGIN, (lane.right - lane.left) / 8)
        near = clamp(lane.end(way) - way * SLIDING.run_up(velocity), *sorted((far, lane.end(way))))
        room = min(near, far), max(near, far)
        self._shape_for({lane: room})
        self._stand_in(room)

    def _shape_for(self, goals: Mapping[Lane, Span], reaching: bool = False) -> float:
        """Morphs, and slides between morphs, until a goal lies along the lane. Returns its x."""
        morphs, floor = self._ground.morphs_to(self._x, self._lane, goals), self._y
        if not self._upright:  # any morph sees to that, but it must come before a long slide
            if not (morphs and self._is_in(morphs[0][1])):
                self._stand_in(self._lane[1:])
            if not (morphs and self._is_in(morphs[0][1])):
                self._add(o.Morph(self._lane.height, floor=floor))
        for lane, room in morphs:
            self._stand_in(room)
            if lane.height > self._lane.height and reaching and lane == morphs[-1][0]:
                self._add(o.MorphUp(floor - lane.height, floor=floor))
            elif lane.height < self._lane.height and reaching:
                self._add(o.MorphDown(floor - lane.height, floor=floor))
            else:
                self._add(o.Morph(lane.height, floor=floor))
            self._lane = lane
        self._upright = True
        return clamp(self._x, *inset(goals[self._lane]))

    def _is_in(self, room: Span) -> bool:
        return room[0] + self._slack < self._x < room[1] - self._slack

    def _stand_in(self, room: Span) -> None:
        if not self._is_in(room):
            self._move_to(clamp(self._x, *inset(room)))

    def _move_to(self, x: float) -> None:
        self._add(o.MoveTo(round(x, 1), floor=self._y))
        self._x, self._slack = x, 0.0

    def _arrive(self, ground: Ground, lane: Lane, x: float, slack: float) -> None:
        """It may really be `slack` from `x`, and is not known to be upright."""
        self._ground, self._lane, self._x, self._y = ground, lane, x, ground.y
        self._slack, self._upright = slack, False

    def _add(self, order: o.Order) -> None:
        self.orders.append(order)
        self._origins.append(self._x)
        self.places.append(
            (getattr(order, "x", self._x), getattr(order, "y", None) or order.floor or self._y)
        )


def _patterns(nodes: Sequence[CellNode]) -> Iterator[Sequence[CellNode]]:
    """Each run of nodes from one ground to another, and each diamond on a ground. The rest is sliding."""
    first = 0
    for last, node in enumerate(nodes[1:], 1):
        if node.ground or last == len(nodes) - 1:
            if last > first + 1 or not node.ground or node.ground is not nodes[first].ground:
                yield nodes[first : last + 1]
            if node.ground and node.diamond is not None:
                yield [node]
            first = last


def _keep_speed(orders: list[o.Order], origins: list[float]) -> None:
    """A Catch need not stop if the next order slides on the same way."""
    for i in reversed(range(len(orders) - 1)):
        catch, after = orders[i : i + 2]
        if not isinstance(catch, o.Catch) or catch.x is None or catch.y is not None:
            continue
        if isinstance(after, o.MoveTo | o.SpeedTo | o.Catch | o.FallOver | o.DropAt) and after.x is not None:
            onward = after.x - catch.x
            if onward * (catch.x - origins[i]) > 0:
                final = getattr(after, "speed", 0.0)
                catch.speed = min(math.floor(math.sqrt(final**2 + 2 * SLIDING.braking * abs(onward))), 1000)
