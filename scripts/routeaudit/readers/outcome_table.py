"""Outcomes from a table: long (a row per cell) or wide (a row per task, a column per model)."""

import re
from collections.abc import Sequence

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.table import Table
from routeaudit.tables.columns import header_key, is_prose
from routeaudit.tables.outcomes import OUTCOMES, signal_columns
from routeaudit.tables.tasks import GROUP, SEGMENT, TASK, TASKS

MAX_ARM_NAME = 40
_JOIN = r"[\s_.:|(/-]+"
_COST = r"(?:total[\W_]?)?cost(?:[\W_]+usd)?\W*"
_COST_HEADER = re.compile(rf"(?:(.+?){_JOIN}{_COST}|{_COST}{_JOIN}(.+?)\)?)", re.IGNORECASE)
_PASS = r"(?:pass|passed|resolved|correct|score)"
_PASS_HEADER = re.compile(rf"(?:(.+?){_JOIN}{_PASS}|{_PASS}{_JOIN}(.+))", re.IGNORECASE)
_NOT_A_MODEL = {header_key(name) for column in [*TASKS, *OUTCOMES] for name in column.spellings}


def read_outcome_table(
    source: Source, models: list[str], signals: Sequence[str] = ()
) -> tuple[pl.DataFrame, list[str]]:
    """The rows, and any warnings."""
    table = Table(source, OUTCOMES + signal_columns(signals))
    if table.found.keys() & {"model", "passed", "score"}:
        arm = None if "arm" in source.columns else table.found.get("arm")
        if arm and (table.values(arm, "name").str.len_chars() > MAX_ARM_NAME).any():
            del table.found["arm"]  # Some logs keep the chain of thought under `reasoning`.
        return table.typed(model=source.model), table.warnings
    return _melt(table, models), []


def _model_in(pattern: re.Pattern[str], header: str) -> str | None:
    match = pattern.fullmatch(header)
    return match and (match[1] or match[2])


def _melt(table: Table, models: list[str]) -> pl.DataFrame:
    tasks = table.origin.with_columns(table.column(c).alias(c.name) for c in (TASK, GROUP, SEGMENT))
    if "cost" in table.found:
        remedy = "Give each model its own, headed `<model>_cost`."
        raise InputError(table.path, "a wide table has one cost column for all models", remedy)
    costs: dict[str, str] = {}
    passes: dict[str, str] = {}
    for header in table.headers:
        if header in table.found.values() or header_key(header) in _NOT_A_MODEL:
            continue
        if billed := _model_in(_COST_HEADER, header):
            if costs.setdefault(billed.casefold(), header) != header:
                raise InputError(table.path, f"'{billed}' has two cost columns", "Keep one.")
        elif header in models or not is_prose(table.values(header, "text")):
            passes[_model_in(_PASS_HEADER, header) or header] = header
    if not passes:
        remedy = "Add `model` and `passed` columns, or a column per model."
        raise InputError(table.path, "there are no outcomes", remedy)
    for orphan in sorted(costs.keys() - map(str.casefold, passes)):
        remedy = "Head it `<model>_cost`, with the model spelled as in its own column."
        raise InputError(table.path, f"column '{costs[orphan]}' belongs to no model", remedy)

    chosen = [model for model in passes if model in models] or [*passes]
    # A lone column of fractions among passes is likelier to be something else than a model.
    scored = table.source.pass_at is None and (
        all(_has_fractions(table, passes[model]) for model in chosen)
        or all(model in models or "score" in passes[model].lower() for model in chosen)
    )
    melted = []
    for model in chosen:
        try:
            grades = table.values(
                passes[model], "score" if scored else "grade", table.source.pass_at
            )
        except InputError as error:
            where, problem, remedy = error.args
            remedy += " If that column is no model, list the models under `models:`."
            raise InputError(where, problem, remedy) from None
        bills = costs.get(model.casefold())
        cost = table.values(bills, "amount") if bills else pl.lit(None, pl.Float64)
        melted.append(tasks.with_columns(model=pl.lit(model), grade=grades, cost=cost))
    cells = pl.concat(melted).filter(pl.col("grade").is_not_null() | pl.col("cost").is_not_null())
    return cells.rename({"grade": "score" if scored else "passed"})


def _has_fractions(table: Table, header: str) -> bool:
    return table.values(header, "text").str.contains(r"^\s*0?[.,]\d*[1-9]").any()
