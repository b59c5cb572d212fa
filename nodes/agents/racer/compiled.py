"""How the hot loops are compiled. Compiled code allocates nothing, and checks no index."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from geofriends.sim import rules

F = TypeVar("F", bound=Callable[..., Any])

# Counting references to arrays would take longer than the physics.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER_OPTIONS: dict[str, Any] = {"no_cpython_wrapper": True, "forceinline": True}
_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
_COMPILED = [Path(rules.__file__).read_bytes(), *(text for text in _SOURCES if b"racer.compiled " in text)]
_VERSION = hashlib.sha256(b"".join(_COMPILED)).hexdigest()[:8]


def kernel(function: F) -> F:
    """Compiles a function that Python calls, and caches it on disk."""
    # numba names the cache after the function, and would miss a change to a callee in another file.
    function.__qualname__ += f"_{_VERSION}"
    return cast(F, numba.njit(cache=True, forceinline=True, **_OPTIONS)(function))


def inner(function: F) -> F:
    """Compiles a function that only compiled code may call."""
    return cast(F, numba.njit(**_OPTIONS, **_INNER_OPTIONS)(function))


@cache
def _announce() -> None:
    logging.getLogger(__name__).warning("racer is compiling its model: about 15 s, this once")


class _Announcer(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith(__package__):
            _announce()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]
