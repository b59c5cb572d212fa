"""Means with 95% intervals that allow for rare losses, and tests. scipy is slow to import, so it waits.

docs/bench.md gives the method, and benchmarks/intervals.py measures it.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import add
from statistics import NormalDist, fmean

Interval = tuple[float, float]

_CHANCE = 0.05
_NORMAL = NormalDist()


@dataclass(frozen=True)
class _Error:
    """What is known of a mean's error, in terms that add up over independent samples."""

    runs: int
    within: float  # its variance from the spread among runs with the same outcome
    welch: float  # each sample's `within` squared, over its degrees of freedom
    between: float  # its variance from the mix of outcomes
    third: float  # its third cumulant from that mix
    steps: tuple[float, float]  # the furthest that one run with another outcome moves the mean, down and up

    def __add__(self, other: "_Error") -> "_Error":
        down, up = map(max, self.steps, other.steps)
        return _Error(
            self.runs + other.runs,
            self.within + other.within,
            self.welch + other.welch,
            self.between + other.between,
            self.third + other.third,
            (down, up),
        )

    def __neg__(self) -> "_Error":
        return replace(self, third=-self.third, steps=self.steps[::-1])

    def margin(self, chance: float, up: bool) -> float:
        """From the mean to one end of the interval that misses with this chance."""
        from scipy.special import stdtrit

        freedom = self.within**2 / self.welch if self.welch else 1
        spread = float(stdtrit(freedom, chance / 2)) * math.sqrt(self.within)
        skewness = (self.third if up else -self.third) / self.between**1.5 if self.between else 0
        mix = _NORMAL.inv_cdf(chance / 2) * math.sqrt(self.between) * (1 + min(0, skewness) / 2)
        unseen = self.steps[up] * self.runs * (1 - chance ** (1 / self.runs))
        return math.hypot(spread, mix, unseen)


@dataclass(frozen=True)
class Estimate:
    """A mean, or a sum of the means of independent samples, which cannot be outside `possible`."""

    mean: float
    error: _Error | None = None  # one run says nothing of it
    possible: Interval = (0.0, math.inf)
    reach: Interval = (0.0, math.inf)  # the least and the most that a further run is taken to give

    def __add__(self, other: "Estimate") -> "Estimate":
        least, most, low, high = map(add, self.possible + self.reach, other.possible + other.reach)
        error = self.error + other.error if self.error and other.error else None
        return Estimate(self.mean + other.mean, error, (least, most), (low, high))

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Of independent samples."""
        (least, most), (low, high) = other.possible, other.reach
        return Estimate(-other.mean, other.error and -other.error, (-most, -least), (-high, -low)) + self

    @cached_property
    def interval(self) -> Interval | None:
        if not self.error:
            return None
        (least, most), (down, up) = self.possible, (self.error.margin(_CHANCE, up) for up in (False, True))
        if not (down or up):
            return None
        return min(self.mean, max(least, self.mean - down)), max(self.mean, min(most, self.mean + up))

    @cached_property
    def p(self) -> float | None:
        """Two-sided, against zero: the chance of a miss at which the interval just reaches zero."""
        if not (error := self.error):
            return None
        from scipy.optimize import brentq

        def excess(exponent: float) -> float:
            return error.margin(10**exponent, up=self.mean < 0) - abs(self.mean)

        if excess(0) >= 0:
            return 1.0
        return float(10 ** brentq(excess, -15, 0, xtol=1e-9)) if excess(-15) > 0 else 0.0


@dataclass(frozen=True)
class _OverPeople(Estimate):
    """The same people play many levels, so in a sum it is each person's pull on the means that adds up."""

    pulls: Mapping[str, float] = field(default_factory=dict)  # their squares add up to the mean's variance

    def __add__(self, other: Estimate) -> Estimate:
        assert isinstance(other, _OverPeople)
        total = super().__add__(other)
        pulls = {
            who: self.pulls.get(who, 0) + other.pulls.get(who, 0) for who in {**self.pulls, **other.pulls}
        }
        error = None
        if total.error and self.error and other.error:
            people, variance = min(self.error.runs, other.error.runs), sum(each**2 for each in pulls.values())
            error = _Error(people, variance, variance**2 / (people - 1), 0, 0, total.error.steps)
        return _OverPeople(total.mean, error, total.possible, total.reach, pulls)


def over_people(mean: Estimate, people: Iterable[str], values: Sequence[float]) -> Estimate:
    """The `mean` of these people's `values`, ready to be added to another level's, if there are any."""
    scale = math.sqrt(len(values) * (len(values) - 1)) or 1
    pulls = {who: (value - mean.mean) / scale for who, value in zip(people, values, strict=False)}
    return _OverPeople(mean.mean, mean.error, mean.possible, mean.reach, pulls) if pulls else mean


def estimate(
    values: Sequence[float],
    possible: Interval = (0.0, math.inf),
    reach: Interval | None = None,
    outcomes: Sequence[Hashable] = (),
) -> Estimate:
    """Without a `reach` and the runs' `outcomes`, its interval is Student's."""
    count, mean = len(values), _mean(values)
    low, high = reach = reach or (mean, mean)
    if count < 2:
        return Estimate(mean, None, possible, reach)
    groups = defaultdict(list)
    for value, outcome in zip(values, outcomes or [None] * count, strict=True):
        groups[outcome].append(value)
    squares = between = cubes = 0.0
    for group in groups.values():
        centre = _mean(group)
        squares += sum((value - centre) ** 2 for value in group)
        between += len(group) * (centre - mean) ** 2 / (count * (count - 1))
        cubes += len(group) * (centre - mean) ** 3 / (count * (count - 1) * max(1, count - 2))
    freedom = max(1, count - len(groups))
    within = squares / freedom / count
    steps = max(0, mean - low) / count, max(0, high - mean) / count
    return Estimate(mean, _Error(count, within, within**2 / freedom, between, cubes, steps), possible, reach)


def _mean(values: Sequence[float]) -> float:
    """Exact for equal values, which then show no spread."""
    return float(values[0]) if min(values) == max(values) else fmean(values)


@dataclass(frozen=True)
class Figure:
    """One figure of a level's runs. A loss may make it as bad as `worst`, and no win makes it beat `best`."""

    values: Sequence[float]
    completed: Sequence[float]
    worst: float
    best: float
    people: Sequence[str] = ()  # if people played, each value is one person's mean

    @property
    def reach(self) -> Interval:
        """A further run may be lost, or win as well as the best so far."""
        ends = (*self.values, self.worst, self.worst if any(self.completed) else self.best)
        return min(ends), max(ends)

    def mean(self) -> Estimate:
        least, most = sorted((self.worst, self.best))
        return over_people(
            estimate(self.values, (least, most), self.reach, self.completed), self.people, self.values
        )

    def less(self, base: "Figure") -> Estimate:
        """The mean difference from the runs that these are paired with."""
        values = [round(own - other, 9) for own, other in zip(self.values, base.values, strict=True)]
        outcomes = [own - other for own, other in zip(self.completed, base.completed, strict=True)]
        (low, high), (base_low, base_high), most = self.reach, base.reach, abs(self.best - self.worst)
        mean = estimate(values, (-most, most), (low - base_high, high - base_low), outcomes)
        return over_people(mean, self.people, values)


def per_level(levels: Sequence[Estimate]) -> Estimate:
    """The mean of differences, with the levels as the sample. What may be unseen is a typical level, lost."""
    most = max(each.possible[1] for each in levels)
    low, high = map(fmean, zip(*(each.reach for each in levels), strict=True))
    return estimate([each.mean for each in levels], (-most, most), (low, high))


def sign_test(above: int, below: int) -> float:
    """Exact. On the pairs of runs of which only one was completed, it is McNemar's test."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(above, below), above + below, 0.5)))


def wilson(completed: float, runs: int) -> Interval:
    """The interval of a share, which stays honest at none and at all. A person may have completed a part."""
    square = _NORMAL.inv_cdf(_CHANCE / 2) ** 2
    margin = math.sqrt(square * (completed * (runs - completed) / runs + square / 4))
    low, high = ((completed + square / 2 + side * margin) / (runs + square) for side in (-1, 1))
    return low if completed else 0.0, high if completed < runs else 1.0
