"""A second view of a partial matrix, filled in as if stronger models never did worse.

It flatters the frontier's pass rate and misjudges its cost, so no verdict rests on it.
"""

from dataclasses import replace

import numpy as np

from routeaudit.arrays import Bools
from routeaudit.results.estimate import Estimate
from routeaudit.results.routing import ImputedRow, ImputedView
from routeaudit.routing.capability import weakest_first
from routeaudit.routing.check import Check
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.fixed import FIXED
from routeaudit.routing.matrix import Matrix
from routeaudit.routing.player import play
from routeaudit.routing.replay import replay
from routeaudit.stats.bootstrap import Bootstrap

_STRATEGIES = ["always_frontier", "always_cheap", "random", "price_cascade", "session_cascade"]


def impute(matrix: Matrix, ranked: list[int]) -> tuple[Matrix, Bools]:
    """The filled matrix, and the tasks on which the measured cells break the assumption."""
    evidence = np.where(matrix.censored, np.nan, matrix.passed)[:, ranked]
    weaker_passed = np.logical_or.accumulate(evidence == 1, axis=1)
    stronger_failed = np.logical_or.accumulate((evidence == 0)[:, ::-1], axis=1)[:, ::-1]
    implied = np.where(weaker_passed != stronger_failed, weaker_passed, np.nan)
    passed, cost = matrix.passed.copy(), matrix.cost.copy()
    for place, model in enumerate(ranked):
        known = matrix.measured[:, model]
        gaps = ~known & ~np.isnan(implied[:, place])
        passed[gaps, model], cost[gaps, model] = implied[gaps, place], np.median(cost[known, model])
    violating = np.asarray((weaker_passed & stronger_failed).any(axis=1))
    return replace(matrix, passed=passed, cost=cost), violating


def imputed_view(evidence: Evidence, everywhere: Bootstrap) -> ImputedView:
    pool, measured = evidence.pool, evidence.pool.measured.first_tries
    ranked = [model for model in weakest_first(pool.copeland) if pool.coverage[model]]
    filled, violating = impute(measured, ranked)
    compared = (measured.measured & ~measured.censored)[:, ranked].sum(axis=1) > 1
    compared &= not measured.has_scores
    complete = filled.measured[:, ranked].all(axis=1)
    added = (filled.measured & ~measured.measured).sum(axis=0)
    as_if_full = replace(pool, matrix=filled, scored=sorted(ranked))

    def row(name: str) -> ImputedRow:
        policy = FIXED[name](as_if_full.lineup, evidence.settings)
        ladders = replay(policy, evidence.features.tasks, evidence.whole.rows, as_if_full)
        played = play(ladders, Check.of(filled, evidence.settings.verifier).accepted, filled)
        passed = played.passed(filled.passed)
        gain = passed - filled.passed[:, pool.frontier]
        whole, rerun = (everywhere.difference(gain, on) for on in (complete, complete & ~violating))
        return ImputedRow(
            strategy=name,
            pass_rate=everywhere.rate(passed, complete),
            cost=everywhere.mean(played.cost(filled.cost), complete).scaled(complete.sum()),
            difference=whole,
            difference_without_violations=rerun,
            flips=_signs(whole) != _signs(rerun),
        )

    differs = added.any() and complete.any() and measured.has_costs and not measured.has_scores
    return ImputedView(
        violation_rate=everywhere.rate(violating, compared),
        cells=dict(zip(measured.models, added.tolist(), strict=False)),
        tasks=int(complete.sum()),
        strategies=[row(name) for name in _STRATEGIES if differs],
    )


def _signs(gap: Estimate) -> list[float]:
    return [np.sign(end or 0) for end in (gap.value, gap.low, gap.high)]
