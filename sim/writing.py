"""Writes levels as a file that the official game loads."""

import math
import textwrap
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from geofriends.msgs.game import Level, Obstacle
from geofriends.sim.levels import GROUP_COLORS, START_TAGS, LevelError

_ABSENT = (-1000, -1000)
_LINE = 26  # characters that fit the panel which the game shows before a level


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
    for box in level.obstacles:
        if box.width % 1 or box.height % 1:
            raise LevelError(
                f"{level.world}, level {level.number}: an obstacle is {box.width:g} by {box.height:g}, "
                "and the official game needs whole numbers"
            )


def _add_obstacle(group: Element, box: Obstacle) -> None:
    # By its corner, the game would shift a box of odd size by half a pixel.
    x, y = box.x + box.width / 2, box.y + box.height / 2
    _add(group, "Obstacle", X=x, Y=y, width=box.width, height=box.height, centered="true")


def _add(parent: Element, tag: str, **attributes: float | str) -> None:
    SubElement(parent, tag, {name: v if isinstance(v, str) else f"{v:.9g}" for name, v in attributes.items()})
