"""The one bootstrap. Its weights are drawn once, so every contrast in a study is paired."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from routeaudit.arrays import Floats, Ints
from routeaudit.results.estimate import Estimate
from routeaudit.stats.groups import MIN_GROUPS, GroupError, Groups
from routeaudit.stats.normal import TAILS, wilson

# Past this many clusters, they are dealt at random into this many blocks, and blocks are
# resampled. Blocks are as independent as clusters, and the work stops growing with the study.
MAX_BLOCKS = 2000
FEW_BLOCKS = 30


class Resamples:
    """Ways to weight blocks of units."""

    block: Ints
    """Each unit's block."""
    blocks: int
    weights: Floats
    """How often each resample draws each block."""

    def sums(self, *columns: ArrayLike) -> Floats:
        """Each column's total in each resample, as (columns, resamples)."""
        return self._by_block(*columns) @ self.weights.T

    def _by_block(self, *columns: ArrayLike) -> Floats:
        return np.array([np.bincount(self.block, np.asarray(c), self.blocks) for c in columns])


class _Jackknife(Resamples):
    """Leaves out each group in turn."""

    def __init__(self, groups: Groups) -> None:
        self.block, self.blocks = groups.group % MAX_BLOCKS, min(len(groups.sizes), MAX_BLOCKS)
        self.weights = 1 - np.eye(self.blocks)


class Bootstrap(Resamples):
    """Resamples whole clusters of units. Without clusters, each unit is its own.

    Where the values are weighted up from fewer units, `observed` is their effective number. With
    `groups`, an interval is the wider of its own and the one that has groups as the unit.
    """

    def __init__(
        self,
        clusters: int | ArrayLike,
        resamples: int,
        seed: int,
        observed: float = np.inf,
        groups: Groups | None = None,
    ) -> None:
        self._groups = groups if groups and groups.usable else None
        self._observed = observed
        labels = np.arange(clusters) if isinstance(clusters, int) else np.asarray(clusters)
        distinct, cluster = np.unique(labels, return_inverse=True)
        rng = np.random.default_rng(seed)
        self.blocks = min(len(distinct), MAX_BLOCKS)
        self.block = rng.permutation(len(distinct))[cluster] % MAX_BLOCKS
        self.weights = np.empty((resamples, self.blocks))
        for rows in np.array_split(self.weights, -(-resamples // 100)) if self.blocks else ():
            drawn = rng.integers(0, self.blocks, rows.shape)
            drawn += np.arange(len(rows))[:, None] * self.blocks
            rows[:] = np.bincount(drawn.ravel(), minlength=rows.size).reshape(rows.shape)

    def statistic(
        self,
        value: float,
        resampled: Callable[[Resamples], Floats],
        n: int,
        limits: tuple[float, float] = (-np.inf, np.inf),
    ) -> Estimate:
        """Any statistic, from its value in each resample. One that leaves it undefined is NaN."""
        estimate = _percentile(value, resampled(self), n)
        if not self._jackknife:
            return estimate
        shifts = resampled(self._jackknife) - value
        if (groups := len(shifts := shifts[np.isfinite(shifts)])) < MIN_GROUPS:
            return estimate
        error = np.sqrt((groups - 1) / groups * (shifts**2).sum())
        return _widened(estimate, GroupError(error, groups - 1), limits)

    @cached_property
    def _jackknife(self) -> _Jackknife | None:
        return _Jackknife(self._groups) if self._groups else None

    def mean(self, values: ArrayLike, over: ArrayLike | None = None) -> Estimate:
        return self.means([values], over)[0]

    def rate(self, values: ArrayLike, over: ArrayLike | None = None) -> Estimate:
        return self.rates([values], over)[0]

    def difference(self, values: ArrayLike, over: ArrayLike | None = None) -> Estimate:
        return self.differences([values], over)[0]

    def means(self, columns: Sequence[ArrayLike], over: ArrayLike | None = None) -> list[Estimate]:
        """Each column's mean, or the ratio of its total to the total of `over`.

        A mask for `over` gives the mean over those units. The interval is studentised, which
        keeps its coverage on skewed amounts such as costs. Many columns cost little more than one.
        """
        return self._estimates(_studentised, columns, over)

    def rates(self, columns: Sequence[ArrayLike], over: ArrayLike | None = None) -> list[Estimate]:
        """Means that lie in 0..1, with Wilson's interval at the bootstrap's effective sample size.

        Unlike a percentile interval, it doesn't collapse when nearly all units agree.
        """
        return self._estimates(_score, columns, over)

    def differences(
        self, columns: Sequence[ArrayLike], over: ArrayLike | None = None
    ) -> list[Estimate]:
        """Means of paired differences of rates, each in -1..1."""
        return self._estimates(_paired, columns, over)

    def p_positive(self, values: Floats) -> float:
        """The one-sided p-value for a mean above zero, by the studentised bootstrap."""
        sizes, misses = self._by_block(np.ones(len(values)), values - values.mean())
        if not (error := np.sqrt((misses**2).sum()) / len(values)) > 1e-12:
            return float(values.mean() <= 0)
        drawn = np.array([sizes, misses, sizes**2, misses * sizes, misses**2]) @ self.weights.T
        shifts, errors = _shifts_and_errors(*drawn)
        # A resample that lacks the few tasks that differ has no spread, and would weigh too much.
        return float((shifts / errors.clip(error / 4) >= values.mean() / error).mean())

    def _estimates(
        self,
        interval: Callable[["_Resampled"], Estimate],
        columns: Sequence[ArrayLike],
        over: ArrayLike | None,
    ) -> list[Estimate]:
        units = np.ones(len(self.block), bool) if over is None else np.asarray(over)
        is_mask = units.dtype == bool
        n = int(units.sum()) if is_mask else len(units)
        (bottom,) = self._by_block(units)
        if not bottom.sum() or not len(columns):
            return [Estimate.undefined("there is nothing to average", n) for _ in columns]
        counted = [np.where(units, c, 0) if is_mask else np.asarray(c) for c in columns]
        tops = self._by_block(*counted)
        values = tops.sum(axis=1) / bottom.sum()
        misses = tops - np.outer(values, bottom)
        squared = [bottom**2, misses * bottom, misses**2] if interval is _studentised else []
        drawn = np.vstack([bottom, misses, *squared]) @ self.weights.T
        drawn = drawn if drawn[0].all() else drawn[:, drawn[0] > 0]
        sums = np.split(drawn, np.cumsum([1, len(tops)] * 2))
        shifts, errors = _shifts_and_errors(*sums) if squared else (sums[1] / sums[0],) * 2
        own_errors = np.sqrt((misses**2).sum(axis=1)) / bottom.sum()
        filled = min(int(np.count_nonzero(bottom)), self._observed)
        estimates = [
            interval(_Resampled(*parts, n=n, blocks=filled, nonnegative=top.min() >= 0))
            if np.isfinite(parts[0])
            else Estimate.undefined("a cell that it needs is missing", n)
            for top, *parts in zip(tops, values, own_errors, shifts, errors, strict=True)
        ]
        if not (groups := self._groups):
            return estimates
        limits = {_score: (0.0, 1.0), _paired: (-1.0, 1.0)}
        return [
            _widened(
                estimate,
                groups.error(top - value * units, units * 1.0),
                limits.get(interval, (0 if top.min() >= 0 else -np.inf, np.inf)),
            )
            for estimate, top, value in zip(estimates, counted, values, strict=True)
        ]


@dataclass(frozen=True)
class _Resampled:
    """A mean and its standard error, and how each resample shifts the one and sees the other."""

    value: float
    error: float
    shifts: Floats
    errors: Floats
    """Computed only for a studentised interval."""
    _: KW_ONLY
    n: int
    blocks: float
    nonnegative: bool

    @property
    def constant(self) -> bool:
        return self.error <= 1e-12


def _shifts_and_errors(
    sizes: Floats, missed: Floats, size_squares: Floats, cross: Floats, squares: Floats
) -> tuple[Floats, Floats]:
    """From each resample's sums over its blocks."""
    shifts = missed / sizes
    return shifts, np.sqrt(
        (squares - 2 * shifts * cross + shifts**2 * size_squares).clip(0)
    ) / sizes


def _studentised(mean: _Resampled) -> Estimate:
    if mean.blocks < 2:
        return Estimate.without_interval(mean.value, mean.n, "one unit gives no interval")
    # With few distinct values some resamples have no spread, and can't be studentised.
    floor = 1e-4 * mean.error
    if mean.constant or (mean.errors < floor).mean() > 1e-3:
        return _percentile(mean.value, mean.value + mean.shifts, mean.n)
    high, low = mean.value - mean.error * np.quantile(mean.shifts / mean.errors.clip(floor), TAILS)
    return Estimate.of(mean.value, max(low, 0) if mean.nonnegative else low, high, mean.n)


def _score(rate: _Resampled) -> Estimate:
    share = float(np.clip(rate.value, 0, 1))
    binomial = share * (1 - share)
    effective = rate.blocks if rate.constant or not binomial else binomial / rate.shifts.var()
    if rate.blocks < FEW_BLOCKS:  # So few can agree by chance, so they never beat independence.
        effective = min(effective, rate.n)
    return Estimate.of(share, *wilson(share, effective), rate.n)


def _paired(gap: _Resampled) -> Estimate:
    # A disagreement that was never seen is in no resample, yet this share of units could have it.
    unseen = wilson(0, gap.blocks)[1]
    low, high = np.quantile(gap.shifts, TAILS)
    low, high = min(low, -unseen * (1 + gap.value)), max(high, unseen * (1 - gap.value))
    return Estimate.of(gap.value, gap.value + low, gap.value + high, gap.n)


def _widened(estimate: Estimate, error: GroupError | None, limits: tuple[float, float]) -> Estimate:
    if error is None or estimate.low is None:
        return estimate
    value, reach = estimate.point, error.half_width * np.array([-1, 1])
    # An amount such as a cost is skewed, so its interval is even on a log scale.
    is_amount = limits == (0, np.inf) and value > 0
    low, high = value * np.exp(reach / value) if is_amount else np.clip(value + reach, *limits)
    return Estimate.of(
        estimate.point, min(low, estimate.low), max(high, estimate.ends[1]), estimate.n
    )


def _percentile(value: float, draws: Floats, n: int) -> Estimate:
    defined = draws[np.isfinite(draws)]
    if len(defined) < len(draws) / 2:
        return Estimate.without_interval(value, n, "most resamples leave it undefined")
    low, high = np.quantile(defined, TAILS)
    return Estimate.of(value, low, high, n)
