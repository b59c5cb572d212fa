"""A log as the page's source."""

import tempfile
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct

from geofriends.msgs.errors import UserError
from geofriends.msgs.graph import Crash, NodeInfo
from geofriends.msgs.log.reader import Log
from geofriends.nodes.runtime.kinds import PLAYING
from geofriends.nodes.viewer.entries import encode, setup_entry
from geofriends.nodes.viewer.monitor import GraphMonitor
from geofriends.nodes.viewer.narrator import Narrator, describe_crash
from geofriends.nodes.viewer.spool import EpisodeWriter, SpooledEpisode
from geofriends.nodes.viewer.tab import Tab


class Read(Struct):
    """Asks for an episode's outline, or for the window that has `frame`."""

    id: int
    episode: Annotated[int, Meta(ge=1)]
    frame: int | None = None


class Recording:
    def __init__(self, path: str) -> None:
        log, self._narrator, self._monitor = Log(path), Narrator(), GraphMonitor()
        self._parameters: dict[str, dict[str, Any]] = {}  # by node, as it first started
        try:
            self._spool = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the viewer)
            self._episodes = list(self._read(log))
        except OSError as error:
            raise UserError(f"cannot unpack {log.path} in the temporary folder: {error.strerror}") from None
        log.warn_if_cut()
        graph = self._monitor.snapshot() | {"players": self._narrator.roster.players}
        titles = [episode.title for episode in self._episodes]
        setup = setup_entry(log=log.path.name, cut=log.cut, episodes=titles, parameters=self._parameters)
        self._opening = setup, encode("Graph", graph)

    def serve(self, tab: Tab) -> None:
        tab.send(self._opening)
        while True:
            if read := tab.receive(Read):
                self._answer(tab, read)
            tab.send(tab.take_answers())

    def _answer(self, tab: Tab, read: Read) -> None:
        if read.episode > len(self._episodes):
            tab.answer(read.id, error=f"the recording has no episode {read.episode}")
            return
        episode = self._episodes[read.episode - 1]
        stored = episode.outline if read.frame is None else episode.window_at(read.frame)
        tab.answer(read.id, stored())

    def _read(self, log: Log) -> Iterator[SpooledEpisode]:
        writer: EpisodeWriter | None = None
        cause = ""
        for packet in log:
            self._monitor.add(packet)
            if isinstance(packet.message, NodeInfo) and packet.message.spec.kind in PLAYING:
                self._parameters.setdefault(packet.message.spec.name, packet.message.parameters)
            if isinstance(packet.message, Crash):
                cause = f"; {describe_crash(packet.message)}"
            for entry in self._narrator.add(packet):
                if entry.kind == "Level":
                    if writer:
                        yield writer.finish()
                    writer = EpisodeWriter(self._spool, entry.value)
                elif writer:
                    writer.add(entry)
        if writer is None:
            raise UserError(f"{log.path} holds no level{cause}")
        yield writer.finish(log.cut)
        self._monitor.measure(1)  # the page shows a recording's counts in the place of rates
