"""Messages to and from the simulator. Units are pixels and seconds; y points down."""

from collections.abc import Collection
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import replace

from geofriends.msgs.message import Message

Character = Literal["circle", "rectangle"]
Color = Literal["black", "yellow", "green"]
Role = Literal[Character, "both"]  # whom an agent plays; it is also the namespace of its nodes and topics
GameName = Literal["simulator", "compiled", "official"]
GAMES = {"simulator": "the simulator", "compiled": "the compiled simulator", "official": "the official game"}
Engine = Literal["pymunk", "compiled"]  # the simulator's physics
CircleMove = Literal["none", "roll_left", "roll_right", "jump", "grow"]
RectangleMove = Literal["none", "move_left", "move_right", "morph_up", "morph_down"]
Move = Literal[CircleMove, RectangleMove]
Finite = Annotated[float, Meta(ge=-1e9, le=1e9)]
Size = Annotated[float, Meta(gt=0, le=1e9)]
Extent = Annotated[float, Meta(ge=0, le=1e9)]
Point = tuple[Finite, Finite]

CHARACTERS: tuple[Character, ...] = get_args(Character)
ROLES: tuple[Role, ...] = get_args(Role)
MOVES: dict[Character, tuple[Move, ...]] = {
    "circle": get_args(CircleMove),
    "rectangle": get_args(RectangleMove),
}
KEYBOARD = "keyboard"  # in the place of a planner's name, it means that a person plays
_NARROWEST: dict[Character, float] = {"circle": 79.8, "rectangle": 50.0}  # px across, in the official game


def characters_of(role: Role) -> tuple[Character, ...]:
    return CHARACTERS if role == "both" else (role,)


def partner_of(character: Character) -> Character:
    return "rectangle" if character == "circle" else "circle"


def role_of(characters: Collection[Character]) -> Role:
    return "both" if len(characters) > 1 else next(iter(characters))


class Obstacle(Struct, frozen=True):
    """A box by its top left corner. `color` is as drawn: a character passes through its own colour."""

    x: Finite
    y: Finite
    width: Extent
    height: Extent
    color: Color = "black"

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def blocks(self, character: Character) -> bool:
        return self.color != ("yellow" if character == "circle" else "green")

    def thickened(self, least: float = 1.0) -> "Obstacle":
        """Itself, unless it is a line: that gets this thickness, about its middle."""
        if self.width and self.height:
            return self
        width, height = self.width or least, self.height or least
        x, y = self.x - (width - self.width) / 2, self.y - (height - self.height) / 2
        return Obstacle(x, y, width, height, self.color)

    def solids(self, character: Character) -> list["Obstacle"]:
        """In the official game a line is solid only at its ends and quarters, which a character may pass."""
        if (self.width and self.height) or (self.width + self.height) / 4 <= _NARROWEST[character]:
            return [self.thickened()]
        # The end posts lie just beyond the line, so that one at the foot of a wall is in the floor.
        dx, dy = (length and (length + 1) / 4 for length in (self.width, self.height))
        x, y = self.x - (1 if dx else 0.5), self.y - (1 if dy else 0.5)
        return [Obstacle(x + n * dx, y + n * dy, 1.0, 1.0, self.color) for n in range(5)]


class Level(Message, kw_only=True):
    """A level as it starts, and the conditions that it is played under. Publishing one begins an episode."""

    world: str = ""
    number: int = 1
    description: str = ""
    starts: dict[Character, Point]
    diamonds: tuple[Point, ...]
    obstacles: tuple[Obstacle, ...] = ()
    time_limit: float
    timed: bool = True  # if not, the file has no limit, and `time_limit` only ends a run that would never end
    seed: int = 0
    game: GameName = "simulator"
    action_delay: int = 0  # frames by which each move is late
    sense_rotation: bool = False  # whether agents are given angle and spin

    def sensed(self, state: "State", own: Collection[Character] = ()) -> "State":
        """What an agent is given of a state. It is told the moves of its `own` characters alone."""
        moves = {who: move for who, move in state.moves.items() if who in own}
        if self.sense_rotation:
            return replace(state, moves=moves)
        circle = state.circle and replace(state.circle, angle=0.0, spin=0.0)
        rectangle = state.rectangle and replace(state.rectangle, angle=0.0, spin=0.0)
        return replace(state, circle=circle, rectangle=rectangle, moves=moves)

    def obstacles_for(self, character: Character) -> list[Obstacle]:
        """The boxes that block it. Each has some thickness."""
        return [solid for box in self.obstacles if box.blocks(character) for solid in box.solids(character)]


class Body(Struct, gc=False, forbid_unknown_fields=True):
    """`angle` and `spin` are for viewers: the official game's agents sense neither."""

    x: Finite
    y: Finite
    vx: Finite = 0.0
    vy: Finite = 0.0
    angle: Finite = 0.0
    spin: Finite = 0.0


class Circle(Body, gc=False):
    radius: Size = 40.0


class Rectangle(Body, gc=False):
    """`width` and `height` are the body's own: they do not swap when it falls on its side."""

    width: Size = 100.0
    height: Size = 100.0


class State(Message, kw_only=True):
    """The game after a frame's physics. `caught` has one entry for each of the level's diamonds.

    `moves` are those that the game really took on the state before, whoever made them. An entry's game
    does not say.
    """

    seconds: float = 0.0
    circle: Circle | None = None
    rectangle: Rectangle | None = None
    caught: tuple[bool, ...] = ()
    over: bool = False
    moves: dict[Character, Move] = {}

    def has(self, role: Role) -> bool:
        return all(getattr(self, who) for who in characters_of(role))

    def body(self, character: Character) -> Circle | Rectangle:
        body = self.circle if character == "circle" else self.rectangle
        if body is None:
            raise LookupError(f"the state has no {character}")
        return body


class Action(Message, kw_only=True):
    """The move chosen on the state of `frame`. It acts in the next frame, plus the level's `action_delay`."""

    move: Move


class Teleop(Message, kw_only=True):
    """A person's move. It overrides the controller until the next one; no move hands control back."""

    move: Move | None = None


class Clock(Message, kw_only=True):
    """Simulated time, four times a game second, and whenever `paused` or `teleop` changes."""

    seconds: float
    diamonds: int
    score: float
    paused: bool
    teleop: dict[Character, Move] = {}  # the moves that people hold, which replace actions from `frame` on


class Result(Message, kw_only=True):
    """How the episode ended. `wall_seconds` runs from its first frame to its last."""

    world: str
    level: int
    seed: int
    completed: bool
    diamonds: int
    total_diamonds: int
    seconds: float
    time_limit: float
    score: float
    game: GameName = "simulator"
    wall_seconds: float = 0.0
    teleop_frames: dict[Character, int] = {}  # on how many frames a person moved each character
