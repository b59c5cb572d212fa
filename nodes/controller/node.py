"""Connects a `Driver` and the `Protocol` to the topics."""

from msgspec.structs import replace

from geofriends.msgs import topics
from geofriends.msgs.agent import PLAN_DROPPED, PLAN_FAILED, Offer, Plan, Replan
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Action, Level, State, characters_of
from geofriends.msgs.graph import NodeSpec
from geofriends.msgs.message import Event
from geofriends.nodes.agents.following import Following
from geofriends.nodes.agents.registry import Registry
from geofriends.nodes.controller.driver import Driver
from geofriends.nodes.controller.protocol import Phase, Protocol
from geofriends.nodes.runtime.node import Node, role_in, sender_of
from geofriends.nodes.runtime.parameters import Parameters


class ControllerNode(Node):
    def __init__(self, spec: NodeSpec) -> None:
        self._role = role = role_in(spec)
        self._registry = Registry(spec.planners, spec.follower, role)
        super().__init__(spec, self._registry.follower_defaults())
        self._actions = {who: self.advertise(topics.ACTION.under(who)) for who in characters_of(role)}
        self._requests = self.advertise(topics.REPLAN.under(role))
        self._statuses = self.advertise(topics.STATUS.under(role))
        self.subscriptions |= {
            topics.LEVEL: self._on_level,
            topics.STATE: self._on_state,
            topics.OFFER.under(role): self._on_offer,
            topics.PLAN.under(role): self._on_plan,
        }
        self._protocol = Protocol()
        self._driver: Driver | None = None
        self._state: State | None = None
        self._due: State | None = None  # the state that still needs its action
        self._arrived: Plan | None = None  # taken into use at the next action
        self._revisions: dict[str, tuple[str, int]] = {}  # by planner: the node and revision of its last plan
        self._complaint = ""  # the last one logged, which is not repeated
        self.refusal = ""  # why a follower last refused a route

    def reconfigure(self, parameters: Parameters) -> None:
        self.parameters = parameters
        if following := self._driver and self._driver.following:
            following.follower.parameters = parameters.groups[following.group]

    def waiting_for(self) -> str | None:
        if self._driver is None or self._state is None:
            return "/simulator (/level and /state)"
        return f"/{self._role}/planner (a plan on /{self._role}/plan)" if self._due else None

    def on_event(self, event: Event) -> None:
        if event.kind == "left":
            self._protocol.node_left(event.value)
            self._act()

    def _on_level(self, level: Level) -> None:
        if self._driver and self._driver.level.episode == level.episode:  # a log that is played again
            self._state = self._due = self._arrived = None
        self._driver, self._complaint = Driver(level, self._role), ""
        self._protocol.begin_episode()
        self._act()

    def _on_state(self, state: State) -> None:
        driver = self._driver
        if not state.has(self._role):
            return
        if driver and state.episode in (0, driver.level.episode) and not driver.fits(state):
            self.log.warning("dropped a state whose `caught` does not fit the level's diamonds")
            return
        if self._due and self._protocol.phase is Phase.HOLDING:
            self._protocol.clock_ran_on()
            self._act()
        self._state, self._due = state, None if state.over else state
        self._act()

    def _on_offer(self, offer: Offer) -> None:
        self._protocol.planner_offered(sender_of(offer))
        if self._driver and self._state and self._driver.fits(self._state):
            self._ask(self._state, "the planner has changed" if self._driver.started else "no plan yet")

    def _on_plan(self, plan: Plan) -> None:
        is_old = self._driver and plan.episode != self._driver.level.episode
        if plan.episode and (is_old or self._protocol.is_superseded(plan.frame)):
            return
        self._protocol.answered()
        if plan.route or not self._arrived:
            self._arrived = plan
        self._act()

    def _ask(self, state: State, reason: str) -> None:
        self._protocol.asked(state)
        bare = replace(state, header=None)
        request = Replan(episode=state.episode, frame=state.frame, reason=reason, state=bare)
        self.port.publish(self._requests, request)

    def _act(self) -> None:
        state, driver = self._due, self._driver
        if not (state and driver and driver.fits(state)) or self._protocol.phase is Phase.HOLDING:
            return
        plan, self._arrived = self._arrived, None
        if plan and plan.episode in (0, driver.level.episode):
            self._take(plan, state, driver)
        self._protocol.saw(state)
        if (reason := driver.wants_plan) and self._protocol.may_ask(state):
            self._ask(state, reason)
        elif driver.started or state.frame > 0:
            self._due, moves = None, driver.moves(state)
            for who, topic in self._actions.items():
                self.port.publish(topic, Action(episode=state.episode, frame=state.frame, move=moves[who]))
            if self.port.wanted(self._statuses):
                self.port.publish(self._statuses, driver.status(state, moves))
            driver.notes.clear()

    def _take(self, plan: Plan, state: State, driver: Driver) -> None:
        try:
            self._follow_edits(plan)
            following = Following(plan, driver.level, self._role, self._registry, self.parameters.groups)
        except UserError as error:
            self._complain(state, f"no plan from {plan.planner or 'the shell'}: {error}")
            self.refusal = str(error) if plan.route else self.refusal
            driver.notes.append(f"{PLAN_FAILED}{error}")
            driver.started = True
            self._protocol.plan_failed()
            return
        if self.spec.follower and following.plugin is not self._registry.own_follower:
            self._complain(state, f"{self.spec.follower} does not play the plans of {plan.planner}")
        if not driver.is_stale(plan, state, following.follower.start_tolerance):
            driver.follow(following)
            self._protocol.plan_taken()
            return
        driver.notes.append(PLAN_DROPPED)
        if self._protocol.phase is not Phase.NO_PLANNER:
            driver.following = None  # stand still, so that the next plan is still good when it comes
            self._protocol.plan_was_stale()

    def _complain(self, state: State, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            self.log.warning("frame %d: %s", state.frame, complaint)

    def _follow_edits(self, plan: Plan) -> None:
        """Reads a planner's code again when its node has, so that the two play the same version."""
        revision = sender_of(plan), plan.revision
        is_known = plan.route and plan.planner in self._registry.plugins
        if is_known and self._revisions.get(plan.planner) != revision:
            registry = self._registry.refreshed(plan.planner)
            self.parameters = self.parameters.with_groups(registry.follower_defaults())
            self._registry, self._revisions[plan.planner] = registry, revision
