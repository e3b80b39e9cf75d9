"""How much live traffic it would take to prove a policy."""

import numpy as np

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

    def spread(quality: np.ndarray) -> float:
        squares = quality**2 if pool.matrix.has_scores else quality
        return float(
            (differs * (squares - 2 * quality * quality.mean() + quality.mean() ** 2)).mean()
        )

    lead = evidence.tightest_margin + min(own.mean() - theirs.mean(), 0)
    reach = NORMAL.inv_cdf(1 - evidence.margin.alpha) + NORMAL.inv_cdf(POWER)
    tasks = (reach / lead) ** 2 * (spread(own) / (1 - HOLDOUT) + spread(theirs) / HOLDOUT)
    rounded = int(float(f"{max(tasks, FEWEST_HELD_OUT / HOLDOUT):.2g}"))
    return LivePlan(holdout=HOLDOUT, tasks=rounded, needs=row.policy.needs)
