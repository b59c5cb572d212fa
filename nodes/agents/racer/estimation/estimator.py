"""Works out what the game's sensors leave out: angle, spin, and how late moves take effect."""

from collections import deque

from geofriends.msgs.game import Circle, Rectangle
from geofriends.nodes.agents.racer.estimation.pose import PoseFilter, first_pose
from geofriends.nodes.agents.racer.estimation.spin import track_disc
from geofriends.nodes.agents.racer.model import GRACE, ON_SIDE, UPRIGHT, UPSIDE_DOWN, step
from geofriends.sim.compiled.world import DOWN, NONE, UP, Body, World
from geofriends.sim.rules import DT, MORPH_STEP, RECTANGLE_AREA

_MAX_LAG = 3  # frames
_TELLING_MISS, _WORST_MISS, _LAG_PRICE = 0.5, 3.0, 0.1  # px/s
_FALL_WEIGHT = 0.05  # vertical speed is noisy, and only a jump shows in it
_LAG_KEPT = 0.995
MAX_SKIP = 10  # frames that the model bridges
_REFUSALS = _MAX_LAG + 2  # morphs that the game must refuse before the box counts as upside down
_TRUSTED = 300  # frames, after which that is put to the test again


def sensed(body: Circle | Rectangle) -> Body:
    """What the sensors alone suggest: a circle that rolls, or an upright rectangle."""
    x, y, vx, vy = float(body.x), float(body.y), float(body.vx), float(body.vy)
    if isinstance(body, Circle):
        return Body(x, y, vx, vy, 0.0, vx / body.radius, float(body.radius), GRACE, UPRIGHT, 0.0)
    return Body(x, y, vx, vy, 0.0, 0.0, float(body.height), 1.0, UPRIGHT, 0.0)


def _morphed_y(before: Body, seen: Body, move: int) -> float:
    """Where a morph put the centre, before the frame's physics."""
    if move == DOWN:
        return before.y + MORPH_STEP
    if move == UP:
        return before.y - (seen.size - RECTANGLE_AREA / (RECTANGLE_AREA / seen.size + MORPH_STEP)) / 2
    return seen.y - before.vy * DT  # the morph came earlier or later than was thought


class Estimator:
    """Tell it each move that is `sent` and each reading; `body` is then its best guess."""

    def __init__(
        self, world: World, first: Circle | Rectangle, delay: int = 0, under_way: bool = False
    ) -> None:
        """`delay` is the lag that the level promises. Moves may still come later than that.

        A rectangle that is `under_way` may be any way up.
        """
        self._delay = min(delay, _MAX_LAG)
        self.world, self._seen = world, sensed(first)
        self._moves = deque([NONE] * (_MAX_LAG + 1), maxlen=_MAX_LAG + 1)  # the latest first
        self._lag_errors = [float(lag != self._delay) for lag in range(_MAX_LAG + 1)]
        self.body = self._seen if world.is_circle else first_pose(world, self._seen)
        if under_way and not world.is_circle:
            self.body = self.body._replace(turns=ON_SIDE)
        self._refusals = self._trusted_for = 0
        self._poses = PoseFilter(world)
        self._poses.restart(self.body)

    @property
    def lag(self) -> int:
        return self._lag_errors.index(min(self._lag_errors))

    @property
    def acting(self) -> int:
        """The move that takes effect in the next frame."""
        return self._moves[self.lag]

    def sent(self, move: int) -> None:
        self._moves.appendleft(move)

    def overrule(self, move: int, age: int = 0) -> None:
        """The game took this move in place of the one that was sent `age` frames before the last."""
        self._moves[age] = move

    def ahead(self) -> Body:
        """The state in which the next move will take effect."""
        body = self.body
        for age in reversed(range(self.lag)):
            body = step(self.world, body, self._moves[age], 0.0)
        return body

    def update(self, reading: Circle | Rectangle, frames: int) -> None:
        """Takes in a reading that is `frames` after the last."""
        seen = sensed(reading)
        for _ in range(min(frames, MAX_SKIP) - 1):  # the game repeats a move until the next comes
            self.body = step(self.world, self.body, self.acting, 0.0)
            self._poses.restart(self.body)
            self.sent(self._moves[0])
        self._judge_lag(seen)
        move = self.acting
        if self.world.is_circle:
            self.body = track_disc(self.world, self.body, seen, move)
        else:
            self.body = self._track_box(seen, move)
        self._seen = seen

    def _judge_lag(self, seen: Body) -> None:
        """Scores each of the latest moves by how well it explains the reading."""
        if len(set(self._moves)) == 1:
            return
        misses = {}
        for move in set(self._moves):
            guess = step(self.world, self.body, move, 0.0)
            wrong_size = (guess.size != self.body.size) != (seen.size != self._seen.size)
            miss = abs(guess.vx - seen.vx) + _FALL_WEIGHT * abs(guess.vy - seen.vy) + wrong_size
            misses[move] = min(miss, _WORST_MISS)
        if max(misses.values()) - min(misses.values()) > _TELLING_MISS:
            for lag, move in enumerate(self._moves):
                prior = _LAG_PRICE * abs(lag - self._delay)
                self._lag_errors[lag] = _LAG_KEPT * self._lag_errors[lag] + misses[move] + prior

    def _track_box(self, seen: Body, move: int) -> Body:
        before = self.body
        if seen.size != self._seen.size:  # only a morph does that, and it sets the box upright
            self._poses.restart(seen)
            before, move = before._replace(y=_morphed_y(before, seen, move)), NONE if move >= UP else move
            self._refusals = self._trusted_for = 0
        body = self._poses.update(before, seen, move)
        self._trusted_for -= 1
        if body.aloft == 0 and (turns := self._turns_at_rest(body, move)) != body.turns:
            self._poses.restart(body := body._replace(turns=turns))
        return body

    def _turns_at_rest(self, body: Body, move: int) -> float:
        """Only refused morphs prove that it is upside down."""
        if move >= UP and step(self.world, body._replace(turns=UPRIGHT), move, 0.0).size != body.size:
            self._refusals += 1
        if self._refusals == _REFUSALS:
            self._refusals, self._trusted_for = 0, _TRUSTED
            return UPSIDE_DOWN
        if body.turns == UPSIDE_DOWN and self._trusted_for <= 0:
            return ON_SIDE  # from there every manoeuvre starts with a morph, which settles the doubt
        return body.turns
