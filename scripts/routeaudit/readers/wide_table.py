"""Outcomes from a table with a row per task, and a column or several per model."""

import re

import polars as pl

from routeaudit.errors import InputError
from routeaudit.readers.reading import Wanted
from routeaudit.readers.table import Table
from routeaudit.tables.columns import header_key, is_prose
from routeaudit.tables.outcomes import OUTCOMES
from routeaudit.tables.tasks import TASKS
from routeaudit.words import listing

_JOIN = r"[\s_.:|(/-]+"
# How a model's further columns are headed, before or after its name.
_PARTS = {
    "cost": r"(?:total[\W_]?)?cost(?:[\W_]+usd)?\W*",
    "input_tokens": r"(?:input|prompt)[\W_]?tokens",
    "output_tokens": r"(?:output|completion)[\W_]?tokens",
    "answer": r"(?:model[\W_])?(?:answer|response|reply|output|prediction)",
    "seconds": r"seconds|latency(?:[\W_]+m?s)?",
    "confidence": r"confidence",
    "grade": r"pass|passed|resolved|correct|score",
}
_HEADERS = {
    part: re.compile(rf"(.+?){_JOIN}(?:{words})|(?:{words}){_JOIN}(.+?)\)?", re.IGNORECASE)
    for part, words in _PARTS.items()
}
_COLUMNS = {column.name: column for column in OUTCOMES}
_LABELS = "category subject topic benchmark dataset split language type source reference target"
_NOTES = "note notes remark remarks comment comments"
_NOT_A_MODEL = {header_key(name) for column in [*TASKS, *OUTCOMES] for name in column.spellings}
_NOT_A_MODEL |= {*_LABELS.split(), *_NOTES.split()}
_FLAG = re.compile(r"(?i:is|has|needs?|was|in)[\W_A-Z].*|.*(?i:flag|[a-z]{3}ed)")
_LIST_THEM = "If that column is no model, list the models under `models:`."
MOST_MARKS, LONGEST_MARK = 3, 12


def melt(table: Table, tasks: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    """`tasks` has what each row says of its task."""
    if "cost" in table.found:
        remedy = "Give each model its own, headed `<model>_cost`."
        raise InputError(table.path, "a wide table has one cost column for all models", remedy)
    grades, parts = _columns_by_model(table, wanted)
    chosen = [model for model in grades if model in wanted.models] or [*grades]
    if not {*chosen} & {*wanted.models}:
        _refuse_flags(table, grades, parts)
    table.choices.append(
        f"The models are the columns {listing(map(grades.__getitem__, chosen), 30)}."
    )
    # A lone column of fractions among passes is likelier to be something else than a model.
    scored = table.source.pass_at is None and (
        all(_has_fractions(table, grades[model]) for model in chosen)
        or all(model in wanted.models or "score" in grades[model].lower() for model in chosen)
    )
    melted = []
    for model in chosen:
        try:
            grade = table.values(
                grades[model], "score" if scored else "grade", table.source.pass_at
            )
        except InputError as error:
            where, problem, remedy = error.args
            raise InputError(where, problem, f"{remedy} {_LIST_THEM}") from None
        own = parts.get(model.casefold(), {})
        more = (table.column(_COLUMNS[part], header).alias(part) for part, header in own.items())
        melted.append(tasks.with_columns(*more, model=pl.lit(model), grade=grade))
    cells = pl.concat(melted, how="diagonal")
    cells = cells.filter(pl.any_horizontal(pl.col("^(grade|cost)$").is_not_null()))
    return cells.rename({"grade": "score" if scored else "passed"})


def _columns_by_model(
    table: Table, wanted: Wanted
) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """Each model's header of grades, and by its name in lower case, its other headers."""
    grades: dict[str, str] = {}
    parts: dict[str, dict[str, str]] = {}
    for header in table.headers:
        if header in table.found.values() or header_key(header) in _NOT_A_MODEL:
            continue
        matches = ((part, pattern.fullmatch(header)) for part, pattern in _HEADERS.items())
        part, model = next(((p, m[1] or m[2]) for p, m in matches if m), ("grade", header))
        if part != "grade":
            if parts.setdefault(model.casefold(), {}).setdefault(part, header) != header:
                raise InputError(table.path, f"'{model}' has two {part} columns", "Keep one.")
        elif model in wanted.models or not is_prose(cells := table.values(header, "name")):
            grades[model] = header
        elif not wanted.models:
            _refuse_marks(table, header, cells)
    if not grades:
        remedy = f"Add a column per model, or `model` and `passed`. {table.how_to_name('passed')}"
        raise InputError(table.path, "there are no outcomes", remedy)
    for orphan in sorted(parts.keys() - map(str.casefold, grades)):
        if bills := parts[orphan].get("cost"):
            remedy = "Head it `<model>_cost`, with the model spelled as in its own column."
            raise InputError(table.path, f"column '{bills}' belongs to no model", remedy)
    return grades, parts


def _refuse_marks(table: Table, header: str, cells: pl.Series) -> None:
    """A few short words may be a model's grades, which must not vanish as prose."""
    marks = cells.drop_nulls().unique().sort()
    if 0 < len(marks) <= MOST_MARKS and all(len(mark) <= LONGEST_MARK for mark in marks):
        problem = (
            f"column '{header}' has the marks {listing(map(repr, marks))}, which may be grades"
        )
        raise InputError(table.path, problem, f"Write grades as 1 and 0. {_LIST_THEM}")


def _refuse_flags(table: Table, grades: dict[str, str], parts: dict[str, dict[str, str]]) -> None:
    priced = [model for model in grades if "cost" in parts.get(model.casefold(), {})]
    for model, header in grades.items():
        is_bare = header == model and model.casefold() not in parts
        if is_bare and (_FLAG.fullmatch(header) or len(priced) > 1):
            problem = f"column '{header}' may be a model's grades, or a flag on the task"
            raise InputError(table.path, problem, "List the models under `models:`.")


def _has_fractions(table: Table, header: str) -> bool:
    return table.values(header, "text").str.contains(r"^\s*0?[.,]\d*[1-9]").any()
