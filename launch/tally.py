"""The summary that a run leaves."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from geofriends.msgs.agent import Plan
from geofriends.msgs.game import CHARACTERS, Character, Result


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


class Tally:
    """Adds up an episode's plans until its result comes."""

    def __init__(self, characters: Sequence[Character], realtime: bool = False) -> None:
        self._characters, self._realtime = characters, realtime
        self._plans: list[tuple[Character, Plan]] = []

    def add_plan(self, character: Character, plan: Plan) -> None:
        self._plans.append((character, replace(plan, route=None)))  # a route can be megabytes

    def summary(self, result: Result) -> Summary:
        plans = [(who, plan) for who, plan in self._plans if plan.episode == result.episode]
        # The last planner that made a plan, or failing that the first that tried.
        names = {who: plan.planner for who, plan in reversed(plans)}
        names |= {who: plan.planner for who, plan in plans if not plan.failure}
        held = 0.0 if self._realtime else sum(plan.wall_seconds for _, plan in plans if plan.frame > 0)
        return Summary(
            world=result.world,
            level=result.level,
            character=self._characters[0] if len(self._characters) == 1 else "both",
            planner="+".join(dict.fromkeys(names[who] for who in CHARACTERS if who in names)),
            seed=result.seed,
            completed=result.completed,
            diamonds=result.diamonds,
            total_diamonds=result.total_diamonds,
            seconds=result.seconds,
            time_limit=result.time_limit,
            frames=result.frame,
            score=round(result.score, 2),
            plan_seconds=round(sum(plan.wall_seconds for _, plan in plans), 4),
            play_seconds=round(max(0.0, result.wall_seconds - held), 4),
        )
