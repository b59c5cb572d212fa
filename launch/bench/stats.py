"""Means with 95% intervals, and tests of paired differences. scipy is slow to import, so it waits."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """A mean, or a sum of the means of independent samples, which cannot be outside `possible`."""

    mean: float
    errors: tuple[tuple[float, int], ...] = ((0.0, 0),)  # each sample's standard error and degrees of freedom
    possible: Interval = (0.0, math.inf)
    p: float | None = None  # of a difference, two-sided

    def __add__(self, other: "Estimate") -> "Estimate":
        least, most = map(add, self.possible, other.possible)
        return Estimate(self.mean + other.mean, self.errors + other.errors, (least, most))

    @cached_property
    def spread(self) -> tuple[float, float] | None:
        """The standard error and Welch–Satterthwaite's degrees of freedom, if the samples show a spread."""
        total = math.hypot(*(error for error, _ in self.errors))
        if not (total and all(freedom for _, freedom in self.errors)):
            return None
        return total, 1 / sum((error / total) ** 4 / freedom for error, freedom in self.errors)

    @cached_property
    def interval(self) -> Interval | None:
        """Student's."""
        if not self.spread:
            return None
        from scipy.special import stdtrit

        error, freedom = self.spread
        margin, (least, most) = error * float(stdtrit(freedom, 0.975)), self.possible
        return min(self.mean, max(least, self.mean - margin)), max(self.mean, min(most, self.mean + margin))


def estimate(values: Sequence[float], least: float = 0.0, most: float = math.inf) -> Estimate:
    count = len(values)
    error = statistics.stdev(values) / math.sqrt(count) if count > 1 else 0.0
    return Estimate(float(statistics.mean(values)), ((error, count - 1),), (least, most))


def difference(strata: Sequence[Sequence[float]], limits: Sequence[float]) -> Estimate:
    """The sum of the strata's mean differences, none of which can be further from zero than its limit."""
    strata = [[round(value, 9) for value in each] for each in strata]  # rounding errors are no spread
    total = reduce(add, (estimate(each, -most, most) for each, most in zip(strata, limits, strict=True)))
    return replace(total, p=_p_value(total, strata))


def _p_value(total: Estimate, strata: Sequence[Sequence[float]]) -> float | None:
    if total.spread:
        from scipy.special import stdtr

        error, freedom = total.spread
        return 2 * float(stdtr(freedom, -abs(total.mean) / error))
    if min(map(len, strata)) < 2:
        return None
    # With no spread there is no t. Counting signs says nothing of a sum whose parts pull both ways.
    values = [value for each in strata for value in each]
    above, below = sum(value > 0 for value in values), sum(value < 0 for value in values)
    return None if above and below else sign_test(above, below)


def sign_test(above: int, below: int) -> float:
    """Exact. On the pairs of runs of which only one was completed, it is McNemar's test."""
    from scipy.stats import binomtest

    return float(binomtest(above, above + below).pvalue) if above + below else 1.0


def wilson(completed: int, runs: int) -> Interval:
    """The interval of a share, which stays honest at none and at all."""
    from scipy.stats import binomtest

    low, high = binomtest(completed, runs).proportion_ci(method="wilson")
    return float(low), float(high)
