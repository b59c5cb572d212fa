"""The current episode's entries, for the tabs of a live graph."""

import itertools
import threading
from collections import deque

from geofriends.nodes.viewer.entries import Entry

_KEPT_BYTES = 16 * 2**20


class Feed:
    """Written by the node, and read by each tab at its own pace. A tab that lags far behind skips."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: deque[tuple[tuple[str, str], bytes]] = deque()
        self._forgotten: dict[tuple[str, str], tuple[int, bytes]] = {}  # the last of each kind, and its place
        self._end = self._bytes = 0

    def add(self, entry: Entry) -> None:
        data = entry.encoded()
        with self._lock:
            if entry.kind == "Level":
                self._entries, self._forgotten, self._bytes = deque(), {}, 0
            self._entries.append((entry.key, data))
            self._end += 1
            self._bytes += len(data)
            while self._bytes > _KEPT_BYTES:
                place = self._end - len(self._entries)
                key, old = self._entries.popleft()
                self._forgotten[key] = place, old
                self._bytes -= len(old)

    def since(self, position: int) -> tuple[int, list[bytes]]:
        """The next position, and the entries up to it."""
        with self._lock:
            newest = [data for _, data in itertools.islice(reversed(self._entries), self._end - position)]
            missed = [data for place, data in sorted(self._forgotten.values()) if place >= position]
            return self._end, missed + newest[::-1]
