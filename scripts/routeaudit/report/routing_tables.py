"""The tables of the routing study's part of the page."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol, TypeVar

from routeaudit.report.section import Table
from routeaudit.results.estimate import Estimate
from routeaudit.results.recommendation import Assessment
from routeaudit.results.routing import (
    LadderSummary,
    RoutingResult,
    StrategyGate,
    StrategyRow,
    UnscoredRow,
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
    highlight: str | None = None,
) -> Table:
    """A row per strategy, whose `cells` go by column. A column with nothing to show is dropped."""
    body = [{"Strategy": row.strategy} | cells(row) for row in rows]
    shown = [title for title in body[0] if {r[title] for r in body} - {"n/a", ""}] if body else []
    lines = [[row[title] for title in shown] for row in body if len(shown) > 1]
    return Table(shown, lines, note, highlight)


def _money(metrics: RoutingResult) -> Callable[[float], str]:
    return "{:,.1f}".format if metrics.cost_basis == "list_price" else dollars


def _optional(estimate: Estimate | None) -> str:
    return estimate.show(percent) if estimate else ""


def strategies(metrics: RoutingResult) -> Table:
    stamps = {"verifier": "perfect verifier" if metrics.verifier == "unknown" else "verifier"}
    if control := metrics.control:
        stamps["embedder"] = f"embedder (control {control.status.replace('_', ' ').lower()})"

    def cells(row: StrategyRow) -> dict[str, str]:
        break_even = row.break_even_false_accept
        return {
            "Mean score" if metrics.has_scores else "Solved": row.pass_rate.show(percent),
            "Points from the frontier": row.difference.show(points),
            "Total cost": row.cost.show(_money(metrics)),
            "Per solved task": "" if metrics.has_scores else row.cost_per_solved.show(dollars),
            "Seconds: median / 95%": " / ".join(
                f"{time.value:.3g}"
                for time in (row.median_seconds, row.p95_seconds)
                if time and time.value is not None
            ),
            "Tries": f"{row.attempts.point:.2f}",
            "Break-even false accepts": "" if break_even is None else percent(break_even),
            "Needs": ", ".join(stamps.get(need, need) for need in row.needs) or "nothing",
        }

    unscored = [
        f"{r.strategy}: {r.reason}." for r in metrics.strategies if isinstance(r, UnscoredRow)
    ]
    note = f"Every row is scored on the same {count(metrics.tasks, 'task')}, with 95% intervals."
    note = " ".join([note, *(["Not scored:", *unscored] if unscored else [])])
    return _table(metrics.scored.values(), cells, note, metrics.verdict.strategy)


def policies(metrics: RoutingResult) -> Table:
    check = "grader's" if metrics.verifier == "grader" else "perfect"

    def status(found: Assessment) -> str:
        conditional = f"; {found.if_verified} with a {check} check" if found.if_verified else ""
        return found.status + conditional

    rows = [
        [found.file, status(found), found.in_words or ""]
        for found in (metrics.policy, *metrics.assessments.values())
        if found.file
    ]
    return Table(["File, under routing/", "Status", "What it does"], rows, highlight=rows[0][0])


def learned_ladders(metrics: RoutingResult, learned: LadderSummary) -> Table:
    money, rows = _money(metrics), []
    for ladder in learned.policies:
        rates, limit = ladder.verifier, ladder.margin_false_accept
        rows.append(
            [
                " / ".join(map(_whole_percent, [rates.false_accept, rates.false_reject]))
                if rates
                else "as measured",
                ladder.in_words,
                ladder.difference.show(points),
                ladder.cost.show(money),
                " / ".join(
                    "out of reach" if cost is None else money(cost)
                    for cost in ladder.baseline_costs.values()
                ),
                "any" if limit is None or limit == 1 else _whole_percent(limit),
            ]
        )
    header = [
        "False accepts / rejects",
        "Policy",
        "Points from the frontier",
        "Total cost",
        "Simple / published baseline",
        "False accepts it bears",
    ]
    note = (
        "The figures are held out. The baselines are the best mixes, at the same pass rate, of "
        "price-order ladders and of cascades that end on the frontier."
    )
    return Table(header, rows, note)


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
    note = "The largest segments, with the saved policy's models. Its figures are held out."
    return Table(["Segment", "Tasks", "Model", "by_segment", "The frontier"], rows, note)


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
            "Against": gate.baseline,
            "Quality, fixed sample": gate.quality.fixed_sample,
            "Quality, anytime-valid": anytime + decided,
            "Worse on": ", ".join(worse).replace("_", " "),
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
        "Cheapest first, on all the tasks that each ran. A base lies on the zero router's line. "
        "A rung clearly raises the pass rate when it is tried after the cheapest base."
    )
    return Table(["Model", "Arm", "Solved", "Cost", "Place", "Points added as a rung"], rows, note)


def censoring(metrics: RoutingResult) -> Table:
    return _table(
        [row for row in metrics.scored.values() if row.pass_rate_uncensored],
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
        metrics.scored.values(),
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
            "Points over the zero router": row.over_zero_router.show(points),
            "With caching": row.cache_aware_cost.show(_money(metrics)),
            "Handing on 10 / 30 / 100% of context": " / ".join(known) or "n/a",
            "Pareto, billed": flags[row.pareto_raw],
            "Pareto, cached": flags[row.pareto],
        }

    note = "Caching and context are modelled, from token counts and registry prices, not measured."
    if 0 < metrics.tasks_with_tokens < metrics.tasks:
        note += f" The {count(metrics.tasks_with_tokens, 'task')} with counts stand for all."
    return _table(metrics.scored.values(), cells, note)
