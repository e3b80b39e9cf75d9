"""JSON as a grid of text: JSON Lines, a list of records, or records within an object."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from routeaudit.documents import at
from routeaudit.errors import InputError
from routeaudit.files import Json
from routeaudit.words import listing

RECORDS_AT_ONCE = 5000
ROW = "\0row"
# As text, an id such as 1.10 keeps its digits.
_KEEP_DIGITS = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def from_lines(path: Path, lines: Iterable[str]) -> pl.DataFrame:
    numbered = ((n, _decoded(line)) for n, line in enumerate(lines, 1) if line.strip())
    return _grid(path, numbered)


def from_document(path: Path, text: str, place: str | None) -> pl.DataFrame:
    """`place` is the path to the records, where the document has more than one list of them."""
    try:
        document = _KEEP_DIGITS.decode(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return from_lines(path, text.split("\n"))
        where = f"{path}, line {error.lineno}"
        raise InputError(where, f"broken JSON ({error.msg})", "Mend or remove the file.") from None
    if place and not isinstance(document := at(document, *place.split(".")), dict | list):
        raise InputError(path, f"there are no records under '{place}'", "Correct `records:`.")
    if isinstance(document, dict):
        document = _records_in(path, document)
    if not isinstance(document, list):
        raise InputError(path, "this is not a list of records", "Export one object per row.")
    return _grid(path, enumerate(document, 1))


def _records_in(path: Path, document: Json) -> list[Any]:
    if len(document) > 1 and _are_alike([*document.values()]):
        given = (v if isinstance(v, dict) else {"passed": v} for v in document.values())
        return [{"task": task} | record for task, record in zip(document, given, strict=True)]
    found = dict(_collections(document))
    if len(found) != 1:
        problem = f"this object has records under {listing(found, 6)}"
        if not found:
            problem = f"this object holds no records, only {listing(document, 8) or 'nothing'}"
        remedy = f"Export a list of records, or name it: {{path: {path}, records: KEY}}."
        raise InputError(path, problem, remedy)
    [records] = found.values()
    # What the wrapper says once, such as the model, holds for every record.
    common = {name: value for name, value in document.items() if name in ("model", "model_name")}
    records = records if isinstance(records, list) else _records_in(path, records)
    return [common | record if isinstance(record, dict) else record for record in records]


def _are_alike(values: list[Any]) -> bool:
    """As records that are keyed by their task are, and the parts of a wrapper are not."""
    if all(isinstance(value, dict) for value in values):
        return bool(set.intersection(*map(set, values)))
    return all(isinstance(value, bool) or value in ("0", "1", None) for value in values)


def _collections(document: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield prefix + name, value
        elif isinstance(value, dict):
            if (
                len(value) > 1
                and all(isinstance(item, dict) for item in value.values())
                and _are_alike([*value.values()])
            ):
                yield prefix + name, value
            else:
                yield from _collections(value, f"{prefix}{name}.")


def _decoded(line: str) -> object:
    try:
        return _KEEP_DIGITS.decode(line)
    except ValueError:
        return None


def _grid(path: Path, records: Iterator[tuple[int, object]]) -> pl.DataFrame:
    """A batch at a time, since a record takes far more memory as a dict than as a row."""
    batches = [pl.DataFrame(schema={ROW: pl.Int64})]
    while batch := {n: _cells(path, n, record) for n, record in islice(records, RECORDS_AT_ONCE)}:
        names = dict.fromkeys(chain.from_iterable(batch.values()), pl.String)
        cells = {name: [record.get(name) for record in batch.values()] for name in names}
        batches.append(pl.DataFrame({ROW: [*batch]} | cells, {ROW: pl.Int64} | names))
    return pl.concat(batches, how="diagonal")


def _cells(path: Path, number: int, record: object) -> dict[str, str | None]:
    if not isinstance(record, dict):
        raise InputError(f"{path}, row {number}", "this is not a JSON object", "Mend or remove it.")
    return {name: None if value is None else _as_text(value) for name, value in record.items()}


def _as_text(value: object) -> str:
    if isinstance(value, str):  # JSON can hold half of a surrogate pair, and a table can't.
        return value if value.isascii() else value.encode(errors="replace").decode()
    return str(value) if isinstance(value, bool) else json.dumps(value)
