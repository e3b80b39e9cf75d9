"""Outcomes from the SWE-bench site's `leaderboards.json`."""

import re

import msgspec
import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import read_text
from routeaudit.readers.formats import files_of
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.tables.columns import refuse

# Headlines are rounded, and some were computed on slightly fewer tasks.
HEADLINE_TOLERANCE = 0.5
_DATE_AND_SCAFFOLD = re.compile(r"^\d{8}_(mini-v[\d.]+[_-])?")


class _Cell(msgspec.Struct):
    resolved: bool | None = None
    cost: float | None = None
    api_calls: int | None = None


class _Run(msgspec.Struct):
    folder: str
    resolved: float
    per_instance_details: dict[str, _Cell] | None = None


class _Board(msgspec.Struct):
    results: list[_Run]


class _File(msgspec.Struct):
    leaderboards: list[_Board]


def outcomes(source: Source, wanted: Wanted) -> Reading:
    """A run that contradicts its headline is kept only by name."""
    path, models = files_of("swe-bench-leaderboard", source.location)[0], wanted.models
    try:
        boards = msgspec.json.decode(read_text(path), type=_File).leaderboards
    except msgspec.DecodeError as error:
        problem = f"this is not a SWE-bench leaderboard file ({error})"
        raise InputError(path, problem, "For a table, export a list of records.") from None
    runs = {
        run.folder: run for board in boards for run in board.results if run.per_instance_details
    }
    if not runs:
        remedy = "Use the revision of the file that config/leaderboard.yaml pins."
        raise InputError(path, "no run has per_instance_details", remedy)

    names = [_DATE_AND_SCAFFOLD.sub("", folder) for folder in runs]
    rows, notes = [], []
    for name, run in zip(names, runs.values(), strict=True):
        model = name if names.count(name) == 1 else run.folder
        cells = run.per_instance_details or {}
        rate = 100 * sum(bool(cell.resolved) for cell in cells.values()) / len(cells)
        if abs(rate - run.resolved) > HEADLINE_TOLERANCE and (model in models or not models):
            fate = "is scored because `models:` names it, but" if models else "is left out:"
            notes.append(
                f"{model} {fate} its per-task results give {rate:.1f}%, "
                f"which contradicts its own headline of {run.resolved:.1f}%."
            )
            if not models:
                continue
        rows += [
            (task, model, cell.resolved, cell.cost, cell.api_calls, f"{path}, {run.folder}, {task}")
            for task, cell in cells.items()
        ]
    columns = ["task", "model", "passed", "cost", "calls", "file"]
    table = pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
    table = table.with_columns(pl.col("cost").cast(pl.Float64), row=None)
    refuse(table, pl.col("cost") < 0, lambda row: "the cost is negative", "Correct it.")
    return Reading(table, notes)
