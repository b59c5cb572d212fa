"""Chooses an agent's moves for one episode: by its follower, or by braking while it has none."""

import math

from geofriends.msgs.agent import PLAN_TAKEN, Insight, Plan, Status
from geofriends.msgs.game import Character, Level, Move, Role, State, characters_of
from geofriends.nodes.agents.body.braking import brake
from geofriends.nodes.agents.following import Following


class Driver:
    def __init__(self, level: Level, role: Role) -> None:
        self.level, self._role, self._characters = level, role, characters_of(role)
        self.following: Following | None = None
        self.started = False  # by the first answer, or the first action: the clock waits for that
        self.notes: list[str] = []
        self._plan_frame = 0

    @property
    def wants_plan(self) -> str | None:
        """The reason, if it does."""
        return self.following.follower.replan_reason if self.following else "no plan yet"

    def fits(self, state: State) -> bool:
        return state.episode in (0, self.level.episode) and len(state.caught) == len(self.level.diamonds)

    def follow(self, following: Following) -> None:
        if self.following:
            following.take_over_from(self.following)
        self.following, self.started, self._plan_frame = following, True, following.plan.frame
        self.notes.append(f"{PLAN_TAKEN}{following.plan.planner or 'the shell'}")

    def is_stale(self, plan: Plan, state: State, tolerance: float) -> bool:
        """Whether a character has moved on from where the plan begins."""
        starts = plan.start if isinstance(plan.start, dict) else dict.fromkeys(self._characters, plan.start)
        bodies = ((starts.get(who), state.body(who)) for who in self._characters)
        return any(start and math.dist(start, (body.x, body.y)) > tolerance for start, body in bodies)

    def moves(self, state: State) -> dict[Character, Move]:
        self.started = True
        if self.following is None:
            return {who: brake(who, state.body(who).vx) for who in self._characters}
        moves = self.following.step(state)
        self.notes += self.following.take_notes()
        return moves

    def status(self, state: State, moves: dict[Character, Move]) -> Status:
        following = self.following
        insight = following.insight() if following else Insight()
        return Status(
            episode=state.episode,
            frame=state.frame,
            planner=following.plan.planner if following else "",
            follower=following.follower.name if following else "",
            plan_frame=self._plan_frame,
            move=moves if self._role == "both" else moves[self._role],
            notes=list(self.notes),
            signals=insight.signals,
            detail=insight.detail,
            markers=insight.markers,
            request=insight.request,
        )
