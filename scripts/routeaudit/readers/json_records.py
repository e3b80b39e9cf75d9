"""JSON as a grid of text: JSON Lines, a list of records, or records within an object."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from routeaudit.documents import at, encodable
from routeaudit.errors import InputError
from routeaudit.files import Json
from routeaudit.tables.columns import ROWS_AT_ONCE, header_key
from routeaudit.tables.tasks import TASK
from routeaudit.words import listing

FIELDS_OF_A_RECORD = 3
_TASK_KEYS = {*map(header_key, TASK.spellings)} - {"id"}
ROW = "\0row"
# As text, an id such as 1.10 keeps its digits.
_KEEP_DIGITS = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def from_lines(path: Path, lines: Iterable[str]) -> pl.DataFrame:
    numbered = ((n, _decoded(line)) for n, line in enumerate(lines, 1) if line.strip())
    return _grid(path, numbered)


def from_document(path: Path, text: str, place: str | None, known: Collection[str]) -> pl.DataFrame:
    first, _, rest = text.lstrip().partition("\n")
    if rest.strip() and _decoded(first) is not None:
        return from_lines(path, text.split("\n"))
    return _grid(path, enumerate(records_of(path, decoded(path, text), place, known), 1))


def decoded(path: Path, text: str) -> Any:
    try:
        return _KEEP_DIGITS.decode(text)
    except json.JSONDecodeError as error:
        where = f"{path}, line {error.lineno}"
        raise InputError(where, f"broken JSON ({error.msg})", "Mend or remove the file.") from None
    except RecursionError:
        raise InputError(path, "this JSON is nested too deeply", "Export flat records.") from None


def records_of(path: Path, document: Any, place: str | None, known: Collection[str]) -> list[Any]:
    """`place` is the path to the records, where the document has more than one list of them.

    `known` are the header keys that a record may have.
    """
    records = (at(document, place) or at(document, *place.split("."))) if place else document
    if place and not isinstance(records, dict | list):
        raise InputError(path, f"there are no records under '{place}'", "Correct `records:`.")
    if isinstance(records, dict):
        records = _records_in(path, records, known)
    if not isinstance(records, list):
        raise InputError(path, "this is not a list of records", "Export one object per row.")
    return _with_what_is_common(document, records) if place else records


def _records_in(path: Path, document: Json, known: Collection[str]) -> list[Any]:
    fields = sum(header_key(name) in known for name in document)
    if fields and (rows := _rows_of_columns(document)):
        return rows
    if _is_keyed(document):
        return _keyed(path, document, known)
    # Settings may look like grades by task, so those count only where there is nothing else.
    found = dict(_collections(document))
    if not found and fields >= FIELDS_OF_A_RECORD:
        return [document]
    found = found or {name: value for name, value in document.items() if _is_keyed(value)}
    if len(found) != 1:
        problem = f"this object has records under {listing(found, 6)}"
        if not found:
            problem = f"this object holds no records, only {listing(document, 8) or 'nothing'}"
        remedy = f"Export a list of records, or name it: {{path: {path}, records: KEY}}."
        raise InputError(path, problem, remedy)
    [records] = found.values()
    records = records if isinstance(records, list) else _keyed(path, records, known)
    return _with_what_is_common(document, records)


def _with_what_is_common(wrapper: Any, records: list[Any]) -> list[Any]:
    """What the wrapper says once, such as the model, holds for every record."""
    common = {n: v for n in ("model", "model_name") if isinstance(v := at(wrapper, n), str)}
    return [common | record if isinstance(record, dict) else record for record in records]


def _rows_of_columns(document: Json) -> list[Json]:
    """Of a list for each column, or an object by row number, as pandas writes a frame."""
    columns = [dict(enumerate(c)) if isinstance(c, list) else c for c in document.values()]
    if len(columns) < 2 or not all(isinstance(c, dict) for c in columns):
        return []
    rows = columns[0].keys()
    if any(c.keys() != rows for c in columns) or not all(str(row).isdigit() for row in rows):
        return []
    if all(isinstance(cell, dict) for cell in columns[0].values()):
        return []
    return [dict(zip(document, (c[row] for c in columns), strict=True)) for row in rows]


def _keyed(path: Path, document: Json, known: Collection[str]) -> list[Json]:
    records = [v if isinstance(v, dict) else {"passed": v} for v in document.values()]
    inner = {header_key(name) for name in set().union(*records)}
    if len(inner) > len(records) and inner.isdisjoint(known) and all(map(_is_keyed, records)):
        key = next(iter(document))
        remedy = f"If so, list each as a source: {{path: {path}, records: {key}, model: {key}}}."
        raise InputError(path, f"{listing(document, 4)} may be models, and not tasks", remedy)
    # Where records name their own task, the key may be no more than a row's number.
    name = "task" if inner.isdisjoint(_TASK_KEYS) else "key"
    return [{name: key} | record for key, record in zip(document, records, strict=True)]


def _is_keyed(value: Any) -> bool:
    """Whether it holds things alike, as records by task are and the parts of a wrapper are not."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    if all(isinstance(item, dict) for item in value.values()):
        return bool(set.intersection(*map(set, value.values())))
    return all(item in (True, False, "0", "1", "0.0", "1.0", None) for item in value.values())


def _collections(document: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        items = [*value.values()] if _is_keyed(value) else value
        if isinstance(items, list) and items and isinstance(items[0], dict):
            yield prefix + name, value
        elif isinstance(value, dict):
            yield from _collections(value, f"{prefix}{name}.")


def _decoded(line: str) -> object:
    try:
        return _KEEP_DIGITS.decode(line)
    except (ValueError, RecursionError):
        return None


def _grid(path: Path, records: Iterator[tuple[int, object]]) -> pl.DataFrame:
    """A batch at a time, since a record takes far more memory as a dict than as a row."""
    batches = [pl.DataFrame(schema={ROW: pl.Int64})]
    while batch := {n: _cells(path, n, record) for n, record in islice(records, ROWS_AT_ONCE)}:
        names = dict.fromkeys(chain.from_iterable(batch.values()), pl.String)
        cells = {name: [record.get(name) for record in batch.values()] for name in names}
        batches.append(pl.DataFrame({ROW: [*batch]} | cells, {ROW: pl.Int64} | names))
    return pl.concat(batches, how="diagonal")


def _cells(path: Path, number: int, record: object) -> dict[str, str | None]:
    if not isinstance(record, dict):
        raise InputError(f"{path}, row {number}", "this is not a JSON object", "Mend or remove it.")
    return {name: None if value is None else as_text(value) for name, value in record.items()}


def as_text(value: object) -> str:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return encodable(str(value))
