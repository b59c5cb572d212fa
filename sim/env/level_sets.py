"""The levels that an environment draws from."""

import copy
import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Self

from geofriends.msgs.game import Level, Role, characters_of
from geofriends.sim.levels.reading import LevelError, World, load_world

Worlds = str | Path | World | Level | Iterable[str | Path | World | Level]
Levels = int | Level | Iterable[int | Level]


class LevelSet:
    """It never changes, so the copies of an environment share it."""

    def __init__(self, worlds: Worlds | None, levels: Levels | None, role: Role) -> None:
        """A level's number means that level of each world. Levels that are all objects need no world."""
        self._characters = characters = characters_of(role)
        named = [] if levels is None else _listed(levels, "level")
        if worlds is None:
            worlds = named if named and all(isinstance(each, Level) for each in named) else role
        sources = [self._source(each) for each in _listed(worlds, "world")]
        self._sources, self.drawn = sources, list[Level]()
        if levels is None:
            self.drawn = [level for source in sources for level in self._all_of(source)]
        for wanted in named:
            self.drawn += [self._checked(wanted)] if isinstance(wanted, Level) else self._numbered(wanted)
        others = (
            each for source in sources if isinstance(source, World) for each in source.playable(*characters)
        )
        self.known = [*self.drawn, *others]  # those that `choose` can give by number

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def choose(self, wanted: int | Level) -> Level:
        if isinstance(wanted, Level):
            return self._checked(wanted)
        is_number = not isinstance(wanted, bool | float)
        found = [each for each in self.drawn if is_number and each.number == wanted] or self._numbered(wanted)
        if any(each != found[0] for each in found):
            raise LevelError(f"several levels have the number {wanted}; pass the Level itself")
        return found[0]

    def _source(self, world: Any) -> World | Level:
        if isinstance(world, str | PathLike):
            return load_world(Path(world) if isinstance(world, PathLike) else world)
        if isinstance(world, World | Level):
            return self._checked(world) if isinstance(world, Level) else world
        raise LevelError(f"a world is a file, a bundled world's name, a World or a Level, not {world!r}")

    def _checked(self, level: Level) -> Level:
        name = f"{level.world or 'a Level'}, level {level.number}"
        for character in self._characters:
            if character not in level.starts:
                raise LevelError(f"{name}: it has no {character}")
        if not level.time_limit > 0:
            raise LevelError(f"{name}: its time limit is {level.time_limit:g} s; it must be above 0")
        return copy.copy(level)

    def _numbered(self, number: int) -> list[Level]:
        worlds = [each for each in self._sources if isinstance(each, World)]
        found = [world.level(number, *self._characters) for world in worlds]
        found += [each for each in self._sources if isinstance(each, Level) and each.number == number]
        if not found:
            raise LevelError(f"no level has the number {number!r}")
        return found

    def _all_of(self, source: World | Level) -> list[Level]:
        if isinstance(source, Level):
            return [source]
        if not (playable := source.playable(*self._characters)):
            nothing = f"{source.source}: no level that the {' and the '.join(self._characters)} can play"
            raise LevelError(next(iter(source.refusals()), nothing))
        for refusal in source.refusals():
            warnings.warn(f"left out {refusal}", stacklevel=2)
        return playable


def _listed(given: Any, name: str) -> list[Any]:
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not listed:
        raise LevelError(f"the list of {name}s is empty")
    return listed
