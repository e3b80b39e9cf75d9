"""A score test for the mean of bounded paired differences. On passes, it is Tango's (1998)."""

from dataclasses import dataclass
from functools import cached_property
from math import hypot, sqrt

import numpy as np
from scipy.optimize import brentq

from routeaudit.arrays import Bools, Floats
from routeaudit.stats.margin import ALPHA as ALPHA
from routeaudit.stats.normal import NORMAL

POWER = 0.8
_INSIDE = 1 - 1e-10


@dataclass(frozen=True)
class Differences:
    """The distinct values that tasks gave, how often, and the range that a task could give."""

    values: Floats
    counts: Floats
    lowest: float = -1
    highest: float = 1

    @classmethod
    def of(cls, differences: Floats, lowest: float = -1) -> "Differences":
        values, counts = np.unique(differences, return_counts=True)
        return cls(values * 1.0, counts * 1.0, lowest)

    @classmethod
    def weighted(cls, differences: Floats, lowest: float, tie: float, n: float) -> "Differences":
        """For values that are weighted up from a sample worth `n` tasks, and so leave their range.

        Gives wins, ties and losses with their mean and its variance, so that a small sample is
        tested as one. `tie` is the value of a task on which the two agree.
        """
        mean = float(np.clip(differences.mean(), lowest, 1))
        if variance := differences.var() / len(differences):
            n = max(min(n, (1 - mean) * (mean - lowest) / variance), 1)
        up, down, shift = max(1 - tie, 1e-9), max(tie - lowest, 1e-9), mean - tie
        square = max(variance * n + shift**2, shift * up, -shift * down)
        wins, losses = (square + shift * down) / up, (square - shift * up) / down
        shares = np.array([losses, up + down - wins - losses, wins]).clip(0)
        return cls(np.array([lowest, tie, 1]), n * shares / shares.sum(), lowest)

    @cached_property
    def n(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def mean(self) -> float:
        return float(self.counts @ self.values) / self.n

    def flipped(self) -> "Differences":
        return Differences(-self.values, self.counts, -self.highest, -self.lowest)

    def spread(self, null: float) -> float:
        """One task's standard deviation, under the likeliest distribution whose mean is `null`.

        That one reweights the values seen, and may put mass on the worst possible value though no
        task had it. So a rare collapse is allowed for, where a t-test takes it not to exist.
        """
        if (lead := self.mean - null) < 0:
            return self.flipped().spread(-null)
        seen = self.counts > 0
        gaps, counts = self.values[seen] - null, self.counts[seen]
        if lead < 1e-9:
            return sqrt(max(float(counts @ gaps**2) / self.n, 1e-12))

        def surplus(tilt: float) -> float:
            return float(counts @ (gaps / (1 + tilt * gaps)))

        most = _INSIDE / (null - min(self.lowest, self.values.min()))
        return sqrt(lead / (most if surplus(most) >= 0 else brentq(surplus, 0, most)))

    def p_above(self, null: float, extra: float = 0) -> float:
        """The one-sided p-value for a true mean above `null`. `extra` is a further standard error.

        Half a task is held back for continuity. Without it the test passes an inferior
        challenger up to 7% of the time at some sample sizes.
        """
        lead = self.n * (self.mean - null) - 0.5
        return NORMAL.cdf(-lead / hypot(self.spread(null) * sqrt(self.n), self.n * extra))

    def p_below(self, null: float) -> float:
        return self.flipped().p_above(-null)

    def lower_bound(self, alpha: float) -> float:
        """The largest mean that the test at this level shows the truth to be above."""
        lowest = self.lowest * _INSIDE
        if self.p_above(lowest) > alpha:
            return self.lowest
        return brentq(lambda null: self.p_above(null) - alpha, lowest, self.mean)


def effective_size(probability: Floats) -> float:
    """Kish's: how many equally weighted units the sampled ones are worth. NaN is not sampled."""
    weight = 1 / probability[~np.isnan(probability)]
    return float(weight.sum() ** 2 / (weight**2).sum())


def holm(p_values: Floats, alpha: float = ALPHA) -> Bools:
    """Which hypotheses fall, with at most `alpha` chance that any falls wrongly."""
    return p_values <= holm_level(p_values, alpha)


def holm_level(p_values: Floats, alpha: float = ALPHA) -> float:
    """The level at which Holm's steps stop. Exactly the p-values up to it fall."""
    levels = alpha / np.arange(len(p_values), 0, -1)
    return float(min(levels[np.sort(p_values) > levels], default=alpha))
