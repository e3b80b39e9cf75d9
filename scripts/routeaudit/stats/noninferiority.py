"""The paired score test for two proportions (Tango, 1998), and what follows from it."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from scipy.optimize import brentq

from routeaudit.arrays import Bools, Floats
from routeaudit.stats.normal import NORMAL

ALPHA = 0.05
POWER = 0.8
_LOWEST = -1 + 1e-9


@dataclass(frozen=True)
class Pairs:
    """Of `n` paired tasks, how many only the challenger passes, and how many only the control."""

    wins: float
    losses: float
    n: float

    @classmethod
    def of(cls, differences: Floats) -> "Pairs":
        """Expected counts, where a difference is an expectation."""
        wins, losses = differences.clip(min=0).sum(), -differences.clip(max=0).sum()
        return cls(float(wins), float(losses), len(differences))

    @property
    def difference(self) -> float:
        return (self.wins - self.losses) / self.n

    def swapped(self) -> "Pairs":
        return Pairs(self.losses, self.wins, self.n)

    def spread(self, null: float) -> float:
        """The standard deviation of wins less losses, were the true difference `null`."""
        linear = -self.wins - self.losses + (2 * self.n - self.wins + self.losses) * null
        constant = -self.losses * null * (1 - null)
        root = sqrt(max(linear**2 - 8 * self.n * constant, 0))
        loss_rate = (root - linear) / (4 * self.n)
        return sqrt(max(self.n * (2 * loss_rate + null * (1 - null)), 1e-12))

    def p_above(self, null: float) -> float:
        """The one-sided p-value for a true difference above `null`.

        Half a task is held back for continuity. Without it the test passes an inferior
        challenger up to 7% of the time at some sample sizes.
        """
        return NORMAL.cdf((self.n * null + 0.5 - self.wins + self.losses) / self.spread(null))

    def p_below(self, null: float) -> float:
        return self.swapped().p_above(-null)

    def lower_bound(self, alpha: float) -> float:
        """The largest difference that the test at this level shows the truth to be above."""
        if self.p_above(_LOWEST) > alpha:
            return -1.0
        return brentq(lambda null: self.p_above(null) - alpha, _LOWEST, self.difference)

    def tasks_to_decide(self, null: float, alpha: float) -> int | None:
        """How many tasks in all would likely put the difference on one side of `null`."""
        gap = abs(self.difference - null)
        if gap < 1e-9:
            return None
        observed = sqrt(max((self.wins + self.losses) / self.n - self.difference**2, 0))
        under_null = self.spread(null) / sqrt(self.n)
        needed = NORMAL.inv_cdf(1 - alpha) * under_null + NORMAL.inv_cdf(POWER) * observed
        return ceil((needed / gap) ** 2 + 1 / gap)


def holm(p_values: Floats, alpha: float = ALPHA) -> Bools:
    """Which hypotheses fall, with at most `alpha` chance that any falls wrongly."""
    order = np.argsort(p_values, kind="stable")
    holds = p_values[order] <= alpha / np.arange(len(order), 0, -1)
    rejected = np.empty(len(order), bool)
    rejected[order] = np.logical_and.accumulate(holds)
    return rejected
