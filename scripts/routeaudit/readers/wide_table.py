"""Outcomes from a table with a row per task, and a column or several per model."""

import re

import polars as pl

from routeaudit.errors import InputError
from routeaudit.readers.amounts import with_whole_amounts
from routeaudit.readers.reading import Wanted
from routeaudit.readers.table import Table
from routeaudit.tables.columns import as_numbers, filled, header_key, is_prose
from routeaudit.tables.outcomes import OUTCOMES
from routeaudit.tables.tasks import TASKS
from routeaudit.words import listing

_JOIN = r"[\s_.:|(/-]+"
# How a model's further columns are headed, before or after its name.
_PARTS = {
    "cost": r"(?:total[\W_]?)?cost(?:[\W_]+usd)?\W*|usd\W*",
    "cached_tokens": r"cache(?:d|[\W_]?read)(?:[\W_]?input)?[\W_]?tokens",
    "written_tokens": r"cache[\W_]?(?:write|creation)(?:[\W_]?input)?[\W_]?tokens",
    "reasoning_tokens": r"reasoning[\W_]?tokens",
    "total_tokens": r"total[\W_]?tokens",
    "input_tokens": r"(?:input|prompt)[\W_]?tokens",
    "output_tokens": r"(?:output|completion)[\W_]?tokens",
    "answer": r"(?:model[\W_])?(?:answer|response|reply|output|prediction)",
    "seconds": r"seconds|latency(?:[\W_]+m?s)?",
    "confidence": r"confidence",
    "grade": r"(?:is[\W_])?(?:pass|passed|resolved|correct)",
    "score": r"score",
}
_HEADERS = {
    part: re.compile(rf"(.+?){_JOIN}(?:{words})|(?:{words}){_JOIN}(.+?)\)?", re.IGNORECASE)
    for part, words in _PARTS.items()
}
_COLUMNS = {column.name: column for column in OUTCOMES}
_LABELS = "category subject topic benchmark dataset split language type source reference target key"
_NOTES = "note notes remark remarks comment comments"
_NOT_A_MODEL = {header_key(name) for column in [*TASKS, *OUTCOMES] for name in column.spellings}
_NOT_A_MODEL |= {*_LABELS.split(), *_NOTES.split()}
_FLAG = re.compile(r"(?i:is|has|needs?|was|in)[\W_A-Z].*|.*(?i:flag|[a-z]{3}ed)")
_LIST_THEM = "If that column is no model, list the models under `models:`."
FEW_MARKS, MOST_MARKS, LONGEST_MARK = 3, 6, 12


def melt(table: Table, tasks: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    """`tasks` has what each row says of its task."""
    if "cost" in table.found:
        remedy = "Give each model its own, headed `<model>_cost`."
        raise InputError(table.path, "a wide table has one cost column for all models", remedy)
    grades, parts = _columns_by_model(table, wanted)
    if table.source.model and len(grades) > 1:
        problem = f"`model:` gives one name, but {listing(grades.values())} may each be its grade"
        raise InputError(table.path, problem, table.how_to_name("passed"))
    chosen = [model for model in grades if model in wanted.models] or [*grades]
    if not {*chosen} & {*wanted.models}:
        _refuse_flags(table, grades, parts)
    are = "models are the columns" if chosen[1:] else "one model is the column"
    table.choices.append(f"The {are} {listing(map(grades.__getitem__, chosen), 30)}.")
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
        cells = tasks.with_columns(*more, model=pl.lit(table.source.model or model), grade=grade)
        melted.append(with_whole_amounts(cells, own))
    cells = pl.concat(melted, how="diagonal")
    cells = cells.filter(pl.any_horizontal(pl.col("^(grade|cost)$").is_not_null()))
    return cells.rename({"grade": "score" if scored else "passed"})


def _columns_by_model(
    table: Table, wanted: Wanted
) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """Each model's header of grades, and by its name in lower case, its other headers."""
    names: dict[str, str] = {}
    parts: dict[str, dict[str, str]] = {}
    for header in table.fields:
        if header in table.found.values() or header_key(header) in _NOT_A_MODEL:
            continue
        matches = ((part, pattern.fullmatch(header)) for part, pattern in _HEADERS.items())
        part, model = next(((p, m[1] or m[2]) for p, m in matches if m), ("bare", header))
        if part == "bare" and header not in table.headers:  # Any other field of an object.
            continue
        if parts.setdefault(model.casefold(), {}).setdefault(part, header) != header:
            raise InputError(table.path, f"'{model}' has two {part} columns", "Keep one.")
        if part in ("bare", "grade", "score"):
            names.setdefault(model.casefold(), model)
    grades, prose = {}, []
    for key, model in names.items():
        bare, grade, score = (parts[key].pop(part, None) for part in ("bare", "grade", "score"))
        # Beside a column that is headed as its grade, a model's bare name heads its replies.
        if bare and (grade or (score and is_prose(table.values(bare, "name")))):
            if parts[key].setdefault("answer", bare) == bare:
                table.choices.append(f"The column `{bare}` is read as that model's answers.")
            bare = None
        first, second = grade or bare, score
        header = str((second or first) if table.source.pass_at is not None else (first or second))
        if model in wanted.models or not is_prose(cells := table.values(header, "name")):
            grades[model] = header
        elif not wanted.models and len(filled(cells)):
            _refuse_marks(table, header, filled(cells), header != model or bool(parts[key]))
            prose.append(header)
    if prose:
        table.choices.append(f"Left out as text, and no model: {listing(prose, 12)}.")
    if not grades:
        remedy = f"Add a column per model, or `model` and `passed`. {table.how_to_name('passed')}"
        raise InputError(table.path, "there are no outcomes", remedy)
    for orphan in sorted(parts.keys() - map(str.casefold, grades)):
        if bills := parts[orphan].get("cost"):
            remedy = "Head it `<model>_cost`, with the model spelled as in its own column."
            raise InputError(table.path, f"column '{bills}' belongs to no model", remedy)
    return grades, parts


def _refuse_marks(table: Table, header: str, cells: pl.Series, is_a_model: bool) -> None:
    """A few words that recur may be a model's grades, which must not vanish as prose."""
    marks = cells.unique().sort()
    are_short, recur = all(len(m) <= LONGEST_MARK for m in marks), len(cells) >= 2 * len(marks)
    are_few = len(marks) <= FEW_MARKS and (are_short or recur)
    if (is_a_model and (are_short or recur)) or are_few or (len(marks) <= MOST_MARKS and recur):
        shown = listing(f"{mark!r:.30}" for mark in marks.head(20))
        problem = f"column '{header}' has the marks {shown}, which may be grades"
        raise InputError(table.path, problem, f"Write grades as 1 and 0. {_LIST_THEM}")


def _refuse_flags(table: Table, grades: dict[str, str], parts: dict[str, dict[str, str]]) -> None:
    """A bare column that is named like a flag, or unlike the models, may be about the task."""
    own = {model: parts[model.casefold()] for model in grades}
    bare = [model for model, header in grades.items() if header == model and not own[model]]
    others = [m for m in grades if grades[m] != m or own[m].keys() & {"cost", "input_tokens"}]
    in_words = [m for m in grades if not as_numbers(table.values(grades[m], "text")).count()]
    for model in bare:
        is_named_so = _FLAG.fullmatch(model) and not re.search(r"\d", model)
        if is_named_so or len(others) > 1 or (in_words == [model] and len(grades) > 2):
            problem = f"column '{model}' may be a model's grades, or a flag on the task"
            raise InputError(table.path, problem, "List the models under `models:`.")


def _has_fractions(table: Table, header: str) -> bool:
    return table.values(header, "text").str.contains(r"^\s*0?[.,]\d*[1-9]").any()
