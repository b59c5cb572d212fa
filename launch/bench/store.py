"""The folder of `--out`: a row a run as it ends, the settings that they share, and failed runs' logs."""

import csv
import fcntl
import hashlib
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from geofriends.launch.bench.jobs import Job, Key, Row, files_of, key_of
from geofriends.launch.bench.sources import code_digest
from geofriends.launch.cells import spreadsheet_text
from geofriends.msgs.errors import UserError
from geofriends.msgs.log import versions

FORMAT_VERSION = 1


class Store:
    """Opening a folder again resumes it, provided that only the seeds and the levels have changed."""

    def __init__(self, folder: Path, jobs: Sequence[Job], score: dict[str, float]) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self._file = (folder / "runs.csv").open("a+b", buffering=0)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"another benchmark is writing to {folder}") from None
        self._file.seek(0)
        written = self._file.read()
        self._check_settings(_settings(jobs, score), resuming=bool(written))

        whole = written[: written.rfind(b"\n") + 1]  # a kill may have cut the last row
        self.rows = self._parse(whole, jobs)
        self._file.truncate(len(whole))
        if not whole:
            self._append(Row.__struct_fields__)

    def add(self, row: Row, log: bytes) -> None:
        if log:
            name = re.sub(r"[^\w.+-]", "_", f"{row.world}-{row.level}-{row.planner}-seed{row.seed}")
            (self.folder / "failed").mkdir(exist_ok=True)
            (self.folder / "failed" / f"{name}.mcap").write_bytes(log)
        self.rows[key_of(row)] = row
        self._append([_cell(value) for value in msgspec.structs.astuple(row)])

    def close(self) -> None:
        self._file.close()

    def _append(self, cells: Sequence[str]) -> None:
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(cells)
        if self._file.write(data := line.getvalue().encode()) != len(data):
            raise UserError(f"cannot write {self._file.name}: the disk is full")

    def _check_settings(self, settings: dict[str, Any], resuming: bool) -> None:
        path = self.folder / "settings.json"
        if not resuming:
            path.write_bytes(msgspec.json.format(msgspec.json.encode(settings)))
            return
        try:
            stored = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        except (FileNotFoundError, ValueError):
            raise UserError(
                f"{self.folder} has a runs.csv but no readable {path.name}; choose another --out"
            ) from None
        if differing := [name for name in settings if stored.get(name) != settings[name]]:
            raise UserError(
                f"{self.folder} holds runs with other {' and '.join(differing)}; choose another --out"
            )

    def _parse(self, written: bytes, jobs: Sequence[Job]) -> dict[Key, Row]:
        names = {_cell(name): name for job in jobs for name in (job.lost.world, job.lost.planner)}
        reader = csv.DictReader(io.StringIO(written.decode("utf-8-sig", errors="replace")))
        rows = {}
        try:
            if written and tuple(reader.fieldnames or ()) != Row.__struct_fields__:
                raise ValueError("its columns have changed")
            for cells in reader:
                row = msgspec.convert(cells, Row, strict=False)
                row.world, row.planner = names.get(row.world, row.world), names.get(row.planner, row.planner)
                rows[key_of(row)] = row
        except (ValueError, csv.Error) as error:
            raise UserError(
                f"{self._file.name}, line {reader.line_num}: {error}; choose another --out"
            ) from None
        return rows


def _cell(value: object) -> str:
    return spreadsheet_text(" ".join(value.splitlines())) if isinstance(value, str) else str(value)


def _settings(jobs: Sequence[Job], score: dict[str, float]) -> dict[str, Any]:
    files = {(Path(name).name, data) for job in jobs for name, data in files_of(job).items()}
    settings: dict[str, Any] = msgspec.json.decode(
        msgspec.json.encode(
            {
                "format_version": FORMAT_VERSION,
                "worlds": sorted({job.lost.world for job in jobs}),
                "planners": sorted({job.lost.planner for job in jobs}),
                "files": sorted(f"{name} {hashlib.sha256(data).hexdigest()[:16]}" for name, data in files),
                "parameters": jobs[0].parameters,
                "score": score,
                "code": code_digest(),
                "versions": versions(),
            }
        )
    )
    return settings
