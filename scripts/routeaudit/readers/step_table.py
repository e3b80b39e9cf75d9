"""Steps from one table."""

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError, suggest
from routeaudit.readers.reading import Wanted
from routeaudit.readers.table import Table
from routeaudit.tables.columns import Column, header_key, refuse
from routeaudit.tables.steps import DETECTOR, STEPS, conform, detector_columns, without_unbilled

_TOTAL = r"(?i)\b(?:(?:sub)?totals?|sum)\W*$"
_USED = Column("total_tokens", "count", "input_tokens prompt_tokens", dispensable=True)


def read_step_table(source: Source, wanted: Wanted, warnings: list[str]) -> pl.DataFrame:
    """Without a `run`, a task has one run for each model."""
    table = Table(source, [*STEPS, _USED, *detector_columns(wanted.signals)])
    for header in wanted.signals:
        is_blank = header_key(header) in map(header_key, table.headers)
        if DETECTOR + header not in table.found and not is_blank:
            problem = f"there is no column '{header}', which `escalation.detectors` names"
            raise InputError(table.path, problem, suggest(header, table.headers))
    steps = conform(table.typed(model=source.model), wanted.signals)
    guesses = [choice for choice in table.choices if choice.endswith(" as passed.")]
    warnings += [note for note in table.warnings + guesses if note not in warnings]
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
    steps = steps.with_columns(
        pl.col("stamp").str.to_lowercase(),
        run=pl.lit(f"{source.model}: ") + name if source.model else name,
    )
    # Output tokens show that a $0 is no bill, and where there are none, any other count does.
    known = without_unbilled(steps.with_columns(output_tokens=table.column(_USED)))
    if "output_tokens" in table.found or known["cost"].equals(steps["cost"]):
        return steps
    warnings.append(
        f"In {table.path}, steps that used tokens are billed at $0, so their cost is unknown."
    )
    return steps.with_columns(known["cost"], known["run_cost"])
