"""The kill gate: what a saving costs in operation, criterion by criterion."""

from itertools import product

import numpy as np

from routeaudit.results.routing import FRONTIER, SESSION, QualityTests, StrategyGate
from routeaudit.routing.backtest import Backtest
from routeaudit.routing.strategy_table import StrategyTable
from routeaudit.stats import sequential
from routeaudit.stats.comparison import QualityTest
from routeaudit.stats.gate import TAIL, Burdens, judge


def kill_gate(table: StrategyTable) -> list[StrategyGate]:
    if not table.pool.matrix.has_costs:
        return []
    baselines = [row for name in (FRONTIER, SESSION) if (row := table.backtests.get(name))]
    rows = [row for row in table.backtests.rows if row.policy]
    burdens = {row.name: _burdens(row, table) for row in [*rows, *baselines]}
    gates, tolerance = [], table.settings.gate_tolerance
    for baseline, row in product(baselines, rows):
        if row is not baseline:
            quality = _quality(row, baseline, table)
            gate = judge(quality.fixed_sample, burdens[row.name], burdens[baseline.name], tolerance)
            gates.append(
                StrategyGate(
                    strategy=row.name, baseline=baseline.name, quality=quality, **vars(gate)
                )
            )
    return gates


def _burdens(row: Backtest, table: StrategyTable) -> Burdens:
    """Lower is better for each. The tail and the spread include the verifier's randomness."""
    shared, played = table.pool.shared, row.play
    reaching = played.tried[:, shared].sum(axis=0).mean(axis=0)
    bills = (played.bills(table.pool.matrix.cost) + played.checks).cumsum(axis=-1)
    bills += np.reshape(row.overhead, (-1, 1))
    mean, square = row.cost[shared].mean(), played.at_the_end(bills**2)[shared].mean()
    # An audit's weighted values have the right mean, but not the right spread.
    spread_known = mean > 0 and not table.pool.audited.any()
    return {
        "cache_aware_cost": table.cache_aware[row.name][shared].sum(),
        "mean_attempts": reaching.sum(),
        "p95_attempts": float((reaching > TAIL + 1e-12).sum()),
        "cost_variation": np.sqrt(max(square - mean**2, 0)) / mean if spread_known else np.nan,
    }


def _quality(row: Backtest, baseline: Backtest, table: StrategyTable) -> QualityTests:
    paired, margin = row.against(baseline), table.backtests.evidence.margin
    fixed = QualityTest.of(paired, margin).status()
    if paired.coverage < 1 or table.pool.audited.any() or any(paired.rate_errors):
        return QualityTests(fixed_sample=fixed, anytime="UNTESTED", decided_after=None)
    order = np.random.default_rng(table.backtests.evidence.seed).permutation(len(paired))
    anytime, after = sequential.decide(row.passed[order], baseline.passed[order], margin)
    return QualityTests(fixed_sample=fixed, anytime=anytime, decided_after=after)
