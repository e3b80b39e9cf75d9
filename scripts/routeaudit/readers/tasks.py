"""The import job for the task table."""

from pathlib import Path

import polars as pl

from routeaudit.config.source import Source
from routeaudit.readers.table import read_table
from routeaudit.tables.columns import refuse_repeats, schema
from routeaudit.tables.tasks import TASKS


def import_tasks(sources: list[Source], made: list[Path], table: Path) -> None:
    """`made` holds tables that other rules wrote. They fill what the user's leave blank."""
    parts = [pl.DataFrame(schema=schema(TASKS)), *map(pl.read_parquet, made)]
    if sources:
        given = read_table(sources, TASKS)
        refuse_repeats(given, ["task"], "task '{task}'", "Keep one of them.")
        parts.insert(1, given)
    tasks = pl.concat(parts, how="diagonal_relaxed").select(list(schema(TASKS)))
    tasks.group_by("task").agg(pl.all().drop_nulls().first()).sort("task").write_parquet(table)
