"""How often the report's 95% intervals hold the true mean when losses are rare, and how wide they are.

    python benchmarks/intervals.py [--trials 500]

Each case has a loss rate, a number of seeds and of levels, losses on every level or on one, and a narrow or
a wide spread of winning times. Widths are ratios to the range that holds the middle 95% of the case's means,
which only an oracle could know. Student's interval is the baseline. It fails if a coverage is below 90%.
"""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import add

import numpy as np

from geofriends.launch.report.stats import Estimate, Figure, estimate, per_level

RATES = 0, 0.03, 0.1, 0.25, 0.5
SEEDS = 3, 5, 10, 30
LEVELS = 1, 3, 10
LIMITS, PACES = (40, 100), (0.1, 0.5)  # a win takes about this share of the limit
SPREADS = {"narrow": 1000, "wide": 4}  # the concentration of that share's beta distribution
BONUS, DIAMONDS, VALUE = 200, 3, 100


class Player:
    """Its wins take a skewed share of the time limit, and its losses catch some of the diamonds."""

    def __init__(self, limits: np.ndarray, pace: np.ndarray, rates: np.ndarray) -> None:
        self.limits, self.pace, self.rates = limits, pace, rates
        self.seconds = limits * (rates + (1 - rates) * pace)
        self.score = rates * VALUE * (DIAMONDS - 1) / 2 + (1 - rates) * (
            VALUE * DIAMONDS + BONUS * (1 - pace)
        )

    def play(self, seeds: int, spread: str, rng: np.random.Generator) -> dict[str, list[Figure]]:
        shape = len(self.limits), seeds
        won = rng.random(shape) >= self.rates[:, None]
        pace, concentration = self.pace[:, None], SPREADS[spread]
        share = np.where(won, rng.beta(pace * concentration, (1 - pace) * concentration, shape), 1)
        score = BONUS * (1 - share) + VALUE * np.where(won, DIAMONDS, rng.integers(DIAMONDS, size=shape))
        seconds, best = share * self.limits[:, None], BONUS + VALUE * DIAMONDS
        levels = list(zip(seconds.tolist(), score.tolist(), won.tolist(), self.limits.tolist(), strict=True))
        return {
            "seconds": [Figure(values, wins, limit, 0) for values, _, wins, limit in levels],
            "score": [Figure(values, wins, 0, best) for _, values, wins, _ in levels],
        }


def trial(
    own: Player, rivals: dict[str, Player], seeds: int, spread: str, rng: np.random.Generator
) -> Iterator[tuple[str, float, Estimate, Estimate]]:
    """Each figure's name, its true value, our estimate and Student's."""
    runs = own.play(seeds, spread, rng)
    for name, levels in runs.items():
        student = reduce(add, (estimate(each.values) for each in levels))
        yield name, getattr(own, name).sum(), reduce(add, (each.mean() for each in levels)), student
    for rival_name, rival in rivals.items():
        for name, others in rival.play(seeds, spread, rng).items():
            pairs = list(zip(runs[name], others, strict=True))
            truth, levels = (getattr(own, name) - getattr(rival, name)).sum(), [a.less(b) for a, b in pairs]
            plain = [estimate(np.subtract(a.values, b.values).tolist(), (-np.inf, np.inf)) for a, b in pairs]
            yield f"{name} less {rival_name}", truth, reduce(add, levels), reduce(add, plain)


def trial_on_new_levels(
    rate: float, seeds: int, levels: int, everywhere: bool, spread: str, rng: np.random.Generator
) -> Iterator[tuple[str, float, Estimate, Estimate]]:
    """The line `per level`, where losses that are not everywhere are those of levels that are always lost."""

    def players(limits: np.ndarray, pace: np.ndarray, rates: np.ndarray) -> tuple[Player, Player]:
        return Player(limits, pace, rates), Player(limits, pace * 1.1, rates * 0)

    rates = np.full(levels, rate) if everywhere else 1.0 * (rng.random(levels) < rate)
    drawn = players(rng.uniform(*LIMITS, levels), rng.uniform(*PACES, levels), rates)
    own, rival = (each.play(seeds, spread, rng) for each in drawn)
    typical = players(np.mean(LIMITS), np.mean(PACES), np.float64(rate))
    for name in own:
        truth = getattr(typical[0], name) - getattr(typical[1], name)
        each = [a.less(b) for a, b in zip(own[name], rival[name], strict=True)]
        student = estimate([level.mean for level in each], (-np.inf, np.inf))
        yield f"{name} less a sure rival, per level", truth, per_level(each), student


def measure(
    rate: float, seeds: int, levels: int, everywhere: bool, spread: str, trials: int
) -> dict[str, np.ndarray]:
    """For each figure: our coverage, Student's, our mean width, and the width of the means' middle 95%."""
    rng = np.random.default_rng([round(rate * 1000), seeds, levels, everywhere, SPREADS[spread]])
    limits, pace = rng.uniform(*LIMITS, levels), rng.uniform(*PACES, levels)
    rates = rate * (np.ones(levels) if everywhere else np.arange(levels) == limits.argmax())
    own = Player(limits, pace, rates)
    rivals = {"a sure rival": Player(limits, pace * 1.1, rates * 0), "its twin": own}
    found = defaultdict(list)
    for _ in range(trials):
        sampled = trial_on_new_levels(rate, seeds, levels, everywhere, spread, rng) if levels > 1 else ()
        for name, truth, *estimates in (*trial(own, rivals, seeds, spread, rng), *sampled):
            ends = [each.interval or (each.mean, each.mean) for each in estimates]
            held = [low <= truth <= high for low, high in ends]
            found[name].append([*held, ends[0][1] - ends[0][0], estimates[0].mean])
    results = {}
    for name, rows in found.items():
        table = np.array(rows)
        results[name] = np.array([*table[:, :3].mean(0), np.ptp(np.quantile(table[:, 3], [0.025, 0.975]))])
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--rates", type=float, nargs="+", default=RATES)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--levels", type=int, nargs="+", default=LEVELS)
    options = parser.parse_args()
    results = defaultdict(dict)
    for case in itertools.product(options.rates, options.seeds, options.levels, (True, False), SPREADS):
        rate, _, levels, everywhere, _ = case
        if everywhere or (rate and levels > 1):
            for name, figures in measure(*case, options.trials).items():
                results[name][case] = figures
    print(f"{'':38}coverage       Student's  width ÷ oracle's  the worst case")
    print(f"{'':38}least  median  least      median            (rate, seeds, levels, everywhere, spread)")
    for name, cases in results.items():
        ours, student, width, oracle = np.array(list(cases.values())).T
        coverage = f"{ours.min():<7.1%}{np.median(ours):<8.1%}{student.min():<11.1%}"
        print(f"{name:38}{coverage}{np.median(width / oracle):<18.2f}{list(cases)[ours.argmin()]}")
    if any(coverage < 0.9 for cases in results.values() for coverage, *_ in cases.values()):
        raise SystemExit("an interval holds the true mean less than 90% of the time")


if __name__ == "__main__":
    main()
