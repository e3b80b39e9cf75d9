"""What a reader must know about the runs before trusting the numbers."""

import polars as pl

from routeaudit.escalation.runs import Runs
from routeaudit.words import count, dollars, listing

_TELLING_MOVES = 20


def warnings(runs: Runs) -> list[str]:
    found, table = [], runs.table
    if len(runs) and not runs.grouped:
        found.append(
            "With fewer than five repositories, folds hold out tasks, so the results may not "
            "carry over to another repository."
        )
    if len(models := table["model"].unique().sort()) > 1:
        found.append(
            f"The runs come from {listing(models, 4)}, which share each threshold, so alarms fall "
            "unevenly among them. Study one model's runs alone to set a threshold for it. If these "
            "are one model, name it with `trajectories: {path: ..., model: NAME}`."
        )
    if spread := len(table.filter(pl.col("step_costs").fill_null(0) == 0, pl.col("cost") > 0)):
        found.append(
            f"For want of a cost per step, the total is shared evenly over the steps of "
            f"{count(spread, 'run')}, so the spend saved is approximate."
        )
    if unpriced := table["cost"].null_count():
        found.append(f"Figures in dollars leave out {count(unpriced, 'run')} with no cost.")
    blank = runs.steps["cost"].is_null().to_numpy()
    unbilled = table.select((pl.col("step_costs") > 0) & pl.col("run_cost").is_null()).to_series()
    if gaps := int((blank & runs.per_step(unbilled.fill_null(False).to_numpy())).sum()):
        found.append(f"Figures in dollars leave out {count(gaps, 'step')} with no cost.")
    if _costs_look_cumulative(runs):
        last = runs.steps.group_by("index").agg(pl.max("cost"))["cost"].sort().sum()
        found.append(
            "No step costs less than the one before it. If `cost` is a running total or the whole "
            "run's, every figure in dollars is wrong, and the graded runs really cost "
            f"{dollars(float(last))}. Give each step's own cost, and a run's total in `run_cost`."
        )
    return found


def _costs_look_cumulative(runs: Runs) -> bool:
    """Real steps get dearer and cheaper by turns, unless each model has one flat price."""
    moves = runs.steps.select(pl.col("cost").diff().over("index")).to_series().drop_nulls()
    varied = runs.steps["cost"].drop_nulls().n_unique() > runs.table["model"].n_unique()
    return varied and len(moves) >= _TELLING_MOVES and bool((moves >= 0).all())
