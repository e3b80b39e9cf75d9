"""Folders of runs and tables of steps in, one checked table of steps out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.agent_steps import steps_of
from routeaudit.readers.fetch import fetch
from routeaudit.readers.mini_swe_agent import read_runs
from routeaudit.readers.table import Table
from routeaudit.results.steps import RunTotals, StepSummary
from routeaudit.tables.columns import refuse
from routeaudit.tables.steps import SCHEMA, STEPS, TEXTS, check, conform, runs_of
from routeaudit.words import count, dollars, listing

STEPS_AT_ONCE = 2000
_TOTAL = r"(?i)\b(?:(?:sub)?totals?|totale|sum|summe|gesamt\w*|ergebnis)\W*$"


def read_steps(
    sources: list[Source], made: list[Path], remarks: list[str], scratch: Path
) -> tuple[pl.LazyFrame, StepSummary]:
    """`made` holds canonical tables, and `remarks` the warnings that came with them.

    The texts may not fit in memory, so the table is a view of files in the folder `scratch`.
    """
    warnings, parts = [*remarks], []
    for number, batch in enumerate(_batches(_read(sources, made, warnings))):
        parts.append(scratch / f"{number}.parquet")
        batch.write_parquet(parts[-1])
    steps = pl.scan_parquet(parts, glob=False)
    outline = steps.drop(*TEXTS, "failing_tests").collect()
    check(outline)
    summary = summarise(outline, warnings)
    if summary.imported.ungraded == summary.imported.runs and not made:
        remedy = "Fill in `passed`, or put the SWE-bench reports beside the runs."
        raise InputError(listing(str(s.location) for s in sources), "no run has a grade", remedy)
    return steps.drop("file", "row"), summary


def summarise(steps: pl.DataFrame, warnings: list[str]) -> StepSummary:
    runs = runs_of(steps)
    ungraded = runs.filter(pl.col("passed").is_null())
    if len(ungraded):
        spent = f", which cost {dollars(total)}" if (total := float(ungraded["cost"].sum())) else ""
        left_out = f"Left out for want of a grade: {count(len(ungraded), 'run')}{spent}."
        warnings = [*warnings, left_out]
    totals = RunTotals(
        runs=len(runs),
        resolved=int(runs["passed"].sum()),
        ungraded=len(ungraded),
        calls=len(steps),
        spend=float(runs["cost"].sum()) if runs["cost"].count() else None,
    )
    return StepSummary(imported=totals, simulated=bool(steps["simulated"].any()), warnings=warnings)


def _read(sources: list[Source], made: list[Path], warnings: list[str]) -> Iterator[pl.DataFrame]:
    for source in sources:
        if not (path := fetch(source)).is_dir():
            yield _read_table(source)
            continue
        stepless = 0
        for run in read_runs(path, source.model):
            steps = steps_of(run, str(run.path))
            stepless += steps.is_empty()
            yield steps
        if stepless:
            warnings.append(f"Left out for having no step: {count(stepless, 'run')} in {path}.")
    for path in made:
        yield conform(pl.read_parquet(path, glob=False))


def _read_table(source: Source) -> pl.DataFrame:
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


def _batches(tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Small tables joined up, so that only one batch's texts are ever in memory."""
    empty = pl.DataFrame(schema=SCHEMA)
    batch = empty
    for table in tables:
        batch = batch.vstack(table)
        if len(batch) >= STEPS_AT_ONCE:
            yield batch
            batch = empty
    yield batch
