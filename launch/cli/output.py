"""Prints values as tables, YAML, JSON and CSV."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 400, highlight=False).print(table)


def printable(text: str) -> str:
    """Without the control characters by which a file's text could drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def as_yaml(value: Any) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    Dumper.add_representer(bytes, lambda dumper, data: dumper.represent_str(f"<{len(data)} bytes>"))
    flow = (
        None
        if isinstance(value, dict) and any(isinstance(v, dict | list | tuple) for v in value.values())
        else False
    )
    text = yaml.dump(
        value, Dumper=Dumper, sort_keys=False, default_flow_style=flow, width=120, allow_unicode=True
    )
    return text.removesuffix("...\n").rstrip()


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
        else as_json(value)
    }


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
