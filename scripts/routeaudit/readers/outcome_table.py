"""Outcomes from one table: long (a row per attempt) or wide (a row per task)."""

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.readers.table import Table
from routeaudit.readers.wide_table import melt
from routeaudit.tables.columns import header_key
from routeaudit.tables.outcomes import OUTCOMES, TEXT, signal_columns
from routeaudit.tables.tasks import GROUP, SEGMENT, TASK

MAX_ARM_NAME = 40


def read_outcome_table(source: Source, wanted: Wanted, in_folder: bool = False) -> Reading:
    """In a folder, a table that names no model is of the model that its file is named after."""
    table = Table(source, OUTCOMES + signal_columns(wanted.signals))
    by_text = _is_keyed_by_text(table)
    if table.found.keys() & {"model", "passed", "score"}:
        arm = None if "arm" in source.columns else table.found.get("arm")
        if arm and (table.values(arm, "name").str.len_chars() > MAX_ARM_NAME).any():
            del table.found["arm"]  # Some logs keep the chain of thought under `reasoning`.
        model = source.model
        if in_folder and not (model or "model" in table.found):
            model = table.path.name.removesuffix(".gz").rpartition(".")[0]
            table.choices.append("Each file's name is taken for its model.")
        cells = table.with_whole_amounts(table.typed(model=model))
    else:
        about = (table.column(c).alias(c.name) for c in (TASK, TEXT, GROUP, SEGMENT))
        cells = melt(table, table.origin.with_columns(about), wanted)
    if by_text and "replicate" not in table.found:
        cell = [name for name in ("task", "model", "arm") if name in cells]
        cells = cells.with_columns(replicate=pl.int_range(pl.len()).over(cell))
    return Reading(cells, table.warnings, table.choices)


def _is_keyed_by_text(table: Table) -> bool:
    """Where the prompt is all that names a task, one that comes again is a replicate."""
    found, named = table.found, table.source.columns
    if "task" not in named and header_key(found.get("task", "")) == "id" and _names_rows(table):
        if "text" not in found:
            problem = "no two models share an `id`, so it names the result and not the task"
            raise InputError(table.path, problem, table.how_to_name("task"))
        del found["task"]
    if "task" not in found and "text" in found:
        found["task"] = found["text"]
    if header_key(found.get("task", "")) in TEXT.spellings:
        found.setdefault("text", found["task"])
    return "task" in found and found["task"] == found.get("text")


def _names_rows(table: Table) -> bool:
    if "model" not in table.found:
        return False
    ids, models = (table.values(table.found[name], "name") for name in ("task", "model"))
    return models.n_unique() > 1 and ids.is_unique().all()
