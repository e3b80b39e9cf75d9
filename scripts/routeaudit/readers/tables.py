"""The format `table`: a file or a folder of them, as each kind of evidence."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from routeaudit.config.source import Source
from routeaudit.readers.amounts import unread_amounts, with_whole_amounts
from routeaudit.readers.outcome_table import read_outcome_tables
from routeaudit.readers.reading import Reading, Wanted, joined
from routeaudit.readers.step_table import read_step_table
from routeaudit.readers.table import Table, tables_in
from routeaudit.tables.attempts import ATTEMPTS, FAILED, OF_LITELLM, SCORE, under_one_name
from routeaudit.tables.columns import header_key
from routeaudit.tables.outcomes import PARTS
from routeaudit.tables.times import parse_times
from routeaudit.words import count


def outcomes(source: Source, wanted: Wanted) -> Reading:
    return read_outcome_tables(source, wanted)


def steps(source: Source, wanted: Wanted, warnings: list[str]) -> Iterator[pl.DataFrame]:
    return (read_step_table(one, wanted, warnings) for one in tables_in(source))


def attempts(source: Source, wanted: Wanted) -> Reading:
    return joined([_attempts(one, wanted) for one in tables_in(source)])


def _attempts(source: Source, wanted: Wanted) -> Reading:
    table = Table(source, ATTEMPTS + PARTS + OF_LITELLM + [SCORE] * ("score" in source.columns))
    if skipped := table.drop_rows_without("model"):
        told = f"Skipped, as no call to a model: {count(skipped, 'row')} of {table.path}."
        table.warnings.append(told)
    if {"input_tokens", "output_tokens"} <= table.found.keys():  # Those can be priced.
        table.columns = [
            replace(c, required=c.required and c.name != "cost") for c in table.columns
        ]
    if "alias" not in table.found:  # In another's log, a `status` may be the grade.
        table.found.pop("status", None)
    rows = with_whole_amounts(under_one_name(table.typed(model=source.model), "task"), table.found)
    rows = rows.with_columns(
        time=parse_times(rows, wanted.date_order),
        never_ran=FAILED & (pl.col("cost").fill_null(0) == 0),
    )
    # LiteLLM gives a client's session as the trace.
    sessions = ["sessionid", *["traceid"] * ("alias" in table.found)]
    if "task" not in source.columns and header_key(task := table.found["task"]) in sessions:
        table.warnings.append(
            f"All calls with one `{task}` count as one task, and a second model as an escalation. "
            f"If they are unrelated, set columns: {{task: HEADER, group: {task}}}."
        )
    return Reading(rows, table.warnings + unread_amounts(table, rows), table.choices)
