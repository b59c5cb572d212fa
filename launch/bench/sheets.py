"""Reads a CSV file, however a spreadsheet has saved it."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar, get_origin

import msgspec

from geofriends.msgs.errors import UserError

_TITLE_LINES = 100

S = TypeVar("S", bound=msgspec.Struct)
_fields = cache(msgspec.structs.fields)


class Sheet:
    """Iterate for each row's filled cells, by their columns' names in lower case."""

    def __init__(self, path: Path, data: bytes, required: Sequence[str]) -> None:
        self._path = path
        try:
            lines = io.StringIO(data.decode("utf-8-sig"), newline="").readlines() or [""]
        except UnicodeDecodeError:
            raise UserError(f"{path}: not UTF-8 text; save it as CSV in UTF-8") from None
        self._start, self.delimiter = _find_header(lines[:_TITLE_LINES], required)
        self.title = "".join(lines[: self._start])  # all that is above the header
        self.newline = lines[self._start][len(lines[self._start].rstrip("\r\n")) :] or "\n"
        self._reader = csv.reader(lines[self._start :], delimiter=self.delimiter, skipinitialspace=True)
        self.header = [name.strip() for name in next(self._filled(), [])]
        self.columns = [name.lower() for name in self.header]
        self.cells: list[str] = []  # of the row that was read last, with any spaces that they have
        if missing := [name for name in required if name not in self.columns]:
            raise self.error(f"the header lacks {', '.join(missing)}")

    def __iter__(self) -> Iterator[dict[str, str]]:
        for cells in self._filled():
            self.cells, cells = cells, [cell.strip() for cell in cells]
            if any(cells[len(self.columns) :]):
                raise self.error("more cells than columns; is there a decimal comma?")
            yield {name: cell for name, cell in zip(self.columns, cells, strict=False) if cell}

    def error(self, reason: object) -> UserError:
        """About the row that was read last."""
        return UserError(f"{self._path}, line {self._start + max(1, self._reader.line_num)}: {reason}")

    def _filled(self) -> Iterator[list[str]]:
        try:
            yield from (cells for cells in self._reader if any(map(str.strip, cells)))
        except csv.Error as error:
            raise self.error(error) from None


def _find_header(lines: Sequence[str], required: Sequence[str]) -> tuple[int, str]:
    """The first line, and its delimiter, with the most of these names. Excel's `sep=` may offer one more."""
    delimiters: list[str] = [",", ";", "\t", *re.findall(r'^"?sep=([^\w\s"])', lines[0], re.IGNORECASE)]

    def named(place: tuple[int, str]) -> int:
        cells = lines[place[0]].lower().replace('"', "").split(place[1])
        return len({cell.strip() for cell in cells}.intersection(required))

    return max(itertools.product(range(len(lines)), delimiters), key=named)


def convert_cells(cells: dict[str, str], kind: type[S]) -> S:
    """Each cell is read by its field's type."""
    values = {}
    for field in _fields(kind):
        if (cell := cells.get(field.name)) is not None:
            try:
                values[field.name] = _value(cell, field.type)
            except (ValueError, RecursionError):
                hint = "; save it with a decimal point" if "," in cell and "{" not in cell else ""
                raise ValueError(f"{field.name} cannot be {cell[:40]!r}{hint}") from None
    return msgspec.convert(values, kind, strict=False)


def _value(cell: str, annotation: object) -> object:
    if annotation is str or get_origin(annotation) is Literal:
        return cell
    if get_origin(annotation) is dict:
        return msgspec.json.decode(cell, type=dict)
    if annotation is not bool and not math.isfinite(float(cell)):
        raise ValueError
    return msgspec.convert(cell if annotation is bool else float(cell), annotation, strict=False)
