"""The error that reaches users as one line, with no traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Something that the user can mend. The text names the cause."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """An error for a wrong name that suggests the nearest right one."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return UserError(f"no {kind} named {name!r}; did you mean {nearest[0]!r}?")
    return UserError(f"no {kind} named {name!r}; there are: {', '.join(choices) or 'none'}")
