"""The simulator's parameters, which a launch reads without loading the physics."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from geofriends.msgs.game import Character, Engine, GameName, Level
from geofriends.sim import load_world, rules
from geofriends.sim.levels.writing import world_xml


class Settings(Struct):
    world: Annotated[str, Meta(description="A level file, or a bundled world")] = "circle"
    level: Annotated[int, Meta(description="The level's number")] = 1
    characters: Annotated[
        tuple[Character, ...], Meta(description="Those with a controller to wait for; by default, all")
    ] = ()
    seed: Annotated[int, Meta(ge=0, lt=2**32, description="Seeds the noise and the planners")] = 0
    speed: Annotated[float, Meta(ge=0.01, description="Game seconds a second, or max")] | Literal["max"] = 1.0
    realtime: Annotated[bool, Meta(description="Never wait for a controller")] = False
    paused: Annotated[bool, Meta(description="Whether the clock is stopped")] = False
    official: Annotated[str, Meta(description="The folder of the official game, which then plays")] = ""
    physics: Annotated[Engine, Meta(description="Our simulator's engine: pymunk or compiled")] = "pymunk"
    noise: Annotated[float, Meta(ge=0, le=10, description="Contact noise; 1 is the official game's")] = 1.0
    friction: Annotated[float, Meta(ge=0, le=10, description="Scales friction")] = 1.0
    force: Annotated[float, Meta(ge=0, le=10, description="Scales the characters' force and torque")] = 1.0
    upside_down_lock: Annotated[bool, Meta(description="Whether an upside-down rectangle cannot morph")] = (
        True
    )
    action_delay: Annotated[int, Meta(ge=0, le=100, description="Frames by which each move is late")] = (
        rules.ACTION_DELAY
    )
    sense_rotation: Annotated[bool, Meta(description="Whether agents are given angle and spin")] = False

    def __post_init__(self) -> None:
        if self.realtime and self.speed == "max":
            raise ValueError("the real-time clock needs a number for its speed, not max")
        if self.official and (self.noise, self.friction, self.force) != (1, 1, 1):
            raise ValueError("noise, friction and force cannot be changed in the official game")
        if self.official and (self.physics != "pymunk" or not self.upside_down_lock):
            raise ValueError("physics and upside_down_lock cannot be changed in the official game")

    @property
    def game(self) -> GameName:
        return "official" if self.official else "compiled" if self.physics == "compiled" else "simulator"

    def load_level(self) -> Level:
        level = load_world(self.world).level(self.level, *self.characters)
        if self.official:
            world_xml([level])  # refuses what the official game cannot load
        return level
