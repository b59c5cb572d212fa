"""How the hot loops are compiled. Compiled code allocates nothing, and checks no index."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Counting references to arrays would take longer than the physics.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_OPTIONS["fastmath"] = {"contract", "reassoc", "nsz", "arcp"}  # infinities and NaN keep their meaning
_OUTLINED_OPTIONS: dict[str, Any] = {"no_cpython_wrapper": True}
_INNER_OPTIONS: dict[str, Any] = {**_OUTLINED_OPTIONS, "forceinline": True}


def kernel(function: F, **options: Any) -> F:
    """Compiles a function that Python calls, and caches it on disk if it can."""
    dispatcher: Any = numba.njit(forceinline=True, **_OPTIONS | options)(function)
    if hasattr(dispatcher, "py_func"):  # not under NUMBA_DISABLE_JIT
        try:
            from geofriends.sim.compiled.cache import CheckedCache

            dispatcher._cache = CheckedCache(dispatcher)
        except Exception:  # no folder can be written to, or this numba has other internals
            _say(f"compiled code cannot be kept on disk here, with numba {numba.__version__}")
    return cast(F, dispatcher)


def inner(function: F) -> F:
    """Compiles a function that only compiled code may call."""
    return cast(F, numba.njit(**_OPTIONS, **_INNER_OPTIONS)(function))


def outlined(function: F) -> F:
    """Like `inner`, for a function that is too large to copy into each caller."""
    return cast(F, numba.njit(**_OPTIONS, **_OUTLINED_OPTIONS)(function))


def share(*functions: Callable[..., Any]) -> None:
    """Lets compiled code call plain functions, which stay as they are for the reference engine."""
    for function in functions:
        register_jitable(**_OPTIONS, forceinline=True)(function)


def share_exactly(*functions: Callable[..., Any]) -> None:
    """Like `share`, but no arithmetic is rearranged, so that they give the very numbers that Python does."""
    for function in functions:
        register_jitable(**_OPTIONS | {"fastmath": False}, forceinline=True)(function)


@cache
def _say(text: str) -> None:
    logging.getLogger(__name__).warning(text)


class _Announcer(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("geofriends."):
            _say("compiling the physics, which can take a minute")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]
