"""Whether numba is compiling in this process. A node that compiles is too busy to say so in a message."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

_LOOK_EVERY = 0.25  # seconds


def is_compiling() -> bool:
    compiler = getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None)
    if compiler is None:
        return False
    if free := compiler._lock.acquire(blocking=False):
        compiler._lock.release()
    return not free


@contextlib.contextmanager
def watching_compiler(tell: Callable[[bool], None]) -> Iterator[None]:
    """Tells, from a thread of its own, when compiling begins and ends."""
    done = threading.Event()

    def watch() -> None:
        told = False
        while not done.wait(_LOOK_EVERY):
            if is_compiling() != told:
                tell(told := not told)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
