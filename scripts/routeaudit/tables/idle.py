"""Rows that never ran, and so say nothing of their model."""

import polars as pl

from routeaudit.words import count, listing


def never_ran(quality: pl.Expr) -> pl.Expr:
    """Whether a row that earned nothing also had no calls, tokens or cost."""
    given = pl.col("input_tokens").is_not_null() | pl.col("output_tokens").is_not_null()
    counts = (
        pl.col("calls"),
        pl.when(given).then(pl.sum_horizontal("input_tokens", "output_tokens")),
    )
    # Some tables write 0 for all that they didn't count, and then the passes have it too.
    is_zero = pl.any_horizontal(
        (n == 0)
        & (n > 0).any()
        & ((n == 0).filter(quality > 0).mean().over("model").fill_null(0) < 0.5)
        for n in counts
    )
    # Bills that were merely lost would be missing from passes too.
    unbilled = pl.col("cost").fill_null(0) == 0
    only_failures = ((~unbilled).any() & ~(unbilled & (quality > 0)).any()).over("model")
    is_zero |= unbilled & only_failures & (quality == 0)
    did_work = pl.any_horizontal(n > 0 for n in (*counts, pl.col("cost"))).fill_null(False)
    return ((quality.fill_null(0) == 0) & is_zero & ~did_work).fill_null(False)


def never_ran_warning(rows: pl.DataFrame) -> str:
    return (
        f"{count(len(rows), 'failed row')} of {listing(rows['model'].unique().sort())} had no "
        "calls, tokens or cost. They never ran, so they count as missing."
    )
