"""Levels, physics, score and pictures. Nothing here knows the bus."""

from typing import TYPE_CHECKING, Any

from geofriends.sim.levels.reading import LevelError, World, load_world

if TYPE_CHECKING:
    from geofriends.sim.game import Game

__all__ = ["Game", "LevelError", "World", "load_world"]


def __getattr__(name: str) -> Any:
    # Only the simulator's process should pay for importing pymunk.
    if name == "Game":
        from geofriends.sim.game import Game

        return Game
    raise AttributeError(name)
