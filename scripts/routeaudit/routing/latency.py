"""How long a strategy takes on a task: the seconds of all the attempts that it makes."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.results.estimate import Estimate
from routeaudit.routing.backtest import Backtest, Backtests
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.paired import TRUSTED_COVERAGE

MEDIAN, TAIL = 0.5, 0.95


class Latency:
    """On the one task set. Each way in which a task can end has its time, and its chance."""

    def __init__(self, row: Backtest) -> None:
        shared = row.pool.shared
        self.seconds = row.play.bills(row.pool.matrix.seconds).cumsum(axis=-1)[:, shared]
        self.chance = np.nan_to_num(row.play.ends[:, shared])
        self.timed = np.where(np.isnan(self.seconds), 0, self.chance)

    def estimate(self, share: float, bootstrap: Bootstrap) -> Estimate:
        """A quantile of the timed tasks, with Woodruff's interval."""
        timed = self.timed.sum(axis=(0, 2))
        if timed.mean() < TRUSTED_COVERAGE:
            return Estimate.undefined("too many of its attempts have no time")
        value = _quantile(self.seconds, self.timed, share)
        below = bootstrap.rate((self.timed * (self.seconds <= value)).sum(axis=(0, 2)), timed)
        ends = (np.clip(share + end - below.point, 0, 1) for end in below.ends)
        low, high = (_quantile(self.seconds, self.timed, end) for end in ends)
        return Estimate.of(value, low, high, round(timed.sum()))

    @property
    def worst_tail(self) -> float:
        """The 95th percentile, were every untimed attempt endless."""
        return _quantile(np.nan_to_num(self.seconds, nan=np.inf, posinf=np.inf), self.chance, TAIL)


def too_slow(backtests: Backtests) -> dict[str, str]:
    """The strategies that `max_p95_seconds` rules out, and why."""
    if not (limit := backtests.evidence.settings.max_p95_seconds):
        return {}
    tails = {row.name: Latency(row).worst_tail for row in backtests.deployable}
    return {
        name: f"its 95th percentile, {tail:.3g} seconds, is over the limit of {limit:g}"
        if np.isfinite(tail)
        else f"too many of its attempts have no time to show that it keeps to {limit:g} seconds"
        for name, tail in tails.items()
        if tail > limit
    }


def _quantile(values: Floats, chances: Floats, share: float) -> float:
    possible = chances > 0
    if not possible.any():
        return np.inf
    share = max(share - 1e-12, 0)
    return float(
        np.quantile(values[possible], share, weights=chances[possible], method="inverted_cdf")
    )
