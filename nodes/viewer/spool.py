"""A recording's entries in a temporary file, from which any part of an episode is read back at once."""

import os
import zlib
from collections.abc import Callable
from typing import IO, Any, Generic, NamedTuple, TypeVar

import msgspec

from geofriends.msgs.game import Level
from geofriends.nodes.viewer.entries import Entry, as_array

T = TypeVar("T")
Stored = Callable[[], msgspec.Raw]  # reads a value back, in any thread

WINDOW = 1000  # frames that the page asks for at a time
_LEAD = 400  # earlier frames that come with them, for the plots
_LAG = 100  # frames by which a controller's messages may trail the states
_OVERVIEW = 5000  # the most marks, and points of the trail, that stand for a whole episode


def _store(spool: IO[bytes], value: object) -> Stored:
    offset, size = spool.tell(), spool.write(zlib.compress(msgspec.json.encode(value), 1))
    spool.flush()
    return lambda: msgspec.Raw(zlib.decompress(os.pread(spool.fileno(), size, offset)))


class _Sample(Generic[T]):
    """All the items, or every second or fourth and so on once there are too many."""

    def __init__(self) -> None:
        self.items: list[T] = []
        self._count, self._stride = 0, 1

    def add(self, item: T) -> None:
        if self._count % self._stride == 0:
            self.items.append(item)
        self._count += 1
        if len(self.items) > _OVERVIEW:
            self.items, self._stride = self.items[::2], 2 * self._stride


class SpooledEpisode(NamedTuple):
    title: str
    outline: Stored  # what the page needs to know of the whole episode
    windows: dict[int, Stored]  # by their first frame

    def window_at(self, frame: int) -> Stored:
        return self.windows[max((start for start in self.windows if start <= frame), default=0)]


class EpisodeWriter:
    """Holds little more than one window at a time."""

    def __init__(self, spool: IO[bytes], level: Level) -> None:
        self._spool, self._level = spool, level
        self._windows: dict[int, Stored] = {}
        self._start = 0
        self._pending: list[tuple[int, tuple[str, str], bytes]] = []
        self._first: int | None = None
        self._last, self._seconds = 0, 0.0
        self._trail, self._marks = _Sample[dict[str, Any]](), _Sample[Entry]()
        self._layers: dict[tuple[str, str], dict[str, str]] = {}  # by planner and name
        self._agents: dict[str, None] = {}
        self._score: dict[str, Any] = {"diamonds": 0, "completed": None}
        self._crash: dict[str, Any] | None = None
        self._by_hand = False

    def add(self, entry: Entry) -> None:
        self._pending.append((entry.frame, entry.key, entry.encoded()))
        self._summarise(entry)
        if self._last >= self._start + WINDOW + _LAG:
            self._write_window(self._last - _LAG)

    def finish(self, is_cut: bool = False) -> SpooledEpisode:
        """If the log `is_cut`, the run may have gone on past its last state."""
        self._write_window(None)
        outline = {
            "level": self._level,
            "first": self._first or 0,
            "last": self._last,
            "layers": list(self._layers.values()),
            "agents": list(self._agents),
            "trail": self._trail.items,
            "marks": [mark.value | {"agent": mark.agent} for mark in self._marks.items],
            "crash": self._crash and self._crash | {"or_later": is_cut},
        }
        level = self._level
        name = f"{level.world.rpartition('/')[2]}, level {level.number}, seed {level.seed}"
        title = f"{self._outcome(is_cut)}{', with the keyboard' * self._by_hand} · {name}"
        return SpooledEpisode(title, _store(self._spool, outline), self._windows)

    def _summarise(self, entry: Entry) -> None:
        value = entry.value
        if entry.agent:
            self._agents[entry.agent] = None
        match entry.kind:
            case "State":
                self._first = entry.frame if self._first is None else self._first
                self._last, self._seconds = max(self._last, entry.frame), value.seconds
                bodies = {who: getattr(value, who) for who in self._level.starts}
                places = {str(who): {"x": round(b.x), "y": round(b.y)} for who, b in bodies.items() if b}
                self._trail.add({"frame": entry.frame, **places})
            case "Status" | "Picture":
                planner, markers = (
                    (value.planner, value.markers)
                    if entry.kind == "Status"
                    else (value["planner"], value["markers"])
                )
                for each in markers:
                    look = {"planner": planner, "layer": each.layer, "shape": each.shape, "color": each.color}
                    self._layers.setdefault((planner, each.layer), look)
            case "Score":
                self._score = value
            case "Teleop":
                self._by_hand = True
            case "Mark":
                self._marks.add(entry)
                self._crash = self._crash or (value if value["kind"] == "crash" else None)

    def _outcome(self, is_cut: bool) -> str:
        caught = f"{self._score['diamonds']} of {len(self._level.diamonds)} diamonds"
        if self._score["completed"]:
            return f"completed in {self._seconds:g} s"
        if self._score["completed"] is not None:
            return f"out of time with {caught}"
        if is_cut:
            return f"{'crashed, and ' if self._crash else ''}cut short at {self._seconds:g} s with {caught}"
        return f"{'crashed' if self._crash else 'stopped'} at {self._seconds:g} s with {caught}"

    def _write_window(self, end: int | None) -> None:
        """The last window has no `end`. Each begins with what still holds from those before it."""
        entries = as_array(data for frame, _, data in self._pending if end is None or frame < end)
        window = {"start": self._start, "end": end, "entries": msgspec.Raw(entries)}
        self._windows[self._start] = _store(self._spool, window)
        if end is not None:
            standing = {each[1]: each for each in self._pending if each[0] < end - _LEAD}
            self._pending = [*standing.values(), *(each for each in self._pending if each[0] >= end - _LEAD)]
            self._start = end
