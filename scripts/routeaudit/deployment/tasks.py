"""The log as a row per task, which is the unit of every estimate."""

from dataclasses import replace

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.results.deployment import Measure
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap

# Each measure of live traffic, and its column in the table of tasks.
MEASURES: dict[Measure, str] = {
    "pass_rate": "passed",
    "cost_per_task": "cost",
    "escalation_rate": "escalated",
    "attempts": "attempts",
}
_AMOUNTS = ("cost", "first_cost", "attempts")


def by_task(attempts: pl.DataFrame) -> pl.DataFrame:
    """From attempts in order. The last attempt is kept, so its outcome is the task's."""
    model, cost = pl.col("model"), pl.col("cost")
    opening = [pl.col(name).eq_missing(pl.col(name).first()) for name in ("time", "attempt")]
    tasks = attempts.group_by("task", maintain_order=True).agg(
        time=pl.col("time").first(),
        passed=pl.col("passed").last(),
        cost=pl.when(cost.null_count() == 0).then(cost.sum()),
        attempts=pl.len(),
        escalated=model.n_unique() > 1,
        first_model=model.first(),
        first_passed=pl.col("passed").first(),
        first_cost=cost.first(),
        probability=pl.col("probability").first(),
        unordered=(pl.all_horizontal(opening) & (model != model.first())).any(),
    )
    # Some logs copy the task's outcome to each of its rows, which says nothing of the first.
    continued = pl.col("attempts") > 1
    both = tasks.filter(continued).drop_nulls(["passed", "first_passed"])
    if both["passed"].any() and (both["passed"] == both["first_passed"]).all():
        return tasks.with_columns(pl.when(~continued).then("first_passed"))
    return tasks


def numbers(tasks: pl.DataFrame, column: str) -> Floats:
    """NaN is unknown."""
    return tasks[column].cast(pl.Float64).to_numpy()


def average(
    tasks: pl.DataFrame, column: str, bootstrap: Bootstrap, weights: Floats | float = 1.0
) -> Estimate:
    """A column's weighted mean over the tasks where it is known."""
    values = numbers(tasks, column)
    weights = np.where(np.isnan(values), 0.0, weights)
    if not weights.any():
        return Estimate.undefined(
            "no cost is on record" if column in _AMOUNTS else "nothing is verified"
        )
    estimator = bootstrap.mean if column in _AMOUNTS else bootstrap.rate
    result = estimator(np.nan_to_num(values) * weights, weights)
    return replace(result, n=int(np.count_nonzero(weights)))
