"""How far a node is through its inputs, in memory that it shares with its launch. It outlasts any crash."""

import contextlib
import mmap
import os
import struct
from pathlib import Path

VARIABLE = "GF_BOOKMARK"  # in which a launch names the file

_MOMENT, _TIME = struct.Struct("ii"), struct.Struct("q")
SIZE = _MOMENT.size + _TIME.size


class Bookmark:
    def __init__(self, path: str | None = None) -> None:
        """By default it is this process's own, which nobody reads if no launch has started it."""
        try:
            with Path(path or os.environ[VARIABLE]).open("r+b") as file:
                self._memory = mmap.mmap(file.fileno(), SIZE)
        except (KeyError, FileNotFoundError):
            self._memory = mmap.mmap(-1, SIZE)

    @property
    def moment(self) -> tuple[int, int]:
        """The episode and the frame of the message in hand. Between messages, both are 0."""
        return _MOMENT.unpack_from(self._memory)

    @moment.setter
    def moment(self, moment: tuple[int, int]) -> None:
        with contextlib.suppress(struct.error):  # a user's own message may mean something else by `frame`
            self._memory[: _MOMENT.size] = _MOMENT.pack(*moment)

    @property
    def done_ns(self) -> int:
        """The node has handled all that was sent before this time. It is 0 while no node runs."""
        return int(_TIME.unpack_from(self._memory, _MOMENT.size)[0])

    @done_ns.setter
    def done_ns(self, time_ns: int) -> None:
        self._memory[_MOMENT.size :] = _TIME.pack(time_ns)
