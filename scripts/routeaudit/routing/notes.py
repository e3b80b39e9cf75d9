"""What a reader must know about the evidence before trusting the numbers."""

import numpy as np
import polars as pl

from routeaudit.results.labels import strategy_label
from routeaudit.results.routing import FRONTIER, LEARNED
from routeaudit.routing.backtest import Backtest, Backtests
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.latency import too_slow
from routeaudit.routing.pool import MIN_AUDIT, Pool
from routeaudit.routing.strategies import TUNED
from routeaudit.stats.paired import Sides, ratio_of_totals
from routeaudit.tables.bills import ESTIMATED, doubts
from routeaudit.words import count, dollars, listing, percent

FEW_TASKS = 200
_CHOOSE = "Correct them, or choose routing.cost: billed or estimated."
_COST_BASES = {
    "estimated": ESTIMATED,
    "list_price": "There are no costs or token counts, so an attempt is charged its model's list "
    "price, in units of one attempt by the priciest. Models differ widely in the tokens that "
    "they take, so nothing can pass on that.",
    "none": "No column of costs was found, nor a price for every model, so quality alone is "
    "compared. If your table has such a column, name it with columns: {cost: HEADER}.",
}


def zero_costs(pool: Pool) -> dict[str, int]:
    """Cells that cost exactly nothing, for each scored model that isn't priced as free."""
    matrix = pool.measured
    counts = {
        matrix.models[model]: int((matrix.cost[:, model] == 0).sum())
        for model in pool.scored
        if matrix.has_costs and not ((price := matrix.prices[model]) and price.list_price == 0)
    }
    return {model: cells for model, cells in counts.items() if cells}


def spend(evidence: Evidence) -> str | None:
    at_least = "at least " * evidence.cells["cost"].has_nulls()
    total = evidence.summary.spend
    return f"The runs behind this cost {at_least}{dollars(total)}." if total else None


def taken_as_free(pool: Pool) -> list[str]:
    """The models that aren't priced as free, but whose every cell cost nothing."""
    matrix = pool.measured
    return [m for m in zero_costs(pool) if not np.nansum(matrix.cost[:, matrix.models.index(m)])]


def why_costs_are_in_doubt(row: Backtest, reference: Backtest) -> str:
    if row.pool.matrix.cost_basis == "list_price":
        ratio = ratio_of_totals(Sides(reference.cost, row.cost))
        limit = f": it saves only if it takes under {ratio:.2g} times the tokens" if ratio else ""
        return f"There are list prices, but no bills or token counts{limit}. Add either."
    known = doubts(row.evidence.cells)
    causes = [
        known[model] for model in dict.fromkeys(row.models + reference.models) if model in known
    ]
    if causes:
        return f"{' '.join(causes[:3])} {_CHOOSE}"
    if row.saved_cost is not None:
        return "What it learns changes with the tasks, and the policy from all of them saves less."
    if any(row.reach(lambda played: played.cost)):
        return "That turns on the check's rates, which too few attempts measure."
    return "Too many costs are missing."


def subset_note(pool: Pool) -> str | None:
    matrix, shared = pool.measured, pool.shared
    if shared.all():
        return None
    note = (
        f"{(~shared).sum():,} of {count(len(matrix), 'task')} lack a cell and are not in the table."
    )
    witness = max(pool.scored, key=lambda model: matrix.measured[~shared, model].sum())
    outside = matrix.passed[~shared & matrix.measured[:, witness], witness]
    if len(outside):
        note += (
            f" {matrix.models[witness]} passes {percent(outside.mean(), 0)} of those, and "
            f"{percent(float(np.nanmean(matrix.passed[shared, witness])), 0)} of the rest."
        )
    return note + " The verdict counts them, with each gap filled against it."


def warnings(backtests: Backtests) -> list[str]:
    """The notes that belong beside the verdict."""
    evidence, features = backtests.evidence, backtests.evidence.features
    found = _about_outcomes(evidence) + _about_the_check(evidence) + _about_the_aim(backtests)
    if slow := too_slow(backtests).get(FRONTIER):
        found.append(f"The frontier isn't shown to be fast enough itself: {slow[1]}.")
    if features.unmatched:
        example = features.ids[0]
        found.append(f"The task table is unused: it has none of these ids, such as '{example}'.")
    return found + evidence.summary.warnings


def _about_outcomes(evidence: Evidence) -> list[str]:
    pool, cells, settings = evidence.pool, evidence.cells, evidence.settings
    matrix = pool.measured
    found = [_COST_BASES.get(matrix.cost_basis), subset_note(pool)]
    if thin := [model for model in range(len(matrix.models)) if model not in pool.scored]:
        names = listing((f"{matrix.models[m]} ({pool.coverage[m]:.0%})" for m in thin), most=30)
        found.append(f"Left out, with results and costs on too few shared tasks: {names}.")
    if pool.frontier_by == "price":
        found.append(
            f"Gaps in the matrix make the capability rank untrustworthy, so the model to beat is "
            f"the priciest, {matrix.models[pool.frontier]}."
        )
    found += [f"{doubt} No PASS rests on those. {_CHOOSE}" for doubt in doubts(cells).values()]
    unbilled = cells.filter(pl.col("cost").is_null())
    estimated = unbilled.drop_nulls("estimated_cost")
    if len(estimated):
        found.append(
            f"{_cells_of(estimated)} have tokens but no bill. Bills and estimates are never mixed, "
            "so the table leaves them out. To price every model by its tokens, set "
            "`routing.cost: estimated`."
        )
    if len(unknown := unbilled.filter(pl.col("estimated_cost").is_null())):
        remedy = (
            "Give their tokens and a price" if matrix.cost_basis == "estimated" else "Fill it in"
        )
        found.append(f"{_cells_of(unknown)} have no cost, so the table leaves them out. {remedy}.")
    for model in np.flatnonzero(~np.asarray(matrix.measured.any(axis=0))[: len(matrix.models)]):
        if (
            matrix.in_dollars
            and matrix.models[model] not in estimated["model"]
            and (bills := matrix.cost[:, pool.frontier]).size > np.isnan(bills).sum()
        ):
            found.append(
                f"{matrix.models[model]} has no cost at all. It would save nothing from "
                f"{dollars(float(np.nanmean(bills)))} an attempt up."
            )
    if settings.spend_caps and np.isnan(matrix.calls).all():
        found.append("No spend cap is tried: without a `calls` column, none is known to save.")
    for model in np.flatnonzero(~pool.audited & (pool.coverage < 1)):
        if (matrix.probability[:, model] < 1).any():
            found.append(
                f"The probabilities of {matrix.models[model]} are not used. An audit needs "
                f"{MIN_AUDIT} sampled cells, and a probability for every cell: 1 if it was certain."
            )
    if pool.audited.any():
        names = listing(np.array(matrix.models)[pool.audited])
        found.append(f"Figures for {names} are doubly robust estimates from a random audit.")
    if retried := listing(dict.fromkeys(matrix.models[m] for m in matrix.model_of[matrix.retried])):
        found.append(
            f"Whether {retried} was run again depends on how it did, so its reruns count only as "
            "retries, in their order."
        )
    if censored := int((matrix.censored & matrix.attempts).sum()):
        found.append(f"{count(censored, 'cell')} hit a limit, and count as not solved.")
    if pool.shared.sum() < FEW_TASKS and matrix.has_costs:
        found.append(f"With under {FEW_TASKS} tasks, the intervals on cost are likely too narrow.")
    return [note for note in found if note]


def _cells_of(cells: pl.DataFrame) -> str:
    return f"{count(len(cells), 'cell')} of {listing(cells['model'].unique().sort())}"


def _about_the_check(evidence: Evidence) -> list[str]:
    matrix, stated = evidence.pool.measured, evidence.settings.verifier
    cheaper = np.isin(matrix.model_of, evidence.pool.below_frontier)
    unchecked = int((matrix.attempts & np.isnan(matrix.verified))[:, cheaper].sum())
    if not (unchecked and matrix.has_checks):
        return []
    fate = "use its rates on the others, which must be a random sample"
    if matrix.has_scores or (stated and stated.has_rates):
        fate = "need one" if matrix.has_scores else "use its rates in routing.verifier"
    return [f"{count(unchecked, 'cell')} have no result of the check, and {fate}."]


def _about_the_aim(backtests: Backtests) -> list[str]:
    rows = filter(None, map(backtests.get, [LEARNED, *TUNED]))
    return [
        f"The strategy '{strategy_label(row.name)}' {miss}."
        for row in rows
        if (miss := missed_aim(row))
    ]


def missed_aim(row: Backtest) -> str | None:
    rate, cost = (values[row.pool.shared].mean() for values in (row.passed, row.cost))
    budget, target = row.evidence.settings.budget_per_task, row.evidence.settings.target_pass_rate
    if budget and cost > 1.05 * budget:
        return f"misses your budget of {dollars(budget)} a task: it costs {dollars(cost)}"
    if target and rate < target - 0.01:
        return f"misses your target of {percent(target)}: it reaches {percent(rate)}"
    return None
