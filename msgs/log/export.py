"""Writes a log again as an MCAP file of JSON messages, which Foxglove and Lichtblick open."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import IO

import msgspec
from mcap.writer import Writer

from geofriends.msgs.log import EXPORT_PROFILE
from geofriends.msgs.log.reader import Log
from geofriends.msgs.log.shapes import Shape
from geofriends.msgs.log.timeline import timed
from geofriends.msgs.wire import Packet, fields_of


class JsonExport:
    """Reads the log twice: now for the schemas, and in `write` for the messages."""

    def __init__(self, log: Log, only: Collection[str] = ()) -> None:
        self._log, self._only = log, only
        self._shapes: dict[str, Shape] = defaultdict(Shape)
        self._count = 0
        for _, packet in self._messages():
            self._shapes[packet.topic].add(fields_of(packet.message))
            self._count += 1

    def write(self, file: IO[bytes]) -> None:
        mcap = Writer(file)
        mcap.start(EXPORT_PROFILE)
        for name, values in self._log.metadata.items():
            mcap.add_metadata(name, values)
        channels = {}
        for topic, name in self._schema_names().items():
            schema = msgspec.json.encode(self._shapes[topic].schema())
            channels[topic] = mcap.register_channel(
                topic, "json", mcap.register_schema(name, "jsonschema", schema)
            )
        # A log that is still being recorded has grown since its schemas were learned.
        for seconds, packet in itertools.islice(self._messages(), self._count):
            data = msgspec.json.encode(self._shapes[packet.topic].fit(fields_of(packet.message)))
            time_ns = round(seconds * 1000) * 10**6
            mcap.add_message(channels[packet.topic], time_ns, data, time_ns, packet.header.seq)
        mcap.finish()  # type: ignore[no-untyped-call]

    def _messages(self) -> Iterator[tuple[float, Packet]]:
        return (each for each in timed(self._log) if not self._only or each[1].topic in self._only)

    def _schema_names(self) -> dict[str, str]:
        """Viewers keep one schema for each name, and two topics of one type may have different fields."""
        types = {topic: self._log.topics[topic].type.__name__ for topic in self._shapes}
        uses = Counter(types.values())
        return {topic: name if uses[name] == 1 else f"{name}{topic}" for topic, name in types.items()}
