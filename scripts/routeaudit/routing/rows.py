"""The strategy table: every metric of every strategy, on the one task set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.routing import Routing
from routeaudit.files import Json
from routeaudit.results.estimate import Estimate
from routeaudit.routing.break_even import verifier_limits
from routeaudit.routing.cost_models import CONTEXT_SHARES, cache_saving, context_transfer
from routeaudit.routing.hull import hull, mean_quality, mix_at, pareto
from routeaudit.routing.ladder import PERFECT, acceptance, play
from routeaudit.routing.pool import Pool
from routeaudit.routing.scored import FRONTIER, ORACLE, Field, Scored
from routeaudit.routing.strategies import SINGLE
from routeaudit.stats.bootstrap import Bootstrap, percentile

AREA_RESAMPLES = 500
Estimator = Callable[[Sequence[Floats]], list[Estimate]]


@dataclass(frozen=True)
class StrategyTable:
    field: Field
    pool: Pool
    settings: Routing
    bootstrap: Bootstrap

    def rows(self) -> list[Json]:
        scored, false_reject = self.field.rows, (self.settings.verifier or PERFECT).false_reject
        columns = self._quality() | self._costs() | self._regret()
        described = {
            row.name: {"needs": row.needs}
            | {metric: estimates[index] for metric, estimates in columns.items()}
            | verifier_limits(row.plan.ladders, self.pool, false_reject, self.settings.margin)
            | self._censoring(row)
            for index, row in enumerate(scored)
        }
        for flag, cost in (("pareto", "cache_aware_cost"), ("pareto_raw", "cost")):
            _flag_pareto([*described.values()], flag, cost)
        for name in {FRONTIER, SINGLE + self.pool.matrix.models[self.pool.frontier]} & {*described}:
            described[name]["difference"] = Estimate.of(0, 0, 0, int(self.pool.shared.sum()))
        return [
            {"strategy": name, "reason": self.field.reasons.get(name)} | described.get(name, {})
            for name in self.field.asked
        ]

    def _each(
        self, estimator: Estimator, per_task: Callable[[Scored], Floats], lacking: str | None = None
    ) -> list[Estimate]:
        """One metric for every row. `lacking` is the reason why it can't be had for any."""
        if lacking:
            return [Estimate.undefined(lacking) for _ in self.field.rows]
        return estimator([per_task(row)[self.pool.shared] for row in self.field.rows])

    def _totals(self, columns: Sequence[Floats]) -> list[Estimate]:
        return [Estimate.scaled(mean, mean["n"]) for mean in self.bootstrap.means(columns)]

    def _lacking(self, strategy: str | None = None, dollars: bool = False) -> str | None:
        if strategy and not self.field.get(strategy):
            return f"{strategy} can't be scored"
        if dollars and not self.pool.matrix.in_dollars:
            return "there are no costs in dollars"
        return None

    def _quality(self) -> dict[str, list[Estimate]]:
        bootstrap, frontier = self.bootstrap, self.field.played[FRONTIER]
        cheapest = self.singles[0]
        return {
            "pass_rate": self._each(bootstrap.rates, lambda row: row.passed),
            "attempts": self._each(bootstrap.means, lambda row: row.play.attempts),
            "difference": self._each(
                bootstrap.differences,
                lambda row: row.passed - frontier.passed,
                self._lacking(FRONTIER),
            ),
            "gap_recovered": self._each(
                lambda gains: self._ratios(gains, frontier.passed - cheapest.passed),
                lambda row: row.passed - cheapest.passed,
                self._lacking(FRONTIER),
            ),
        }

    def _ratios(self, tops: Sequence[Floats], bottom: Floats) -> list[Estimate]:
        bottom = bottom[self.pool.shared]
        if bottom.sum() <= 0:
            return [
                Estimate.undefined("the frontier is no better than the cheapest model")
                for _ in tops
            ]
        *drawn, drawn_bottom = self.bootstrap.sums(*tops, bottom)
        drawn_bottom[drawn_bottom <= 0] = np.nan
        return [
            percentile(top.sum() / bottom.sum(), draws / drawn_bottom, len(top))
            for top, draws in zip(tops, drawn, strict=True)
        ]

    def _costs(self) -> dict[str, list[Estimate]]:
        matrix, frontier = self.pool.matrix, self.field.played[FRONTIER]
        no_costs = None if matrix.has_costs else "there are no costs or prices"
        no_dollars = self._lacking(dollars=True)

        def modelled(columns: Sequence[Floats]) -> list[Estimate]:
            lacking = Estimate.undefined("needs token counts, and input, output and cache prices")
            return [lacking if total["value"] is None else total for total in self._totals(columns)]

        context = {
            row.name: row.play.billed(context_transfer(row.plan.ladders, matrix))
            for row in self.field.rows
        }

        def with_context(share: float) -> Callable[[Scored], Floats]:
            return lambda row: self.cache_aware[row.name] + share * context[row.name]

        return {
            "cost": self._each(self._totals, lambda row: row.cost, no_costs),
            "relative_cost": self._each(
                lambda costs: self.bootstrap.means(costs, frontier.cost[self.pool.shared]),
                lambda row: row.cost,
                no_costs or self._lacking(FRONTIER),
            ),
            "over_zero_router": self._each(self.bootstrap.differences, self._lift, no_costs),
            "cache_aware_cost": self._each(modelled, lambda r: self.cache_aware[r.name], no_costs),
            **{
                f"context_cost_{share:.0%}"[:-1]: self._each(
                    modelled, with_context(share), no_dollars
                )
                for share in CONTEXT_SHARES
            },
        }

    @cached_property
    def cache_aware(self) -> dict[str, Floats]:
        matrix, hit_rate = self.pool.matrix, self.settings.cache_hit_rate
        return {
            name: row.cost - row.play.billed(cache_saving(row.plan.ladders, matrix, hit_rate))
            for name, row in self.field.played.items()
        }

    def _regret(self) -> dict[str, list[Estimate]]:
        oracle, weight = self.field.played.get(ORACLE), self.settings.cost_weight
        no_oracle, no_dollars = self._lacking(ORACLE), self._lacking(dollars=True)
        model_of = self.pool.matrix.model_of

        def regret(quality: float, cost: float) -> Callable[[Scored], Floats]:
            def per_task(row: Scored) -> Floats:
                assert oracle
                return quality * (oracle.passed - row.passed) + cost * (row.cost - oracle.cost)

            return per_task

        def agreement(row: Scored) -> Floats:
            assert oracle
            return row.play.final(
                1.0 * (model_of[row.plan.ladders.rungs] == oracle.plan.ladders.rungs)
            )

        return {
            "reward": self._each(self._totals, lambda r: r.passed - weight * r.cost, no_dollars),
            "regret": self._each(self._totals, regret(1, weight), no_oracle or no_dollars),
            "quality_regret": self._each(self._totals, regret(1, 0), no_oracle),
            "cost_regret": self._each(self._totals, regret(0, weight), no_oracle or no_dollars),
            "oracle_agreement": self._each(
                self.bootstrap.rates, agreement, no_oracle or no_dollars
            ),
        }

    @cached_property
    def singles(self) -> list[Scored]:
        return [row for row in self.field.rows if row.name.startswith(SINGLE)]

    def _means(self, rows: list[Scored]) -> tuple[Floats, Floats]:
        shared = self.pool.shared
        cost, quality = np.array([(r.cost[shared].mean(), r.passed[shared].mean()) for r in rows]).T
        return cost, quality

    @cached_property
    def zero_router(self) -> list[Scored]:
        return [self.singles[corner] for corner in hull(*self._means(self.singles))]

    def _lift(self, row: Scored) -> Floats:
        """Passes beyond those of the random mix of single models that costs the same."""
        mix = mix_at(row.cost[self.pool.shared].mean(), self._means(self.zero_router)[0])
        return np.asarray(row.passed - mix @ [corner.passed for corner in self.zero_router])

    def area_under_curve(self) -> dict[str, Estimate]:
        """Mean pass rate over the single models' range of cost, for ever more kinds of strategy."""
        if not self.pool.matrix.has_costs:
            return {}
        deployable = [row for row in self.field.rows if "hindsight" not in row.needs]
        families = {
            "zero_router": self.singles,
            "without_verifier": [row for row in deployable if "verifier" not in row.needs],
            "all_strategies": deployable,
        }
        shared, costs = self.pool.shared, self._means(self.singles)[0]
        areas = {}
        for name, rows in families.items():
            columns = [values[shared] for row in rows for values in (row.cost, row.passed)]
            tasks, *sums = self.bootstrap.sums(shared[shared], *columns)[:, :AREA_RESAMPLES]
            points = (np.array(sums) / tasks).T.reshape(-1, len(rows), 2)
            draws = [mean_quality(c, q, costs.min(), costs.max()) for c, q in points.swapaxes(1, 2)]
            value = mean_quality(*self._means(rows), costs.min(), costs.max())
            areas[name] = percentile(value, np.array(draws), int(shared.sum()))
        return areas

    def _censoring(self, row: Scored) -> Json:
        """The table counts a censored cell as a fail. These are the other two readings."""
        matrix = self.pool.on_shared
        if not matrix.censored.any():
            return {}
        hopeful = replace(matrix, passed=np.where(matrix.censored, 1, matrix.passed))
        ladders = row.plan.ladders.rows(self.pool.shared)
        accepted = acceptance(hopeful, self.settings.verifier)
        passed = play(ladders, accepted, matrix.cost).passed(hopeful)
        untouched = ~matrix.censored[:, self.pool.scored].any(axis=1)
        if row.name == ORACLE:
            passed = hopeful.passed[:, self.pool.scored].max(axis=1)
        return {
            "pass_rate_if_censored_pass": self.bootstrap.rate(passed),
            "pass_rate_uncensored": self.bootstrap.rate(row.passed[self.pool.shared], untouched),
        }


def _flag_pareto(rows: list[Json], flag: str, cost: str) -> None:
    """Hindsight would dominate everything, so it doesn't compete."""
    rivals = [r for r in rows if "hindsight" not in r["needs"] and r[cost]["value"] is not None]
    costs, rates = (np.array([r[key]["value"] for r in rivals]) for key in (cost, "pass_rate"))
    for row, on_front in zip(rivals, pareto(costs, rates), strict=True):
        row[flag] = bool(on_front)
