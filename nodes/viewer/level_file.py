"""Watches the file of the level that is being viewed, for a person who is typing it."""

import contextlib
from pathlib import Path

from geofriends.msgs.game import Level
from geofriends.sim import LevelError, load_world

_AS_WRITTEN = ("description", "starts", "diamonds", "obstacles", "time_limit")


class LevelFile:
    def __init__(self) -> None:
        self.saves = 0  # that could be played
        self.error = ""  # why the level cannot be played as it was last saved
        self._path: Path | None = None
        self._read = self._seen = self._stamp()

    def watch(self, path: Path | None) -> None:
        if path != self._path:
            self._path, self.error = path, ""
            self._read = self._seen = self._stamp()

    def has_changed(self, level: Level) -> bool:
        """Whether a save has changed this level. An editor saves in steps, so it waits for two like looks."""
        before, self._seen = self._seen, self._stamp()
        if self._seen != before or self._seen == self._read or not self._path:
            return False
        self._read, self.error = self._seen, ""
        try:
            saved = load_world(self._path).level(level.number)
        except LevelError as error:
            self.error = str(error)
            return False
        self.saves += 1
        return any(getattr(saved, name) != getattr(level, name) for name in _AS_WRITTEN)

    def _stamp(self) -> tuple[int, int] | None:
        with contextlib.suppress(OSError):
            if self._path:
                status = self._path.stat()
                return status.st_mtime_ns, status.st_size
        return None
