"""The tables of the routing study's part of the page."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol, TypeVar

from routeaudit.report.routing_options import distinct, money
from routeaudit.report.section import Table
from routeaudit.results.estimate import Estimate
from routeaudit.results.labels import strategy_label
from routeaudit.results.recommendation import Assessment
from routeaudit.results.routing import (
    LEARNED,
    Baseline,
    LearnedLadder,
    RoutingResult,
    StrategyGate,
    StrategyRow,
)
from routeaudit.words import count, dollars, percent, points


class _Named(Protocol):
    @property
    def strategy(self) -> str: ...


Row = TypeVar("Row", bound=_Named)
_whole_percent = partial(percent, digits=0)


def _table(
    rows: Iterable[Row],
    cells: Callable[[Row], dict[str, str]],
    note: str,
) -> Table:
    return Table.of([{"Strategy": strategy_label(r.strategy)} | cells(r) for r in rows], note)


def _money(metrics: RoutingResult) -> Callable[[float], str]:
    return partial(money, metrics)


def _optional(estimate: Estimate | None) -> str:
    return estimate.show(percent) if estimate else ""


def policies(metrics: RoutingResult) -> Table:
    check = "grader's" if metrics.verifier == "grader" else "perfect"

    def status(found: Assessment) -> str:
        conditional = f"; {found.if_verified} with a {check} check" if found.if_verified else ""
        return found.status + conditional

    rows = [
        [f"`{found.file}`", status(found), found.in_words or ""]
        for found in (metrics.policy, *metrics.assessments.values())
        if found.file
    ]
    note = "The first row is the one to run, with the verdict's status."
    return Table(["File, under routing/", "Status", "What it does"], rows, note, rows[0][0])


def learned_ladder(metrics: RoutingResult, ladder: LearnedLadder) -> Table:
    def baseline(name: Baseline) -> str:
        cost = ladder.baseline_costs[name]
        return "out of reach" if cost is None else money(metrics, cost)

    rows = [
        [
            "The learned ladder, held out",
            metrics.scored.get(LEARNED, ladder).cost.show(_money(metrics)),
        ],
        ["The best mix of ladders in order of price", baseline("simple")],
        ["The best mix of cascades that end on the frontier", baseline("published")],
    ]
    return Table([f"To reach {percent(ladder.pass_rate.point)}", "Total cost"], rows)


def segments(metrics: RoutingResult) -> Table:
    money = _money(metrics)
    rows = [
        [
            row.segment or "(none)",
            f"{row.tasks:,}",
            row.model,
            f"{percent(row.pass_rate)} for {money(row.cost)}",
            f"{percent(row.frontier_pass_rate)} for {money(row.frontier_cost)}",
        ]
        for row in metrics.segments
    ]
    note = (
        "The largest segments, with the saved policy's models. The figures are held out: each task "
        "got the model that was learned without it, which may be another."
    )
    return Table(["Segment", "Tasks", "Model", "By segment", "The frontier"], rows, note)


def check(metrics: RoutingResult) -> Table:
    def rate(errors: Estimate) -> str:
        counted = f"{round((errors.value or 0) * errors.n):,} of {errors.n:,}"
        return f"{counted}: {errors.show(percent)}" if errors.n else "none checked"

    found = metrics.check
    parts = [("All models", found), *found.by_model.items()] if found else []
    rows = [[name, rate(part.false_accept), rate(part.false_reject)] for name, part in parts]
    header = ["Your check, on", "Failing attempts accepted", "Passing attempts rejected"]
    return Table(header, rows, "From the attempts that have both a grade and its result.")


def paired_tests(metrics: RoutingResult) -> Table:
    def cells(gate: StrategyGate) -> dict[str, str]:
        anytime, after = gate.quality.anytime, gate.quality.decided_after
        decided = f" after {count(after, 'task')}" if after and anytime != "UNDECIDED" else ""
        worse = [name for name, criterion in gate.criteria.items() if criterion.result == "worse"]
        return {
            "Against": strategy_label(gate.baseline),
            "Quality, fixed sample": gate.quality.fixed_sample,
            "Quality, anytime-valid": anytime + decided,
            "Worse on": ", ".join(worse).replace("_", " ") or "nothing",
            "Gate": gate.status,
        }

    named = {metrics.verdict.strategy, metrics.if_verified.strategy}
    note = (
        "The anytime-valid test reads the tasks in a seeded order, and may stop at any of them. It "
        "speaks only for the groups that they come from."
    )
    return _table([gate for gate in metrics.gate if gate.strategy in named], cells, note)


def models(metrics: RoutingResult) -> Table:
    rows = [
        [
            model.model,
            model.arm,
            f"{percent(model.passes / model.measured, 0)} on {model.measured:,}"
            if metrics.has_scores and model.measured
            else f"{model.passes:,} of {model.measured:,}",
            "n/a" if model.spend is None else _money(metrics)(model.spend),
            " and ".join(["base"] * model.base + ["rung"] * model.rung) or "none shown",
            model.rung_gain.show(points),
        ]
        for model in metrics.models
    ]
    note = (
        "Cheapest first, on all the tasks that each ran. A base is a model that no mix of the "
        "others beats at its cost. A rung clearly solves more when it is tried after the cheapest "
        "base."
    )
    return Table(["Model", "Arm", "Solved", "Cost", "Place", "Points added as a rung"], rows, note)


def censoring(metrics: RoutingResult) -> Table:
    return _table(
        [row for row in distinct(metrics) if row.pass_rate_uncensored],
        lambda row: {
            "Stopped runs fail": row.pass_rate.show(percent),
            "Stopped runs pass": _optional(row.pass_rate_if_censored_pass),
            "Their tasks left out": _optional(row.pass_rate_uncensored),
        },
        "The first column is what you get at today's limits.",
    )


def imputed(metrics: RoutingResult) -> Table:
    return _table(
        metrics.imputed.strategies,
        lambda row: {
            "Imputed pass rate": row.pass_rate.show(percent),
            "Imputed cost": row.cost.show(_money(metrics)),
            "Points from the frontier": row.difference.show(points),
            "Without violating tasks": row.difference_without_violations.show(points),
            "Conclusion changes": "yes" if row.flips else "no",
        },
        f"Imputed view, on {count(metrics.imputed.tasks, 'task')}: gaps are filled as if a "
        "stronger model never failed where a weaker one passes. That flatters it, so no verdict "
        "uses this.",
    )


def regret(metrics: RoutingResult) -> Table:
    number = "{:z,.1f}".format
    return _table(
        distinct(metrics),
        lambda row: {
            "Reward": row.reward.show(number),
            "Regret from quality": row.quality_regret.show(number),
            "Regret from cost": row.cost_regret.show(number),
            "Agrees with the oracle": row.oracle_agreement.show(_whole_percent),
            "Gap recovered": row.gap_recovered.show(_whole_percent),
        },
        "The gap runs from the cheapest model's pass rate (0%) to the frontier's (100%).",
    )


def cost_models(metrics: RoutingResult) -> Table:
    flags = {True: "yes", False: "no", None: "n/a"}

    def cells(row: StrategyRow) -> dict[str, str]:
        context = [row.context_cost_10, row.context_cost_30, row.context_cost_100]
        known = [dollars(cost.value) for cost in context if cost.value is not None]
        return {
            "Points over a mix of models at that cost": row.over_zero_router.show(points),
            "With caching": row.cache_aware_cost.show(_money(metrics)),
            "Handing on 10 / 30 / 100% of context": " / ".join(known) or "n/a",
            "Unbeaten at its cost": flags[row.pareto_raw],
            "Unbeaten with caching": flags[row.pareto],
        }

    note = "Caching and context are modelled, from token counts and registry prices, not measured."
    if 0 < metrics.tasks_with_tokens < metrics.tasks:
        note += f" The {count(metrics.tasks_with_tokens, 'task')} with counts stand for all."
    return _table(distinct(metrics), cells, note)
