"""Reads a log from start to end, holding one chunk at a time."""

import io
import logging
import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcap import records
from mcap.exceptions import EndOfFile, InvalidMagic
from mcap.stream_reader import StreamReader, breakup_chunk

from geofriends.msgs import wire
from geofriends.msgs.errors import UserError
from geofriends.msgs.log import EXPORT_PROFILE, FORMAT_VERSION, MAX_RECORD_BYTES, PROFILE
from geofriends.msgs.message import Custom
from geofriends.msgs.topics import TYPES, Topic, typed_topic
from geofriends.msgs.wire import Packet

MAGIC = b"\x89MCAP0\r\n"
_BLOCK = 2**16
_log = logging.getLogger("gf log")


class Log:
    """Iterate for its messages. `topics`, `metadata` and `cut` are complete once that has ended."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.topics: dict[str, Topic[Any]] = {}
        self.metadata: dict[str, dict[str, str]] = {}
        self.cut = False
        next(iter(self), None)  # refuses a bad file now, and reads the leading metadata

    def __iter__(self) -> Iterator[Packet]:
        schemas: dict[int, str] = {}
        channels: dict[int, Topic[Any]] = {}
        try:
            for record in self._records():
                if isinstance(record, records.Message):
                    topic = channels[record.channel_id]
                    yield wire.decode(topic.name, record.data, topic.type)
                elif isinstance(record, records.Schema):
                    schemas[record.id] = record.name
                elif isinstance(record, records.Channel):
                    topic = typed_topic(record.topic, TYPES.get(schemas[record.schema_id], Custom))
                    channels[record.id] = self.topics[topic.name] = topic
                elif isinstance(record, records.Metadata):
                    self.metadata[record.name] = record.metadata
                    self._check_version()
                elif isinstance(record, records.Header):
                    self._check_profile(record.profile)
        except (EndOfFile, struct.error):
            self.cut = True
        except InvalidMagic:
            raise UserError(f"{self.path} is not a message log (MCAP)") from None
        except OSError as error:
            raise UserError(f"{self.path}: {error.strerror}") from None
        except UserError:
            raise
        except Exception as error:  # the MCAP and zstd readers raise many kinds on damaged bytes
            raise UserError(f"{self.path} is damaged: {type(error).__name__}: {error}") from None

    def warn_if_cut(self) -> None:
        if self.cut:
            _log.warning("%s was cut short; read up to its last whole record", self.path)

    def _records(self) -> Iterator[records.McapRecord]:
        with _WholeReads(io.FileIO(self.path)) as file:
            start = file.peek(len(MAGIC))[: min(len(MAGIC), file.written)]
            if not MAGIC.startswith(start):
                raise InvalidMagic(start)
            for record in StreamReader(file, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES).records:
                if not isinstance(record, records.Chunk):
                    if file.in_zeros:
                        raise EndOfFile
                    yield record
                elif record.uncompressed_size > MAX_RECORD_BYTES:
                    raise ValueError(f"a chunk is larger than the limit of {MAX_RECORD_BYTES:,} bytes")
                else:
                    yield from _unpack(record, doubtful=file.in_zeros)

    def _check_profile(self, profile: str) -> None:
        if profile == EXPORT_PROFILE:
            advice = "give the log that `gf bag export` made it from"
            raise UserError(f"{self.path} is an export for Foxglove and Lichtblick, and not a log; {advice}")
        if profile != PROFILE:
            raise UserError(f"{self.path} is an MCAP file, but not one that geofriends recorded")

    def _check_version(self) -> None:
        if (version := int(self.metadata[PROFILE]["format_version"])) > FORMAT_VERSION:
            advice = f"upgrade geofriends, which reads {FORMAT_VERSION}"
            raise UserError(f"{self.path} has log format {version}; {advice}")


def _unpack(chunk: records.Chunk, doubtful: bool) -> list[records.McapRecord]:
    """A chunk that reaches into a file's last zeros may still be whole, which its checksum tells."""
    try:
        return breakup_chunk(chunk, validate_crc=True)
    except Exception:
        if doubtful:
            raise EndOfFile from None
        raise


class _WholeReads(io.BufferedReader):
    """The MCAP reader would take a short read, or the zeros that a power cut leaves, for a whole record."""

    def __init__(self, raw: io.FileIO) -> None:
        super().__init__(raw)
        self.written = _without_last_zeros(raw.fileno()) if raw.seekable() else sys.maxsize
        self._position = 0

    @property
    def in_zeros(self) -> bool:
        return self._position > self.written

    def read(self, size: int | None = -1) -> bytes:
        if size and self._position >= self.written:
            raise EndOfFile
        if size is not None and size > MAX_RECORD_BYTES:
            raise ValueError("a record's length is impossible")
        data = super().read(size)
        if len(data) < (size or 0):
            raise EndOfFile
        self._position += len(data)
        if self.in_zeros and len(data) <= len(MAGIC):  # only a chunk's data can prove itself whole
            raise EndOfFile
        return data


def _without_last_zeros(descriptor: int) -> int:
    """The file's length up to them. A finished log has none, since it ends in the magic."""
    for start in reversed(range(0, os.fstat(descriptor).st_size, _BLOCK)):
        if block := os.pread(descriptor, _BLOCK, start).rstrip(b"\0"):
            return start + len(block)
    return 0


def is_log(path: str | Path) -> bool:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError:
        return False
