"""Steps from one table."""

import polars as pl

from routeaudit.config.source import Source
from routeaudit.readers.reading import Wanted
from routeaudit.readers.table import Table
from routeaudit.tables.columns import refuse
from routeaudit.tables.steps import STEPS, conform

_TOTAL = r"(?i)\b(?:(?:sub)?totals?|sum)\W*$"


def read_step_table(source: Source, wanted: Wanted, warnings: list[str]) -> pl.DataFrame:
    """Without a `run`, a task has one run for each model."""
    steps = conform(Table(source, STEPS).typed(model=source.model))
    refuse(
        steps,
        pl.col("task").str.contains(_TOTAL) & pl.col("passed").is_null().all().over("task"),
        lambda row: f"{row['task']!r:.60} has no grade, and looks like a spreadsheet's total",
        "Remove the row, or its cost would count twice.",
    )
    naming = "run" if steps["run"].count() else "model"
    # A run that is named only on its first row would otherwise be read as two.
    blank = pl.col(naming).is_null() & pl.col(naming).is_not_null().any().over("task")
    refuse(steps, blank, lambda row: f"the {naming} is blank", "Fill it in on every row.")
    name = pl.coalesce(naming, pl.lit("1"))
    return steps.with_columns(
        pl.col("stamp").str.to_lowercase(),
        run=pl.lit(f"{source.model}: ") + name if source.model else name,
    )
