"""The error that reaches users as one line, with no traceback."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path


class UserError(Exception):
    """Something that the user can mend. The text names the cause."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """An error for a wrong name that suggests the nearest right one."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return UserError(f"no {kind} named {name!r}; did you mean {nearest[0]!r}?")
    return UserError(f"no {kind} named {name!r}; there are: {', '.join(choices) or 'none'}")


def already_exists(path: str | Path) -> UserError:
    return UserError(f"{path} exists; choose another name, or pass --overwrite")


def describe(error: BaseException) -> str:
    """An exception on one line, with the place that raised it."""
    places = [
        place for place in traceback.extract_tb(error.__traceback__) if not place.filename.startswith("<")
    ]
    known = places and not isinstance(error, SyntaxError)
    where = f" ({Path(places[-1].filename).name}, line {places[-1].lineno})" if known else ""
    return f"{type(error).__name__}: {error}{where}"
