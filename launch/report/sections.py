"""What `gf bench` and `gf report` say: the cells of their tables, or the same as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from geofriends.launch.bench.rows import grouped
from geofriends.launch.report.differences import Difference
from geofriends.launch.report.markup import Document, Table
from geofriends.launch.report.stats import Estimate
from geofriends.launch.report.table import Line
from geofriends.launch.report.worst import Worst
from geofriends.msgs.game import GAMES

_RESULTS = ("level", "player", "game", "completed", "diamonds", "seconds", "score", "planning, s")
_DIFFERENCES = ("level", "player", "game", "pairs", "seconds", "p", "score", "p", "gained/lost", "p")
_ON_RESULTS = (
    "Means, with 95% intervals that allow for rare losses; a failed run counts at the time limit; "
    "totals add up the levels' means."
)
_ON_DIFFERENCES = (
    "Agents are paired by level and seed. A total is about these levels, and the line per level is "
    "about others like them."
)
_ON_TESTS = "The p-values are two-sided, and not corrected for their number."
_ON_PEOPLE = (
    "Where people played, they are the sample: each counts once on a level, with the mean of their runs, "
    "and once in a total. One person alone gives no interval for a mean."
)


def document(
    lines: Sequence[Line],
    differences: Sequence[Difference] = (),
    worst: Sequence[Worst] = (),
    notes: Sequence[str] = (),
) -> Document:
    tables = []
    for world, own in grouped(lines, lambda line: line.world).items():
        levels = len({line.level for line in own} - {None})
        games = " and ".join(dict.fromkeys(GAMES[line.game] for line in own if line.game))
        rows = [_result(line, levels) for line in own if line.level is not None]
        sums = [_result(line, levels) for line in own if line.level is None]
        tables.append(Table(f"{world}, in {games}", _RESULTS, rows, sums))
        if compared := [each for each in differences if each.world == world]:
            title = (
                f"{world}: the difference from {compared[0].baseline} in {GAMES[compared[0].baseline_game]}"
            )
            rows = [_difference(each, levels) for each in compared if isinstance(each.level, int)]
            sums = [_difference(each, levels) for each in compared if isinstance(each.level, str)]
            tables.append(Table(title, _DIFFERENCES, rows, sums))
    people = {line.player for line in lines if line.people}
    of_agents = any(not {each.player, each.baseline} & people for each in differences)
    applies = {_ON_RESULTS: True, _ON_DIFFERENCES: of_agents, _ON_PEOPLE: people, _ON_TESTS: differences}
    method = [text for text in applies if applies[text]]
    return Document(tables, [*method, *notes], list(map(_outcome, worst)))


def records(
    lines: Sequence[Line], differences: Sequence[Difference], worst: Sequence[Worst], notes: Sequence[str]
) -> Iterator[dict[str, Any]]:
    for line in lines:
        level = "total" if line.level is None else line.level
        yield {
            "kind": "result",
            **_plain(line),
            "level": level,
            "completed_interval": line.completed_interval,
            "people": len(line.people),
        }
    yield from ({"kind": "difference", **_plain(each)} for each in differences)
    for each in worst:
        run, replay = each.run, {"log": each.log and str(each.log), "command": each.command}
        yield {"kind": "worst", **run.row.as_result(True), "world": run.world, "player": run.player, **replay}
    yield from ({"kind": "note", "text": note} for note in notes)


def _plain(line: Line | Difference) -> dict[str, Any]:
    values = {field.name: getattr(line, field.name) for field in fields(line)}
    for name, value in values.items():
        if isinstance(value, Estimate):
            test = {"p": value.p} if isinstance(line, Difference) else {}
            values[name] = {"mean": value.mean, "interval": value.interval} | test
    return values


def _result(line: Line, levels: int) -> list[str]:
    completed = "?"
    if share := line.completed_interval:
        people = {0: "", 1: " by 1 person"}.get(len(line.people), f" by {len(line.people)} people")
        completed = f"{line.completed}/{line.runs}{people} ({share[0]:.0%}–{share[1]:.0%})"
    return [
        "total" if line.level is None else str(line.level),
        line.player if line.level is not None else _over(line, levels),
        line.game or "?",
        f"{completed}, {line.crashed} crashed" if line.crashed else completed,
        f"{_mean(line.diamonds, 1)} of {line.total_diamonds}",
        _mean(line.seconds, 1),
        _mean(line.score, 0),
        _mean(line.planning, 2) if line.planning else "",
    ]


def _difference(each: Difference, levels: int) -> list[str]:
    return [
        str(each.level),
        each.player if isinstance(each.level, int) else _over(each, levels),
        each.game,
        str(each.levels if each.level == "per level" else each.pairs or "none"),
        *_change(each.seconds, 2),
        *_change(each.score, 1),
        "" if each.level == "per level" or not each.pairs else f"{each.gained}/{each.lost}",
        _p(each.completed_p),
    ]


def _over(line: Line | Difference, levels: int) -> str:
    return line.player if line.levels == levels else f"{line.player} ({line.levels} of {levels} levels)"


def _mean(estimate: Estimate | None, digits: int) -> str:
    if estimate is None:
        return "?"
    mean, *ends = (f"{value:.{digits}f}" for value in (estimate.mean, *(estimate.interval or ())))
    return f"{mean} ({'–'.join(ends)})" if ends else mean


def _change(estimate: Estimate | None, digits: int) -> tuple[str, str]:
    if estimate is None:
        return "", ""
    values = estimate.mean, *(estimate.interval or ())
    mean, *ends = (f"{value:{'+' if value else 'z'}.{digits}f}".replace("-", "−") for value in values)
    return f"{mean} ({' to '.join(ends)})" if ends else mean, _p(estimate.p)


def _p(value: float | None) -> str:
    return "" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def _outcome(worst: Worst) -> tuple[str, str]:
    run, row = worst.run, worst.run.row
    failure = row.error or f"failed with {row.diamonds} of {row.total_diamonds} diamonds"
    what = f"took {row.seconds:g} of {row.time_limit:g} s" if row.completed else failure
    where = f"{run.world}, level {row.level}, seed {row.seed}, in {GAMES[row.game]}"
    who = f"{run.player}, played by {row.participant}," if row.participant else run.player
    return f"{who} on {where}: {what}", str(worst.log or worst.command)
