"""The strategy table: every metric of every strategy, on the one task set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.results.estimate import Estimate, Reach
from routeaudit.results.routing import FRONTIER, ORACLE, SINGLE, Areas, StrategyRow, UnscoredRow
from routeaudit.routing.backtest import Backtest, Backtests, oracle
from routeaudit.routing.break_even import verifier_limits
from routeaudit.routing.check import Check
from routeaudit.routing.cost_models import cache_saving, context_transfer
from routeaudit.routing.hull import hull, mean_quality, mix_at, pareto
from routeaudit.routing.latency import MEDIAN, TAIL, Latency
from routeaudit.routing.player import play
from routeaudit.stats.bootstrap import Bootstrap, Resamples

AREA_RESAMPLES = 500
Estimator = Callable[[Sequence[Floats]], list[Estimate]]
PerTask = Callable[[Backtest], Floats]


@dataclass(frozen=True)
class _Metric:
    estimator: Estimator
    per_task: PerTask
    lacking: str | None = None
    """The reason why it can't be had for any row."""


class StrategyTable:
    def __init__(self, backtests: Backtests, bootstrap: Bootstrap) -> None:
        self.backtests, self.bootstrap = backtests, bootstrap
        self.pool, self.settings = backtests.evidence.pool, backtests.evidence.settings

    def rows(self) -> list[StrategyRow | UnscoredRow]:
        scored = _with_pareto([*map(self._row, self.backtests.rows)])
        by_name = {row.strategy: row for row in scored}
        return [
            by_name.get(name) or UnscoredRow(strategy=name, reason=self.backtests.reasons[name])
            for name in self.backtests.asked
        ]

    def _row(self, row: Backtest) -> StrategyRow:
        estimates = {name: column[row.name] for name, column in self._columns.items()}
        if row.name in (FRONTIER, SINGLE + self.pool.lineup.frontier.model):
            estimates["difference"] = Estimate.of(0, 0, 0, int(self.pool.shared.sum()))
        if row.at_extremes:
            estimates |= self._with_rate_errors(row, estimates)
        false_reject = self.backtests.evidence.check.rates.false_reject
        limits = verifier_limits(
            row.ladders, self.pool, false_reject, self.backtests.evidence.tightest_margin
        )
        figures: dict[str, Any] = (
            vars(limits) | estimates | self._censoring(row) | self._latency(row)
        )
        return StrategyRow(strategy=row.name, reason=None, needs=row.needs, **figures)

    def _with_rate_errors(self, row: Backtest, found: dict[str, Estimate]) -> dict[str, Estimate]:
        quality, cost = row.reach(lambda r: r.passed), row.reach(lambda r: r.cost)
        mean_cost = max(row.cost[self.pool.shared].mean(), 1e-300)
        widened = {
            "pass_rate": found["pass_rate"].widened(quality, (0, 1)),
            "difference": found["difference"].widened(quality, (-1, 1)),
        }
        for name in ("cost", "relative_cost", "cost_per_solved"):
            scale = (found[name].value or 0) / mean_cost
            widened[name] = found[name].widened(
                Reach(scale * cost.down, scale * cost.up), (0, np.inf)
            )
        return widened

    @cached_property
    def _columns(self) -> dict[str, dict[str, Estimate]]:
        """By metric and strategy. A metric's rows cost little more together than one does."""
        rows, columns = self.backtests.rows, {}
        for name, metric in (self._quality() | self._costs() | self._regret()).items():
            estimates = (
                [Estimate.undefined(metric.lacking)] * len(rows)
                if metric.lacking
                else metric.estimator([metric.per_task(row)[self.pool.shared] for row in rows])
            )
            columns[name] = dict(zip((row.name for row in rows), estimates, strict=True))
        return columns

    def _totals(self, columns: Sequence[Floats]) -> list[Estimate]:
        return [mean.scaled(mean.n) for mean in self.bootstrap.means(columns)]

    def _per_solved(self, costs: Sequence[Floats]) -> list[Estimate]:
        solved = (row.passed[self.pool.shared] for row in self.backtests.rows)
        return [self.bootstrap.mean(*both) for both in zip(costs, solved, strict=True)]

    def _latency(self, row: Backtest) -> dict[str, Estimate]:
        if np.isnan(self.pool.matrix.seconds).all():
            return {}
        latency = Latency(row)
        return {
            "median_seconds": latency.estimate(MEDIAN, self.bootstrap),
            "p95_seconds": latency.estimate(TAIL, self.bootstrap),
        }

    def _lacking(self, strategy: str | None = None, dollars: bool = False) -> str | None:
        if strategy and not self.backtests.get(strategy):
            return f"{strategy} can't be scored"
        if dollars and not self.pool.matrix.in_dollars:
            return "there are no costs in dollars"
        return None

    def _quality(self) -> dict[str, _Metric]:
        bootstrap, frontier = self.bootstrap, self.backtests.played[FRONTIER]
        cheapest, no_frontier = self.singles[0], self._lacking(FRONTIER)
        return {
            "pass_rate": _Metric(bootstrap.rates, lambda row: row.passed),
            "attempts": _Metric(bootstrap.means, lambda row: row.play.attempts),
            "difference": _Metric(
                bootstrap.differences, lambda row: row.passed - frontier.passed, no_frontier
            ),
            "gap_recovered": _Metric(
                lambda gains: self._ratios(gains, frontier.passed - cheapest.passed),
                lambda row: row.passed - cheapest.passed,
                no_frontier,
            ),
        }

    def _ratios(self, tops: Sequence[Floats], bottom: Floats) -> list[Estimate]:
        bottom = bottom[self.pool.shared]
        if bottom.sum() <= 0:
            reason = "the frontier is no better than the cheapest model"
            return [Estimate.undefined(reason)] * len(tops)

        def ratio(top: Floats) -> Estimate:
            def resampled(by: Resamples) -> Floats:
                above, below = by.sums(top, bottom)
                return np.asarray(above / np.where(below > 0, below, np.nan))

            return self.bootstrap.statistic(top.sum() / bottom.sum(), resampled, len(top))

        return [*map(ratio, tops)]

    def _costs(self) -> dict[str, _Metric]:
        matrix, frontier = self.pool.matrix, self.backtests.played[FRONTIER]
        no_costs = None if matrix.has_costs else "there are no costs or prices"
        context = {
            row.name: self._from_counted(row.play.billed(context_transfer(row.ladders, matrix)))
            for row in self.backtests.rows
        }

        def modelled(columns: Sequence[Floats]) -> list[Estimate]:
            lacking = Estimate.undefined("needs token counts, and input, output and cache prices")
            return [lacking if total.value is None else total for total in self._totals(columns)]

        def with_context(share: float) -> _Metric:
            return _Metric(
                modelled,
                lambda row: self.cache_aware[row.name] + share * context[row.name],
                self._lacking(dollars=True),
            )

        return {
            "cost": _Metric(self._totals, lambda row: row.cost, no_costs),
            "cost_per_solved": _Metric(
                self._per_solved, lambda row: row.cost, self._lacking(dollars=True)
            ),
            "relative_cost": _Metric(
                lambda costs: self.bootstrap.means(costs, frontier.cost[self.pool.shared]),
                lambda row: row.cost,
                no_costs or self._lacking(FRONTIER),
            ),
            "over_zero_router": _Metric(self.bootstrap.differences, self._lift, no_costs),
            "cache_aware_cost": _Metric(modelled, lambda row: self.cache_aware[row.name], no_costs),
            "context_cost_10": with_context(0.1),
            "context_cost_30": with_context(0.3),
            "context_cost_100": with_context(1),
        }

    @cached_property
    def cache_aware(self) -> dict[str, Floats]:
        matrix, hit_rate = self.pool.matrix, self.settings.cache_hit_rate
        return {
            name: row.cost
            - self._from_counted(row.play.billed(cache_saving(row.ladders, matrix, hit_rate)))
            for name, row in self.backtests.played.items()
        }

    def _from_counted(self, amounts: Floats) -> Floats:
        """Where some tasks lack token counts, those on which every model has them stand for all."""
        shared, known = self.pool.shared, ~np.isnan(amounts)
        counted = (self.pool.matrix.input_tokens[:, self.pool.scored] > 0).all(axis=1)
        if known[shared].all() or not (counted := counted & known & shared).any():
            return amounts
        return np.where(counted, amounts * shared.sum() / counted.sum(), 0)

    def _regret(self) -> dict[str, _Metric]:
        played, weight = self.backtests.played, self.settings.cost_weight
        no_oracle, no_dollars = self._lacking(ORACLE), self._lacking(dollars=True)

        def regret(quality: float, cost: float) -> PerTask:
            return lambda row: (
                quality * (played[ORACLE].passed - row.passed)
                + cost * (row.cost - played[ORACLE].cost)
            )

        def agreement(row: Backtest) -> Floats:
            model_of = self.pool.matrix.model_of
            models, picks = model_of[row.ladders.rungs], model_of[played[ORACLE].ladders.rungs]
            return row.play.final(np.mean([models == pick for pick in picks], axis=0))

        return {
            "reward": _Metric(self._totals, lambda row: row.passed - weight * row.cost, no_dollars),
            "regret": _Metric(self._totals, regret(1, weight), no_oracle or no_dollars),
            "quality_regret": _Metric(self._totals, regret(1, 0), no_oracle),
            "cost_regret": _Metric(self._totals, regret(0, weight), no_oracle or no_dollars),
            "oracle_agreement": _Metric(self.bootstrap.rates, agreement, no_oracle or no_dollars),
        }

    @cached_property
    def singles(self) -> list[Backtest]:
        return [row for row in self.backtests.rows if row.name.startswith(SINGLE)]

    def _means(self, rows: list[Backtest]) -> tuple[Floats, Floats]:
        shared = self.pool.shared
        cost, quality = np.array([(r.cost[shared].mean(), r.passed[shared].mean()) for r in rows]).T
        return cost, quality

    @cached_property
    def zero_router(self) -> list[Backtest]:
        return [self.singles[corner] for corner in hull(*self._means(self.singles))]

    def _lift(self, row: Backtest) -> Floats:
        """Passes beyond those of the random mix of single models that costs the same."""
        mix = mix_at(row.cost[self.pool.shared].mean(), self._means(self.zero_router)[0])
        return np.asarray(row.passed - mix @ [corner.passed for corner in self.zero_router])

    def areas(self) -> Areas | None:
        if not self.pool.matrix.has_costs:
            return None
        deployable = [row for row in self.backtests.rows if row.policy]
        unchecked = [row for row in deployable if "verifier" not in row.needs]
        return Areas(*map(self._area, (self.singles, unchecked, deployable)))

    def _area(self, rows: list[Backtest]) -> Estimate:
        """The mean pass rate of their best mix, over the single models' range of cost."""
        shared, costs = self.pool.shared, self._means(self.singles)[0]
        columns = [values[shared] for row in rows for values in (row.cost, row.passed)]

        def resampled(by: Resamples) -> Floats:
            tasks, *sums = by.sums(shared[shared], *columns)[:, :AREA_RESAMPLES]
            points = (np.array(sums) / tasks).T.reshape(-1, len(rows), 2).swapaxes(1, 2)
            return np.array([mean_quality(c, q, costs.min(), costs.max()) for c, q in points])

        value = mean_quality(*self._means(rows), costs.min(), costs.max())
        return self.bootstrap.statistic(value, resampled, int(shared.sum()), (0, 1))

    def _censoring(self, row: Backtest) -> dict[str, Estimate]:
        """The table counts a censored cell as a fail. These are the other two readings."""
        matrix = self.pool.on_shared
        if not matrix.censored.any():
            return {}
        hopeful = replace(matrix, passed=np.where(matrix.censored, 1, matrix.passed))
        ladders = row.ladders.rows(self.pool.shared)
        if row.name == ORACLE:
            ladders = oracle(replace(self.pool, matrix=hopeful))
        played = play(ladders, Check.of(hopeful, self.settings.verifier).accepted, matrix)
        passed = played.passed(hopeful.passed)
        untouched = ~matrix.censored[:, self.pool.scored].any(axis=1)
        return {
            "pass_rate_if_censored_pass": self.bootstrap.rate(passed),
            "pass_rate_uncensored": self.bootstrap.rate(row.passed[self.pool.shared], untouched),
        }


def _with_pareto(rows: list[StrategyRow]) -> list[StrategyRow]:
    def front(cost: Callable[[StrategyRow], Estimate]) -> dict[str, bool]:
        """Hindsight would dominate everything, so it doesn't compete."""
        rivals = [r for r in rows if "hindsight" not in r.needs and cost(r).value is not None]
        costs, rates = [cost(r).point for r in rivals], [r.pass_rate.point for r in rivals]
        flags = pareto(np.array(costs), np.array(rates)).tolist()
        return dict(zip((row.strategy for row in rivals), flags, strict=True))

    cached, billed = front(lambda row: row.cache_aware_cost), front(lambda row: row.cost)
    return [
        replace(row, pareto=cached.get(row.strategy), pareto_raw=billed.get(row.strategy))
        for row in rows
    ]
