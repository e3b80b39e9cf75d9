"""A folder of ATIF trajectories, with a table of their grades, since ATIF itself has none."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError, suggest
from routeaudit.readers.atif_runs import first_files, read_run
from routeaudit.readers.formats import files_of
from routeaudit.readers.reading import Wanted
from routeaudit.readers.table import Table
from routeaudit.tables.columns import Column, refuse, refuse_repeats
from routeaudit.tables.steps import STEPS, one_run
from routeaudit.words import count

GRADES = "grades.csv"
_COLUMNS = [
    Column("trajectory", "name", "file path", required=True),
    *(column for column in STEPS if column.name in ("task", "passed", "model", "group")),
]


def steps(source: Source, wanted: Wanted, warnings: list[str]) -> Iterator[pl.DataFrame]:
    folder, files = source.location, files_of("atif", source.location)
    if not folder.is_dir():
        problem = "this is one trajectory, and ATIF holds no grade"
        raise InputError(
            folder, problem, f"Name a Harbor job, or a folder of runs with a {GRADES}."
        )
    runs = {path.relative_to(folder).as_posix(): path for path in first_files(files)}
    if not runs:
        raise InputError(folder, "no ATIF trajectory starts in this folder", "Check the path.")
    grades, known, stepless = _grades(source, runs), set(files), 0
    for name, path in runs.items():
        run, about = read_run(path, known), grades.get(name, {"task": name})
        stepless += not run.calls
        yield one_run(
            [*map(run.row, run.calls)],
            task=about["task"],
            run=str(path),
            model=source.model or about.get("model") or run.model,
            group=about.get("group"),
            passed=about.get("passed"),
            run_cost=run.stated_cost,
            file=str(path),
        )
    if stepless:
        warnings.append(f"Left out for having no step: {count(stepless, 'run')} in {folder}.")


def _grades(source: Source, runs: dict[str, Path]) -> dict[str, dict[str, Any]]:
    """By each run's first file."""
    if not (path := source.location / GRADES).is_file():
        remedy = (
            f"Name the Harbor job that they came from, or add a {GRADES} with the header "
            f"`trajectory,task,passed` and a row for each run, such as `{min(runs)},task-1,1`."
        )
        raise InputError(source.location, "ATIF trajectories hold no grades", remedy)
    rows = Table(source.model_copy(update={"path": path}), _COLUMNS).typed()
    rows = rows.with_columns(pl.col("trajectory").str.strip_prefix("./"))
    refuse_repeats(rows, ["trajectory"], "{trajectory}", "Keep one of them.")
    for name in (name for name in rows["trajectory"] if name not in runs):
        refuse(
            rows,
            pl.col("trajectory") == name,
            lambda row: f"{row['trajectory']} is not the first file of a run in this folder",
            suggest(name, runs),
        )
    return {row["trajectory"]: row for row in rows.iter_rows(named=True)}
