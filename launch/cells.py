"""Values as the cells of a CSV file."""

from typing import Any

import msgspec


def as_cells(value: Any, column: str = "") -> dict[str, Any]:
    """One CSV column for each nested field. A list stays one cell, as JSON."""
    if isinstance(value, dict):
        inner = (as_cells(each, f"{column}.{name}" if column else str(name)) for name, each in value.items())
        return {name: cell for cells in inner for name, cell in cells.items()}
    if value is None:
        return {}
    return {
        spreadsheet_text(column or "value"): spreadsheet_text(value)
        if isinstance(value, str)
        else msgspec.json.encode(value).decode()
    }


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
