"""The phase in which each character runs its own errand."""

import math

import numpy as np

from geofriends.msgs.game import Character, Level
from geofriends.msgs.team import Errands, Track
from geofriends.nodes.agents.racer.model import GRACE
from geofriends.nodes.agents.racer.planning.value_table import ROUTE_STEP
from geofriends.nodes.agents.racer.team.approach import Partner
from geofriends.nodes.agents.racer.team.pair import FLAT, Stage, gap_above, half_width
from geofriends.nodes.agents.racer.team.phase import Now, Phase, brake
from geofriends.nodes.agents.racer.team.pilots import CircleRunner, RectangleRunner, Runner, coasting
from geofriends.nodes.agents.racer.team.reflexes import receive
from geofriends.nodes.agents.racer.team.tracks import FLAT_REACH
from geofriends.nodes.agents.racer.team.traffic import RightOfWay
from geofriends.sim.compiled.world import DOWN, NONE, Array
from geofriends.sim.physics.polygon import BOUNCE

HAILING = 260.0  # px from its rendezvous within which the rectangle is ready for the circle
WAITS = {
    (True, False): "the circle waits for the rectangle",
    (False, True): "the rectangle waits for the circle",
}

_FORECAST_PERIOD, _IN_SIGHT = 25, 900.0  # frames and px
_ALMOST, _MOVED = 35.0, 60.0  # frames to go at which the rectangle rests, and px by which it may then slide
_ELBOW_ROOM = 8.0  # px


class Apart(Phase):
    """The circle gives way. Set `spares` to the runners that take over when the partner makes no progress."""

    name = "apart"
    spares: tuple[CircleRunner | None, RectangleRunner | None] = None, None
    lies_low = True

    def __init__(self, act: Errands, level: Level, stage: Stage) -> None:
        self.circle = CircleRunner(act.circle, level, "circle")
        self.rectangle = RectangleRunner(act.rectangle, level, "rectangle")
        self._stage, self._right_of_way = stage, RightOfWay(stage)
        self._forecast: Array = np.zeros((1, 4))
        self._forecast_age = _FORECAST_PERIOD
        self._rest: float | None = None  # where the rectangle has come to
        self._stand_in: Runner | None = None

    def is_over(self, now: Now) -> bool:
        return not self.has_diamonds(now)

    def has_diamonds(self, now: Now) -> bool:
        return bool(self.circle.diamonds(now.left) or self.rectangle.diamonds(now.left))

    @property
    def frames_to_go(self) -> float:
        """Until both are at the meeting."""
        runners = [self.circle] if self._rest is not None else [self.circle, self.rectangle]
        return max(runner.frames_to_go for runner in runners)

    @property
    def heading_for(self) -> float:
        """Where the rectangle will be in a few seconds."""
        return float(self._forecast[-1, 0])

    def step(self, now: Now) -> tuple[int, int]:
        move = self._rectangle_move(now)
        return self._circle_move(now), move

    def _rectangle_move(self, now: Now) -> int:
        disc, box, way = now.disc, now.box, self._right_of_way
        waits = way.update(now, self.circle, self.heading_for)
        if not waits and not self._rests(now):
            move = self.rectangle.run(box, now.left, now.frames, now.effort)
            self._foresee(now)
            if self.meeting or self.rectangle.diamonds(now.left):
                self._check("rectangle", self.rectangle, now)
            return move
        self._forecast, self._forecast_age = coasting(box), _FORECAST_PERIOD * waits
        if waits and way.track:
            return receive(self._stage_on(way.track), disc, box, box.x, (way.track.left, way.track.right))
        has_room = abs(disc.x - box.x) > half_width(box) + disc.size + _ELBOW_ROOM or gap_above(disc, box) > 0
        lies_low = (waits and way.can_nudge) or (has_room and (waits or self.lies_low))
        is_falling_by = (
            disc.aloft > GRACE and half_width(box) < abs(disc.x - box.x) < FLAT_REACH + 2 * disc.size
        )
        return brake(box.vx) or (DOWN if lies_low and not is_falling_by and box.size > FLAT + 1 else NONE)

    def _stage_on(self, track: Track) -> Stage:
        return self._stage._replace(floor=track.floor, left=track.left, right=track.right)

    def _foresee(self, now: Now) -> None:
        self._forecast_age += now.frames
        if self._forecast_age >= _FORECAST_PERIOD:
            is_near = math.dist(now.box[:2], now.disc[:2]) < _IN_SIGHT
            self._forecast = self.rectangle.foresee(now.box, now.left) if is_near else coasting(now.box)
            self._forecast_age = 0

    def _rests(self, now: Now) -> bool:
        """Whether the rectangle's errand is done, and it has not been moved since."""
        runner = self.rectangle
        if self._rest is not None and abs(now.box.x - self._rest) > _MOVED:
            self._rest = None
            runner.start_afresh()
        elif self._rest is None and now.box.aloft == 0 and not runner.diamonds(now.left):
            has_given_up = not self.meeting and (
                not runner.wanted(now.left) or runner.trouble(now.patience / 8)
            )
            if has_given_up or runner.has_arrived(now.left, _ALMOST):
                self._rest = now.box.x
        return self._rest is not None

    def _circle_move(self, now: Now) -> int:
        forecast = self._forecast[min(self._forecast_age // ROUTE_STEP, len(self._forecast) - 1) :]
        shunned = self._right_of_way.side
        self.circle.partner = Partner(self._stage, now.box, forecast, 0.0, (0.0, 0.0), 0.0, shunned)
        if shunned and (track := self._right_of_way.track):  # the way past may be over the top
            stage, x, bay = self._stage_on(track), now.box.x, (track.left, track.right)
            self.circle.partner = Partner(stage, now.box, forecast[:0], x, bay, x, shunned)
        roll = self.circle.run(now.disc, now.left, now.frames, now.effort)
        self._check("circle", self.circle, now)
        are_there = self.circle.has_arrived(now.left), self._rest is not None
        self.waiting = WAITS[False, True] if shunned else WAITS.get(are_there, "") if self.meeting else ""
        return roll

    def _check(self, who: Character, runner: Runner, now: Now) -> None:
        """When one is in trouble, its partner first catches what it can alone, and then the phase fails."""
        is_in_the_way = self._rest is not None and abs(now.box.x - now.disc.x) < HAILING
        trouble = runner.trouble(now.patience / 2 if is_in_the_way else now.patience)
        is_calm = abs(now.disc.vy) < BOUNCE or runner.trouble(2 * now.patience)  # a plan would spoil a jump
        if not trouble or now.disc.aloft > 2 or not is_calm or self.failure:
            return
        circle, rectangle = self.spares
        if self._stand_in is None and not runner.is_at_dead_end:
            if who == "circle" and rectangle and rectangle.diamonds(now.left):
                self._stand_in, self.rectangle, self._rest = rectangle, rectangle, None
            elif who == "rectangle" and circle and circle.diamonds(now.left):
                self._stand_in = self.circle = circle
        if self._stand_in in (None, runner) or not (self._stand_in and self._stand_in.diamonds(now.left)):
            self.failure = f"the {who} {trouble}"
