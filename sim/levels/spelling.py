"""The names in a level file. Letter case is free, and a slip that would change a level is refused."""

import difflib
import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

_LEVEL = "LevelN"
_OBSTACLES = ("BlackObstacles", "GreenObstacles", "YellowObstacles")
_ELEVATORS = ("GreenElevators", "OrangeElevators")
_PLATFORM = "SpecialPlatform"
_STARTS = ("BallStartingPosition", "SquareStartingPosition")
_CHILDREN: dict[str, tuple[str, ...]] = {
    "Levels": (_LEVEL,),
    _LEVEL: (*_STARTS, "Collectibles", *_OBSTACLES, "TimeLimit", "Description", *_ELEVATORS, _PLATFORM),
    "Collectibles": ("Collectible",),
    "Description": ("Line",),
    **dict.fromkeys(_OBSTACLES, ("Obstacle",)),
    **dict.fromkeys(_ELEVATORS, ("Elevator",)),
}
_ATTRIBUTES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*_STARTS, "Collectible"), ("X", "Y")),
    "Obstacle": ("X", "Y", "width", "height", "centered"),
    "TimeLimit": ("value",),
    "Line": ("value",),
}
_TAGS = {tag.lower(): tag for tags in _CHILDREN.values() for tag in tags}
_LABELS = ("id", "name", "comment")  # attributes that nobody expects to change the game
_OFFICIAL_EXTRAS = ("tips", "medals", "highscores")
_MOVING_PARTS = ("Elevator", _PLATFORM)  # refused whatever they hold


def level_number(element: Element) -> int | None:
    match = re.fullmatch(r"level(\d{1,9})", element.tag.lower())
    return int(match[1]) if match else None


def respelled(element: Element, tag: str = _LEVEL) -> Element:
    """A copy of a level with the official spelling, less the elements that have no effect on play."""
    result = Element(tag)
    if tag in _MOVING_PARTS:
        return result
    known = {name.lower(): name for name in _ATTRIBUTES.get(tag, ())}
    for written, value in element.items():
        if name := known.get(written.lower()):
            if name in result.attrib:
                raise ValueError(f"<{element.tag}> has the attribute {name} twice")
            result.set(name, value)
        elif written.lower() not in _LABELS:
            nearest = _nearest(written, known.values())
            takes = ", ".join(known.values()) or "none"
            hint = f"did you mean {nearest}?" if nearest else f"it takes {takes}"
            raise ValueError(f"<{element.tag}> has an unknown attribute {written}; {hint}")
    for child in element:
        if (name := _tag(child)) and name in _CHILDREN.get(tag, ()):
            result.append(respelled(child, name))
        else:
            check_ignorable(child, element, tag)
    return result


def check_ignorable(element: Element, parent: Element, parent_tag: str = "Levels") -> None:
    """Refuses an element that is not read, if it looks as though it was meant to be."""
    expected = _CHILDREN.get(parent_tag, ())
    unknown = f"<{parent.tag}> has an unknown element <{element.tag}>"
    if not _tag(element) and element.tag.lower() not in _OFFICIAL_EXTRAS:
        if nearest := _nearest(element.tag, expected):
            raise ValueError(f"{unknown}; did you mean <{nearest}>?")
        has_place = any(name.lower() in ("x", "y") for part in element.iter() for name in part.attrib)
        if has_place or parent_tag not in ("Levels", _LEVEL) or _nearest(element.tag, _TAGS.values(), 0.8):
            raise ValueError(f"{unknown}; it takes {_either(expected) or 'none'}")
    for part in element.iter():
        if tag := _tag(part):
            homes = _either(home for home, tags in _CHILDREN.items() if tag in tags)
            found = parent if part is element else element
            raise ValueError(f"<{part.tag}> is inside <{found.tag}>; it belongs directly inside {homes}")


def _tag(element: Element) -> str | None:
    if level_number(element) is not None:
        return _LEVEL
    tag = _TAGS.get(element.tag.lower())
    return None if tag == _LEVEL else tag


def _nearest(written: str, names: Iterable[str], likeness: float = 0.6) -> str | None:
    spellings = {name.lower(): name for name in names}
    matches = difflib.get_close_matches(written.lower(), spellings, n=1, cutoff=likeness)
    return spellings[matches[0]] if matches else None


def _either(tags: Iterable[str]) -> str:
    return " or ".join(f"<{tag}>" for tag in tags)
