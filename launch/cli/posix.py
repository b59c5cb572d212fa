"""The check for a POSIX system. It comes before any import that needs one."""

import sys

_ADVICE = (
    "error: geofriends does not run on Windows itself; "
    "install WSL with `wsl --install`, and install and run geofriends there"
)


def require_posix() -> None:
    """On native Windows, ends the program with one line of advice."""
    if sys.platform == "win32":
        sys.exit(_ADVICE)
