"""The planner node: answers the controller's requests with whichever planner is chosen."""

import time
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from geofriends.msgs import topics
from geofriends.msgs.agent import Failure, Marker, Markers, Offer, Plan, Replan, Route
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Level, State
from geofriends.msgs.graph import NodeSpec, Request
from geofriends.msgs.message import Event
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.registry import DEFAULT_PLANNER, Registry, describe
from geofriends.nodes.node import LATER, Node, character_of, sender_of
from geofriends.nodes.parameters import Parameters, is_finite
from geofriends.nodes.watchdog import Hang, call_with_timeout
from geofriends.sim.rules import start_state


class Settings(Struct):
    planner: Annotated[str, Meta(description="The planner that plays; set it to swap")]
    timeout: Annotated[float, Meta(gt=0, description="Seconds after which planning counts as a hang")] = 30.0


class PlannerFault(UserError):
    """A planner raised, hung or returned nonsense."""


class PlannerNode(Node):
    """A change of parameters is on trial until it has made a plan: if it cannot, the old ones stay."""

    def __init__(self, spec: NodeSpec) -> None:
        self._character = who = character_of(spec)
        self._registry = Registry(spec.planners)
        first = spec.planners[0] if spec.planners else DEFAULT_PLANNER[who]
        planners = {name: kind() for name, kind in self._registry.planners.items() if who in kind.characters}
        super().__init__(spec, {"": Settings(first), **planners})
        self.parameters = self._resolved(self.parameters)

        self._offers = self.advertise(topics.OFFER.under(who))
        self._plans = self.advertise(topics.PLAN.under(who))
        self._markers = self.advertise(topics.MARKERS.under(who))
        self.subscriptions[topics.LEVEL] = self._on_level
        self.subscriptions[topics.REPLAN.under(who)] = self._on_replan
        self.services["list_planners"] = self.list_planners
        self._level: Level | None = None
        self._early: Replan | None = None  # a request that overtook its level
        self._controller: str | None = None
        self._trial: tuple[Request, Parameters] | None = None

    def start(self) -> None:
        self._offer(self.parameters)

    def list_planners(self) -> list[str]:
        """The names that `planner` can be set to."""
        return [name for name in self.parameters.groups if name]

    def waiting_for(self) -> str | None:
        if self._level is None:
            return "/simulator (a level on /level)"
        who = self._character
        return f"/{who}/controller (a request on /{who}/replan)" if self._controller is None else None

    def reconfigure(self, parameters: Parameters) -> Any:
        if self._trial:
            raise UserError("another change is still being tried")
        parameters = self._resolved(parameters)
        playing = ("", parameters.groups[""].planner)
        settings = msgspec.structs.replace(parameters.groups[""], timeout=self.parameters.groups[""].timeout)
        same_plan = [settings, parameters.groups[playing[1]]] == [self.parameters.groups[g] for g in playing]
        if not same_plan:
            self._offer(parameters)
        if same_plan or self._controller is None:
            self.parameters = parameters
            return None
        self._trial = self.request, parameters
        return LATER

    def on_event(self, event: Event) -> None:
        if event.kind == "left" and event.value == self._controller:
            self._controller = None
            self._end_trial()

    def plan(self, problem: Problem, parameters: Parameters) -> Plan:
        settings: Settings = parameters.groups[""]
        name, started = settings.planner, time.perf_counter()
        try:
            answer = call_with_timeout(lambda: parameters.groups[name].plan(problem), settings.timeout)
        except Hang:
            raise PlannerFault(f"{name} hung: no plan within the timeout of {settings.timeout:g} s") from None
        except UserError as error:
            raise PlannerFault(f"{name}: {error}") from None
        except Exception as error:
            raise PlannerFault(f"{name} raised {describe(error)}") from error
        plan = self._answer(problem.state, name)
        plan.wall_seconds = time.perf_counter() - started
        try:
            problem.markers = msgspec.convert(_plain(problem.markers), list[Marker])
            if isinstance(answer, Failure):
                plan.failure = msgspec.convert(_plain(answer), Failure)
            else:
                plan.route = self._checked(answer)
        except (TypeError, ValueError) as error:
            raise PlannerFault(f"{name} returned nonsense: {error}") from None
        return plan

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
        if getattr(state, self._character) is None or len(state.caught) != len(level.diamonds):
            self.log.warning("dropped a request whose state does not fit the level's %s", self._character)
            return

        parameters = self._trial[1] if self._trial else self.parameters
        name = parameters.groups[""].planner
        problem = Problem(level, state, self._character, seed=level.seed + (state.frame << 32))
        if not problem.diamonds:
            self.port.publish(self._plans, self._answer(state, name, Failure("done", "no diamond is left")))
            self._end_trial()
            return
        try:
            plan = self.plan(problem, parameters)
            failure = plan.failure
            refusal = f"{name} found no plan: {failure.name}: {failure.detail}" if failure else None
        except PlannerFault as fault:
            if not self._trial:
                raise
            plan, refusal = self._answer(state, name, Failure("fault", str(fault))), str(fault)
        if not (self._trial and refusal):
            picture = Markers(episode=state.episode, frame=state.frame, planner=name, markers=problem.markers)
            self.port.publish(self._markers, picture)
        self.port.publish(self._plans, plan)
        self._end_trial(refusal)

    def _end_trial(self, refusal: str | None = None) -> None:
        if self._trial:
            (request, parameters), self._trial = self._trial, None
            if refusal:
                self.reply(request, error=f"{refusal}; {self.parameters.groups[''].planner} plays on")
            else:
                self.parameters = parameters
                self.reply(request)

    def _offer(self, parameters: Parameters) -> None:
        self.port.publish(self._offers, Offer(planner=parameters.groups[""].planner))

    def _resolved(self, parameters: Parameters) -> Parameters:
        name = self._registry.resolve(parameters.groups[""].planner, self._character)
        return parameters.changed({"planner": name})

    def _answer(self, state: State, name: str, failure: Failure | None = None) -> Plan:
        body = state.body(self._character)
        return Plan(
            episode=state.episode, frame=state.frame, planner=name, failure=failure, start=(body.x, body.y)
        )

    def _checked(self, route: object) -> dict[str, Any]:
        if not isinstance(route, Route):
            raise TypeError(f"expected a plan or a Failure, got {type(route).__name__}")
        if route.__struct_config__.tag not in self._registry.followers:
            raise TypeError(f"no follower plays a {type(route).__name__}; set the planner's `follower`")
        plain: dict[str, Any] = _plain(msgspec.convert(_plain(route), type(route)))
        return plain


def _plain(value: object) -> Any:
    """As built-in types, with numpy's numbers converted."""

    def from_numpy(unknown: Any) -> Any:
        if not hasattr(unknown, "tolist"):
            raise TypeError(f"a {type(unknown).__name__} cannot be sent")
        return unknown.tolist()

    plain = msgspec.to_builtins(value, builtin_types=(bytes,), enc_hook=from_numpy)
    if not is_finite(plain):
        raise ValueError("a number in it is not finite")
    return plain
