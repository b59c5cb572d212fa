"""The interface of a planner."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import Struct

from geofriends.msgs.agent import Failure, Marker, Route
from geofriends.msgs.game import CHARACTERS, Circle, Engine, Level, Obstacle, Point, Rectangle, Role, State
from geofriends.nodes.agents.follower import Follower, Playing

if TYPE_CHECKING:
    from geofriends.sim.game import Game


@dataclass
class Problem(Playing):
    """What to plan for. The character may be moving, morphed or in the air.

    Draw all randomness from `seed`, and append to `markers` whatever viewers should show.
    """

    level: Level
    state: State
    role: Role
    seed: int = 0
    markers: list[Marker] = field(default_factory=list)
    reason: str = ""  # why the controller asks, such as what its follower gave `ask_for_plan`

    @property
    def body(self) -> Circle | Rectangle:
        return self.state.body(self.character)

    @property
    def diamonds(self) -> dict[int, Point]:
        """Those still to catch, by their index in the level."""
        return {i: point for i, point in enumerate(self.level.diamonds) if not self.state.caught[i]}

    @property
    def obstacles(self) -> list[Obstacle]:
        """Those that block this character."""
        return self.level.obstacles_for(self.character)

    def game(self, physics: Engine = "pymunk") -> "Game":
        """A game of the planner's own at `state`, to try moves in. Each call gives a new one."""
        return self._forward_model.at(self.state, physics=physics)


class Planner(Struct):
    """A subclass's fields are its parameters: give each a type and a default."""

    name: ClassVar[str] = ""  # by default, the class's name in lower case
    characters: ClassVar[tuple[Role, ...]] = CHARACTERS  # whom it can play; "both" means as a team
    # One class, or one for each role. By default, the plan type's bundled one.
    follower: ClassVar[type[Follower[Any, Any]] | dict[Role, type[Follower[Any, Any]]] | None] = None
    other_followers: ClassVar[tuple[type[Follower[Any, Any]], ...]] = ()  # for its other types of plan
    data_files: ClassVar[tuple[str, ...]] = ()  # what it reads, such as weights; relative to its own file

    def plan(self, problem: Problem) -> Route | Failure:
        raise NotImplementedError(f"{type(self).__name__} has no plan method")
