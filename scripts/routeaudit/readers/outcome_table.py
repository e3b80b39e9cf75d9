"""Outcomes from tables: long (a row per attempt) or wide (a row per task)."""

from pathlib import Path

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.amounts import unread_amounts, with_whole_amounts
from routeaudit.readers.formats import stem_of
from routeaudit.readers.reading import Reading, Wanted, joined
from routeaudit.readers.table import Table, tables_in
from routeaudit.readers.wide_table import melt
from routeaudit.tables.columns import filled, header_key
from routeaudit.tables.outcomes import OUTCOMES, TEXT, signal_columns
from routeaudit.tables.tasks import GROUP, SEGMENT, TASK
from routeaudit.words import count

MAX_ARM_NAME, WORDS_OF_A_PROMPT = 40, 4


def read_outcome_tables(source: Source, wanted: Wanted) -> Reading:
    for setting in (name for name in ("scorer", "benchmark") if getattr(source, name)):
        remedy = "Remove it. In a table, `columns:` names the grade."
        raise InputError(source.location, f"`{setting}:` is for an eval tool's logs", remedy)
    files, parts = tables_in(source), []
    for one in files:
        try:
            table = Table(one, OUTCOMES + signal_columns(wanted.signals))
            parts.append(_read(table, wanted, [] if one is source else [f.location for f in files]))
        except InputError as error:
            where, problem, remedy = error.args
            is_of_whole_file = one is not source and where == one.location
            stray = " Or move it out of the folder." * is_of_whole_file
            raise InputError(where, problem, remedy + stray) from None
    reading = joined(parts)
    cells = _with_shared_tasks(reading.table, table, reading.choices)
    cell = [name for name in ("task", "model", "arm") if name in cells]
    # Where the prompt is all that names a task, one that comes again is a replicate.
    again = pl.when("is_prompt").then(pl.int_range(pl.len()).over(cell))
    cells = cells.with_columns(again=again)
    if "replicate" not in cells or not cells["replicate"].count():
        if repeats := (cells["again"] > 0).sum():
            told = f"A prompt that comes again is a replicate: {count(int(repeats), 'attempt')}."
            reading.choices.append(told)
        cells = cells.with_columns(replicate="again")
    is_vague = header_key(table.found.get("text", "")) == "text" and "text" not in source.columns
    return Reading(cells, reading.warnings, reading.choices, text_may_be_reply=is_vague)


def _read(table: Table, wanted: Wanted, folder: list[Path]) -> Reading:
    """In a `folder`, a table that names no model is of the model that it is named after."""
    source, found = table.source, table.found
    table.key_by_text(TEXT)
    if found.keys() & {"model", "passed", "score"}:
        arm = None if "arm" in source.columns else found.get("arm")
        if arm and (table.values(arm, "name").str.len_chars() > MAX_ARM_NAME).any():
            del found["arm"]  # Some logs keep the chain of thought under `reasoning`.
        model = source.model
        if folder and not (model or "model" in found):
            model = _model_by_name(table, folder)
        cells = with_whole_amounts(table.typed(model=model), found)
        table.warnings += unread_amounts(table, cells) + _failed_calls(table, cells)
    else:
        about = (table.column(c).alias(c.name) for c in (TASK, TEXT, GROUP, SEGMENT))
        cells = melt(table, table.origin.with_columns(about), wanted)
    is_wordy = (pl.col("task").str.count_matches(r"\S+") >= WORDS_OF_A_PROMPT).mean() > 0.5
    is_prompt = is_wordy | (found["task"] == found.get("text"))
    return Reading(cells.with_columns(is_prompt=is_prompt), table.warnings, table.choices)


def _model_by_name(table: Table, folder: list[Path]) -> str:
    if len({file.parent for file in folder}) == 1:
        table.choices.append("Each file's name is taken for its model.")
        return stem_of(table.path)
    if len({*map(stem_of, folder)}) == 1:
        table.choices.append("Each file's folder is taken for its model.")
        return table.path.parent.name
    problem = "no column names the model, and both the file's name and its folder's may"
    remedy = (
        f"List each model's files as a source, as in {{path: {table.path.parent}, model: NAME}}."
    )
    raise InputError(table.path, problem, remedy)


def _failed_calls(table: Table, cells: pl.DataFrame) -> list[str]:
    """An `error` may be the grader's complaint as well as the provider's, so the user decides."""
    header = next((name for name in table.headers if header_key(name) == "error"), None)
    if not header or "stop_reason" in table.found:
        return []
    failed = (cells["passed"].cast(pl.Float64).fill_null(cells["score"]) == 0).fill_null(False)
    errors = filled(table.values(header, "text").filter(failed))
    if not (errors := errors.filter(~errors.str.to_lowercase().is_in(["0", "false"]))).len():
        return []
    return [
        f"{count(len(errors), 'failure')} in {table.path} came with an `{header}`, such as "
        f"{errors[0]!r:.60}. Leave the grade blank where that was not the model's doing."
    ]


def _with_shared_tasks(cells: pl.DataFrame, table: Table, choices: list[str]) -> pl.DataFrame:
    """An id that no two models share names the result. `table` is any one of the source's."""
    header = table.found["task"]
    is_shared = pl.col("model").n_unique().over("task").max() > 1
    if (
        "task" in table.source.columns
        or cells.select(is_shared | (pl.n_unique("model") < 2)).item()
    ):
        return cells
    by_text = cells.with_columns(task=pl.col("text").str.strip_chars(), is_prompt=True)
    if not by_text["task"].has_nulls() and by_text.select(is_shared).item():
        choices[:] = [choice for choice in choices if not choice.endswith(" as task.")]
        choices.append(f"No two models share their `{header}`, so each task is known by its text.")
        return by_text
    if header_key(header) == "id":
        problem = "no two models share an `id`, so it names the result and not the task"
        raise InputError(table.source.location, problem, table.how_to_name("task"))
    if not ("model" in table.found or table.source.model) and "passed" in table.found:
        problem = "no column names the model, and the files share no task, so they are no models"
        raise InputError(table.path.parent, problem, table.how_to_name("model"))
    return cells
