"""The error that reaches users as one line, with no traceback."""

import difflib
import errno
import signal
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

_MACHINE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ENOMEM, errno.ENFILE)


class UserError(Exception):
    """Something that the user can mend. The text names the cause."""


class FatalError(UserError):
    """One after which a node cannot go on, even if it arose in a call to a service."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """An error for a wrong name that suggests the nearest right one."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return UserError(f"no {kind} named {name!r}; did you mean {nearest[0]!r}?")
    return UserError(f"no {kind} named {name!r}; there are: {', '.join(choices) or 'none'}")


def already_exists(path: str | Path) -> UserError:
    return UserError(f"{path} exists; choose another name, or pass --overwrite")


def machine_fault(error: BaseException | None) -> OSError | None:
    """The full disk or the like that led to this error, if one did."""
    while error:
        if isinstance(error, OSError) and error.errno in _MACHINE_ERRORS:
            return error
        error = error.__cause__ or error.__context__
    return None


def describe_exit(status: int) -> str:
    """How a process ended, given its return code."""
    return f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"


def describe(error: BaseException) -> str:
    """An exception on one line, with its last place in the user's own code, or else in any."""
    places = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith("<")
    ]
    if not places or isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error}"
    frame, line = ([place for place in places if not _is_library(place[0])] or places)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.f_code.co_filename).name}, line {line})"


def explain(error: BaseException) -> str:
    """Why a node has failed, on one line."""
    return str(error) if isinstance(error, UserError) else describe(error)


def print_traceback(error: Exception) -> None:
    """Of a `UserError`, only that of its cause, which is what the user's own code raised."""
    if raised := error.__cause__ if isinstance(error, UserError) else error:
        traceback.print_exception(raised)


def _is_library(frame: FrameType) -> bool:
    path, package = Path(frame.f_code.co_filename), str(frame.f_globals.get("__package__"))
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return (
        is_installed or package.startswith("geofriends.") or path.is_relative_to(sysconfig.get_path("stdlib"))
    )
