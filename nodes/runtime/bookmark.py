"""How far a node is through its inputs, in memory that it shares with its launch. It outlasts any crash."""

import contextlib
import ctypes
import mmap
import os
from pathlib import Path
from typing import Self

VARIABLE = "GF_BOOKMARK"  # in which a launch names the file


class Bookmark(ctypes.Structure):
    _fields_ = (
        ("done_ns", ctypes.c_int64),  # all that was sent before this time is handled; 0 while no node runs
        ("_episode", ctypes.c_int32),
        ("_frame", ctypes.c_int32),
        # A node outside the main thread gets no signal and sets no exit status. These stand in for both.
        ("threads", ctypes.c_int32),  # how many such nodes run
        ("must_end", ctypes.c_bool),
        ("has_failed", ctypes.c_bool),
    )

    @classmethod
    def open(cls, path: str | None = None) -> Self:
        """By default it is this process's own, which nobody reads if no launch has started it."""
        try:
            with Path(path or os.environ[VARIABLE]).open("r+b") as file:
                file.truncate(ctypes.sizeof(cls))
                return cls.from_buffer(mmap.mmap(file.fileno(), 0))
        except (KeyError, FileNotFoundError):
            return cls()

    @property
    def moment(self) -> tuple[int, int]:
        """The episode and the frame of the message in hand. Between messages, both are 0."""
        return self._episode, self._frame

    @moment.setter
    def moment(self, moment: tuple[int, int]) -> None:
        with contextlib.suppress(TypeError):  # a user's own message may mean something else by `frame`
            self._episode, self._frame = moment
