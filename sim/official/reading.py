"""Finds what the official game's own parser would refuse or misread in a level that we can play."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from geofriends.sim.levels.reading import GROUP_COLORS, START_TAGS, World
from geofriends.sim.levels.writing import size_fault

# As .NET reads them. Its whole numbers have 32 bits.
_FORMS = {
    "text": r".*",
    "a number": r"[+-]?([0-9][0-9,]*\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?",
    "a whole number": r"[+-]?0*1?[0-9]{1,9}",
    "true or false": r"true|false",
}
_PLACE = {"X": "a number", "Y": "a number"}
_BOX = _PLACE | {"width": "a whole number", "height": "a whole number", "centered": "true or false"}
# The elements that it reads, in this letter case, and the attributes that each must have.
_READ = {
    **dict.fromkeys(START_TAGS.values(), _PLACE),
    "Collectibles/Collectible": _PLACE,
    **{f"{group}/Obstacle": _BOX for group in GROUP_COLORS},
    "Description/Line": {"value": "text"},
    "Tips/Tip": _PLACE | {"message": "text", "tip": "text", "radius": "a whole number"},
    "HighScores/HighScore": {"name": "text", "value": "a whole number"},
}
_IN_PLAY = (*START_TAGS.values(), "Collectibles", "Collectible", *GROUP_COLORS, "Obstacle", "TimeLimit")
_SPELLINGS = {tag.lower(): tag for tag in _IN_PLAY}


def objections(world: World, number: int) -> list[str]:
    """Each completes the words "the official game"."""
    faults = list(load_faults(world, number)) or filter(None, [size_fault(world.level(number))])
    found = [*(f"cannot load it: {fault}" for fault in faults), *_misreadings(world, number)]
    return list(dict.fromkeys(found))


def load_faults(world: World, number: int) -> Iterator[str]:
    """What makes the parser throw, on which the game hangs."""
    level = world.element(number)
    for written, tag in ((world.root_tag, "Levels"), (level.tag, f"Level{number}")):
        if written != tag:
            yield f"<{written}> must be spelt <{tag}>"
    for tag in START_TAGS.values():
        if level.find(tag) is None:
            yield f'it needs a <{tag}>, with X="-1000" Y="-1000" if that character is absent'
    for path, forms in _READ.items():
        for element in level.iterfind(path):
            yield from _faults(element, forms)


def _misreadings(world: World, number: int) -> Iterator[str]:
    level = world.element(number)
    if number != 1 and (number == 0 or number - 1 not in world.numbers):
        yield "cannot list it in its menu: levels must be numbered from 1, with no gap"
    for element in level.iter():
        if (tag := _SPELLINGS.get(element.tag.lower(), element.tag)) != element.tag:
            yield f"would ignore <{element.tag}>, which must be spelt <{tag}>"
    if (limit := level.find("TimeLimit")) is not None:
        for fault in _faults(limit, {"value": "a whole number"}):
            yield f"would set no time limit: {fault}"


def _faults(element: Element, forms: dict[str, str]) -> Iterator[str]:
    for name, form in forms.items():
        if (text := element.get(name)) is None:
            yield f"<{element.tag}> needs the attribute {name}"
        elif not re.fullmatch(_FORMS[form], text.strip(" \t\r\n"), re.IGNORECASE | re.DOTALL):
            yield f"<{element.tag}> has {name}={text[:40]!r}, which is not written as {form}"
