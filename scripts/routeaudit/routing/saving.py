"""What the verdict's policy saves, with its interval."""

from routeaudit.results.estimate import Estimate
from routeaudit.results.routing import FRONTIER, SINGLE, Saving, StrategyRow, UnscoredRow
from routeaudit.routing.backtest import Backtests


def saving_of(
    strategy: str | None, backtests: Backtests, rows: list[StrategyRow | UnscoredRow]
) -> Saving | None:
    """Against the frontier, or where that is itself the cheapest, against the priciest model."""
    row, against = backtests.get(strategy or ""), backtests.get(FRONTIER)
    if not (row and against):
        return None
    shared = row.pool.shared
    if strategy == FRONTIER:
        singles = (one for one in backtests.rows if one.name.startswith(SINGLE))
        against = max(singles, key=lambda one: one.cost[shared].sum())
        ratio = backtests.evidence.bootstrap.mean(row.cost[shared], against.cost[shared])
    else:
        scored = {one.strategy: one for one in rows if isinstance(one, StrategyRow)}
        ratio = scored[row.name].relative_cost
    if ratio.value is None or (worst := row.worst_cost_ratio(against)) is None:
        return None
    # The least saving takes any cost in doubt against the policy, as the verdict does.
    (low, high), doubt = ratio.ends, worst - ratio.value
    share = Estimate.of(1 - ratio.value, 1 - high - doubt, 1 - low, ratio.n)
    return Saving(against=against.models[0], share=share, least=1 - worst)
