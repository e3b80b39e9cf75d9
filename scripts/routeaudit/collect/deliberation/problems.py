"""The problem file."""

import json
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_uppercase

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import Json, digest
from routeaudit.readers.table import Table
from routeaudit.tables.columns import Column, origin, refuse, refuse_repeats

COLUMNS = [
    Column("id", "name", "problem_id question_id task_id unique_id uid task problem"),
    Column("text", "text", "question problem_statement prompt problem input", required=True),
    Column("choices", "text", "options"),
    Column("reference", "name", "answer ground_truth final_answer gold target", required=True),
    Column("benchmark", "name", "dataset"),
    Column("cluster", "name", "group"),
    Column("tier", "name", "difficulty level"),
    Column("source", "name"),
]
_LABELS = ["reference", "benchmark", "cluster", "tier", "source"]


@dataclass(frozen=True)
class Problem:
    id: str
    text: str
    reference: str
    benchmark: str | None
    cluster: str | None
    tier: str | None
    source: str | None


def read_problems(sources: list[Source], seed: int) -> list[Problem]:
    """In an order that depends only on the seed and the ids, so any first part is a sample."""
    rows = pl.concat(_read(source, named=len(sources) > 1) for source in sources)
    if rows.is_empty():
        raise InputError(sources[0].location, "there are no problems here", "Add a row for each.")
    refuse_repeats(rows, ["benchmark", "id"], "problem '{id}'", "Keep one of them.")
    problems = [
        Problem(row["id"], _statement(row), *(row[name] for name in _LABELS))
        for row in rows.iter_rows(named=True)
    ]
    return sorted(problems, key=lambda problem: digest([seed, problem.benchmark, problem.id]))


def _read(source: Source, named: bool) -> pl.DataFrame:
    table = Table(source, COLUMNS)
    if table.found.get("id") == table.found.get("text"):  # `problem` heads either.
        table.found.pop("id", None)
    text = pl.col("text").str.replace_all("\r\n", "\n").str.strip_chars().replace("", None)
    rows = table.typed().with_columns(text)
    remedy = "Fill it in, or remove the row."
    refuse(rows, pl.col("text").is_null(), lambda row: f"{table.found['text']} is blank", remedy)
    # A row's number would make a poor id: sorting the file would buy everything again.
    own_ids = [digest(_statement(row))[:12] for row in rows.iter_rows(named=True)]
    return rows.with_columns(
        pl.col("id").fill_null(pl.Series(own_ids, dtype=pl.String)),
        pl.col("benchmark").fill_null(pl.lit(table.path.stem if named else None, pl.String)),
    )


def _statement(row: Json) -> str:
    """The text, and any options. A JSON list of them is lettered."""
    choices = (row["choices"] or "").strip()
    with suppress(ValueError):
        if isinstance(listed := json.loads(choices), list):
            listed = dict(zip(ascii_uppercase, listed, strict=False))
        if isinstance(listed, dict):
            if row["reference"] not in listed:
                problem = f"the reference {row['reference']!r:.60} is no option's letter"
                raise InputError(origin(row), problem, "Give the right option's letter.")
            choices = "\n".join(f"({letter}) {choice}" for letter, choice in listed.items())
    return f"{row['text']}\n\n{choices}".strip()
