"""Reads other players' results, for `--compare`."""

import csv
import io
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from geofriends.launch.bench.table import Estimate, Line
from geofriends.msgs.errors import UserError

MAX_FILE_BYTES = 4_000_000

Amount = Annotated[float, Meta(ge=0, le=1e9)]


class Published(Struct, kw_only=True):
    """One row. An empty cell is unknown, and `mean_seconds` counts a failed run at the limit."""

    world: str
    level: int
    player: str
    runs: Annotated[int, Meta(ge=1)] | None = None
    completed_runs: Annotated[int, Meta(ge=0)] | None = None
    mean_diamonds: Amount | None = None
    diamonds: int
    mean_seconds: Amount | None = None
    time_limit: Annotated[float, Meta(gt=0, le=1e9)]

    def __post_init__(self) -> None:
        if self.runs and (self.completed_runs or 0) > self.runs:
            raise ValueError("completed_runs is above runs")


_COLUMNS = Published.__struct_fields__


def read_published(path: Path, bonus: float, diamond_value: float) -> list[Line]:
    """Their scores are worked out with our constants, which the means determine exactly."""
    lines: dict[tuple[str, int, str], Line] = {}
    for row in _rows(path):
        if (key := (row.world, row.level, row.player)) in lines:
            raise UserError(f"{path}: {row.player} has two rows for {row.world}, level {row.level}")
        seconds, diamonds, score = row.mean_seconds, row.mean_diamonds, None
        if seconds is not None and diamonds is not None:
            score = bonus * max(0, row.time_limit - seconds) / row.time_limit + diamond_value * diamonds
        mean_diamonds, mean_seconds, mean_score = (
            None if v is None else Estimate(v) for v in (diamonds, seconds, score)
        )
        lines[key] = Line(
            *key, row.runs, row.completed_runs, mean_diamonds, row.diamonds, mean_seconds, mean_score
        )
    return list(lines.values())


def _rows(path: Path) -> list[Published]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
        text = path.read_text("utf-8-sig")
        delimiter = csv.Sniffer().sniff(text.lstrip().partition("\n")[0], ",;\t").delimiter
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text; save it as CSV in UTF-8") from None
    except csv.Error:
        raise UserError(f"{path}: its first line must be the header: {', '.join(_COLUMNS)}") from None
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        filled = (cells for row in reader if any(cells := [cell.strip() for cell in row]))
        columns = [name.lower() for name in next(filled, [])]
        if missing := [name for name in _COLUMNS if name not in columns]:
            raise ValueError(f"the header lacks {', '.join(missing)}")
        rows = []
        for cells in filled:
            if any(cells[len(columns) :]):
                raise ValueError("more cells than columns; is there a decimal comma?")
            known = {name: cell for name, cell in zip(columns, cells, strict=False) if cell}
            rows.append(msgspec.convert(known, Published, strict=False))
    except (ValueError, csv.Error) as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}") from None
    return rows
