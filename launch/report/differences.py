"""Each player against a baseline, in pairs of runs that have the same level and seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Literal

from geofriends.launch.bench.rows import Row, grouped
from geofriends.launch.report.players import Run
from geofriends.launch.report.stats import Estimate, per_level, sign_test
from geofriends.launch.report.table import figure

Pairs = list[tuple[Run, Run]]  # on one level: the player's run, and the baseline's
Scope = int | Literal["total", "per level"]


@dataclass(frozen=True)
class Difference:
    """The player less the baseline. `gained` pairs were completed by it alone, and `lost` by the baseline."""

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
        partners = {_situation(run.row): run for run in players.pop(base)}
        levels, sums = list[Difference](), []
        for player, own in players.items():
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
    run, base = strata[0][0]
    gained, lost = wins.count(1), wins.count(-1)
    return Difference(
        run.world,
        scope,
        run.player,
        run.row.game,
        base.player,
        base.row.game,
        levels=len(strata),
        pairs=len(wins),
        gained=gained,
        lost=lost,
        completed_p=sign_test(gained, lost) if scope != "per level" and len(wins) > 1 else None,
        seconds=of("charged_seconds"),
        score=of("score") if run.scoring == base.scoring else None,
    )
