"""Any table file as a grid of text: CSV, TSV, Excel, Parquet, JSON Lines or JSON."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path

import polars as pl
import polars.selectors as cs

from routeaudit.config.source import Source
from routeaudit.errors import InputError, suggest
from routeaudit.readers.formats import start_of, suffix_of, text_of
from routeaudit.readers.json_records import ROW, from_document, from_lines
from routeaudit.tables.columns import header_key

MAX_BYTES = 2**30
HEADER_SEARCH_ROWS = 30
_TOO_LARGE = "a table is limited to 1 GiB", "Drop unused columns, or split it."
# Polars would take such a header for a pattern.
_PATTERN = re.compile(r"\*|\^.*\$", re.DOTALL)
SEPARATORS = ",;\t|"
csv.field_size_limit(MAX_BYTES)


def read_grid(source: Source, known: Collection[str]) -> pl.DataFrame:
    """The file's cells under their headers, with each row's number in the column `ROW`.

    The header is the early row that has the most `known` header keys. Empty rows are dropped.
    """
    if not (path := source.location).is_file():
        raise InputError(path, "this is not a file", "Name a table, such as a CSV file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, *_TOO_LARGE)
    is_json = re.match(rb'(\[\s*)?\{\s*"', start_of(path))
    reader = _READERS.get(suffix_of(path), _json if is_json else _delimited)
    try:
        grid = reader(source, known)
    except pl.exceptions.PolarsError as error:
        problem = f"can't be read as a table ({str(error).splitlines()[0]})"
        raise InputError(path, problem, "Export it again.") from None
    for name in filter(_PATTERN.fullmatch, grid.columns):
        raise InputError(path, f"a column can't be headed {name!r:.60}", "Rename it.")
    filled = [pl.col(name).str.strip_chars() != "" for name in grid.columns if name != ROW]
    if not filled or (grid := grid.filter(pl.any_horizontal(filled))).is_empty():
        raise InputError(path, "there are no rows of data", "Export a header and its rows.")
    return grid


def _header_score(row: Iterable[str | None], known: Collection[str]) -> tuple[int, int]:
    keys = [header_key(cell) for cell in row if cell and cell.strip()]
    return (sum(key in known for key in keys), len(keys)) if len(keys) > 1 else (0, len(keys))


def _under_header(path: Path, header: Sequence[str | None], rows: pl.DataFrame) -> pl.DataFrame:
    """Name the columns. One without a name, such as a data frame's index, is dropped."""
    names: dict[str, str] = {}
    for column, cell in zip(rows.drop(ROW).columns, header, strict=False):
        if name := (cell or "").strip():
            if name in names:
                raise InputError(path, f"two columns are headed '{name}'", "Rename one of them.")
            names[name] = column
    return rows.select(ROW, cs.by_name(names.values())).rename({v: k for k, v in names.items()})


def _delimited(source: Source, known: Collection[str]) -> pl.DataFrame:
    text = _whole_text(path := source.location)
    start = text[: 2**20]
    candidates = []
    for separator in SEPARATORS:
        rows = csv.reader(io.StringIO(start), delimiter=separator)
        for row in islice(rows, HEADER_SEARCH_ROWS):
            candidates.append((_header_score(row, known), separator, rows.line_num, row))
    if not candidates:
        return pl.DataFrame()
    # Where no header is known, a later row with one more field is a fault, not the header.
    _, separator, header_line, header = max(candidates, key=lambda c: (c[0][0], min(c[0][1], 2)))
    body = "".join(text.split("\n", header_line)[header_line:])
    if not body.strip():
        return pl.DataFrame()
    # One spare column takes a trailing separator, and shows up a value that spilled over.
    width = len(header) + 1
    try:
        cells = pl.read_csv(
            f"{separator * (width - 1)}\n{body}".encode(),
            has_header=False,
            separator=separator,
            infer_schema=False,
        )
        spilled = (cells[:, -1].str.strip_chars() != "").any()
    except pl.exceptions.ComputeError:
        spilled = True
    if spilled:
        cells = _row_by_row(path, body, separator, header_line, len(header))
    return _under_header(path, header, cells.with_row_index(ROW, header_line).slice(1))


def _row_by_row(path: Path, body: str, separator: str, offset: int, width: int) -> pl.DataFrame:
    """The slow path, which knows which row is at fault."""
    rows: list[list[str]] = [[""] * width]
    try:
        for row in csv.reader(io.StringIO(body), delimiter=separator, strict=True):
            if "".join(row[width:]).strip():
                raise csv.Error(f"{len(row)} fields under {width} headers")
            rows.append(row[:width] + [""] * (width - len(row)))
    except csv.Error as error:
        remedy = f"Put quotes around a value that holds {separator!r}, and close every quote."
        where = f"{path}, row {offset + len(rows)}"
        raise InputError(where, f"the row is malformed ({error})", remedy) from None
    return pl.DataFrame(rows, orient="row")


def _excel(source: Source, known: Collection[str]) -> pl.DataFrame:
    import fastexcel

    try:
        book = fastexcel.read_excel(path := source.location)
        if source.sheet and source.sheet not in book.sheet_names:
            problem = f"there is no sheet '{source.sheet}'"
            raise InputError(path, problem, suggest(source.sheet, book.sheet_names))
        names = [source.sheet] if source.sheet else book.sheet_names
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in names
        ]
    except fastexcel.FastExcelError:
        raise InputError(path, "can't be read as a workbook", "Save it again, or as CSV.") from None
    headers = [
        (_header_score(row, known), number, index)
        for number, sheet in enumerate(sheets)
        for index, row in enumerate(sheet.head(HEADER_SEARCH_ROWS).rows())
    ]
    if not headers:
        return pl.DataFrame()
    _, number, index = max(headers, key=lambda header: header[0][0])
    # A sheet in other words may still share the models' names.
    known = {*known, *(header_key(cell) for cell in sheets[number].row(index) if cell)}
    if rivals := [
        n
        for _, n, at in headers
        if n != number and at + 1 < len(sheets[n]) and _header_score(sheets[n].row(at), known)[0]
    ]:
        problem = f"sheets '{names[number]}' and '{names[rivals[0]]}' both hold a table"
        remedy = f"List each that you want as a source: {{path: {path}, sheet: {names[number]}}}."
        raise InputError(path, problem, remedy)
    rows = sheets[number].with_row_index(ROW, 1).slice(index + 1)
    return _under_header(path, sheets[number].row(index), rows)


def _parquet(source: Source, known: Collection[str]) -> pl.DataFrame:
    flat = without_nesting(pl.scan_parquet(source.location, glob=False), known)
    return flat.cast(pl.String).with_row_index(ROW, 1).collect()


def without_nesting(table: pl.LazyFrame, known: Collection[str]) -> pl.LazyFrame:
    """A nested column becomes JSON if its header is known, and is dropped if not."""
    nested = table.select(cs.nested()).collect_schema().names()
    # Only a struct can be written as JSON, so each is wrapped in one, which is then cut off.
    as_json = (
        pl.when(pl.col(name).is_not_null())
        .then(pl.struct(_=name).struct.json_encode().str.slice(5).str.head(-1))
        .alias(name)
        for name in nested
        if header_key(name) in known
    )
    return table.with_columns(as_json).select(~(cs.nested() | cs.binary() | cs.object()))


def _json_lines(source: Source, known: Collection[str]) -> pl.DataFrame:
    if start_of(source.location).startswith(b"["):
        return _json(source, known)
    with text_of(source.location) as lines:
        return from_lines(source.location, lines)


def _json(source: Source, known: Collection[str]) -> pl.DataFrame:
    return from_document(source.location, _whole_text(source.location), source.records, known)


def _whole_text(path: Path) -> str:
    with text_of(path) as file:
        if len(text := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise InputError(path, *_TOO_LARGE)
    return text


_READERS = {
    ".json": _json,
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _excel),
}
