"""The format `table`: a file or a folder of them, as each kind of evidence."""

from collections.abc import Iterator

import polars as pl

from routeaudit.config.source import Source
from routeaudit.readers.outcome_table import read_outcome_table
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.readers.step_table import read_step_table
from routeaudit.readers.table import Table, tables_in
from routeaudit.tables.attempts import ATTEMPTS, SCORE
from routeaudit.tables.times import parse_times
from routeaudit.words import count


def outcomes(source: Source, wanted: Wanted) -> Reading:
    files = tables_in(source)
    return _joined([read_outcome_table(one, wanted, in_folder=one != source) for one in files])


def steps(source: Source, wanted: Wanted, warnings: list[str]) -> Iterator[pl.DataFrame]:
    return (read_step_table(one, wanted, warnings) for one in tables_in(source))


def attempts(source: Source, wanted: Wanted) -> Reading:
    return _joined([_attempts(one, wanted) for one in tables_in(source)])


def _attempts(source: Source, wanted: Wanted) -> Reading:
    table, warnings = Table(source, ATTEMPTS + [SCORE] * ("score" in source.columns)), []
    if not source.model and (skipped := table.drop_rows_without("model")):
        warnings.append(f"Skipped, as no call to a model: {count(skipped, 'row')} of {table.path}.")
    rows = table.with_whole_amounts(table.typed(model=source.model))
    rows = rows.with_columns(time=parse_times(rows, wanted.date_order))
    return Reading(rows, warnings + table.warnings, table.choices)


def _joined(parts: list[Reading]) -> Reading:
    return Reading(
        pl.concat((part.table for part in parts), how="diagonal_relaxed"),
        [warning for part in parts for warning in part.warnings],
        [*dict.fromkeys(choice for part in parts for choice in part.choices)],
    )
