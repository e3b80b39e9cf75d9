"""Describing a table's columns, and turning cells as people type them into values."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Literal, TypeVar

import polars as pl

from routeaudit.errors import InputError

Kind = Literal["name", "text", "flag", "grade", "score", "number", "amount", "count", "share"]
Cells = TypeVar("Cells", pl.Series, pl.Expr)
DTYPES: dict[Kind, Any] = {
    "name": pl.String,
    "text": pl.String,
    "flag": pl.Boolean,
    "grade": pl.Boolean,
    "score": pl.Float64,
    "number": pl.Float64,
    "amount": pl.Float64,
    "count": pl.Int64,
    "share": pl.Float64,
}
# Every row that is read carries its origin, so that any later check can point at it.
ORIGIN = {"file": pl.String, "row": pl.Int64}
ROWS_AT_ONCE = 2000

_BLANKS = ["", "na", "n/a", "#n/a", "null", "none", "-", "—"]
_YES = "true t yes y pass passed resolved solved success correct ok ✓ ✔ ✅"
_NO = "false f no n fail failed unresolved unsolved failure incorrect wrong ✗ ✘ ❌"
_FLAGS = dict.fromkeys(_YES.split(), "1") | dict.fromkeys(_NO.split(), "0")
_THOUSANDS = r"^[+-]?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d*)?$"


@dataclass(frozen=True)
class Column:
    """A canonical column. A `name` is trimmed, `text` is kept as it is, an `amount` is >= 0."""

    name: str
    kind: Kind
    aliases: str = ""
    """Other usual names, separated by spaces, the most specific first."""
    required: bool = False
    dispensable: bool = False
    """Whether a column that can't be read is ignored and named, and no fault."""
    is_decisive: bool = False
    """Whether the user must choose where two headers may be it, and is told of any guess."""
    is_varied: bool = False
    """Whether, of two usual names, it is the one with more values: a prompt may be a template."""
    pattern: str = ""
    """For a count of tokens: any other header key that it may have, beside the input's."""

    @property
    def spellings(self) -> list[str]:
        return [self.name, *self.aliases.split()]


def schema(columns: list[Column]) -> dict[str, Any]:
    return {column.name: DTYPES[column.kind] for column in columns}


def padded(table: pl.DataFrame, dtypes: dict[str, Any]) -> pl.DataFrame:
    """The table with exactly these columns, null where it has none."""
    blanks = (pl.lit(None).alias(name) for name in dtypes if name not in table.columns)
    return table.with_columns(blanks).select(pl.col(n).cast(dtype) for n, dtype in dtypes.items())


def from_rows(rows: Iterator[Sequence[Any]], dtypes: dict[str, Any]) -> pl.DataFrame:
    """A batch at a time, since a row takes far more memory in Python than in a table."""
    batches = chain([[]], iter(lambda: [*islice(rows, ROWS_AT_ONCE)], []))
    return pl.concat(pl.DataFrame(batch, dtypes, orient="row") for batch in batches)


def header_key(header: str) -> str:
    """`Cost (USD)`, `costUsd` and ` cost_usd` are the same header."""
    return re.sub(r"[\W_]+", "", header.casefold())


def origin(row: dict[str, Any]) -> str:
    return str(row["file"]) if row["row"] is None else f"{row['file']}, row {row['row']}"


def refuse(
    table: pl.DataFrame, fault: pl.Expr, problem: Callable[[dict[str, Any]], str], remedy: str
) -> None:
    """Stop at the first row that has the fault."""
    if table.select(fault.any()).item():
        row = table.filter(fault).row(0, named=True)
        raise InputError(origin(row), problem(row), remedy)


def refuse_repeats(table: pl.DataFrame, key: list[str], what: str, remedy: str) -> None:
    """Stop at the first key that comes twice, naming both rows. `what` may use `{column}`."""
    repeated = table.filter(pl.struct(key).is_duplicated())
    if not repeated.is_empty():
        first, second = repeated.partition_by(key, maintain_order=True)[0].head(2).to_dicts()
        problem = f"a second record of {what.format(**first)}; the first is at {origin(first)}"
        raise InputError(origin(second), problem, remedy)


def parse(cells: pl.DataFrame, header: str, kind: Kind, pass_at: float | None = None) -> pl.Series:
    """One column of text, typed. `cells` has the text as `cell`, and its origin.

    A blank is null, never zero or false. A grade is a flag that may be a score: from `pass_at`
    up, where that is given, it is a pass.
    """
    if kind == "text":
        return cells["cell"]
    if kind == "name":
        return cells["cell"].str.strip_chars().str.normalize("NFC").replace("", None)

    word = pl.col("cell").str.strip_chars().str.to_lowercase()
    word = word.replace(_FLAGS | {"nan": ""}) if kind in ("flag", "grade", "score") else word
    cells = cells.with_columns(word=pl.when(~word.is_in(_BLANKS)).then(word))
    cells = cells.with_columns(value=_numbers(cells, header, kind))
    value = pl.col("value")

    def check(fault: pl.Expr, problem: str, remedy: str) -> None:
        refuse(cells, fault, lambda row: f"{header} is {row['cell']!r:.60}, {problem}", remedy)

    unreadable = pl.col("word").is_not_null() & ~value.is_finite().fill_null(False)
    remedy = f"Name its last item, as in {{path: F, columns: {{COLUMN: {header}.-1}}}}."
    check(unreadable & pl.col("word").str.starts_with("["), "which is a list", remedy)
    remedy = f"Name one of its fields, as in {{path: F, columns: {{COLUMN: {header}.FIELD}}}}."
    check(unreadable & pl.col("word").str.starts_with("{"), "which is an object", remedy)
    if DTYPES[kind] == pl.Boolean:
        remedy = "Use 1 or 0, or leave it blank."
        check(unreadable, "neither a yes nor a no", remedy)
        if kind == "grade":
            if pass_at is not None:
                return cells["value"] >= pass_at
            remedy = (
                "Scores are never rounded: compare them as means, with {path: F, columns: {score: "
                "HEADER}}, or set the lowest pass, with {path: F, pass_at: 0.5}."
            )
        check(~value.is_in([0.0, 1.0]), "neither 0 nor 1", remedy)
        return cells["value"] == 1
    check(unreadable, "not a finite number", "Write a plain number, or leave it blank.")
    if kind != "number":
        check(value < 0, "which is negative", "Correct it, or leave it blank if unknown.")
    if kind == "share":
        check(value > 1, "which is above 1", "Write a share as 0.85 or 85%.")
    if kind == "score":
        remedy = "Scale scores to 0..1, or set the lowest pass, as in {path: F, pass_at: 4}."
        check(value > 1, "which is above 1", remedy)
    if kind == "count":
        check((value % 1 != 0) | (value > 2**53), "not a whole count", "Correct it.")
    return cells["value"].cast(DTYPES[kind])


def is_blank(cells: Cells) -> Cells:
    return cells.fill_null("").str.strip_chars().str.to_lowercase().is_in(_BLANKS)


def filled(cells: pl.Series) -> pl.Series:
    return cells.filter(~is_blank(cells)).str.strip_chars()


def yes_or_no(cells: pl.Series) -> pl.Series:
    """Whether each cell is a yes. Null where it is no flag."""
    return as_numbers(cells.str.strip_chars().str.to_lowercase().replace(_FLAGS)) == 1


def as_numbers(cells: pl.Series) -> pl.Series:
    """Roughly, to see what a column holds. Null where a cell is no plain number."""
    plain = cells.str.strip_chars("$ ").str.replace(",", ".")
    return plain.cast(pl.Float64, strict=False).fill_nan(None)


def is_prose(cells: pl.Series) -> bool:
    """Whether no cell is a yes, a no or a number."""
    words = cells.str.strip_chars().str.to_lowercase()
    return not (words.is_in([*_FLAGS]) | words.str.contains(r"^[\d.,% ]+$")).any()


def _numbers(cells: pl.DataFrame, header: str, kind: Kind) -> pl.Series:
    """Numbers with a currency sign, a percent sign, grouped digits or a decimal comma."""
    direct = cells["word"].cast(pl.Float64, strict=False)
    if kind != "count" and direct.null_count() == cells["word"].null_count():
        return direct
    bare = pl.col("word").str.replace_all(r"us\$|usd|[$%\s'’]", "").str.replace("−", "-")
    cells = cells.with_columns(digits=bare)
    digits = pl.col("digits")
    point, group = (",", ".") if _has_decimal_comma(cells, header, kind) else (".", ",")
    grouped = digits.str.contains(_THOUSANDS.format(group, point))
    ungrouped = pl.when(grouped).then(digits.str.replace_all(group, "", literal=True))
    number = ungrouped.otherwise(digits).str.replace(",", ".").cast(pl.Float64, strict=False)
    is_percent = pl.col("word").str.ends_with("%")
    return cells.select(pl.when(is_percent).then(number / 100).otherwise(number)).to_series()


def _has_decimal_comma(cells: pl.DataFrame, header: str, kind: Kind) -> bool:
    """`1,234` is a thousand or about one. The column's other cells decide, or the user must."""
    digits = pl.col("digits")
    ambiguous = digits.str.contains(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
    comma = digits.str.contains(r"^[^,]*,[^.,]*$") & ~ambiguous
    point = digits.str.contains(r"^[^.]*\.[^.,]*$") & ~ambiguous
    has_comma, has_point = cells.select(comma=comma.any(), point=point.any()).row(0)
    if kind == "count" and not has_point:
        # A count has no decimals, so a point before three digits groups them.
        grouped = digits.str.contains(_THOUSANDS.format(".", ","))
        return bool(has_comma or cells.select(grouped.any()).item())
    if has_comma == has_point:
        refuse(
            cells,
            ambiguous & digits.str.contains(",") if not has_comma else ambiguous,
            lambda row: (
                f"{header} is {row['cell']!r}, where the mark may group digits or be decimal"
            ),
            "Write numbers with a decimal point and no grouping.",
        )
    return bool(has_comma and not has_point)
