"""Which ladder to run, and whether it would pass, at each rate of false accepts."""

from collections.abc import Iterable
from dataclasses import replace

from routeaudit.config.verifier import CheckSettings, counts
from routeaudit.results.routing import FRONTIER, LEARNED, RoutingResult
from routeaudit.results.verdict import WORST_FIRST
from routeaudit.results.what_if import LadderForCheck, WhatIf
from routeaudit.routing.backtest import Backtest, backtest
from routeaudit.routing.evidence import Evidence
from routeaudit.stats.comparison import compare_one

LADDERS = LEARNED, "price_cascade"
PERCENTS = 0, 1, 2, 5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90, 100


def what_if(evidence: Evidence, result: RoutingResult) -> WhatIf:
    """The tests allow for all the study's candidates, as those of a rerun would."""
    is_described = result.verifier in ("set", "unknown") and not result.has_scores
    is_scored = {LEARNED, FRONTIER} <= result.scored.keys()
    if not (is_described and is_scored) or evidence.settings.max_p95_seconds:
        return WhatIf(simulated=result.simulated, ladders=[])
    names = [name for name in LADDERS if name in result.scored]
    frontier, own = backtest(FRONTIER, evidence), _best(_as_studied(n, result) for n in names)
    ladders = [own]
    for check in _other_checks(evidence.settings.verifier or CheckSettings(), own.false_accept):
        other = replace(evidence, settings=evidence.settings.model_copy(update={"verifier": check}))
        rows = (backtest(name, other) for name in names)
        ladders.append(_best(_tested(row, frontier, result.strictest_level) for row in rows))
    ladders.sort(key=lambda ladder: ladder.false_accept)
    return WhatIf(simulated=result.simulated, ladders=ladders)


def _other_checks(stated: CheckSettings, own: float) -> list[CheckSettings]:
    """A rate that was counted stays a count of as many, so it is as uncertain."""
    rates: list[float | str] = [p / 100 for p in PERCENTS if p / 100 != round(own, 2)]
    if isinstance(stated.false_accept, str):
        wrong, total = counts(stated.false_accept)
        rates = [f"{n}/{total}" for n in {round(p * total / 100) for p in PERCENTS} - {wrong}]
    return [stated.model_copy(update={"false_accept": rate}) for rate in rates]


def _best(ladders: Iterable[LadderForCheck]) -> LadderForCheck:
    """The cheapest that passes, or else the first of those with the best status."""
    return min(
        ladders,
        key=lambda one: (-WORST_FIRST.index(one.status), one.cost.point * (one.status == "PASS")),
    )


def _as_studied(name: str, result: RoutingResult) -> LadderForCheck:
    row, found = result.scored[name], result.assessments[name]
    return LadderForCheck(
        false_accept=result.rates.false_accept,
        strategy=name,
        in_words=found.in_words or "",
        status=found.if_verified or found.status,
        pass_rate=row.pass_rate,
        cost=row.cost,
        relative_cost=row.relative_cost,
    )


def _tested(row: Backtest, frontier: Backtest, level: float) -> LadderForCheck:
    assert row.policy
    evidence, shared = frontier.evidence, frontier.pool.shared
    cost = row.cost[shared]
    return LadderForCheck(
        false_accept=row.evidence.check.rates.false_accept,
        strategy=row.name,
        in_words=row.policy.rule.in_words(),
        status=compare_one(row.against(frontier), replace(evidence.margin, alpha=level)).status,
        pass_rate=evidence.bootstrap.rate(row.passed[shared]),
        cost=evidence.bootstrap.mean(cost).scaled(len(cost)),
        relative_cost=evidence.bootstrap.mean(cost, frontier.cost[shared]),
    )
