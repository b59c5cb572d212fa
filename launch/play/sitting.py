"""What the players' page shows, and what they do there. It tells the page nothing of any agent's inside."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.rows import Row
from geofriends.msgs.agent import PartnerRequest
from geofriends.msgs.game import MOVES, Character, Move, State
from geofriends.nodes.viewer.entries import encode, setup_entry
from geofriends.nodes.viewer.live import Drive
from geofriends.nodes.viewer.tab import Tab
from geofriends.sim.rules import start_state

COUNTDOWN = 3  # seconds, before a level and after a pause
_BATCH = 0.008  # seconds between a tab's batches
_FAREWELL = 2.0  # seconds for the tabs to be sent the last screen

Screen = Literal["start", "loading", "countdown", "playing", "paused", "result", "end", "fault"]


class Go(Struct, tag="go"):
    """The player is ready. The tab that says so takes the seat, if that is free."""

    tab: Annotated[str, Meta(max_length=64)]


class Away(Struct, tag="away"):
    """The tab is hidden, or has lost the keyboard."""


class Sitting:
    """Shared by the tabs' threads and the game's. The clock runs only while a tab has the seat."""

    def __init__(
        self, jobs: Sequence[Job], rows: Sequence[Row | None], on_closed: Callable[[], None]
    ) -> None:
        """`rows` has each job's result, if an earlier sitting left one."""
        self._jobs, self._rows, self._on_closed = jobs, list(rows), on_closed
        self._lock = threading.Condition()
        self._tabs: set[Tab] = set()
        self._seat: tuple[Tab, str] | None = None
        self._ending: Literal["end", "fault"] | None = None
        self._ready: Job | None = None  # the one whose agents have chosen their first move
        self._starts_at = 0.0
        self._moves: dict[Character, deque[Move]] = {}
        self._show_next()

    @property
    def is_playing(self) -> bool:
        with self._lock:
            return self._screen() == "playing"

    def set_ready(self, job: Job) -> None:
        with self._lock:
            self._ready, self._starts_at = job, time.monotonic() + COUNTDOWN

    def take_moves(self) -> dict[Character, Move]:
        """One at a time, so that the shortest tap of a key lasts a frame."""
        with self._lock:
            return {
                who: moves.popleft() if len(moves) > 1 else moves[0] for who, moves in self._moves.items()
            }

    def show(self, state: State, requests: dict[Character, PartnerRequest]) -> None:
        with self._lock:
            self._state, self._requests = state, requests

    def finish_level(self, row: Row) -> None:
        with self._lock:
            self._rows[self._index], self._requests = row, {}
            self._vacate()

    def close(self) -> None:
        with self._lock:
            self._ending = "end" if all(self._rows) else "fault"
            self._lock.wait_for(lambda: not self._tabs, _FAREWELL)

    def serve(self, tab: Tab) -> None:
        sent: list[bytes] = []
        with self._lock:
            self._tabs.add(tab)
        try:
            tab.send([setup_entry()])
            is_last = False
            while not is_last:
                command = tab.receive(Go | Away | Drive, _BATCH)
                with self._lock:
                    self._obey(tab, command)
                    entries, is_last = self._entries(), bool(self._ending)
                tab.send([each for each in entries if each not in sent] + tab.take_answers())
                sent = entries
        finally:
            with self._lock:
                self._obey(tab, Away())
                self._tabs.discard(tab)
                self._lock.notify()
                if not (self._tabs or self._ending):
                    self._on_closed()

    def _obey(self, tab: Tab, command: Go | Away | Drive | None) -> None:
        is_seated = self._seat and self._seat[0] is tab
        match command:
            case Go() if not self._seat and not all(self._rows):
                if self._rows[self._index]:
                    self._show_next()
                self._seat, self._starts_at = (tab, command.tab), time.monotonic() + COUNTDOWN
            case Away() if is_seated:
                self._vacate()
            case Drive(who, move) if is_seated and who in self._moves and move and move in MOVES[who]:
                if self._screen() != "playing":
                    self._moves[who].clear()
                self._moves[who].append(move)

    def _vacate(self) -> None:
        self._seat = None
        self._moves = {who: deque(["none"]) for who in self._jobs[self._index].composition.people}

    def _show_next(self) -> None:
        self._index = self._rows.index(None)
        self.show(start_state(self._jobs[self._index].level), {})
        self._vacate()

    def _screen(self) -> Screen:
        if self._ending:
            return self._ending
        if self._rows[self._index]:
            return "result"
        if not self._seat:
            return "paused" if self._state.frame else "start"
        if self._ready is not self._jobs[self._index]:
            return "loading"
        return "countdown" if time.monotonic() < self._starts_at else "playing"

    def _entries(self) -> list[bytes]:
        job, screen = self._jobs[self._index], self._screen()
        level = {name: getattr(job.level, name) for name in ("diamonds", "obstacles", "time_limit")}
        scene = {
            "screen": screen,
            "count": math.ceil(self._starts_at - time.monotonic()) if screen == "countdown" else None,
            "seat": self._seat and self._seat[1],
            "index": self._index,
            "people": job.composition.people,
            "results": [row and _result(row) for row in self._rows],
        }
        shown = self._state
        state = {name: getattr(shown, name) for name in ("frame", "seconds", "circle", "rectangle", "caught")}
        return [
            encode("Level", level | {"index": self._index}),
            encode("Scene", scene),
            encode("State", state | {"index": self._index, "requests": self._requests}),
        ]


def _result(row: Row) -> dict[str, Any]:
    return {
        name: getattr(row, name) for name in ("completed", "seconds", "diamonds", "total_diamonds", "score")
    }
