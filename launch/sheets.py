"""Reads a CSV file, however a spreadsheet has saved it."""

import csv
import io
import math
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar, get_origin

import msgspec

from geofriends.msgs.errors import UserError

S = TypeVar("S", bound=msgspec.Struct)
_fields = cache(msgspec.structs.fields)


class Sheet:
    """Iterate for each row's filled cells, by their columns' names in lower case."""

    def __init__(self, path: Path, data: bytes, required: Sequence[str]) -> None:
        self._path = path
        try:
            text = data.decode("utf-8-sig")
            first = next(iter(text.lstrip().splitlines()), "")
            self.delimiter = csv.Sniffer().sniff(first, ",;\t").delimiter
        except UnicodeDecodeError:
            raise UserError(f"{path}: not UTF-8 text; save it as CSV in UTF-8") from None
        except csv.Error:
            raise UserError(f"{path}: its first line must be the header: {', '.join(required)}") from None
        self.newline = next(end for end in ("\r\n", "\r", "\n", "") if f"{first}{end}" in text) or "\n"
        lines = io.StringIO(text, newline="")
        self._reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        self.header = next(self._filled(), [])
        self.columns = [name.lower() for name in self.header]
        self.cells: list[str] = []  # of the row that was read last
        if missing := [name for name in required if name not in self.columns]:
            raise self.error(f"the header lacks {', '.join(missing)}")

    def __iter__(self) -> Iterator[dict[str, str]]:
        for cells in self._filled():
            if any(cells[len(self.columns) :]):
                raise self.error("more cells than columns; is there a decimal comma?")
            self.cells = cells
            yield {name: cell for name, cell in zip(self.columns, cells, strict=False) if cell}

    def error(self, reason: object) -> UserError:
        """About the row that was read last."""
        return UserError(f"{self._path}, line {self._reader.line_num}: {reason}")

    def _filled(self) -> Iterator[list[str]]:
        try:
            yield from (cells for row in self._reader if any(cells := [cell.strip() for cell in row]))
        except csv.Error as error:
            raise self.error(error) from None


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
