"""How much live traffic it would take to prove a policy."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.policy.step import NO_RUNG
from routeaudit.results.routing import FRONTIER, LivePlan
from routeaudit.routing.backtest import Backtests
from routeaudit.stats.noninferiority import POWER
from routeaudit.stats.normal import NORMAL

HOLDOUT = 0.05
# The audit wants 30 tasks on the frontier alone, and a draw may fall short of its mean.
FEWEST_HELD_OUT = 40


def live_plan(name: str | None, backtests: Backtests) -> LivePlan | None:
    """If the backtest's rates hold. Live, each task meets only one side, so it takes far more."""
    row, frontier, evidence = backtests.get(name or ""), backtests.get(FRONTIER), backtests.evidence
    if not (row and frontier and row.policy) or name == FRONTIER:
        return None
    pool, rungs = evidence.pool, row.ladders.rungs
    alone = (rungs[..., 0] == pool.frontier) & (rungs[..., 1:] == NO_RUNG).all(axis=-1)
    differs = (1 - (alone * row.ladders.chance).sum(axis=0))[pool.shared]
    own, theirs = (one.passed[pool.shared].clip(0, 1) for one in (row, frontier))

    def spread(quality: Floats, where: Floats) -> float:
        squares = quality**2 if pool.matrix.has_scores else quality
        return float(
            (where * (squares - 2 * quality * quality.mean() + quality.mean() ** 2)).mean()
        )

    # The winner of a backtest is flattered, so a lead counts only as far as it is proven.
    gain = own - theirs
    proven = gain.mean() - NORMAL.inv_cdf(0.975) * gain.std() / np.sqrt(len(gain))
    expected = theirs.mean() + min(gain.mean(), max(proven, 0))
    reach = NORMAL.inv_cdf(1 - evidence.margin.alpha) + NORMAL.inv_cdf(POWER)
    tasks = FEWEST_HELD_OUT / HOLDOUT
    for ratio, offset in evidence.margin.bounds:
        variance = (
            spread(own, differs) / (1 - HOLDOUT)
            + ratio**2 * spread(theirs, differs) / HOLDOUT
            + (1 - ratio) ** 2 * spread(theirs, 1 - differs)
        )
        lead = expected - ratio * theirs.mean() - offset
        tasks = max(tasks, (reach / lead) ** 2 * variance)
    rounded = int(float(f"{tasks:.2g}"))
    return LivePlan(holdout=HOLDOUT, tasks=rounded, needs=row.policy.needs)
