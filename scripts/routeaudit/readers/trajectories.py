"""Folders of runs and tables of steps in, one checked table of steps out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.fetch import fetch
from routeaudit.readers.formats import reader_of
from routeaudit.readers.reading import Wanted
from routeaudit.results.steps import RunTotals, StepSummary
from routeaudit.tables.steps import SCHEMA, TEXTS, check, conform, runs_of
from routeaudit.words import count, dollars, listing

STEPS_AT_ONCE = 2000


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
        fetch(source)
        yield from reader_of(source, "steps")(source, Wanted(), warnings)
    for path in made:
        yield conform(pl.read_parquet(path, glob=False))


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
