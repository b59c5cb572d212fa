"""Reads the official game's level files."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree
from msgspec.structs import replace

from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Character, Level, Obstacle, Point
from geofriends.sim.levels.spelling import check_ignorable, level_number, respelled
from geofriends.sim.levels.starts import free_starts

DEFAULT_TIME_LIMIT = 120.0
MAX_TIME_LIMIT = 86_400
MAX_FILE_BYTES = 4_000_000
MAX_DIAMONDS = 500
MAX_OBSTACLES = 500
MAX_COORDINATE = 100_000

BUNDLED = {path.stem: path for path in sorted((Path(__file__).parent / "worlds").glob("*.xml"))}

START_TAGS: dict[Character, str] = {"circle": "BallStartingPosition", "rectangle": "SquareStartingPosition"}
# The official files name each coloured group after the character that it blocks, not as it is drawn.
GROUP_COLORS: dict[str, Literal["black", "yellow", "green"]] = {
    "BlackObstacles": "black",
    "GreenObstacles": "yellow",
    "YellowObstacles": "green",
}


class LevelError(UserError):
    """A level file, or one level in it, cannot be played."""


@dataclass(frozen=True)
class World:
    """A file of levels. Each is read when asked for, so that a bad one spoils no other."""

    source: str
    root_tag: str
    _elements: dict[int, list[Element]]

    @property
    def name(self) -> str:
        return Path(self.source).stem

    @property
    def numbers(self) -> list[int]:
        return sorted(self._elements)

    def level(self, number: int, *characters: Character) -> Level:
        """Level `number`, which must hold each of `characters`."""
        if isinstance(number, bool) or not isinstance(number, int | Integral):
            raise LevelError(f"{self.source}: a level is chosen by a whole number, not {number!r}")
        try:
            if number not in self._elements:
                raise ValueError(f"no such level; the file has {_listing(self.numbers)}")
            element, *twins = self._elements[number]
            if twins:
                raise ValueError(f"<Level{number}> appears {len(twins) + 1} times")
            level = _read_level(respelled(element), self.name, int(number))
            for character in characters:
                if character not in level.starts:
                    raise ValueError(f"it has no {character}")
        except ValueError as error:
            raise LevelError(f"{self.source}, level {number}: {error}") from None
        return level

    def element(self, number: int) -> Element:
        """A level as it is written."""
        return self._elements[number][0]

    def playable(self, *characters: Character) -> list[Level]:
        """The levels that hold each of `characters`, less those that are refused."""
        return [each for each in self._read_all(*characters) if isinstance(each, Level)]

    def refusals(self) -> list[str]:
        """Each level that nobody can play, with the cause."""
        return [str(each) for each in self._read_all() if isinstance(each, LevelError)]

    def _read_all(self, *characters: Character) -> Iterator[Level | LevelError]:
        for number in self.numbers:
            try:
                yield self.level(number, *characters)
            except LevelError as error:
                yield error


def load_world(world: str | Path) -> World:
    """Opens a level file, or a bundled world by its name."""
    source = str(world)
    try:
        with BUNDLED.get(source, Path(source).expanduser()).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise LevelError(f"{source}: no such file, and no bundled world ({', '.join(BUNDLED)})") from None
    except OSError as error:
        raise LevelError(f"{source}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise LevelError(f"{source}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        root = ElementTree.fromstring(data)
    except DefusedXmlException:
        raise LevelError(f"{source}: XML entities are not allowed") from None
    except (ParseError, LookupError, ValueError) as error:
        raise LevelError(f"{source}: broken XML: {error}") from None

    elements: dict[int, list[Element]] = {}
    try:
        for element in root:
            if (number := level_number(element)) is None:
                check_ignorable(element, root)
            else:
                elements.setdefault(number, []).append(element)
    except ValueError as error:
        raise LevelError(f"{source}: {error}") from None
    if not elements:
        raise LevelError(f"{source}: no levels; expected <Level1>, <Level2>, ... inside <Levels>")
    return World(source, root.tag, elements)


def _read_level(element: Element, world: str, number: int) -> Level:
    if element.find("*/Elevator") is not None:
        raise ValueError("it has elevators, which are not simulated")
    if element.find("SpecialPlatform") is not None:
        raise ValueError("it has a special platform, which is not simulated")

    for tag in START_TAGS.values():
        if (count := len(element.findall(tag))) > 1:
            raise ValueError(f"<{tag}> appears {count} times")
    positions = {who: _point(start) for who, tag in START_TAGS.items() for start in element.iterfind(tag)}
    starts = {who: point for who, point in positions.items() if min(point) > 0}
    if not starts:
        raise ValueError("it has neither character")
    diamonds = tuple(_point(diamond) for diamond in element.iterfind("Collectibles/Collectible"))
    obstacles = tuple(
        _obstacle(box, color)
        for tag, color in GROUP_COLORS.items()
        for box in element.iterfind(f"{tag}/Obstacle")
    )
    if not diamonds:
        raise ValueError("it has no diamonds")
    for name, parts, most in (("diamonds", diamonds, MAX_DIAMONDS), ("obstacles", obstacles, MAX_OBSTACLES)):
        if len(parts) > most:
            raise ValueError(f"it has {len(parts)} {name}; the limit is {most}")

    limit = element.find("TimeLimit")
    time_limit = DEFAULT_TIME_LIMIT if limit is None else _number(limit, "value")
    if not 0 < time_limit <= MAX_TIME_LIMIT:
        raise ValueError(
            f"its time limit is {time_limit:g} s; it must be above 0 and at most {MAX_TIME_LIMIT}"
        )
    lines = (line.get("value", "").strip() for line in element.iterfind("Description/Line"))
    level = Level(
        world=world,
        number=number,
        description=" ".join(filter(None, lines)),
        starts=starts,
        diamonds=diamonds,
        obstacles=obstacles,
        time_limit=time_limit,
        timed=limit is not None,
    )
    return replace(level, starts=free_starts(level))


def _obstacle(element: Element, color: Literal["black", "yellow", "green"]) -> Obstacle:
    x, y = _point(element)
    width, height = _number(element, "width"), _number(element, "height")
    if min(width, height) < 0 or width == height == 0:
        raise ValueError(f"an <Obstacle> is {width:g} by {height:g}; one must be above 0, and neither below")
    centered = element.get("centered", "false").strip().lower()
    if centered not in ("true", "false"):
        raise ValueError(f"<Obstacle> has centered={centered!r}, which is neither true nor false")
    if centered == "true":
        x, y = x - width / 2, y - height / 2
    return Obstacle(x, y, width, height, color)


def _point(element: Element) -> Point:
    return _number(element, "X"), _number(element, "Y")


def _number(element: Element, attribute: str) -> float:
    text = element.get(attribute)
    if text is None:
        raise ValueError(f"<{element.tag}> lacks the attribute {attribute}")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"<{element.tag}> has {attribute}={text[:40]!r}, which is not a finite number")
    if abs(value) > MAX_COORDINATE:
        raise ValueError(f"<{element.tag}> has {attribute}={value:g}; the limit is ±{MAX_COORDINATE}")
    return value


def _listing(numbers: list[int]) -> str:
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"levels {numbers[0]} to {numbers[-1]}"
    return "level " + ", ".join(map(str, numbers[:20]))
