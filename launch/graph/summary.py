"""The summary that a run leaves."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from geofriends.msgs import topics
from geofriends.msgs.agent import Plan
from geofriends.msgs.game import (
    CHARACTERS,
    GAMES,
    KEYBOARD,
    ROLES,
    Character,
    GameName,
    Result,
    Role,
    characters_of,
    role_of,
)
from geofriends.msgs.graph import NodeSpec
from geofriends.msgs.roster import remapping


class Summary(Struct):
    """What `--json` prints. `plan_seconds` and `play_seconds` are wall time."""

    world: str
    level: int
    character: str
    planner: str
    seed: int
    completed: bool
    diamonds: int
    total_diamonds: int
    seconds: float
    time_limit: float
    frames: int
    score: float
    plan_seconds: float
    play_seconds: float
    game: GameName

    def sentence(self) -> str:
        outcome = (
            f"completed in {self.seconds:g} s" if self.completed else f"out of time at {self.seconds:g} s"
        )
        player = f"{self.character} with {self.planner}" if self.planner else self.character
        where = "" if self.game == "simulator" else f", in {GAMES[self.game]}"
        planning = (
            f" (planning took {self.plan_seconds:.2f} s)"
            if set(self.planner.split("+")) != {KEYBOARD}
            else ""
        )
        return (
            f"{self.world}, level {self.level}, {player}{where}: {outcome}, "
            f"{self.diamonds} of {self.total_diamonds} diamonds, score {self.score:.0f}{planning}"
        )


class Summariser:
    """Adds up an episode's plans until its result comes."""

    def __init__(
        self, nodes: Sequence[NodeSpec], characters: Sequence[Character] = (), realtime: bool = False
    ) -> None:
        """`characters` are those that the simulator waits for, if the nodes do not say."""
        agents = {spec.character: spec for spec in nodes if spec.character and spec.kind == "planner"}
        names = {
            old: new for spec in nodes if spec.kind != "controller" for old, new in remapping(spec).items()
        }
        usual = {topics.PLAN.under(role).name: role for role in ROLES}
        self._agents = {names.get(name, name): role for name, role in usual.items()}
        self.result_topic = topics.typed_topic(names.get(topics.RESULT.name, topics.RESULT.name), Result)
        self.plan_topics = [topics.typed_topic(name, Plan) for name in self._agents]
        played = characters or {who for role in agents for who in characters_of(role)}
        self._role, self._realtime = role_of(played or CHARACTERS), realtime
        self._plans: list[tuple[Role, Plan]] = []

    def add_plan(self, topic: str, plan: Plan) -> None:
        self._plans.append((self._agents[topic], replace(plan, route=None)))  # a route can be megabytes

    def summary(self, result: Result) -> Summary:
        plans = [(who, plan) for who, plan in self._plans if plan.episode == result.episode]
        # The last planner that made a plan, or failing that the first that tried.
        names = {who: plan.planner for who, plan in reversed(plans)}
        names |= {who: plan.planner for who, plan in plans if not plan.failure}
        for character in result.teleop_frames:
            role: Role = "both" if "both" in names else character
            by_hand = all(result.teleop_frames.get(who) == result.frame for who in characters_of(role))
            planner = names.get(role, "").removesuffix(f" and {KEYBOARD}")
            names[role] = KEYBOARD if by_hand or planner in ("", KEYBOARD) else f"{planner} and {KEYBOARD}"
        held = 0.0 if self._realtime else sum(plan.wall_seconds for _, plan in plans if plan.frame > 0)
        return Summary(
            world=result.world,
            level=result.level,
            character=self._role,
            planner="+".join(names[who] for who in ROLES if who in names),
            seed=result.seed,
            completed=result.completed,
            diamonds=result.diamonds,
            total_diamonds=result.total_diamonds,
            seconds=result.seconds,
            time_limit=result.time_limit,
            frames=result.frame,
            score=result.score,
            plan_seconds=round(sum(plan.wall_seconds for _, plan in plans), 4),
            play_seconds=round(max(0.0, result.wall_seconds - held), 4),
            game=result.game,
        )
