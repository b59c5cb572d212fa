"""The follower of a policy."""

import math
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from geofriends.msgs.agent import Insight, Marker
from geofriends.msgs.game import MOVES, Character, Level, Move, State
from geofriends.msgs.policy import Policy
from geofriends.nodes.agents.follower import Follower
from geofriends.sim.rules import FRAMES_PER_SECOND

if TYPE_CHECKING:
    from geofriends.nodes.agents.racer.search import Decision


class PilotParameters(Struct):
    effort: Annotated[int, Meta(ge=1, le=1_000_000, description="Model frames to spend on a decision")] = 8000
    patience: Annotated[float, Meta(gt=0, description="Seconds without progress that count as stuck")] = 6.0


class PolicyFollower(Follower[Policy, PilotParameters]):
    name = "pilot"
    route_type = Policy
    parameter_type = PilotParameters
    start_tolerance = math.inf

    def __init__(
        self, route: Policy, level: Level, character: Character, parameters: PilotParameters
    ) -> None:
        from geofriends.nodes.agents.racer.pilot import Pilot

        super().__init__(route, level, character, parameters)
        self._pilot = Pilot(route, level, character)
        self._decision: Decision | None = None
        self._frame = -1
        self._move: Move = "none"

    def step(self, state: State) -> Move:
        if state.frame == self._frame:
            return self._move
        estimator = self._pilot.sense(state.body(self.character), max(state.frame - self._frame, 1))
        self._frame = state.frame
        left = sum(1 << bit for bit, i in enumerate(self.route.diamonds) if not state.caught[i])
        self._decision = self._pilot.decide(left & self.route.stages[-1], self.parameters.effort)
        estimator.sent(self._decision.move)
        self._move = MOVES[self.character][self._decision.move]
        return self._move

    def insight(self) -> Insight:
        decision, estimator = self._decision, self._pilot.estimator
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
