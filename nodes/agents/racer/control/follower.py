"""The follower of a value table."""

import gc
import math
from functools import cache
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from geofriends.msgs.agent import Insight, Marker
from geofriends.msgs.game import MOVES, Character, Circle, Level, Move, Rectangle, State
from geofriends.msgs.value_table import ValueTable
from geofriends.nodes.agents.body.braking import brake
from geofriends.nodes.agents.body.progress import Progress
from geofriends.nodes.agents.follower import Follower
from geofriends.sim.rules import FRAMES_PER_SECOND, last_frame

if TYPE_CHECKING:
    from geofriends.nodes.agents.racer.control.search import Decision
    from geofriends.nodes.agents.racer.estimation.estimator import Estimator
    from geofriends.sim.compiled.world import Body, World

DEAD_END, NO_PROGRESS = "the plan leads to no more diamonds", "no progress"  # why it asks for a new one
_DEAD_END_FRAMES = 30  # before it asks for a new plan
_PATIENCE, _FLYING = 100, 30  # frames on a ledge without progress, and frames aloft that end them

Effort = Annotated[int, Meta(ge=1, le=1_000_000, description="Model frames spent on a search")]


class PilotParameters(Struct):
    effort: Effort = 40_000
    still_seconds: Annotated[float, Meta(gt=0, description="Time in one spot that counts as stuck")] = 2.5
    idle_seconds: Annotated[float, Meta(gt=0, description="Time without progress before a new plan")] = 12.0


class TableFollower(Follower[ValueTable, PilotParameters]):
    name = "pilot"
    route_type = ValueTable
    parameter_type = PilotParameters
    start_tolerance = math.inf

    def __init__(
        self, route: ValueTable, level: Level, character: Character, parameters: PilotParameters
    ) -> None:
        from geofriends.nodes.agents.racer.control.pilot import Pilot

        super().__init__(route, level, character, parameters)
        self._pilot = Pilot(route, level, character, level.seed)
        self._estimator: Estimator | None = None
        self._decision: Decision | None = None
        self._frame = self._viable_at = 0
        self._last_frame = last_frame(level)
        self._progress, self._patience = Progress(0), Progress(0)

    def step(self, state: State) -> Move:
        left = uncaught(self.route.diamonds, state)
        wanted = left & self.route.stages[-1]
        if not wanted:  # standing still, it asks from one spot, and the planner remembers its answer
            self.ask_for_plan(DEAD_END)
            return brake(self.character, state.body(self.character).vx)
        if self._decision is None or state.frame != self._frame:
            estimator = self._sense(state)
            choose = self._pilot.decide
            if self._progress.still_frames > self.parameters.still_seconds * FRAMES_PER_SECOND:
                self.note("stuck: trying a random way out")
                self._progress.reset_stillness()
                choose = self._pilot.escape
            frames_left = self._last_frame - state.frame
            self._decision = choose(estimator.ahead(), wanted, self.parameters.effort, frames_left)
            estimator.sent(self._decision.move)
            self._watch(self._decision, estimator.body)
        return MOVES[self.character][self._decision.move]

    def _sense(self, state: State) -> "Estimator":
        reading, frames = state.body(self.character), max(state.frame - self._frame, 1)
        self._frame = state.frame
        if self._estimator is None:
            from geofriends.nodes.agents.racer.estimation.estimator import Estimator

            self._estimator = Estimator(self._pilot.world, reading, self.level.action_delay, state.frame > 0)
            warm_up(self._pilot.world, reading)
            self._progress, self._viable_at = Progress(state.frame), state.frame
        else:
            if taken := state.moves.get(self.character):
                self._estimator.overrule(MOVES[self.character].index(taken))
            self._estimator.update(reading, frames)
            self._pilot.wait(frames)
        return self._estimator

    def _watch(self, decision: "Decision", body: "Body") -> None:
        """Asks for a new plan when this one has stopped helping."""
        self._progress.update(self._frame, (body.x, body.y), decision.frames_to_go)
        if body.aloft > _FLYING:
            self._patience = Progress(self._frame)
        self._patience.update(self._frame, (body.x, body.y), decision.frames_to_go)
        if not decision.dead_end:
            self._viable_at = self._frame
        if body.aloft > 0:
            return  # a plan is surest from a ledge
        if self._patience.idle_frames > _PATIENCE:
            self._pilot.lose_patience(body, _PATIENCE)
            self._patience = Progress(self._frame)
        if self._frame - self._viable_at > _DEAD_END_FRAMES:
            self.ask_for_plan(DEAD_END)
        elif self._progress.idle_frames > self.parameters.idle_seconds * FRAMES_PER_SECOND:
            self.ask_for_plan(NO_PROGRESS)

    def insight(self) -> Insight:
        decision, estimator = self._decision, self._estimator
        if decision is None or estimator is None:
            return Insight()
        return Insight(
            signals={
                "seconds_to_go": decision.frames_to_go / FRAMES_PER_SECOND,
                "estimated_angle": estimator.body.angle,
                "estimated_spin": estimator.body.spin,
            },
            detail={"manoeuvres_tried": decision.tried, "lag": estimator.lag},
            markers=[Marker("landing", "dots", [(decision.landing.x, decision.landing.y)], "#e8590c", 7)],
        )


def uncaught(diamonds: list[int], state: State) -> int:
    """Those of a plan's diamonds that are left, as a set in which bit i is `diamonds[i]`."""
    return sum(1 << bit for bit, i in enumerate(diamonds) if not state.caught[i])


def warm_up(world: "World", reading: Circle | Rectangle) -> None:
    """Does on the first frame, for which the clock waits, what would make a later move late."""
    from geofriends.nodes.agents.racer.estimation.estimator import Estimator

    Estimator(world, reading).update(reading, 1)  # loads the compiled code
    _freeze_heap()


@cache
def _freeze_heap() -> None:
    """A full garbage collection would take several frames to walk the compiler's objects."""
    gc.collect()
    gc.freeze()
