"""What a reader must know about the runs before trusting the numbers."""

import polars as pl

from routeaudit.escalation.runs import Runs
from routeaudit.words import count, dollars, listing


def warnings(runs: Runs) -> list[str]:
    found, table = [], runs.table
    if len(runs) and not runs.grouped:
        found.append(
            "With fewer than five repositories, or one that has most of the tasks, folds hold out "
            "tasks, so the results may not carry over to another repository."
        )
    if len(models := table["model"].unique().sort()) > 1:
        found.append(
            f"The runs come from {listing(models, 4)}. Each has its own threshold, unless too few "
            "of its runs pass. If these are one model, name it with "
            "`trajectories: {path: ..., model: NAME}`."
        )
    if spread := len(table.filter(pl.col("step_costs").fill_null(0) == 0, pl.col("cost") > 0)):
        found.append(
            f"For want of a cost per step, the total is shared evenly over the steps of "
            f"{count(spread, 'run')}, so the spend saved is approximate."
        )
    if unpriced := table["cost"].null_count():
        found.append(f"Figures in dollars leave out {count(unpriced, 'run')} with no cost.")
    unbilled = table.filter(pl.col("step_costs") > 0, pl.col("run_cost").is_null())
    if gaps := int(unbilled["blanks"].sum()):
        found.append(
            f"Figures in dollars count {count(gaps, 'step')} with no cost at the mean of their "
            "run's other steps."
        )
    if len(last := table["last_cost"].drop_nulls()):
        found.append(
            f"The step costs of {count(len(last), 'run')} aren't used: none is less than the one "
            "before it, as if `cost` were a running total or the whole run's. If so, they cost "
            f"{dollars(float(last.sort().sum()))}: give each step's own cost. If not, give each "
            "run's total in `run_cost`, which confirms them."
        )
    return found
