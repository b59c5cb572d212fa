"""Each character's pilot on an errand. The circle's gives way to what the rectangle's foresees."""

import numpy as np
from msgspec.structs import replace

from geofriends.msgs.game import Character, Level
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.body.progress import Progress
from geofriends.nodes.agents.racer.control import search
from geofriends.nodes.agents.racer.control.manoeuvres import Manoeuvre
from geofriends.nodes.agents.racer.control.pilot import Pilot
from geofriends.nodes.agents.racer.control.search import Decision
from geofriends.nodes.agents.racer.planning.value_table import ROUTE_STEP, play_on
from geofriends.nodes.agents.racer.team import approach
from geofriends.nodes.agents.racer.team.approach import ARRIVED, Partner
from geofriends.nodes.agents.racer.team.follower import NO_PROGRESS
from geofriends.sim.compiled.world import NONE, Array, Body

_STUCK, _DEAD_END, _SHOVE = 250, 40, 50  # frames
_DANGER, _FORGETTING = 600.0, 3.0  # frames, and frames a frame
_HORIZON, _FORESIGHT_EFFORT, _STEPS_A_CHOICE = 15, 3000, 4  # choices, model frames, and steps of a route


def with_meeting(level: Level) -> Level:
    """The level with one more diamond, which nothing can touch, and which stands for the meeting."""
    return replace(level, diamonds=(*level.diamonds, (-9000.0, -9000.0)))


class Runner(Pilot):
    """A pilot that knows what is left of its errand, and notices when that goes badly."""

    def __init__(self, table: ValueTable, level: Level, character: Character) -> None:
        super().__init__(table, level, character, level.seed)
        self._goal = table.stages[-1] & 1 << len(table.diamonds) - 1
        self._diamonds = table.stages[-1] & ~self._goal
        self._frame = self._viable_at = 0
        self._progress = Progress(0)
        self._usual = np.inf  # frames to go, as they were of late

    def diamonds(self, left: int) -> int:
        return left & self._diamonds

    def wanted(self, left: int) -> int:
        return left & self._diamonds | self._goal

    def run(self, body: Body, left: int, frames: int, effort: int) -> int:
        """The move, `frames` after the last."""
        self.wait(frames)
        self._frame += frames
        choose = self.decide
        if self._progress.still_frames > _STUCK:
            self._progress.reset_stillness()
            choose = self.escape
        decision = choose(body, self.wanted(left), effort)
        self._progress.update(self._frame, (body.x, body.y), decision.frames_to_go)
        if self.has_arrived(left):
            self._progress = Progress(self._frame)
        self._usual = min(self._usual + _FORGETTING * frames, decision.frames_to_go)
        if not decision.dead_end:
            self._viable_at = self._frame
        return decision.move

    @property
    def frames_to_go(self) -> float:
        return self._decision.frames_to_go if self._decision else np.inf

    def start_afresh(self) -> None:
        self._decision = None

    def has_arrived(self, left: int, within: float = 2 * ARRIVED) -> bool:
        return not self.diamonds(left) and self.frames_to_go < within

    @property
    def is_in_danger(self) -> bool:
        """Whether its prospects have just become much worse."""
        return self._usual + _DANGER < self.frames_to_go < np.inf

    @property
    def is_at_dead_end(self) -> bool:
        return self._frame - self._viable_at > _DEAD_END

    def trouble(self, patience: float) -> str | None:
        if self.is_at_dead_end:
            return "is at a dead end"
        return NO_PROGRESS if self._progress.idle_frames > patience else None


class RectangleRunner(Runner):
    def foresee(self, box: Body, left: int) -> Array:
        """Its way for the next three seconds, as a forecast."""
        table, wanted, rows = self.table._replace(values=self.table.values.copy()), self.wanted(left), []
        manoeuvre = self._playing
        for choice in range(_HORIZON):
            if choice and box.aloft == 0:
                manoeuvre = search.decide(
                    self.world, self.lattice, table, box, wanted, self._repertoire, _FORESIGHT_EFFORT, np.inf
                ).manoeuvre
            for _ in range(_STEPS_A_CHOICE):
                rows.append((box.x, box.y, box.vx, box.size))
                box, wanted = play_on(self.world, box, manoeuvre, wanted)
                manoeuvre = manoeuvre._replace(
                    first_frames=manoeuvre.first_frames - ROUTE_STEP * (box.aloft > 0)
                )
            if not wanted:
                break
        return np.vstack([rows, coasting(box)])


class CircleRunner(Runner):
    """Set its `partner` before each move."""

    partner: Partner

    def fears_push(self, disc: Body, left: int, vx: float) -> bool:
        """Whether being set rolling at this speed would make its prospects much worse."""
        shove = Manoeuvre(NONE, _SHOVE, NONE, 0, NONE, 0)
        return self.price(disc._replace(vx=vx), self.wanted(left), shove) > self.frames_to_go + _DANGER

    def _choose(self, body: Body, wanted: int, rows: Array, effort: int, frames_left: float) -> Decision:
        return approach.decide(self.partner, self.lattice, self.table, body, wanted, rows, effort)


def coasting(box: Body) -> Array:
    """The forecast of a rectangle that brakes."""
    speeds = np.arange(abs(box.vx), 0, -14.0) * np.sign(box.vx)
    xs = box.x + np.cumsum([0, *speeds]) * 0.0525
    return np.column_stack([xs, xs * 0 + box.y, [*speeds, 0], xs * 0 + box.size])
