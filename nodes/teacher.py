"""Lets any planner advise a learner in an environment, or play beside one."""

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from geofriends.msgs import topics
from geofriends.msgs.game import MOVES, Action, Character, Level, Move, Role, State, characters_of
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.agents.registry import Registry
from geofriends.nodes.runtime.local import LocalGraph

if TYPE_CHECKING:
    from geofriends.sim.env.environment import Environment


class Agent:
    """A planner node and a controller node in this process, which are shown one game's states."""

    def __init__(self, planner: str, role: Role) -> None:
        Registry([planner]).resolve(planner, role)  # refuses a wrong name now
        self._planner, self._role = planner, role
        self._level: Level | None = None
        self._frame = 0
        self._moves: dict[Character, Move] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy plans afresh."""
        return Agent, (self._planner, self._role)

    def moves(self, level: Level, state: State) -> dict[Character, Move]:
        """It plans afresh unless this state follows the last, in the very same level."""
        if level is not self._level or state.frame != self._frame + 1:
            self._begin(level)
        self._frame = state.frame
        self._graph.publish(topics.STATE, replace(state))
        self._graph.run()
        return dict(self._moves)

    def _begin(self, level: Level) -> None:
        specs = [NodeSpec(kind, self._role, planners=(self._planner,)) for kind in ("planner", "controller")]
        self._level, self._graph = level, LocalGraph(specs)
        for who in characters_of(self._role):
            self._moves[who] = "none"

            def keep(action: Action, who: Character = who) -> None:
                self._moves[who] = action.move

            self._graph.listen(topics.ACTION.under(who), keep)
        self._graph.publish(topics.LEVEL, replace(level))
        self._graph.run()


class Teacher:
    """Says what a planner would do in an environment now, whatever has been played so far."""

    def __init__(self, env: Any, planner: str = "racer") -> None:
        """`planner` is as for `--planner`."""
        self._env: Environment = env.unwrapped
        if not hasattr(self._env, "last_states"):
            raise ValueError("a teacher needs one of geofriends' single environments, not a vector of them")
        self._agent = Agent(planner, self._env.character)
        self._seen: State | None = None

    def action(self) -> Any:
        """In the form that the environment's `step` takes."""
        env = self._env
        states = env.last_states()
        if states[-1] is not self._seen:
            for self._seen in states:
                self._moves = self._agent.moves(env.conditions, self._seen)
        return env.as_action({who: MOVES[who].index(move) for who, move in self._moves.items()})
