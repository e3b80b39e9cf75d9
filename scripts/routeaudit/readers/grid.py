"""Any table file as a grid of text: CSV, TSV, Excel, Parquet, JSON Lines or a JSON list."""

import csv
import io
import json
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

import polars as pl
import polars.selectors as cs

from routeaudit.errors import InputError
from routeaudit.files import read_json, read_text
from routeaudit.tables.columns import header_key

MAX_BYTES = 2**30
HEADER_SEARCH_ROWS = 30
RECORDS_AT_ONCE = 20_000
SEPARATORS = ",;\t|"
ROW = "\0row"
csv.field_size_limit(MAX_BYTES)


def read_grid(path: Path, known: Collection[str]) -> pl.DataFrame:
    """The file's cells under their headers, with each row's number in the column `ROW`.

    The header is the early row that has the most `known` header keys. Empty rows are dropped.
    """
    if not path.is_file():
        raise InputError(path, "this is not a file", "Name a table, such as a CSV file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, "a table is limited to 1 GiB", "Drop unused columns, or split it.")
    reader = _READERS.get(path.suffix.lower(), _delimited)
    try:
        grid = reader(path, known)
    except pl.exceptions.PolarsError as error:
        problem = f"can't be read as a table ({str(error).splitlines()[0]})"
        raise InputError(path, problem, "Export it again.") from None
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


def _delimited(path: Path, known: Collection[str]) -> pl.DataFrame:
    text = read_text(path)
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


def _excel(path: Path, known: Collection[str]) -> pl.DataFrame:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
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
    best, number, index = max(headers, key=lambda header: header[0][0])
    if rivals := [n for score, n, _ in headers if n != number and score[0] == best[0] > 0]:
        names = f"'{book.sheet_names[number]}' and '{book.sheet_names[rivals[0]]}'"
        raise InputError(path, f"sheets {names} both hold a table", "Save each as its own file.")
    rows = sheets[number].with_row_index(ROW, 1).slice(index + 1)
    return _under_header(path, sheets[number].row(index), rows)


def _parquet(path: Path, known: Collection[str]) -> pl.DataFrame:
    table = pl.scan_parquet(path, glob=False)
    nested = table.select(cs.nested()).collect_schema().names()
    # Only a struct can be written as JSON, so each is wrapped in one, which is then cut off.
    as_json = (
        pl.when(pl.col(name).is_not_null())
        .then(pl.struct(_=name).struct.json_encode().str.slice(5).str.head(-1))
        .alias(name)
        for name in nested
        if header_key(name) in known
    )
    flat = table.with_columns(as_json).select(~(cs.nested() | cs.binary()))
    return flat.cast(pl.String).with_row_index(ROW, 1).collect()


def _json_lines(path: Path, known: Collection[str]) -> pl.DataFrame:
    return _records(path, read_text(path).split("\n"))


def _json_list(path: Path, known: Collection[str]) -> pl.DataFrame:
    records = read_json(path)
    if not isinstance(records, list):
        raise InputError(path, "this is not a list of records", "Export one object per row.")
    return _records(path, map(json.dumps, records))


def _records(path: Path, lines: Iterable[str]) -> pl.DataFrame:
    """A batch at a time, since a record takes far more memory as a dict than as a row."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    batches = [pl.DataFrame(schema={ROW: pl.Int64})]
    while batch := {n: _record(path, n, line) for n, line in islice(filled, RECORDS_AT_ONCE)}:
        names = dict.fromkeys(chain.from_iterable(batch.values()), pl.String)
        cells = {name: [record.get(name) for record in batch.values()] for name in names}
        batches.append(pl.DataFrame({ROW: [*batch]} | cells, {ROW: pl.Int64} | names))
    return pl.concat(batches, how="diagonal")


def _record(path: Path, number: int, line: str) -> dict[str, str | None]:
    try:
        record = _KEEP_DIGITS.decode(line)
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise InputError(f"{path}, row {number}", "this is not a JSON object", "Mend or remove it.")
    return {k: v if v is None or isinstance(v, str) else _as_text(v) for k, v in record.items()}


def _as_text(value: object) -> str:
    return str(value) if isinstance(value, bool) else json.dumps(value)


_KEEP_DIGITS = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_READERS = {
    ".json": _json_list,
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _excel),
}
