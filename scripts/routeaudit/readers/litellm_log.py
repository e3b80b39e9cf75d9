"""LiteLLM's standard logging records: JSON Lines, a JSON list, or a file per record."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.errors import InputError, suggest
from routeaudit.files import Json
from routeaudit.readers.formats import files_of, text_of
from routeaudit.readers.json_records import decoded, records_of
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.tables.attempts import FAILED, under_one_name
from routeaudit.tables.bills import is_free
from routeaudit.tables.columns import ORIGIN, from_rows, parse, refuse
from routeaudit.tables.times import parse_times
from routeaudit.words import count

_USAGE, _PRICES = "metadata.usage_object", "model_map_information.model_map_value"
_FIELDS = {
    "id": "id",
    "trace": "trace_id",
    "time": "startTime",
    "model": "model",
    "deployment": "model_id",
    "alias": "model_group",
    "cost": "response_cost",
    "status": "status",
    "group": "end_user",
    "cache_hit": "cache_hit",
    "input_tokens": "prompt_tokens",
    "output_tokens": "completion_tokens",
    "saved": "saved_cache_cost",
    "cached_tokens": f"{_USAGE}.prompt_tokens_details.cached_tokens",
    "written_tokens": f"{_USAGE}.cache_creation_input_tokens",
    "input_price": f"{_PRICES}.input_cost_per_token",
    "read_price": f"{_PRICES}.cache_read_input_token_cost",
    "write_price": f"{_PRICES}.cache_creation_input_token_cost",
}
_NAMEABLE = ["task", "model", "passed", "probability", "group"]


def attempts(source: Source, wanted: Wanted) -> Reading:
    """Records are streamed, and their messages are never kept."""
    files = files_of("litellm", source.location)
    for name in source.columns.keys() - _NAMEABLE:
        problem = f"`columns:` can't name '{name}' in LiteLLM's records"
        raise InputError(source.location, problem, suggest(name, _NAMEABLE))
    cells = _cells(files, _FIELDS | source.columns, source.records)
    for name, field in source.columns.items():
        if cells[name].null_count() == len(cells):
            remedy = "Give its path with dots, as in metadata.spend_logs_metadata.ticket."
            raise InputError(source.location, f"no record has the field '{field}'", remedy)

    warnings = []
    delivered = len(cells)
    cells = cells.unique(["id", "trace", "time", "model"], keep="first", maintain_order=True)
    if repeats := delivered - len(cells):
        warnings.append(f"Left out, as logged twice: {count(repeats, 'record')}.")
    if "task" in source.columns and (untagged := cells["task"].null_count()):
        warnings.append(
            f"The trace_id stands for the task in {count(untagged, 'record')} "
            f"without {source.columns['task']}."
        )
    cells = _with_tasks(under_one_name(cells, "trace"), warnings)
    refuse(
        cells,
        pl.any_horizontal(pl.col("task", "model", "time").is_null()),
        lambda row: "the record lacks its trace_id, model or startTime",
        "Mend or remove it.",
    )
    return Reading(_attempts(cells, source, wanted.registry), warnings)


def _with_tasks(cells: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    """A request ends at its first reply. A trace that goes on after one is a client's session."""
    if "task" in cells:
        return cells.with_columns(task=pl.coalesce("task", "trace"))
    order = pl.col("time").cast(pl.Float64, strict=False), "time"
    replies = (~FAILED).cast(pl.Int64)
    request = (replies.cum_sum() - replies).over("trace", order_by=order)
    cells = cells.with_columns(request=request).with_columns(
        is_session=pl.max("request").over("trace") > 0
    )
    if sessions := cells.filter("is_session")["trace"].n_unique():
        warnings.append(
            f"Each reply is a task of its own in {count(sessions, 'trace')} with several, "
            "taken for sessions. If a trace is one task, set columns: {task: trace_id}."
        )
    session = pl.when("is_session").then("trace")
    return cells.with_columns(
        task=pl.coalesce(session + "#" + pl.col("request").cast(pl.String), "trace"),
        group=pl.coalesce("group", session),
    )


def _attempts(cells: pl.DataFrame, source: Source, registry: Registry) -> pl.DataFrame:
    kinds: Json = dict.fromkeys(["cost", "saved", *(n for n in _FIELDS if "price" in n)], "amount")
    kinds |= {name: "count" for name in _FIELDS if name.endswith("_tokens")} | {"cache_hit": "flag"}
    kinds |= {"passed": "grade", "probability": "share"}
    fields = _FIELDS | source.columns
    cells = cells.with_columns(
        parse_times(cells, None).alias("time"),
        *(
            parse(
                cells.select(*ORIGIN, cell=name),
                fields[name],
                kind,
                source.pass_at,
            ).alias(name)
            for name, kind in kinds.items()
            if name in cells
        ),
    )
    hit = pl.col("cache_hit").fill_null(False)
    # LiteLLM logs $0 for a model that it has no price for, just as for a free one.
    unpriced = ~FAILED & ~hit & (pl.col("cost") == 0) & ~is_free(registry)
    full = pl.col("input_price")
    cached, written = pl.col("cached_tokens").fill_null(0), pl.col("written_tokens").fill_null(0)
    discount = pl.when(cached > 0).then(cached * (full - pl.col("read_price"))).otherwise(0)
    premium = written * (pl.col("write_price") - full).fill_null(0)
    return cells.with_columns(
        group=pl.col("group").replace("", None),
        never_ran=FAILED & (pl.col("cost").fill_null(0) == 0),
        cost=pl.when(~unpriced).then("cost"),
        cache_saving=pl.when(hit).then("saved").otherwise(discount - premium),
    )


def _cells(files: list[Path], fields: dict[str, str], place: str | None) -> pl.DataFrame:
    paths = [field.split(".") for field in fields.values()]
    rows = (
        (str(file), number, *(_text(record, path) for path in paths))
        for file in files
        for number, record in _records(file, place)
    )
    return from_rows(rows, ORIGIN | dict.fromkeys(fields, pl.String))


def _text(value: Any, path: list[str]) -> str | None:
    for key in path:
        if not isinstance(value, dict) or (value := value.get(key)) is None:
            return None
    return str(value).strip() or None


def _records(path: Path, place: str | None) -> Iterator[tuple[int, Any]]:
    with text_of(path) as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if line.startswith("[") or line == "{":
                yield from enumerate(_within(path, decoded(path, line + file.read()), place), 1)
                return
            try:
                records = _within(path, msgspec.json.decode(line), place) if line else []
            except ValueError:
                where = f"{path}, row {number}"
                raise InputError(where, "this is not a JSON object", "Mend or remove it.") from None
            yield from ((number + n, record) for n, record in enumerate(records))


def _within(path: Path, document: Any, place: str | None) -> list[Any]:
    """A record, a list of them, or a page of them as LiteLLM's own API gives it."""
    is_page = isinstance(document, dict) and "model" not in document
    if isinstance(document, list) or (is_page and (place or "data" in document)):
        return records_of(path, document, place, ())
    return [document]
