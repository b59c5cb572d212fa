"""Runs a planner's code under a time limit that stands still at a breakpoint, and in the queue for a core."""

import ctypes
import gc
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from types import FrameType
from typing import TypeVar

from geofriends.msgs.allowance import Stopwatch
from geofriends.nodes.agents.loading import reaper
from geofriends.nodes.runtime.compiling import is_compiling

T = TypeVar("T")

_SLICE = 0.01  # seconds
_DEBUGGERS = ("bdb.", "pdb.", "pydevd.", "_pydevd_bundle.", "debugpy.")


class Hang(Exception):
    """The time limit ran out."""


def timed_call(function: Callable[[], T], limit: float) -> tuple[T, float]:
    """The answer, and the seconds that it took. Giving a call up also ends the processes that it started."""
    future: Future[T] = Future()
    timed = threading.Event()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)
        timed.wait()  # the stopwatch has yet to read this thread

    thread, older = threading.Thread(target=work, daemon=True), reaper.descendants()
    stopwatch, untimed = Stopwatch(), False
    thread.start()
    try:
        while True:
            done = bool(wait([future], _SLICE).done)
            seconds = stopwatch.read(skip=(untimed := untimed if done else is_untimed(thread)))
            if done:
                return future.result(), seconds
            if seconds > limit:
                raise Hang
    finally:
        timed.set()
        if not future.done():
            _abandon(thread)
            reaper.kill(reaper.descendants() - older)


def is_untimed(thread: threading.Thread) -> bool:
    """Time in numba's compiler or in a debugger is not the planner's."""
    if is_compiling():
        return True
    if "pdb" not in sys.modules and "pydevd" not in sys.modules:
        return False
    return any(f"{frame.f_globals.get('__name__')}.".startswith(_DEBUGGERS) for frame in _stack(thread))


def _abandon(thread: threading.Thread) -> None:
    from multiprocessing.pool import Pool

    # A pool would replace its killed workers, and then wait for them at exit.
    for value in [value for frame in _stack(thread) for value in frame.f_locals.values()]:
        if isinstance(value, Pool):
            value.terminate()
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
    )


def _stack(thread: threading.Thread) -> list[FrameType]:
    # In Python 3.11, a collection while a frame is being read lets its thread free that frame, and crashes.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        top = sys._current_frames().get(thread.ident or 0)
        return [frame for frame, _ in traceback.walk_stack(top)] if top else []
    finally:
        if was_collecting:
            gc.enable()
