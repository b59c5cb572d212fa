"""Writes levels as a file that the official game loads."""

import math
import textwrap
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec.structs import replace

from geofriends.msgs.game import Level, Obstacle
from geofriends.sim.levels.reading import GROUP_COLORS, START_TAGS, LevelError

_ABSENT = (-1000, -1000)
_LINE = 26  # characters that fit the panel which the game shows before a level
_MAX_SLENDERNESS = 100_000  # the game then takes about a minute to load the level


def world_xml(levels: Iterable[Level]) -> bytes:
    root = Element("Levels")
    for number, level in enumerate(levels, 1):
        check_writable(level)
        element = SubElement(root, f"Level{number}")
        description = SubElement(element, "Description")
        for line in textwrap.wrap(level.description, _LINE, break_long_words=False, break_on_hyphens=False):
            _add(description, "Line", value=line)
        for who, tag in START_TAGS.items():
            x, y = level.starts.get(who, _ABSENT)
            _add(element, tag, X=x, Y=y)
        diamonds = SubElement(element, "Collectibles")
        for x, y in level.diamonds:
            _add(diamonds, "Collectible", X=x, Y=y)
        for tag, color in GROUP_COLORS.items():
            group = SubElement(element, tag)
            for box in level.obstacles:
                if box.color == color:
                    _add_obstacle(group, box)
        if level.timed:
            _add(element, "TimeLimit", value=math.ceil(level.time_limit))
        SubElement(element, "HighScores")
    indent(root)
    document: bytes = tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"


def check_writable(level: Level) -> None:
    """Refuses a level that the official game cannot load, however it is written."""
    if fault := size_fault(level):
        raise LevelError(f"{level.world}, level {level.number}: {fault}")


def size_fault(level: Level) -> str | None:
    for box in level.obstacles:
        if box.width % 1 or box.height % 1:
            return (
                f"an obstacle is {box.width:g} by {box.height:g}, and the official game needs whole numbers"
            )
    if (total := slenderness(level)) > _MAX_SLENDERNESS:
        return (
            "its obstacles are too long and thin for the official game to load: "
            f"their lengths over their thicknesses add up to {total:,.0f}, above {_MAX_SLENDERNESS:,}"
        )
    return None


def slenderness(level: Level) -> float:
    """How many squares its obstacles make. The game lays a grid of a hundred cells over each as it loads."""
    sides = (sorted((box.width, box.height)) for box in level.obstacles)
    return sum(length / thickness for thickness, length in sides if thickness)


def in_whole_numbers(level: Level) -> Level:
    """The nearest level whose sizes and time limit the official game can read."""

    def whole(size: float) -> float:
        return float(max(round(size), size > 0))

    boxes = tuple(replace(box, width=whole(box.width), height=whole(box.height)) for box in level.obstacles)
    return replace(level, obstacles=boxes, time_limit=float(math.ceil(level.time_limit)))


def _add_obstacle(group: Element, box: Obstacle) -> None:
    # By its corner, the game would shift a box of odd size by half a pixel.
    x, y = box.x + box.width / 2, box.y + box.height / 2
    _add(group, "Obstacle", X=x, Y=y, width=box.width, height=box.height, centered="true")


def _add(parent: Element, tag: str, **attributes: float | str) -> None:
    SubElement(
        parent, tag, {name: v if isinstance(v, str) else _numeral(v) for name, v in attributes.items()}
    )


def _numeral(value: float) -> str:
    """700.5 is written 7005e-1, since the game reads a decimal point only in some locales."""
    whole, _, fraction = f"{value:.6f}".rstrip("0").partition(".")
    return f"{int(whole + fraction)}e-{len(fraction)}" if fraction else whole
