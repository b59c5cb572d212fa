"""Values as the cells of a CSV file."""

import json
from typing import Any

import msgspec


def as_cells(value: Any, column: str = "") -> dict[str, Any]:
    """One CSV column for each nested field. A list stays one cell, as JSON."""
    if isinstance(value, dict):
        inner = (as_cells(each, f"{column}.{name}" if column else str(name)) for name, each in value.items())
        return {name: cell for cells in inner for name, cell in cells.items()}
    if value is None:
        return {}
    return {spreadsheet_text(column or "value"): _cell(value)}


def _cell(value: Any) -> str:
    """msgspec's JSON would make null of an infinity or a NaN."""
    if isinstance(value, str):
        return spreadsheet_text(value)
    if isinstance(value, float):
        return str(value)
    return json.dumps(msgspec.to_builtins(value, str_keys=True), ensure_ascii=False, separators=(",", ":"))


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
