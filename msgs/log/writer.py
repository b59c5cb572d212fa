"""Writes a log."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from mcap.writer import Writer

from geofriends.msgs.errors import UserError, already_exists
from geofriends.msgs.files import Replaced, is_device
from geofriends.msgs.graph import NodeInfo
from geofriends.msgs.log import EXPORT_ENDING, FORMAT_VERSION, PROFILE, versions
from geofriends.msgs.message import Custom
from geofriends.msgs.wire import Packet


class LogWriter:
    """What has been flushed survives a kill or a full disk, unless a failure brings back the old file."""

    def __init__(self, path: str | Path, overwrite: bool = False, only: Sequence[str] = ()) -> None:
        """`only` names the topics that the log is limited to, if it is."""
        self.path = Path(path).expanduser()
        if self.path.name.lower().endswith(EXPORT_ENDING):
            raise UserError(f"{path} is an export's name; record an .mcap file, and `gf bag export` that")
        self._channels: dict[str, int] = {}
        self._schemas: dict[type, int] = {}
        self._time_ns = 0
        self._replaced: Replaced | None = None
        try:
            if overwrite and self.path.is_file() and not is_device(self.path):
                self._replaced = Replaced(self.path)
            self._file = self.path.open("wb" if overwrite else "xb")
        except FileExistsError:
            raise already_exists(path) from None
        except OSError as error:
            self.abandon()
            raise UserError(f"cannot write {path}: {error.strerror}") from None
        with self._reporting():
            self._mcap = Writer(self._file)
            self._mcap.start(PROFILE)
            self._mcap.add_metadata(PROFILE, {"format_version": str(FORMAT_VERSION), "only": " ".join(only)})
            self._mcap.add_metadata("versions", versions())
            self._mcap.flush()  # type: ignore[no-untyped-call]

    def write(self, *packets: Packet) -> None:
        with self._reporting():
            for packet in packets:
                _, payload, message, header = packet
                self._time_ns = max(self._time_ns + 1, header.time_ns)  # time order is the file's order
                channel = self._channels.get(packet.topic) or self._add_channel(packet)
                if isinstance(message, NodeInfo) and header.seq == 1:
                    values = {name: msgspec.json.encode(v).decode() for name, v in message.parameters.items()}
                    self._mcap.add_metadata(f"parameters:{message.spec.name}", values)
                self._mcap.add_message(channel, self._time_ns, payload, header.time_ns, header.seq)

    def flush(self) -> None:
        with self._reporting():
            self._mcap.flush()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        if not self._file.closed:
            with self._reporting():
                self._mcap.finish()  # type: ignore[no-untyped-call]
                self._file.close()
                if self._replaced:
                    self._replaced.forget()
                    self._replaced = None

    def abandon(self) -> bool:
        """Puts back the file that this log replaced, and tells whether there was one."""
        replaced, self._replaced = self._replaced, None
        if replaced:
            replaced.restore()
        return replaced is not None

    @property
    def closed(self) -> bool:
        return self._file.closed

    def _add_channel(self, packet: Packet) -> int:
        kind = type(packet.message)
        if kind not in self._schemas:
            schema = msgspec.json.encode({"type": "object"} if kind is Custom else msgspec.json.schema(kind))
            self._schemas[kind] = self._mcap.register_schema(kind.__name__, "jsonschema", schema)
        channel = self._mcap.register_channel(packet.topic, "msgpack", self._schemas[kind])
        return self._channels.setdefault(packet.topic, channel)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with contextlib.suppress(OSError):
                self._file.close()
            left = "the old file is kept" if self.abandon() else "the log opens up to its last whole record"
            raise UserError(f"cannot write {self.path}: {error.strerror}; {left}") from None
