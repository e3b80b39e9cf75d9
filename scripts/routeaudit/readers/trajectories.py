"""The import job: folders of runs and tables of steps in, one checked table of steps out."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import Json, read_json, write_json
from routeaudit.readers.agent_steps import steps_of
from routeaudit.readers.fetch import fetch
from routeaudit.readers.mini_swe_agent import read_runs
from routeaudit.readers.table import Table
from routeaudit.tables.columns import refuse
from routeaudit.tables.steps import SCHEMA, STEPS, TEXTS, check, conform, runs_of
from routeaudit.words import count, dollars, listing

STEPS_AT_ONCE = 2000
_TOTAL = r"(?i)\b(?:(?:sub)?totals?|totale|sum|summe|gesamt\w*|ergebnis)\W*$"


def import_steps(
    sources: list[Source], made: list[Path], remarks: list[Path], table: Path, summary: Path
) -> None:
    """`made` holds the tables that other rules wrote, and `remarks` their lists of warnings."""
    warnings = [remark for path in remarks for remark in read_json(path)]
    with TemporaryDirectory(dir=table.parent) as scratch:
        parts = []
        for number, batch in enumerate(_batches(_read(sources, made, warnings))):
            parts.append(Path(scratch, f"{number}.parquet"))
            batch.write_parquet(parts[-1])
        steps = pl.scan_parquet(parts, glob=False)
        outline = steps.drop(*TEXTS, "failing_tests").collect()
        check(outline)
        steps.drop("file", "row").sink_parquet(table, row_group_size=STEPS_AT_ONCE)

    runs = runs_of(outline)
    ungraded = runs.filter(pl.col("passed").is_null())
    if len(ungraded) == len(runs) and not made:
        remedy = "Fill in `passed`, or put the SWE-bench reports beside the runs."
        raise InputError(listing(str(s.location) for s in sources), "no run has a grade", remedy)
    if len(ungraded):
        spent = f", which cost {dollars(total)}" if (total := float(ungraded["cost"].sum())) else ""
        warnings.append(f"Left out for want of a grade: {count(len(ungraded), 'run')}{spent}.")
    about: Json = {
        "runs": len(runs),
        "resolved": runs["passed"].sum(),
        "ungraded": len(ungraded),
        "calls": len(outline),
        "spend": runs["cost"].sum() if runs["cost"].count() else None,
    }
    simulated = bool(outline["simulated"].any())
    write_json(summary, {"imported": about, "simulated": simulated, "warnings": warnings})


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
