"""Traces and flat tables in, checked tables of candidates and runs out."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from routeaudit.config.deliberation import PROTOCOL_ARM
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import files_under, read_text
from routeaudit.readers.fetch import fetch
from routeaudit.readers.formats import require
from routeaudit.readers.grid import MAX_BYTES
from routeaudit.readers.table import Table, tables_in
from routeaudit.tables import candidates as tables
from routeaudit.tables.candidates import BLOCK, OF_PROBLEM, OF_RUN, PROBLEM, RUN, SETTING
from routeaudit.tables.columns import padded
from routeaudit.tables.traces import Trace

Tables = tuple[pl.DataFrame, pl.DataFrame]
_JSON_LINES = (".jsonl", ".ndjson")
_DECODER = msgspec.json.Decoder(Trace, strict=False)
# How R and spreadsheets write a blank. It is an answer only where some reference says so too.
_MISSING = {"NA", "#N/A"}
_POLLED = (
    "row round turn position agent model confidence answer correct selected spoken incumbent "
    "spoken_correct spoken_equivalent"
)


def read_traces(sources: list[Source], made: list[Path]) -> Tables:
    """The candidates and the runs. `made` holds more files of traces, which may be empty."""
    flat = [source for source in sources if not _holds_traces(source)]
    logs = [file for source in sources if source not in flat for file in _logs(source.location)]
    parts = [*map(_read_log, [*logs, *made]), *([_read_flat_tables(flat)] if flat else [])]
    polls, traces = (pl.concat(part) for part in zip(*parts, strict=True))
    if traces.is_empty() and not made:
        raise InputError(logs[0], "there are no traces", "Write one JSON object on each line.")
    tables.check(polls, traces)
    traces = tables.spread(traces, OF_PROBLEM, PROBLEM, "problem").sort(RUN)
    polls = tables.spread(polls, ["incumbent"], BLOCK, "turn").drop(*OF_PROBLEM, *OF_RUN, "source")
    # Without a `position`, names set the order, so that the order of the rows changes nothing.
    polls = polls.sort(*BLOCK, "position", "agent")
    return polls.with_columns(model=pl.coalesce("model", "agent")), traces


def _logs(path: Path) -> list[Path]:
    if files := [file for file in files_under(path) if file.suffix.lower() in _JSON_LINES]:
        return files
    raise InputError(path, "this folder has no .jsonl file of traces", "Name the file itself.")


def _holds_traces(source: Source) -> bool:
    path = fetch(source)
    return (path.is_file() and not path.stat().st_size) or require(source, "traces") == "traces"


def _read_flat_tables(sources: list[Source]) -> Tables:
    """Together, since each agent may have a file of its own."""
    polls = pl.concat(_flat_table(one) for source in sources for one in tables_in(source))
    polls = tables.spread(polls, [*OF_PROBLEM, *OF_RUN], PROBLEM, "problem")
    # A `source` that differs within a problem is about something else, such as the poll.
    named = pl.col("source").drop_nulls()
    polls = polls.with_columns(pl.when(named.n_unique() == 1).then(named.first()).over(PROBLEM))
    return polls, _conform(polls.unique(RUN, keep="first", maintain_order=True), tables.RUN_SCHEMA)


def _flat_table(source: Source) -> pl.DataFrame:
    table = Table(source, tables.CANDIDATES)
    polls = table.typed(model=source.model, agent="agent" not in table.found and source.model)
    if "correct" not in table.found and not {"answer", "reference"} <= table.found.keys():
        remedy = "Fill in `correct`, or `answer` and `reference`, or name them under `columns:`."
        raise InputError(table.path, "nothing says which candidates are right", remedy)
    missing = dict.fromkeys(_MISSING - set(polls["reference"].unique()))
    polls = polls.with_columns(pl.col("answer", "spoken", "incumbent", "final").replace(missing))
    if polls["selected"].is_not_null().any():
        polls = polls.with_columns(pl.col("selected").fill_null(False))
    if "final" in table.found:
        polls = polls.with_columns(pl.col("final").fill_null(""))
    polls = polls.with_columns(
        pl.col("round", "turn").fill_null(1), arm=pl.lit(PROTOCOL_ARM), is_share=False
    )
    return _conform(polls, tables.CANDIDATE_SCHEMA)


def _read_log(path: Path) -> Tables:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, "a file of traces is limited to 1 GiB", "Split it.")
    runs: list[dict[str, Any]] = []
    polls: list[tuple[Any, ...]] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            trace = _DECODER.decode(line)
            polls += _polls(trace, number)
        except ValueError as error:
            remedy = "Mend or remove the line: docs/deliberation.md has the format."
            raise InputError(f"{path}, row {number}", f"not a trace ({error})", remedy) from None
        names = {key: _text(getattr(trace, key)) for key in [*RUN, *OF_PROBLEM, "source", "final"]}
        described = {
            "protocol": json.dumps(trace.protocol, sort_keys=True),
            "file": str(path),
            "row": number,
        }
        kept = {
            key: getattr(trace, key)
            for key in [*tables.USAGE, "final_correct", "text", "simulated"]
        }
        runs.append(names | kept | described)

    traces = _conform(pl.DataFrame(runs, tables.RUN_SCHEMA), tables.RUN_SCHEMA)
    schema = {name: tables.CANDIDATE_SCHEMA[name] for name in _POLLED.split()}
    polled = pl.DataFrame(polls, schema, orient="row").with_columns(is_share=True)
    polled = polled.join(traces, "row", maintain_order="left")
    return _conform(polled, tables.CANDIDATE_SCHEMA), traces


def _polls(trace: Trace, row: int) -> Iterator[tuple[Any, ...]]:
    for number, turn in enumerate(trace.turns, 1):
        speaker, agents = _text(turn.selected), [_text(poll.agent) for poll in turn.polls]
        if speaker is not None and speaker not in agents:
            raise ValueError(f"turn {number} selects '{speaker}', who wasn't polled")
        speech = _text(turn.spoken), _text(turn.incumbent), turn.spoken_correct
        for position, (agent, poll) in enumerate(zip(agents, turn.polls, strict=True)):
            yield (
                *(row, turn.round, number, position, agent, poll.model, poll.confidence),
                *(_text(poll.answer), poll.correct, None if speaker is None else agent == speaker),
                *(*speech, turn.spoken_equivalent),
            )


def _text(value: object) -> str | None:
    return None if value is None else str(value).strip()


def _conform(table: pl.DataFrame, schema: dict[str, Any]) -> pl.DataFrame:
    whole = padded(table, schema)
    return whole.with_columns(pl.col(SETTING).replace("", None).fill_null(tables.UNNAMED))
