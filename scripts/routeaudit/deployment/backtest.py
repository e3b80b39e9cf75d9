"""Live figures beside those of the routing study."""

from math import hypot

from routeaudit.errors import InputError, suggest
from routeaudit.results.deployment import DeploymentResult, Gap, LiveAgainstBacktest, Measure
from routeaudit.results.estimate import Estimate
from routeaudit.results.routing import RoutingResult, StrategyRow, UnscoredRow
from routeaudit.results.storage import Pending

_COMPARED: list[Measure] = ["pass_rate", "cost_per_task", "attempts"]


def compare_with_backtest(
    study: RoutingResult | Pending | None, audit: DeploymentResult, strategy: str | None
) -> LiveAgainstBacktest:
    name, reason, gaps = strategy, "the routing study has no outcomes yet", {}
    is_recorded = bool(audit.policy and audit.policy.backtest and not strategy)
    if is_recorded and audit.policy and (saved := audit.policy.backtest):
        name, gaps = audit.policy.strategy, _gaps({m: saved.estimate(m) for m in _COMPARED}, audit)
    elif study is None:
        reason = "the study has no outcomes, and the log names no backtest"
    elif isinstance(study, RoutingResult):
        rows = {row.strategy: row for row in study.strategies}
        if strategy and strategy not in rows:
            problem = f"the routing study has no strategy '{strategy}'"
            raise InputError("deployment_audit.strategy", problem, suggest(strategy, rows))
        name = strategy or study.verdict.strategy
        row = rows.get(name or "")
        if study.simulated != audit.simulated:
            reason = "only one of the two is simulated"
        elif row is None:
            reason = "it recommends no strategy, so name yours in deployment_audit.strategy"
        elif isinstance(row, UnscoredRow):
            reason = f"{name} has no score ({row.reason})"
        else:
            gaps = _gaps(_expected(row, study), audit)
    return LiveAgainstBacktest(
        simulated=audit.simulated,
        strategy=name,
        named=bool(strategy),
        recorded=is_recorded,
        reason=None if gaps else reason,
        gaps=gaps,
    )


def _expected(row: StrategyRow, study: RoutingResult) -> dict[Measure, Estimate]:
    in_dollars = study.cost_basis in ("billed", "estimated")
    cost = row.cost.scaled(1 / study.tasks) if in_dollars else Estimate.undefined("it has no costs")
    return dict(zip(_COMPARED, (row.pass_rate, cost, row.attempts), strict=True))


def _gaps(expected: dict[Measure, Estimate], audit: DeploymentResult) -> dict[Measure, Gap]:
    live = audit.routed
    return {m: Gap(live[m], then, gap(live[m], then)) for m, then in expected.items()}


def gap(live: Estimate, backtest: Estimate) -> Estimate:
    """The difference of independent estimates, with their intervals combined (Newcombe, 1998)."""
    if live.value is None or backtest.value is None:
        return Estimate.undefined("one side is unknown")
    value, n = live.value - backtest.value, min(live.n, backtest.n)
    if live.low is None or backtest.low is None:
        return Estimate.without_interval(value, n, "one side has no interval")
    (live_low, live_high), (low, high) = live.ends, backtest.ends
    down = hypot(live.value - live_low, high - backtest.value)
    up = hypot(live_high - live.value, backtest.value - low)
    return Estimate.of(value, value - down, value + up, n)
