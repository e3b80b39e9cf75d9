"""Every source of what is known about the tasks, as one table."""

from collections.abc import Sequence

import polars as pl

from routeaudit.config.source import Source
from routeaudit.readers.table import Table, tables_in
from routeaudit.tables.columns import refuse_repeats, schema
from routeaudit.tables.tasks import TASKS, TEXT


def read_tasks(sources: list[Source], made: Sequence[pl.DataFrame] = ()) -> pl.DataFrame:
    """`made` holds tables of the product's own. They fill what the user's leave blank."""
    parts = [pl.DataFrame(schema=schema(TASKS)), *made]
    if sources:
        given = pl.concat(_read(one) for source in sources for one in tables_in(source))
        refuse_repeats(given, ["task"], "task '{task}'", "Keep one of them.")
        parts.insert(1, given)
    tasks = pl.concat(parts, how="diagonal_relaxed").select(list(schema(TASKS)))
    return tasks.group_by("task").agg(pl.all().drop_nulls().first()).sort("task")


def _read(source: Source) -> pl.DataFrame:
    table = Table(source, TASKS)
    table.key_by_text(TEXT)
    return table.typed()
