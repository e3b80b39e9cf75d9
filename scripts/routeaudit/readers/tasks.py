"""Every source of what is known about the tasks, as one table."""

from collections.abc import Sequence

import polars as pl

from routeaudit.config.source import Source
from routeaudit.readers.table import read_table
from routeaudit.tables.columns import refuse_repeats, schema
from routeaudit.tables.tasks import TASKS


def read_tasks(sources: list[Source], made: Sequence[pl.DataFrame] = ()) -> pl.DataFrame:
    """`made` holds tables of the product's own. They fill what the user's leave blank."""
    parts = [pl.DataFrame(schema=schema(TASKS)), *made]
    if sources:
        given = read_table(sources, TASKS)
        refuse_repeats(given, ["task"], "task '{task}'", "Keep one of them.")
        parts.insert(1, given)
    tasks = pl.concat(parts, how="diagonal_relaxed").select(list(schema(TASKS)))
    return tasks.group_by("task").agg(pl.all().drop_nulls().first()).sort("task")
