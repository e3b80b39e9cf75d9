"""How long a strategy takes on a task: the seconds of all the attempts that it makes."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.results.estimate import Estimate
from routeaudit.results.verdict import Status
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

    def tail(self, untimed: float) -> float:
        """The 95th percentile, were this the time of every task that has none."""
        return _quantile(np.nan_to_num(self.seconds, nan=untimed, posinf=np.inf), self.chance, TAIL)


def too_slow(backtests: Backtests) -> dict[str, tuple[Status, str]]:
    """The strategies that `max_p95_seconds` keeps out: their status, and why."""
    if not (limit := backtests.evidence.settings.max_p95_seconds):
        return {}
    found: dict[str, tuple[Status, str]] = {}
    for row in backtests.deployable:
        least, most = map(Latency(row).tail, (0, np.inf))
        if least > limit:
            over = f"its 95th percentile, {least:.3g} seconds, is over the limit of {limit:g}"
            found[row.name] = "FAIL", over
        elif most > limit:
            unknown = f"too many of its attempts have no time to show that it keeps to {limit:g}"
            found[row.name] = "UNTESTED", f"{unknown} seconds"
    return found


def _quantile(values: Floats, chances: Floats, share: float) -> float:
    possible = chances > 0
    if not possible.any():
        return np.inf
    share = max(share - 1e-12, 0)
    return float(
        np.quantile(values[possible], share, weights=chances[possible], method="inverted_cdf")
    )
