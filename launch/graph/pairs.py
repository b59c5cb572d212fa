"""`--planner A+B`: two independent agents, the circle's and then the rectangle's."""

import os
import re
from collections.abc import Iterable

from geofriends.msgs.errors import UserError

# A path may hold a plus, but a planner's name and a class's cannot.
_PAIR = re.compile(r"(.*?\.py:[\w.]*|[\w.-]*)\+(?!\+)(.*)", re.DOTALL)


def halves(planner: str) -> tuple[str, ...]:
    """The two planners of a pair, or else the one."""
    if not (pair := _split(planner)):
        return (planner,)
    if not all(pair) or _split(pair[1]):
        raise UserError(f"{planner}: expected the circle's planner and the rectangle's, as in rrt+opu-scom")
    return pair


def is_pair(planner: str) -> bool:
    return len(halves(planner)) == 2


def singly(planners: Iterable[str]) -> list[str]:
    return [half for planner in planners for half in halves(planner)]


def _split(planner: str) -> tuple[str, str] | None:
    path, _, attribute = planner.rpartition(":")
    names_a_file = "+" not in attribute and os.path.isfile(path)  # noqa: PTH113 (Path's fails on a long name)
    found = None if names_a_file else _PAIR.fullmatch(planner)
    return (found[1], found[2]) if found else None
