"""The interface of a follower: the part of the controller that plays one type of plan."""

from collections import deque
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from msgspec import Struct

from geofriends.msgs.agent import Insight, Route
from geofriends.msgs.game import Character, Engine, Level, Move, Role, State, characters_of
from geofriends.nodes.agents.history import History

if TYPE_CHECKING:
    from geofriends.nodes.agents.forward import ForwardModel
    from geofriends.sim.game import Game

R = TypeVar("R", bound=Route)
P = TypeVar("P", bound=Struct)


class NoParameters(Struct):
    pass


class Playing:
    """Whom an agent plays, and where."""

    level: Level
    role: Role

    @property
    def characters(self) -> tuple[Character, ...]:
        return characters_of(self.role)

    @cached_property
    def character(self) -> Character:
        if self.role == "both":
            raise AttributeError("a team has no one character; use `characters`, and `state.body(character)`")
        return self.role

    @cached_property
    def _forward_model(self) -> "ForwardModel":
        from geofriends.nodes.agents.forward import ForwardModel  # few agents need the physics

        return ForwardModel(self.level)


class Follower(Playing, Generic[R, P]):
    """Made anew for each plan. `parameters` may be replaced between any two steps."""

    name: ClassVar[str]  # the prefix of its parameters; by default, the class's name in lower case
    route_type: ClassVar[type[Route]]
    parameter_type: ClassVar[type[Struct]] = NoParameters
    # A plan is stale if, by the time it arrives, the character is further than this from its start.
    start_tolerance: ClassVar[float] = 30.0
    data_files: ClassVar[tuple[str, ...]] = ()  # what it reads, if it is named by `--follower`

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = getattr(cls, "name", cls.__name__.lower())

    def __init__(self, route: R, level: Level, role: Role, parameters: P) -> None:
        self.route, self.level, self.role, self.parameters = route, level, role, parameters
        self.replan_reason: str | None = None
        self.notes: list[str] = []
        self.late_moves: deque[dict[Character, Move]] = deque(maxlen=level.action_delay)  # yet to act
        self._history = History(level.action_delay)

    def step(self, state: State) -> Move | dict[Character, Move]:
        """The move, or a team's moves by character. It is called once a frame, even after `ask_for_plan`.

        `state.moves` says what the game took for its last move, which a person may have made in its place.
        """
        raise NotImplementedError(f"{type(self).__name__} has no step method")

    def take_over_from(self, earlier: "Follower[Any, Any]") -> None:
        """Keeps what it needs of the follower that played until now, which may be of any class."""

    def insight(self) -> Insight:
        """The last step's inside, for the status topic. It must change nothing."""
        return Insight()

    def game(self, state: State, physics: Engine = "pymunk") -> "Game":
        """A game of its own at this state, in which its `late_moves` are still to act."""
        inherited = list(self._history.late_moves)[: -len(self.late_moves) or None]  # an earlier follower's
        return self._forward_model.after(self._history, state, [*inherited, *self.late_moves], physics)

    def ask_for_plan(self, reason: str) -> None:
        """Has the controller ask for a new plan, and go on asking, ever more slowly, until it gets one."""
        self.replan_reason = str(reason)

    def note(self, text: str) -> None:
        """Adds a remark to this frame's status. The viewer marks one that begins with `correction`."""
        self.notes.append(text)
