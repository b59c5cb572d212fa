"""The follower of a share. It asks for a new one whenever the partner, or a catch, changes what is best."""

import math
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct

from geofriends.msgs.agent import Insight, Marker, PartnerRequest
from geofriends.msgs.game import MOVES, Character, Level, Move, Role, State, partner_of
from geofriends.msgs.share import Lift, Share
from geofriends.nodes.agents.follower import Follower
from geofriends.nodes.agents.racer.control.follower import Effort, uncaught
from geofriends.nodes.agents.racer.partner import remarks
from geofriends.sim.rules import FRAMES_PER_SECOND

if TYPE_CHECKING:
    from geofriends.nodes.agents.racer.partner.jobs import Job
    from geofriends.nodes.agents.racer.partner.scene import Scene
    from geofriends.nodes.agents.racer.partner.watch import Watch

_READING = 50  # frames for which a request stands, at least


class PartnerParameters(Struct):
    effort: Effort = 30_000
    patience_seconds: Annotated[float, Meta(gt=0, description="Time that it waits for its partner")] = 7.0


class PartnerFollower(Follower[Share, PartnerParameters]):
    name = "partner"
    route_type = Share
    parameter_type = PartnerParameters
    start_tolerance = math.inf

    def __init__(self, route: Share, level: Level, role: Role, parameters: PartnerParameters) -> None:
        from geofriends.nodes.agents.racer.partner.twin import Twin

        if role == "both" or len(level.starts) < 2:
            raise ValueError("it is for one character of two")
        if not all(0 <= i < len(level.diamonds) for i in route.diamonds):
            raise ValueError("it names a diamond that the level does not have")
        super().__init__(route, level, role, parameters)
        self._partner = partner_of(role)
        self._job = _job_for(route, level, role)
        self._twin = route.teamwork and Twin(route.teamwork, level, self._partner)
        self._watch: Watch | None = None
        self._scene: Scene | None = None
        self._said: tuple[PartnerRequest | None, int] = None, -_READING  # and on which frame

    def take_over_from(self, earlier: Follower[Any, Any]) -> None:
        if isinstance(earlier, PartnerFollower):
            self._watch, self._said = earlier._watch, earlier._said

    def step(self, state: State) -> Move:
        from geofriends.nodes.agents.racer.partner.scene import Scene
        from geofriends.nodes.agents.racer.partner.watch import Watch
        from geofriends.nodes.agents.racer.team.phase import Now

        me, frames = self.character, 0
        if self._watch is None:
            self._watch = Watch(self.level, state, self._partner)
            _warm_up(self._job, self._watch)
        else:
            frames = self._watch.update(state, self._twin.expected if self._twin else None)
        watch, senses = self._watch, self._watch.senses
        if self._twin and not self._twin.is_in_step:
            self._twin = None
            self.note("the partner has a plan of its own")
        if self._twin:
            move = MOVES[me].index(self._twin.step(state, senses)[me])
            if reason := self._twin.team.replan_reason:
                self.ask_for_plan(f"{reason}; {remarks.IN_STEP}")
        else:
            left = uncaught(self.route.diamonds, state)
            patience = self.parameters.patience_seconds * FRAMES_PER_SECOND
            now = Now(senses.disc, senses.box, left, frames, self.parameters.effort, patience)
            self._scene = self._scene or Scene(now, watch, is_stale=self.route.teamwork is not None)
            move = self._job.step(now, watch)
            if self._job.request != self._said[0] and state.frame >= self._said[1] + _READING:
                self._said = self._job.request, state.frame
            self.replan_reason = self._scene.reason_to_plan(now, watch, self._job)
        getattr(senses, me).sent(move)
        return MOVES[me][move]

    def insight(self) -> Insight:
        if self._twin:
            return self._twin.team.insight()
        request, markers = self._said[0], []
        if request and request.mark:
            markers.append(Marker("request", "dots", [request.mark], "#e8590c", 9, [request.words]))
        return Insight(detail={"phase": self._job.name}, markers=markers, request=request)


def _job_for(share: Share, level: Level, me: Character) -> "Job":
    from geofriends.nodes.agents.racer.partner.jobs import Job
    from geofriends.nodes.agents.racer.partner.lifter import Lifter
    from geofriends.nodes.agents.racer.partner.rider import Rider
    from geofriends.nodes.agents.racer.partner.steps import Boosting

    if isinstance(share.meeting, Lift):
        return (Rider if me == "circle" else Lifter)(share, share.meeting, level)
    return Boosting(share, share.meeting, level, me) if share.meeting else Job(share, level, me)


def _warm_up(job: "Job", watch: "Watch") -> None:
    """Loads the compiled code on the first frame, for which the clock waits."""
    from geofriends.nodes.agents.racer.partner import hops
    from geofriends.nodes.agents.racer.team import phases

    phases.warm_up()
    hops.warm_up(job.stage, job.errand.circle, watch.senses.disc, watch.senses.box)
