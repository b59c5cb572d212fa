"""The follower of a team's plan: it steps through the phases, and asks for a new plan when one fails."""

import math
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct

from geofriends.msgs.agent import Insight, Marker
from geofriends.msgs.game import CHARACTERS, MOVES, Character, Level, Move, Role, State
from geofriends.msgs.team import Teamwork
from geofriends.nodes.agents.body.braking import brake
from geofriends.nodes.agents.follower import Follower
from geofriends.nodes.agents.racer.control.follower import Effort, uncaught, warm_up
from geofriends.sim.rules import FRAMES_PER_SECOND

if TYPE_CHECKING:
    from geofriends.nodes.agents.racer.team.senses import Senses

# The planner reads these in the reason for a new plan. No sensor would tell it the second.
NO_PROGRESS, FLIPPED = "makes no progress", "the rectangle is upside down"

_RESPITE = 100  # frames
_STANDSTILL = 3.5  # times the idle time, after which any act has failed


class TeamParameters(Struct):
    effort: Effort = 30_000
    idle_seconds: Annotated[float, Meta(gt=0, description="Time without progress before a new plan")] = 8.0


class TeamFollower(Follower[Teamwork, TeamParameters]):
    name = "team"
    route_type = Teamwork
    parameter_type = TeamParameters
    start_tolerance = math.inf

    def __init__(self, route: Teamwork, level: Level, role: Role, parameters: TeamParameters) -> None:
        from geofriends.nodes.agents.racer.team.phases import build_phases

        if role != "both":
            raise ValueError("it is for a team")
        super().__init__(route, level, role, parameters)
        self._phases = build_phases(route, level)
        self._senses: Senses | None = None
        self._frame = self._first_frame = self._milestone_at = 0
        self._setbacks = self._caught = 0  # the plans since the last catch, and the diamonds by then
        self._milestone = 0, 0  # the diamonds and the acts that are left
        self._moves: dict[Character, Move] = {}

    def step(self, state: State) -> dict[Character, Move]:
        from geofriends.nodes.agents.racer.team.phase import Now

        if self._moves and state.frame == self._frame:
            return self._moves
        frames, self._frame = max(state.frame - self._frame, 1) if self._senses else 0, state.frame
        senses = self._sense(state, frames)
        left = uncaught(self.route.diamonds, state)
        if sum(state.caught) > self._caught:
            self._setbacks, self._caught = 0, sum(state.caught)
        patience = self.parameters.idle_seconds * FRAMES_PER_SECOND
        now = Now(senses.disc, senses.box, left, frames, self.parameters.effort, patience)
        while self._phases and self._phases[0].is_over(now):
            del self._phases[0]
        if not self._phases:
            self.ask_for_plan("the plan leads to no more diamonds")
            return {who: brake(who, state.body(who).vx) for who in CHARACTERS}
        phase = self._phases[0]
        if self._milestone != (milestone := (left, len(self._phases))):
            self._milestone, self._milestone_at = milestone, state.frame
        elif state.frame - self._milestone_at > _STANDSTILL * patience:
            self.ask_for_plan("nothing has been caught, and no act has ended")
        name, moves = phase.name, phase.step(now)
        if phase.name != name and phase.name not in ("apart", "carry", "lift"):
            self.note(phase.name)
        if phase.failure:
            self.ask_for_plan(phase.failure)
        senses.sent(*moves)
        self._moves = {who: MOVES[who][move] for who, move in zip(CHARACTERS, moves, strict=True)}
        return self._moves

    def take_over_from(self, earlier: Follower[Any, Any]) -> None:
        if isinstance(earlier, TeamFollower):
            self._setbacks, self._caught = earlier._setbacks + 1, earlier._caught

    def ask_for_plan(self, reason: str) -> None:
        """While new plans lead to no catch it asks ever more slowly, so that planning has an end."""
        if self._frame - self._first_frame < _RESPITE * (2 ** (self._setbacks // 2) - 1):
            return
        is_flipped = self._senses and self._senses.is_upside_down
        super().ask_for_plan(f"{reason}, and {FLIPPED}" if is_flipped else reason)

    def _sense(self, state: State, frames: int) -> "Senses":
        if self._senses is None:
            from geofriends.nodes.agents.racer.model import build_world
            from geofriends.nodes.agents.racer.team import phases
            from geofriends.nodes.agents.racer.team.senses import Senses

            self._senses, self._first_frame = Senses(self.level, state), state.frame
            phases.warm_up()  # on the first frame, for which the clock waits
            for who in CHARACTERS:
                warm_up(build_world(self.level, who, []), state.body(who))
        else:
            self._senses.update(state, frames)
        return self._senses

    def insight(self) -> Insight:
        if not self._phases:
            return Insight(detail={"phase": "done"})
        phase = self._phases[0]
        markers = (
            [Marker("next meeting", "dots", [phase.meeting], "#e8590c", 9, [phase.waiting or phase.name])]
            if phase.meeting
            else []
        )
        return Insight(
            signals={"acts_to_go": len(self._phases)},
            detail={"phase": phase.name, "waiting": phase.waiting},
            markers=markers,
        )
