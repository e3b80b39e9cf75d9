"""Folders of runs and tables of steps in, one checked table of steps out."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.fetch import fetch
from routeaudit.readers.formats import reader_of
from routeaudit.readers.reading import Wanted
from routeaudit.results.steps import RunTotals, StepSummary
from routeaudit.tables.steps import DETECTOR, RUN, TEXTS, check, conform, runs_of, without_unbilled
from routeaudit.words import count, dollars, listing

STEPS_AT_ONCE = 2000


def read_steps(
    sources: list[Source],
    made: list[Path],
    remarks: list[str],
    scratch: Path,
    detectors: Sequence[str] = (),
) -> tuple[pl.LazyFrame, StepSummary]:
    """`made` holds canonical tables, and `remarks` the warnings that came with them.

    `detectors` are the headers of the user's own scores.
    The texts may not fit in memory, so the table is a view of files in the folder `scratch`.
    """
    warnings, parts = [*remarks], []
    tables = _read(sources, made, Wanted(signals=detectors), warnings)
    for number, batch in enumerate(_batches(tables, detectors)):
        parts.append(scratch / f"{number}.parquet")
        batch.write_parquet(parts[-1])
    steps = pl.scan_parquet(parts, glob=False)
    outline = steps.drop(*TEXTS, "failing_tests").collect()
    check(outline)
    summary = summarise(outline, warnings)
    where = listing(str(source.location) for source in sources)
    if summary.imported.ungraded == summary.imported.runs and not made:
        remedy = "Fill in `passed`, or put the runs' reports beside them."
        raise InputError(where, "no run has a grade", " ".join([remedy, *warnings]))
    for name in detectors:
        if len(outline) and not outline[DETECTOR + name].count():
            remedy = "Give it as a column of a table of steps under `trajectories:`."
            raise InputError("escalation.detectors", f"no step has a number for '{name}'", remedy)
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


def _read(
    sources: list[Source], made: list[Path], wanted: Wanted, warnings: list[str]
) -> Iterator[pl.DataFrame]:
    for source in sources:
        fetch(source)
        doubted = 0
        for given in _batches(reader_of(source, "steps")(source, wanted, warnings), wanted.signals):
            steps = without_unbilled(given)
            doubted += given.filter(given["cost"].ne_missing(steps["cost"])).n_unique(RUN)
            yield steps
        if doubted:
            warnings.append(
                f"In {count(doubted, 'run')} of {source.location}, steps that used tokens are "
                "billed at $0. Their cost counts as unknown."
            )
    for path in made:
        yield pl.read_parquet(path, glob=False)


def _batches(tables: Iterable[pl.DataFrame], detectors: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Small tables joined up, so that only one batch's texts are ever in memory."""
    empty = conform(pl.DataFrame(), detectors).clear()
    batch = empty
    for table in tables:
        batch = batch.vstack(conform(table, detectors))
        if len(batch) >= STEPS_AT_ONCE:
            yield batch
            batch = empty
    yield batch
