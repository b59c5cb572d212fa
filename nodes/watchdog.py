"""Runs a planner's code under a time limit that stands still at a breakpoint."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

_SLICE = 0.05  # seconds
# Time in a debugger or in numba's compiler is no hang.
_UNTIMED = ("bdb", "pdb", "pydevd", "_pydevd", "debugpy", "numba.core")


class Hang(Exception):
    """The time limit ran out."""


def call_with_timeout(function: Callable[[], T], seconds: float) -> T:
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    # Counting slices, not reading a clock, also leaves out the time that the process was suspended.
    while seconds > 0:
        thread.join(_SLICE)
        if future.done():
            return future.result()
        if not is_untimed(thread):
            seconds -= _SLICE
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
    )
    raise Hang


def is_untimed(thread: threading.Thread) -> bool:
    top = sys._current_frames().get(thread.ident or 0)
    return top is not None and any(
        frame.f_globals.get("__name__", "").startswith(_UNTIMED) for frame, _ in traceback.walk_stack(top)
    )
