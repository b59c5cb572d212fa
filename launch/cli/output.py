"""Prints values as tables, YAML and JSON."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from geofriends.msgs.plain import printable

if TYPE_CHECKING:
    from rich.progress import Progress

# Text such as 1e3 or 089 needs quotes in YAML 1.2, which PyYAML does not know.
_NUMERAL = re.compile(r"[-+]?(\.?\d[\d_.]*([eE][-+]?\d+)?|0[oxb][\da-fA-F_]+)$")
_LIST = "tag:yaml.org,2002:seq"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 400, highlight=False).print(table)


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def as_yaml(value: Any, whole: bool = False, to_edit: bool = False) -> str:
    """Bytes are shown by their length, unless the text must be `whole` enough to be read back.

    Text `to_edit` has a line for each key.
    """
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    Dumper.add_implicit_resolver("tag:yaml.org,2002:float", _NUMERAL, None)
    if not whole:
        Dumper.add_representer(bytes, lambda dumper, data: dumper.represent_str(f"<{len(data)} bytes>"))
    if to_edit:
        Dumper.add_representer(list, lambda dumper, data: dumper.represent_sequence(_LIST, data, True))
    is_nested = isinstance(value, dict) and any(isinstance(v, dict | list | tuple) for v in value.values())
    flow = None if is_nested and not to_edit else False  # None puts each innermost collection on one line
    text = yaml.dump(
        value, None, Dumper, sort_keys=False, default_flow_style=flow, width=120, allow_unicode=True
    )
    return text.removesuffix("\n").removesuffix("\n...")


def progress_bar() -> "Progress":
    """It is shown on standard error, and only on a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console, columns = Console(stderr=True), (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
