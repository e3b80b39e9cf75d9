"""What runs cost, where their steps' costs have gaps or can't be taken at their word."""

import polars as pl

_TELLING_MOVES = 20
# Costs that rise by less than this share of the first step's are a growing context, not a total.
_LEAST_STEP = 0.25
_ROUNDING = 1.05


def settled(runs: pl.DataFrame, steps: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The runs and their steps, without the step costs that would give a wrong figure.

    A run gains its count of `blanks`, and `last_cost` where its costs look like running totals.
    """
    cost, blanks, total = pl.col("cost"), pl.col("blanks"), pl.col("run_cost")
    moves = cost.drop_nulls().diff().drop_nulls()
    shapes = steps.group_by("index").agg(
        blanks=cost.null_count(),
        first_cost=cost.drop_nulls().first(),
        last_cost=cost.drop_nulls().last(),
        moves=moves.len(),
        falls=(moves < 0).sum(),
    )
    shaped = runs.join(shapes, "index", maintain_order="left")
    cumulative = shaped.select(_looks_cumulative().over("model")).to_series().fill_null(False)
    aside = cumulative | (total.is_null() & (2 * blanks > pl.col("steps")))
    step_costs = pl.when(~aside).then("step_costs")
    per_priced = pl.when(total.is_null()).then(blanks / (pl.col("steps") - blanks)).otherwise(0)
    runs = shaped.with_columns(
        step_costs,
        cost=pl.max_horizontal(total, step_costs * (1 + per_priced)),
        last_cost=pl.when(cumulative).then("last_cost"),
    )
    kept = pl.col("index").is_in(runs.drop_nulls("step_costs")["index"].implode())
    return runs.drop("first_cost", "moves", "falls"), steps.with_columns(pl.when(kept).then(cost))


def _looks_cumulative() -> pl.Expr:
    """Real steps get dearer and cheaper by turns, unless they have one flat price.

    A run whose steps add up to its `run_cost` is beyond doubt.
    """
    doubted = pl.col("step_costs") > _ROUNDING * pl.col("run_cost").fill_null(0)
    first, last, moves, falls = (
        pl.col(name).filter(doubted) for name in ("first_cost", "last_cost", "moves", "falls")
    )
    rise = (last - first).sum() / moves.sum()
    totals = (rise >= _LEAST_STEP * first.mean()) | ((rise == 0) & (first.n_unique() > 1))
    return doubted & totals & (moves.sum() >= _TELLING_MOVES) & (falls.sum() == 0)
