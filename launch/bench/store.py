"""The folder of `--out`: a row a run as it ends, the settings that they share, and failed runs' logs."""

import csv
import fcntl
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from geofriends.launch.bench.experiment import joined, settings_of
from geofriends.launch.bench.folder import COLUMNS, FORMAT_VERSION, Folder, as_cell, log_name, read_settings
from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.rows import Row, Scoring, key_of
from geofriends.msgs.errors import UserError
from geofriends.msgs.files import replacing

_OURS = ("runs.csv", "chart.png", "failed", "settings.json")


class Store:
    """Opening a folder again resumes it, and changes its settings and its format only with the first new row.

    Rows are only ever added, in the form that runs.csv has, since a spreadsheet may have saved it.
    """

    def __init__(self, folder: Path, jobs: Sequence[Job], scoring: Scoring) -> None:
        self.folder, self._path = folder, folder / "runs.csv"
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"another benchmark or game is writing to {folder}") from None
        self._jobs, self._scoring = jobs, scoring
        self._open()

    def reopen(self) -> None:
        """Takes the folder as it is now, and keeps the lock."""
        self._file.close()
        self._open()

    def _open(self) -> None:
        folder, jobs = self.folder, self._jobs
        self._settings, stored = settings_of(jobs, self._scoring, folder), read_settings(folder)
        if not stored and (found := [name for name in _OURS if os.path.lexists(folder / name)]):
            raise UserError(
                f"{folder} has a {found[0]}, but no benchmark's settings.json; choose another --out"
            )
        if stored and bool(stored.participants) != bool(self._settings.participants):
            owner = "gf play" if stored.participants else "gf bench"
            raise UserError(
                f"{folder} is a folder of `{owner}`; choose another --out, and compare them with `gf report`"
            )
        self._old = old = Folder(folder, stored or self._settings, to_resume=True)
        self.rows = old.rows
        if old.rows:
            self._settings = joined(old, self._settings, jobs)
        if len(set(map(as_cell, self._settings.worlds))) < len(self._settings.worlds):
            raise UserError("two of the worlds' names would be the same in runs.csv; rename one")
        if not stored:
            self._write_settings()
        self._file = self._path.open("a+b", buffering=0)
        if not (size := self._path.stat().st_size):
            self._append(old.sheet.header)
        elif size > len(old.whole):
            self._file.truncate(len(old.whole))
        # A variant keeps its label, however its values are spelt or ordered this time.
        labels = {_variant_of(row): row.variant for row in self.rows.values() if not row.participant}
        for job in jobs:
            job.lost.variant = labels.get(_variant_of(job.lost), job.lost.variant)

    def add(self, row: Row, log: bytes) -> None:
        if self._old.settings.format_version < FORMAT_VERSION:
            self._upgrade(self._old)
        if self._old.settings != self._settings:
            self._write_settings()
        if log:
            (self.folder / "failed").mkdir(exist_ok=True)
            with replacing(self.folder / "failed" / log_name(row)) as draft:
                draft.write_bytes(log)
        self.rows[key_of(row)] = row
        self._append(_cells(row, self._old.sheet.columns))

    def close(self) -> None:
        self._file.close()
        os.close(self._lock)

    def _line(self, cells: Sequence[str]) -> bytes:
        # A reader skips the spaces that begin a cell, unless they are in quotes.
        quoting: Any = csv.QUOTE_ALL if any(cell.startswith(" ") for cell in cells) else csv.QUOTE_MINIMAL
        line, sheet = io.StringIO(), self._old.sheet
        csv.writer(line, delimiter=sheet.delimiter, lineterminator=sheet.newline, quoting=quoting).writerow(
            cells
        )
        return line.getvalue().encode()

    def _append(self, cells: Sequence[str]) -> None:
        if not (self._path.exists() and os.path.samestat(os.fstat(self._file.fileno()), self._path.stat())):
            raise UserError(f"{self._path} was moved or saved meanwhile; run the command again to go on")
        size, data = os.fstat(self._file.fileno()).st_size, self._line(cells)
        if size and os.pread(self._file.fileno(), 1, size - 1) not in b"\r\n":
            data = self._old.sheet.newline.encode() + data
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            self._file.truncate(size)
            raise UserError(f"cannot write {self._path}: {error.strerror}") from None

    def _write_settings(self) -> None:
        with replacing(self.folder / "settings.json") as draft:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(self._settings)))
        self._old.settings = self._settings

    def _upgrade(self, old: Folder) -> None:
        """Adds the new columns at the right. One of the user's own that has such a name is renamed.

        If the power fails before settings.json follows, the new columns are merely taken for the user's.
        """
        if self._path.read_bytes() != old.whole:
            raise UserError(f"{self._path} was saved meanwhile; run the command again to go on")
        added = [name for name in COLUMNS[FORMAT_VERSION] if name not in COLUMNS[old.settings.format_version]]
        header = [f"own {name}" if name.lower() in added else name for name in old.sheet.header] + added
        width = len(old.sheet.header)
        lines = [[*cells, *[""] * width][:width] + _cells(row, added) for cells, row in old.lines]
        with replacing(self._path) as draft:
            draft.write_bytes(old.sheet.title.encode() + b"".join(map(self._line, [header, *lines])))
        self._file.close()
        self._file = self._path.open("a+b", buffering=0)
        old.sheet.columns = [name.lower() for name in header]


def _cells(row: Row, columns: Iterable[str]) -> list[str]:
    values = msgspec.structs.asdict(row) | {"from_format": row.from_format or ""}
    return [as_cell(values.get(column, "")) for column in columns]


def _variant_of(row: Row) -> tuple[str, str, str, bytes]:
    return row.planner, row.character, row.follower, msgspec.json.encode(row.parameters)
