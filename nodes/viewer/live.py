"""A running graph as the page's source: the meeting place of the tabs' threads and the node's."""

import queue
import threading
import time
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from geofriends.msgs.game import CHARACTERS, Character, Move
from geofriends.nodes.viewer.entries import setup_entry
from geofriends.nodes.viewer.feed import Feed
from geofriends.nodes.viewer.tab import Tab

_BATCH = 0.015  # seconds between a tab's batches
_FAREWELL = 1.0  # seconds for the tabs to be sent the last entries

# What a control can hold. JSON has more, such as integers that no message can carry.
_Value = str | bool | float | Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class Call(Struct, tag="call"):
    id: int
    made_at: float  # when the person clicked, by this machine's clock
    node: str
    service: str
    arguments: dict[str, _Value] = {}


class Drive(Struct, tag="drive"):
    """No move hands the character back to its controller."""

    character: Character
    move: Move | None


class Live:
    def __init__(self, keyboard: Sequence[Character] = ()) -> None:
        """The page takes the characters in `keyboard` as it opens."""
        self._keyboard = keyboard
        self.feed = Feed()
        self.graph = b""  # the entry that says how the nodes stand now
        self.commands: queue.SimpleQueue[tuple[Tab, Call | Drive]] = queue.SimpleQueue()
        self.tabs: set[Tab] = set()
        self._tab_left = threading.Condition()
        self._closing = False

    def serve(self, tab: Tab) -> None:
        self.tabs.add(tab)
        try:
            tab.send([setup_entry(now=time.time(), keyboard=self._keyboard)])
            position, graph, closing = 0, b"", False
            while not closing:
                if command := tab.receive(Call | Drive, _BATCH):
                    self.commands.put((tab, command))
                # An answer is taken first and sent last, so that the page has seen its effects.
                closing, answers = self._closing, tab.take_answers()
                position, entries = self.feed.since(position)
                if self.graph != graph:
                    entries.append(graph := self.graph)
                tab.send(entries + answers)
        finally:
            for character in CHARACTERS:
                self.commands.put((tab, Drive(character, None)))
            with self._tab_left:
                self.tabs.discard(tab)
                self._tab_left.notify()

    def close(self) -> None:
        """The last entries may say why the launch is ending."""
        with self._tab_left:
            self._closing = True
            self._tab_left.wait_for(lambda: not self.tabs, _FAREWELL)
