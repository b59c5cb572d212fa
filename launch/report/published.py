"""Reads other players' results, for `--compare`."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from geofriends.launch.bench.sheets import Sheet, convert_cells
from geofriends.launch.report.stats import Estimate
from geofriends.launch.report.table import Line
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


def read_published(path: Path, bonus: float, diamond_value: float) -> list[Line]:
    """Their scores are worked out with our constants, which the means determine exactly."""
    lines: dict[tuple[str, int, str], Line] = {}
    for row in _rows(path):
        if (key := (row.world, row.level, row.player)) in lines:
            raise UserError(f"{path}: {row.player} has two rows for {row.world}, level {row.level}")
        seconds, diamonds, score = row.mean_seconds, row.mean_diamonds, None
        if seconds is not None and diamonds is not None:
            score = bonus * max(0, row.time_limit - seconds) / row.time_limit + diamond_value * diamonds
        caught, taken, scored = (None if v is None else Estimate(v) for v in (diamonds, seconds, score))
        lines[key] = Line(*key, row.runs, row.completed_runs, caught, row.diamonds, taken, scored)
    return list(lines.values())


def _rows(path: Path) -> list[Published]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
        sheet = Sheet(path, path.read_bytes(), Published.__struct_fields__)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    try:
        return [convert_cells(cells, Published) for cells in sheet]
    except ValueError as error:
        raise sheet.error(error) from None
