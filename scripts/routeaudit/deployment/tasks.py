"""The log as a row per task, which is the unit of every estimate."""

from dataclasses import replace

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.results.deployment import Measure
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.cost_limits import cost_limits
from routeaudit.stats.groups import Groups
from routeaudit.tables.attempts import METERED

# Each measure of live traffic, and its column in the table of tasks.
MEASURES: dict[Measure, str] = {
    "pass_rate": "passed",
    "cost_per_task": "cost",
    "escalation_rate": "escalated",
    "attempts": "attempts",
}
_COSTS = ("cost", "first_cost")
_READINGS = ["cost", "cost_low", "cost_high", "cost_priced", "cost_unpriced"]


def by_task(attempts: pl.DataFrame) -> pl.DataFrame:
    """From attempts in order. A task's outcome is that of the attempt that was kept."""
    model = pl.col("model")
    opening = [pl.col(name).eq_missing(pl.col(name).first()) for name in ("time", "attempt")]
    # An attempt that never ran is charged wherever it stands for the task's missing outcome.
    idle, unbilled, readings = pl.col("never_ran"), pl.col("unbilled"), pl.col(_READINGS)
    kept = pl.col("kept")
    charged = _with_cost_readings(attempts).with_columns(
        pl.when(~unbilled | (idle & kept)).then(readings).otherwise(0),
        pl.when(~unbilled | idle).then(readings).otherwise(0).name.prefix("first_"),
    )
    tasks = (
        charged.group_by("task", maintain_order=True)
        .agg(
            readings.sum(),
            pl.col([f"first_{name}" for name in _READINGS]).first(),
            pl.col("unpriced_model", "group").drop_nulls().first(),
            time=pl.col("time").first(),
            passed=pl.col("passed").filter(kept).first(),
            route=pl.col("route").first(),
            attempts=pl.len(),
            escalated=model.n_unique() > 1,
            first_model=model.first(),
            first_passed=pl.col("passed").first(),
            first_never_ran=idle.first(),
            probability=pl.col("probability").first(),
            unordered=(pl.all_horizontal(opening) & (model != model.first())).any(),
        )
        .with_columns(pl.col(_COSTS).fill_nan(None))
    )
    # Some logs copy the task's outcome to each of its rows, which says nothing of the first.
    continued = pl.col("attempts") > 1
    both = tasks.filter(continued).drop_nulls(["passed", "first_passed"])
    if both["passed"].sum() and (both["passed"] == both["first_passed"]).all():
        return tasks.with_columns(pl.when(~continued).then("first_passed"))
    return tasks


def _with_cost_readings(attempts: pl.DataFrame) -> pl.DataFrame:
    """An unknown cost is its model's mean, within plausible limits. An unpriced model has none.

    That goes for an attempt that never ran too: it is what the model would have charged.
    """
    known = attempts.select(
        pl.when(METERED).then("cost"), doubt=pl.col("other_cost") - pl.col("cost")
    )
    cost, doubt = known.to_numpy().T
    limits = np.empty((2, len(attempts)))
    for own in attempts.with_row_index().group_by("model").agg("index")["index"]:
        rows = own.to_numpy()
        limits[:, rows] = cost_limits(cost[rows], doubt[rows])
    usual = pl.col("cost").fill_null(pl.col("cost").mean().over("model"))
    usual = pl.when(pl.col("cost_high").is_finite()).then(usual)
    return attempts.with_columns(
        known["cost"],
        cost_low=limits[0],
        cost_high=limits[1],
        unbilled=~METERED & pl.col("cost").eq_missing(0),
    ).with_columns(
        cost=usual.fill_null(np.nan),
        cost_priced=usual.fill_null(0),
        cost_unpriced=usual.is_null().cast(pl.Float64),
        unpriced_model=pl.when(usual.is_null()).then("model"),
    )


def while_holding_out(tasks: pl.DataFrame) -> pl.DataFrame:
    """Of a policy's log. A task that ran while there was no holdout has nothing to compare with.

    One that goes to the frontier either way doesn't show which it was, but its neighbours do.
    """
    was_on = pl.when(pl.col("route") != "both").then(pl.col("probability") < 1)
    kept = tasks.sort("time").filter(was_on.forward_fill().backward_fill())
    return tasks.join(kept, "task", "semi", maintain_order="left") if len(kept) else tasks


def groups_of(tasks: pl.DataFrame) -> Groups | None:
    return Groups.of(tasks["group"]) if tasks["group"].count() else None


def numbers(tasks: pl.DataFrame, column: str) -> Floats:
    """NaN is unknown."""
    return tasks[column].cast(pl.Float64).to_numpy()


def average(
    tasks: pl.DataFrame, column: str, bootstrap: Bootstrap, weights: Floats | float = 1.0
) -> Estimate:
    """A column's weighted mean over the tasks where it is known. A cost must be known on all."""
    values = numbers(tasks, column)
    weights = np.broadcast_to(weights, len(values))
    if column in _COSTS and np.isnan(values[weights > 0]).any():
        return Estimate.undefined("a model has no cost on record")
    weights = np.where(np.isnan(values), 0.0, weights)
    if not weights.any():
        return Estimate.undefined("nothing is verified")

    def weighted(name: str) -> Floats:
        return np.where(weights > 0, numbers(tasks, name), 0) * weights

    n = int(np.count_nonzero(weights))
    if column not in _COSTS:
        estimator = bootstrap.mean if column == "attempts" else bootstrap.rate
        return replace(estimator(weighted(column), weights), n=n)
    usual, low, high = bootstrap.means(
        [weighted(column + e) for e in ("", "_low", "_high")], weights
    )
    return replace(usual, low=low.low, high=high.high, n=n)
