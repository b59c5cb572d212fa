"""Figures of runs that people played. The sample is the people, however many runs each has made."""

from collections.abc import Sequence
from statistics import fmean

from geofriends.launch.bench.rows import grouped, person_of
from geofriends.launch.report.players import Run


def by_person(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Empty for a benchmark's."""
    return grouped((run for run in runs if run.row.participant), lambda run: person_of(run.row.participant))


def samples(runs: Sequence[Run], name: str) -> list[float]:
    """A column's value in each run of a benchmark, or its mean for each person."""
    if people := by_person(runs):
        return [fmean(getattr(run.row, name) for run in own) for own in people.values()]
    return [getattr(run.row, name) for run in runs]
