"""Reads a results folder of any released format, and changes nothing in it."""

import csv
import hashlib
import os
import re
from collections import Counter
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import msgspec
from msgspec import Struct, field

from geofriends.launch.bench.cells import spreadsheet_text
from geofriends.launch.bench.rows import Key, Row, Scoring, build_of, key_of, person_of
from geofriends.launch.bench.sheets import Sheet, convert_cells
from geofriends.launch.graph.summary import Summary
from geofriends.msgs.errors import UserError
from geofriends.nodes.runtime.reading import quoted

FORMAT_VERSION = 4
COLUMNS = {
    1: (*(name for name in Summary.__struct_fields__ if name != "game"), "error"),
    3: Row.__struct_fields__[:-2],
    4: Row.__struct_fields__[:-1],
}
_STUDY_COLUMNS = (*COLUMNS[3], "participant", "build")  # format 4, as `gf play` writes it
_LAST_CELLS = {1: ".*", 3: "{.*}", 4: r"g\w{8}"}  # when they are whole
_DECIMALS = [each.name for each in msgspec.structs.fields(Row) if each.type is float]
# What each cell after the world's may begin with.
_STARTS = (r"\d*", "[a-z]*", ".*", r"\d*", "([TF][a-z]*)?", *[r"[\d.e+-]*"] * 8)


class Origins(Struct):
    """How the command line named each one, with paths relative to the folder. Format 1 did not say."""

    worlds: dict[str, str] = {}
    planners: dict[str, list[str]] = {}
    followers: dict[str, str] = {}  # by player


class Settings(Struct, kw_only=True):
    """settings.json: what the rows share."""

    format_version: int = FORMAT_VERSION
    worlds: list[str]
    planners: list[str]
    followers: list[str] = []
    participants: list[str] = []  # it has some if and only if it is a study's
    files: list[str]  # "name hash", after "planner: " if it is a planner's
    parameters: dict[str, dict[str, Any]]  # those that are not swept, by "planner: node"
    score: Scoring
    code: str
    versions: dict[str, str]
    origins: Origins = field(default_factory=Origins)
    earlier: "Settings | None" = None  # as they were before this build added rows

    @property
    def builds(self) -> dict[str, "Settings"]:
        """The newest first."""
        own = {build_of(self.code, self.versions): self}
        return own | self.earlier.builds if self.earlier else own

    def level_file(self, world: str) -> str:
        """Its hash, or nothing for a bundled world."""
        files = (entry.rpartition(" ") for entry in self.files)
        own = {name: digest for name, _, digest in files if "/" not in name and not name.endswith(".py")}
        return next((digest for name, digest in own.items() if PurePath(name).stem == world), "")


def read_settings(folder: Path) -> Settings | None:
    """None if the folder has no benchmark's."""
    path = folder / "settings.json"
    try:
        stored = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, RecursionError):
        return None
    if isinstance(version := stored.get("format_version"), int) and version not in COLUMNS:
        raise UserError(f"{folder} has format {version}, and this geofriends reads 1, 3 and 4")
    if not stored.keys() >= {"format_version", "worlds", "planners", "code"}:
        return None
    try:
        return msgspec.convert(stored, Settings)
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None


class Folder:
    """Its rows are in today's form. `whole` is runs.csv, less a last row that was cut short."""

    def __init__(self, path: Path, settings: Settings, to_resume: bool = False) -> None:
        self.path, self.settings, self.builds = path, settings, list(settings.builds)
        self._columns = _STUDY_COLUMNS if settings.participants else COLUMNS[settings.format_version]
        self._participants = {person_of(name): name for name in settings.participants}
        written = (path / "runs.csv").read_bytes() if (path / "runs.csv").exists() else b""
        self.whole = written or f"{','.join(self._columns)}\n".encode()
        self.lines: list[tuple[list[str], Row]] = []  # each row beside its cells as they are in the file
        self.sheet = self._sheet()
        if self._is_cut(last := self.whole.splitlines(keepends=True)[-1]):
            self.whole = written.removesuffix(last)
            self.sheet = self._sheet()
        names = {"world": _by_cell(settings.worlds), "planner": _by_cell(settings.planners)}
        # New rows would have points, which the spreadsheet that wrote the commas would misread.
        commas = not to_resume and self._has_decimal_commas()
        for cells in self.sheet:
            for column, cell in zip(self.sheet.columns, self.sheet.cells, strict=False):
                if name := (known := names.get(column, {})).get(cell) or known.get(cell.strip()):
                    cells[column] = name
            try:
                row = self._migrated(_with_points(cells) if commas else cells)
            except ValueError as error:
                raise self.sheet.error(error) from None
            self.lines.append((self.sheet.cells, row))
        self.rows: dict[Key, Row] = {key_of(row): row for _, row in self.lines}

    @classmethod
    def read(cls, path: Path) -> "Folder":
        if not path.exists():
            raise UserError(f"{path}: no such folder")
        if not (settings := read_settings(path)):
            raise UserError(
                f"{path} is not a folder of `gf bench` or `gf play`: it has no benchmark's settings.json"
            )
        if not (folder := cls(path, settings)).rows:
            raise UserError(f"{path} has no runs yet")
        return folder

    def log_of(self, row: Row) -> Path | None:
        if row.participant:
            return next(filter(os.path.isfile, [self.path / "logs" / log_name(row)]), None)
        old = _old_log_name(row)
        names = [log_name(row), old] if self._old_log_names[old.casefold()] == 1 else [log_name(row)]
        logs = (self.path / "failed" / name for name in names if not row.completed)
        return next(filter(os.path.isfile, logs), None)

    @cached_property
    def _old_log_names(self) -> Counter[str]:
        """A log whose name several runs shared may be any of theirs."""
        return Counter(_old_log_name(row).casefold() for row in self.rows.values() if not row.completed)

    def _sheet(self) -> Sheet:
        return Sheet(self.path / "runs.csv", self.whole, self._columns)

    def _has_decimal_commas(self) -> bool:
        return self.sheet.delimiter == ";" and any("," in each.get("seconds", "") for each in self._sheet())

    def _migrated(self, cells: dict[str, str]) -> Row:
        known = {name: cell for name, cell in cells.items() if name in self._columns}
        is_first = self.settings.format_version == 1
        row = convert_cells(({"game": "simulator"} if is_first else {}) | known, Row)
        if not (0 <= row.diamonds <= row.total_diamonds and row.seconds >= 0 and row.time_limit > 0):
            raise ValueError("its diamonds or its times are not possible")
        if self._participants and not row.participant:
            raise ValueError("it has no participant")
        row.participant = self._participants.get(person_of(row.participant), row.participant)
        if is_first:
            row.from_format, row.parameters = 1, _old_parameters(self.settings)
        if "build" not in self._columns:
            row.build = self.builds[-1 if row.from_format else 0]
        if row.build not in self.builds:
            raise ValueError(f"its build is not {' or '.join(self.builds)}, which played this folder's runs")
        if row.from_format == 1 and row.character == "both" and "+" not in row.planner:
            row.planner = f"{row.planner}+{row.planner}"  # there were no teams, and one name stood for both
        return row

    def _is_cut(self, line: bytes) -> bool:
        """Whether this is the start of a row of ours, as a power cut or a running benchmark leaves it."""
        if line.endswith((b"\r", b"\n")) or line == self.whole:
            return False
        text = line.rstrip(b"\0").decode(errors="ignore")
        world, *rest = next(csv.reader([text], delimiter=self.sheet.delimiter)) or [""]
        last = dict(zip(self.sheet.columns[1:], rest, strict=False)).get(self._columns[-1], "\n")
        return (
            (
                not re.fullmatch(_LAST_CELLS[self.settings.format_version], last.strip(" "))
                or text.count('"') % 2 == 1
            )
            and self.sheet.columns[:5] == list(COLUMNS[1][:5])
            and any(as_cell(name).startswith(world) for name in self.settings.worlds)
            and all(re.fullmatch(start, cell) for start, cell in zip(_STARTS, rest, strict=False))
        )


def _old_parameters(settings: Settings) -> dict[str, Any]:
    """Format 1 kept them as typed, by the kind of node."""
    return {
        f"{kind}.{name}": quoted(value) if isinstance(value, str) else value
        for kind, values in settings.parameters.items()
        for name, value in values.items()
    }


def _by_cell(names: list[str]) -> dict[str, str]:
    """A spreadsheet may have trimmed a name's spaces, or added some."""
    return {as_cell(name).strip(): name for name in names} | {as_cell(name): name for name in names}


def _with_points(cells: dict[str, str]) -> dict[str, str]:
    decimals = {name: cell for name, cell in cells.items() if name in _DECIMALS}
    if dotted := [name for name, cell in decimals.items() if "." in cell]:
        raise ValueError(f"{dotted[0]} has a point, in a file with decimal commas")
    return cells | {name: cell.replace(",", ".") for name, cell in decimals.items()}


def as_cell(value: object) -> str:
    if isinstance(value, dict):
        return msgspec.json.encode(value).decode()
    return spreadsheet_text(" ".join(value.splitlines())) if isinstance(value, str) else str(value)


def log_name(row: Row) -> str:
    """The words are for people, and the hash keeps names apart however they are cut or a disk folds them."""
    digest = hashlib.sha256(msgspec.json.encode(key_of(row))).hexdigest()[:16]
    world, player = (
        re.sub(r"[^\w.+-]", "_", name.replace(":=", "_")).encode()[:80].decode(errors="ignore")
        for name in (f"{row.participant}-{row.world}" if row.participant else row.world, row.player)
    )
    return f"{world.lstrip('.-')}-{row.level}-{player}-seed{row.seed}-{digest}.mcap"


def _old_log_name(row: Row) -> str:
    """As earlier releases named it."""
    planner = "+".join(dict.fromkeys(row.planner.split("+"))) if row.from_format == 1 else row.planner
    digest = hashlib.sha256(row.player.encode()).hexdigest()[:8]
    variant = (
        row.variant and f"-{row.variant.replace(':=', '_').encode()[:60].decode(errors='ignore')}-{digest}"
    )
    return re.sub(r"[^\w.+-]", "_", f"{row.world}-{row.level}-{planner}{variant}-seed{row.seed}") + ".mcap"
