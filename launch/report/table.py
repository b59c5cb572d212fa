"""Turns runs into the lines of a results table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

from geofriends.launch.bench.rows import grouped
from geofriends.launch.report.people import by_person, samples
from geofriends.launch.report.players import Run
from geofriends.launch.report.stats import Estimate, Figure, Interval, estimate, over_people, wilson

_SUMMED = "runs completed diamonds total_diamonds seconds score planning crashed levels"


@dataclass(frozen=True)
class Line:
    """One player on one level, or in total if `level` is None. What is not known is None."""

    world: str
    level: int | None
    player: str
    runs: int | None
    completed: int | None
    diamonds: Estimate | None
    total_diamonds: int
    seconds: Estimate | None
    score: Estimate | None
    planning: Estimate | None = None
    crashed: int = 0  # runs lost to a crash or a hang of the agent
    game: str | None = None
    levels: int = 1
    people: tuple[str, ...] = ()  # who played by keyboard, as `person_of` knows them

    @property
    def completed_interval(self) -> Interval | None:
        if not self.runs or self.completed is None:
            return None
        sample = len(self.people) or self.runs
        return wilson(self.completed * sample / self.runs, sample)


def measured(runs: Iterable[Run]) -> list[Line]:
    return list(map(_line, grouped(runs, lambda run: (run.world, run.row.level, run.player)).values()))


def figure(runs: Sequence[Run], name: str) -> Figure:
    """The diamonds, the charged seconds or the score of runs on one level."""
    row, scoring = runs[0].row, runs[0].scoring
    worst, best = {
        "diamonds": (0, row.total_diamonds),
        "charged_seconds": (row.time_limit, 0),
        "score": (0, scoring.best(row)),
    }[name]
    return Figure(samples(runs, name), samples(runs, "completed"), worst, best, list(by_person(runs)))


def _line(runs: Sequence[Run]) -> Line:
    first, rows = runs[0], [run.row for run in runs]
    people, planning = tuple(by_person(runs)), samples(runs, "plan_seconds")
    return Line(
        first.world,
        first.row.level,
        first.player,
        runs=len(rows),
        completed=sum(row.completed for row in rows),
        diamonds=figure(runs, "diamonds").mean(),
        total_diamonds=first.row.total_diamonds,
        seconds=figure(runs, "charged_seconds").mean(),
        score=figure(runs, "score").mean(),
        planning=over_people(estimate(planning), people, planning),
        crashed=sum(bool(row.error) for row in rows),
        game=first.row.game,
        people=people,
    )


def beside(ours: Sequence[Line], others: Iterable[Line]) -> list[Line]:
    """Ours, and the others' lines for the same levels, under names that differ from ours."""
    levels, players = {(line.world, line.level) for line in ours}, {line.player for line in ours}
    theirs = (line for line in others if (line.world, line.level) in levels)
    return [
        *ours,
        *(replace(e, player=f"{e.player} (compared)") if e.player in players else e for e in theirs),
    ]


def with_totals(lines: Sequence[Line]) -> list[Line]:
    """By world and level, each world followed by its players' sums over the levels' means."""
    table = []
    for world in grouped(lines, lambda line: line.world).values():
        players = grouped(world, lambda line: line.player).values()
        table += sorted((line for own in players for line in own), key=lambda line: line.level or 0)
        table += map(_total, players)
    return table


def _total(lines: Sequence[Line]) -> Line:
    columns = {name: [getattr(line, name) for line in lines] for name in _SUMMED.split()}
    sums: Any = {name: None if None in values else reduce(add, values) for name, values in columns.items()}
    people = tuple(dict.fromkeys(who for line in lines for who in line.people))
    return replace(lines[0], level=None, people=people, **sums)
