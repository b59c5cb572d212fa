"""Each player against a baseline, in pairs of runs that have the same level and seed, or the same person."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Literal

from geofriends.launch.bench.rows import Row, grouped, person_of
from geofriends.launch.report.people import by_person, samples
from geofriends.launch.report.players import Run
from geofriends.launch.report.stats import Estimate, per_level, sign_test
from geofriends.launch.report.table import figure

Pairs = list[tuple[Run, Run]]  # on one level: the player's run, and the baseline's
Sides = tuple[list[Run], list[Run]]  # on one level: the player's runs, and the baseline's
Scope = int | Literal["total", "per level"]


@dataclass(frozen=True)
class Difference:
    """The player less the baseline. `gained` pairs were completed by it alone, and `lost` by the baseline.

    Where people played, a pair is a person who played both, and there are no pairs if others played each.
    """

    world: str
    level: Scope
    player: str
    game: str
    baseline: str
    baseline_game: str
    levels: int
    pairs: int
    gained: int
    lost: int
    completed_p: float | None
    seconds: Estimate
    score: Estimate | None  # if both are scored alike


def compare(runs: Sequence[Run], baseline: str | None) -> tuple[list[Difference], list[str]]:
    """With notes on what could not be paired. Without a baseline, each world's first player is that."""
    differences, notes = [], []
    for world, played in grouped(runs, lambda run: run.world).items():
        players = grouped(played, lambda run: run.player)
        base = baseline or next(iter(players))
        if base not in players:
            notes.append(f"{base} did not play {world}, so nothing is compared there.")
            continue
        theirs = players.pop(base)
        partners = {_situation(run.row): run for run in theirs}
        levels, sums = list[Difference](), []
        for player, own in players.items():
            if own[0].row.participant or theirs[0].row.participant:
                sides, is_paired, note = _sides(own, theirs)
                notes.append(f"On {world}, {player} and {base} {note}.")
                levels += (_of_people(level, [each], is_paired) for level, each in sides.items())
                sums += [_of_people("total", list(sides.values()), is_paired)] if sides else []
                continue
            pairs = [(run, partner) for run in own if (partner := partners.get(_situation(run.row)))]
            strata = grouped(pairs, lambda pair: pair[0].row.level)
            if len(pairs) < max(len(own), len(partners)):
                notes.append(
                    f"On {world}, {len(pairs)} of the {len(own)} runs of {player} are paired with the "
                    f"{len(partners)} of {base}. "
                    "A pair has the same level, seed, time limit and number of diamonds."
                )
            levels += (_difference(level, [pairs]) for level, pairs in strata.items())
            scopes: tuple[Scope, ...] = ("total", "per level")
            sums += [_difference(scope, list(strata.values())) for scope in scopes[: len(strata)]]
        differences += sorted(levels, key=lambda each: each.level)
        differences += sorted(sums, key=lambda each: each.level != "total")
    return differences, notes


def _situation(row: Row) -> tuple[int, int, float, int]:
    return row.level, row.seed, row.time_limit, row.total_diamonds


def _difference(scope: Scope, strata: list[Pairs]) -> Difference:
    def of(name: str) -> Estimate:
        sides = (zip(*pairs, strict=True) for pairs in strata)
        levels = [figure(own, name).less(figure(base, name)) for own, base in sides]
        return per_level(levels) if scope == "per level" else reduce(add, levels)

    wins = [run.row.completed - base.row.completed for pairs in strata for run, base in pairs]
    return _as_difference(scope, *strata[0][0], len(strata), wins, of)


def _as_difference(
    scope: Scope, run: Run, base: Run, levels: int, wins: Sequence[float], of: Callable[[str], Estimate]
) -> Difference:
    """`wins` say for each pair how much more the player completed than the baseline."""
    gained, lost = (sum(side * each > 1e-9 for each in wins) for side in (1, -1))
    return Difference(
        run.world,
        scope,
        run.player,
        run.row.game,
        base.player,
        base.row.game,
        levels=levels,
        pairs=len(wins),
        gained=gained,
        lost=lost,
        completed_p=sign_test(gained, lost) if scope != "per level" and len(wins) > 1 else None,
        seconds=of("charged_seconds"),
        score=of("score") if run.scoring == base.scoring else None,
    )


def _sides(own: list[Run], base: list[Run]) -> tuple[dict[int, Sides], bool, str]:
    """By level, whether they are paired, and that in words. Nobody is on both sides unless they are."""
    ours, theirs = by_person(own).keys(), by_person(base).keys()
    shared, apart = ours & theirs, ours ^ theirs
    is_paired, sides = len(shared) >= len(apart), {}
    levels = grouped(base, lambda run: _course(run.row))
    for course, runs in grouped(own, lambda run: _course(run.row)).items():
        both = runs, levels.get(course, [])
        here = by_person(both[0]).keys() & by_person(both[1]).keys()
        first, second = (
            [run for who in sorted(here) for run in by_person(side)[who]]
            if is_paired
            else [run for run in side if person_of(run.row.participant) not in shared]
            for side in both
        )
        if first and second:
            sides[course[0]] = first, second
    how = "are paired by participant" if is_paired else "are compared as independent groups"
    if left_out := len(apart if is_paired else shared):
        how += f", without the {left_out} who played {'only one of them' if is_paired else 'both'}"
    return sides, is_paired, how


def _course(row: Row) -> tuple[int, float, int]:
    return row.level, row.time_limit, row.total_diamonds


def _of_people(scope: Scope, strata: list[Sides], is_paired: bool) -> Difference:
    def of(name: str) -> Estimate:
        if is_paired:
            return reduce(add, (figure(own, name).less(figure(base, name)) for own, base in strata))
        own, base = (
            reduce(add, (figure(runs, name).mean() for runs in side)) for side in zip(*strata, strict=True)
        )
        return own - base

    wins: defaultdict[str, float] = defaultdict(float)
    for own, theirs in strata if is_paired else ():
        for who, ours, others in zip(
            by_person(own), samples(own, "completed"), samples(theirs, "completed"), strict=True
        ):
            wins[who] += ours - others
    return _as_difference(scope, strata[0][0][0], strata[0][1][0], len(strata), list(wins.values()), of)
