"""The tables of what could be run: every strategy, the best for a budget, and for a check."""

from routeaudit.report.section import Table
from routeaudit.results.estimate import Estimate
from routeaudit.results.labels import describe_strategy, strategy_label
from routeaudit.results.routing import (
    CONDITIONAL,
    RANDOM,
    SINGLE,
    RoutingResult,
    StrategyRow,
    UnscoredRow,
)
from routeaudit.results.verdict import Status
from routeaudit.results.what_if import LadderForCheck, WhatIf
from routeaudit.words import count, dollars, exact_percent, listing, percent, points

_MEANING: dict[Status, str] = {
    "PASS": "it is shown to match {} for less",
    "FAIL": "it is shown to fall short of {}",
    "UNDECIDED": "these tasks neither show nor rule out that it matches {} for less",
    "UNTESTED": "it can't be told whether it matches {} for less",
}


def distinct(metrics: RoutingResult) -> list[StrategyRow]:
    """One row for each play, cheapest first."""
    rows = [row for name, row in metrics.scored.items() if name not in metrics.same_play]
    return sorted(rows, key=lambda row: row.cost.value or 0)


def chosen_label(metrics: RoutingResult) -> str | None:
    name = metrics.verdict.strategy
    return name and strategy_label(metrics.same_play.get(name, name))


def money(metrics: RoutingResult, amount: float) -> str:
    return f"{amount:,.1f}" if metrics.cost_basis == "list_price" else dollars(amount)


def _per_thousand(metrics: RoutingResult, cost: Estimate) -> str:
    return cost.scaled(1000 / metrics.tasks).show(dollars)


def _quality(metrics: RoutingResult) -> str:
    return "Mean score" if metrics.has_scores else "Solved"


def _is_frontier(row: StrategyRow, metrics: RoutingResult) -> bool:
    return row.strategy == SINGLE + metrics.frontier


def status_of(row: StrategyRow, metrics: RoutingResult) -> str:
    if _is_frontier(row, metrics):
        return "The model to beat"
    if not (found := metrics.assessments.get(row.strategy)):
        return "Needs hindsight"
    check = "the grader's" if metrics.verifier == "grader" else "a perfect"
    return f"{found.if_verified} with {check} check" if found.if_verified else found.status


def strategies(metrics: RoutingResult) -> Table:
    def cells(row: StrategyRow) -> dict[str, str]:
        alike = [n for n, stands_for in metrics.same_play.items() if stands_for == row.strategy]
        same = listing(strategy_label(name) for name in alike if not name.startswith("always_"))
        times = (row.median_seconds, row.p95_seconds)
        return {
            "Strategy": strategy_label(row.strategy),
            "Total cost": row.cost.show(lambda amount: money(metrics, amount)),
            _quality(metrics): row.pass_rate.show(percent),
            "Status": status_of(row, metrics),
            "What it does": describe_strategy(row.strategy).does
            + f" Here, the same as: {same}." * bool(same),
            "Points from the frontier": row.difference.show(points),
            "Per solved task": "" if metrics.has_scores else row.cost_per_solved.show(dollars),
            "Seconds: median / 95%": " / ".join(
                f"{time.value:.3g}" for time in times if time and time.value is not None
            ),
            "Tries": f"{row.attempts.point:.2f}",
        }

    notes = [f"Every row is scored on the same {count(metrics.tasks, 'task')}, with 95% intervals."]
    unscored: dict[str, list[str]] = {}
    for row in metrics.strategies:
        if isinstance(row, UnscoredRow):
            unscored.setdefault(row.reason, []).append(strategy_label(row.strategy))
    notes += [f"Not scored: {listing(names, 30)} ({why})." for why, names in unscored.items()]
    return Table.of([*map(cells, distinct(metrics))], " ".join(notes), chosen_label(metrics))


def for_a_budget(metrics: RoutingResult) -> Table:
    """Each option that does better than all cheaper ones, and the verdict's."""
    rows, best, highlight = [], -1.0, None
    for row in distinct(metrics) if metrics.cost_basis in ("billed", "estimated") else []:
        found = metrics.assessments.get(row.strategy)
        needs_a_check = "verifier" in row.needs and metrics.verifier in CONDITIONAL
        if not found or needs_a_check or row.strategy == RANDOM:
            continue
        is_chosen = strategy_label(row.strategy) == (chosen_label(metrics) or metrics.frontier)
        if row.pass_rate.point > best or is_chosen:
            best, budget = max(best, row.pass_rate.point), 1000 * row.cost.point / metrics.tasks
            status = _explained(found.status, row.relative_cost, metrics)
            if _is_frontier(row, metrics):
                status = "It is the model to beat."
            if is_chosen:
                highlight, status = dollars(budget), f"{status} This is the one to run."
            rows.append(
                [
                    dollars(budget),
                    f"{found.in_words} It is saved as routing/{found.file}.",
                    _per_thousand(metrics, row.cost),
                    row.pass_rate.show(percent),
                    status,
                ]
            )
    header = ["Budget", "Policy", "Cost", _quality(metrics), "Status"]
    note = (
        "Each stop is the best of the tested options that the budget covers. For one in between, "
        "set routing.budget_per_task, and the strategies that learn will aim at it."
    )
    return Table(header, rows * (len(rows) > 1), note, highlight, "Your budget for 1,000 tasks")


def for_a_check(metrics: RoutingResult, what_if: WhatIf) -> Table:
    def cells(ladder: LadderForCheck) -> list[str]:
        status = _explained(ladder.status, ladder.relative_cost, metrics)
        if to_beat and to_beat <= (ladder.relative_cost.value or 0) < 1 - 1e-9:
            status += (
                f" The recommendation, {chosen_label(metrics)}, needs no check and costs no more."
            )
        return [
            exact_percent(ladder.false_accept),
            f"{strategy_label(ladder.strategy)}, for this rate. {ladder.in_words}",
            _per_thousand(metrics, ladder.cost)
            if metrics.cost_basis != "list_price"
            else f"{ladder.relative_cost.show(percent)} of the frontier's",
            ladder.pass_rate.show(percent),
            status,
        ]

    chosen = metrics.scored.get(metrics.verdict.strategy or "")
    to_beat = chosen.relative_cost.value if chosen and "verifier" not in chosen.needs else None
    header = ["Wrong answers accepted", "Policy", "Cost for 1,000 tasks", "Solved", "Status"]
    note = (
        "Each rate gets the cheaper of a ladder learned for it and the cascade by price, if either "
        f"passes. The check is taken to reject {exact_percent(metrics.rates.false_reject)} of "
        "right answers. To save a ladder for your own check, give its rates as routing.verifier. "
        "The test here is at its strictest, so that study may pass a cheaper one."
    )
    label = "The share of wrong answers that your check accepts"
    own = exact_percent(metrics.rates.false_accept)
    return Table(header, [*map(cells, what_if.ladders)], note, own, label)


def _explained(status: Status, relative_cost: Estimate, metrics: RoutingResult) -> str:
    if (relative_cost.value or 0) >= 1 - 1e-9:
        return "It saves nothing."
    return f"{status}: {_MEANING[status].format(metrics.frontier)}."
