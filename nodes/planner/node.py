"""Connects a `Setup` to the topics."""

from dataclasses import replace
from typing import Any

from geofriends.msgs import topics
from geofriends.msgs.agent import Failure, Markers, Offer, Plan, Replan
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Level
from geofriends.msgs.graph import NodeSpec, Request
from geofriends.msgs.message import Event
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.registry import Registry, first_planner
from geofriends.nodes.planner.setup import PlannerFault, Settings, Setup
from geofriends.nodes.runtime.node import LATER, Node, role_in, sender_of
from geofriends.sim.rules import start_state

_DONE = Failure("done", "no diamond is left")


class PlannerNode(Node):
    """A change of parameters is on trial until it has made a plan: if it cannot, the old ones stay."""

    def __init__(self, spec: NodeSpec) -> None:
        self._role = role = role_in(spec)
        registry = Registry(spec.planners, role=role)
        planners = {name: kind() for name, kind in registry.planners.items() if role in kind.characters}
        super().__init__(spec, {"": Settings(first_planner(spec.planners, role)), **planners})
        self._adopt(Setup(role, self.parameters, registry).changed({}))

        self._offers = self.advertise(topics.OFFER.under(role))
        self._plans = self.advertise(topics.PLAN.under(role))
        self._markers = self.advertise(topics.MARKERS.under(role))
        self.subscriptions[topics.LEVEL] = self._on_level
        self.subscriptions[topics.REPLAN.under(role)] = self._on_replan
        self.services["list_planners"] = self.list_planners
        self._level: Level | None = None
        self._early: Replan | None = None  # a request that overtook its level
        self._controller: str | None = None
        self._has_planned = False
        self._trial: tuple[Request, Setup] | None = None

    def start(self) -> None:
        self.port.publish(self._offers, Offer())

    def list_planners(self) -> list[str]:
        """The names that `planner` can be set to."""
        return [name for name in self.parameters.groups if name]

    def set_parameters_atomically(self, values: dict[str, Any]) -> Any:
        """Changes all of the parameters, or none. Setting `planner` reads that planner's code again."""
        if self._trial:
            raise UserError("another change is still being tried")
        setup = self._setup.changed(values)
        if any(self.parameters.full_names(name) == ["planner"] for name in values):
            try:
                setup = setup.refreshed()
            except UserError as error:
                raise UserError(f"{error}; {self._setup.name} plays on") from None
        if setup.revision != self._setup.revision or setup.planner != self._setup.planner:
            self.port.publish(self._offers, Offer())
            if self._controller:
                self._trial = self.request, setup
                return LATER
        self._adopt(setup)
        return None

    def waiting_for(self) -> str | None:
        if self._level is None:
            return "/simulator (a level on /level)"
        return None if self._controller else f"/{self._role}/controller (a request on /{self._role}/replan)"

    def on_event(self, event: Event) -> None:
        if event.kind == "left" and event.value == self._controller:
            self._controller = None
            self._end_trial()
        elif event.kind == "left" and self._level and event.value == sender_of(self._level):
            self._level = None

    def _on_level(self, level: Level) -> None:
        self._level, early, self._early = level, self._early, None
        if early:
            self._on_replan(early)

    def _on_replan(self, request: Replan) -> None:
        self._controller, level = sender_of(request), self._level
        if level is None or request.episode not in (0, level.episode):
            self._early = request
            return
        state = request.state or start_state(level)
        if not state.has(self._role) or len(state.caught) != len(level.diamonds):
            self.log.warning("dropped a request whose state does not fit the level")
            return
        seed = level.seed + (state.frame << 32)
        problem = Problem(level, level.sensed(state), self._role, seed, reason=request.reason)
        if self._trial:
            self._try(problem, self._trial[1])
        elif problem.diamonds:
            is_swap = state.frame > 0 and not self._has_planned  # the node was started in mid-level
            self._publish(problem, self._setup.plan(problem, rehearse=is_swap))
        else:
            self.port.publish(self._plans, self._setup.no_plan(problem, _DONE))

    def _try(self, problem: Problem, setup: Setup) -> None:
        tried = problem if problem.diamonds else replace(problem, state=start_state(problem.level))
        try:
            plan = setup.plan(tried, rehearse=True)
            refusal = f"{setup.name} found no plan: {plan.failure}" if plan.failure else None
        except PlannerFault as fault:
            plan, refusal = setup.no_plan(problem, Failure("fault", str(fault))), str(fault)
        if refusal or not problem.diamonds:
            self.port.publish(self._plans, setup.no_plan(problem, plan.failure or _DONE))
        else:
            self._publish(problem, plan)
        self._end_trial(refusal)

    def _publish(self, problem: Problem, plan: Plan) -> None:
        self._has_planned = True
        picture = Markers(
            episode=plan.episode, frame=plan.frame, planner=plan.planner, markers=problem.markers
        )
        self.port.publish(self._markers, picture)
        self.port.publish(self._plans, plan)

    def _end_trial(self, refusal: str | None = None) -> None:
        if self._trial:
            (request, setup), self._trial = self._trial, None
            if not refusal:
                self._adopt(setup)
            self.reply(request, error=refusal and f"{refusal}; {self._setup.name} plays on")

    def _adopt(self, setup: Setup) -> None:
        self._setup, self.parameters = setup, setup.parameters
