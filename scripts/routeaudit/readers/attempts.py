"""A running router's logs in, one checked table of attempts out."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from routeaudit.config.deployment import DateOrder
from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import files_under
from routeaudit.readers.fetch import fetch
from routeaudit.readers.litellm_log import is_litellm, read_litellm
from routeaudit.readers.policy_log import is_policy_log, read_policy_log
from routeaudit.readers.table import Table, read_table
from routeaudit.results.deployment import LogSummary
from routeaudit.tables.attempts import (
    ATTEMPTS,
    FROM_CACHE,
    METERED,
    MOMENT,
    SCORE,
    VERIFIED,
    check,
    conform,
    in_order,
)
from routeaudit.tables.bills import billed, never_billed, with_estimates
from routeaudit.tables.columns import origin, refuse, refuse_repeats
from routeaudit.tables.idle import never_ran
from routeaudit.tables.outcomes import QUALITY
from routeaudit.tables.times import parse_times
from routeaudit.words import count, listing


def read_attempts(
    sources: list[Source],
    outcomes: list[Source],
    date_order: DateOrder | None,
    registry: Registry,
    made: Sequence[pl.DataFrame] = (),
) -> tuple[pl.DataFrame, LogSummary]:
    places = [source.location.resolve() for source in sources]
    for place in (place for index, place in enumerate(places) if place in places[:index]):
        raise InputError(place, "this log is listed twice", "Keep one of them.")
    files = [(source, _files_of(source)) for source in sources]
    ours = [file for _, found in files for file in found if is_policy_log(file)]
    parts = [
        part
        for source, found in files
        for part in _read(
            [file for file in found if file not in ours], source, date_order, registry
        )
    ]
    if ours and parts:
        raise InputError(
            ours[0], "a policy's own log is mixed with others", "Audit each by itself."
        )
    log = read_policy_log(ours) if ours else None
    parts += [(log.attempts, log.warnings)] if log else []
    warnings = [warning for _, found in parts for warning in found]
    attempts = pl.concat(map(conform, [*(t for t, _ in parts), *made]))
    check(attempts)
    attempts = in_order(_with_cache_saving(attempts, registry))
    if outcomes:
        attempts, unmatched = _with_outcomes(attempts, read_table(outcomes, VERIFIED))
        if len(unmatched):
            why = _why_unmatched(unmatched, attempts)
            warnings.append(
                f"No attempt in the log matches {count(len(unmatched), 'outcome')}: {why}."
            )
    if repeats := len(attempts) - attempts.n_unique([*MOMENT, "model", "cost"]):
        warnings.append(
            f"The log has {count(repeats, 'row')} with the time, task, model and cost of another. "
            "Each counts as an attempt: remove any that was logged twice."
        )
    attempts = _with_doubts(_with_idle_rows_marked(attempts), registry)
    summary = LogSummary(
        simulated=attempts["simulated"].any(),
        warnings=warnings,
        policy=log.policy if log else None,
        never_billed=never_billed(attempts.filter(METERED), registry),
    )
    return attempts.drop("file", "row", "simulated"), summary


def _files_of(source: Source) -> list[Path]:
    path = fetch(source)
    files = [file for file in files_under(path) if file == path or not file.name.startswith(".")]
    if not files:
        raise InputError(path, "this folder is empty", "Put the router's logs in it.")
    return files


def _read(
    files: list[Path], source: Source, date_order: DateOrder | None, registry: Registry
) -> list[tuple[pl.DataFrame, list[str]]]:
    records = [file for file in files if is_litellm(file)]
    parts = [read_litellm(records, source, registry)] if records else []
    for file in sorted(set(files) - set(records)):
        one = source.model_copy(update={"path": file, "url": None, "sha256": None})
        rows = Table(one, ATTEMPTS + [SCORE] * ("score" in source.columns)).typed(
            model=source.model
        )
        parts.append((rows.with_columns(time=parse_times(rows, date_order)), []))
    return parts


def _with_cache_saving(attempts: pl.DataFrame, registry: Registry) -> pl.DataFrame:
    """Where the log gives only tokens: their full price, less what the cache made of it."""
    cached, written = pl.col("cached_tokens"), pl.col("written_tokens").fill_null(0)
    tokens = cached + written
    savings = [
        pl.when(pl.col("model") == name).then(
            price.of(tokens, 0) - price.of(tokens, 0, cached, written)
        )
        for name, model in registry.models.items()
        if (price := model.price) and price.cache_read is not None
    ]
    nothing = pl.when(tokens == 0).then(0.0)
    return attempts.with_columns(pl.coalesce("cache_saving", nothing, *savings))


def _with_idle_rows_marked(attempts: pl.DataFrame) -> pl.DataFrame:
    """An attempt that never ran has no outcome, but stays: it shows what the router chose."""
    passed, idle = pl.col("passed"), pl.col("never_ran")
    found = never_ran(passed) & ~FROM_CACHE & ~idle
    # With no count of zero to confirm it, a $0 may yet be a lost bill.
    uncounted = pl.all_horizontal(pl.col("calls", "input_tokens", "output_tokens").is_null())
    return attempts.with_columns(
        never_ran=idle | found, cost=pl.when(~(found & uncounted)).then("cost")
    ).with_columns(passed=pl.when(~idle | (passed > 0)).then(passed))


def _with_doubts(attempts: pl.DataFrame, registry: Registry) -> pl.DataFrame:
    # Some providers count the cache's tokens apart from the input.
    tokens, cache = pl.col("input_tokens"), pl.sum_horizontal("cached_tokens", "written_tokens")
    metered = attempts.with_columns(
        input_tokens=tokens + cache * (cache > tokens).any().over("model"),
        cost=pl.when(METERED).then("cost"),
    )
    checked = billed(with_estimates(metered, registry), registry)
    return attempts.with_columns(checked["other_cost"], cost=pl.coalesce("cost", checked["cost"]))


def _with_outcomes(
    attempts: pl.DataFrame, outcomes: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """And those that match none. One is of the attempt that was kept, or the last on its model."""
    outcomes = outcomes.with_columns(passed=QUALITY).drop_nulls("passed")
    each = attempts.with_row_index("at").sort("kept", "at").select("at", "task", "model")
    last = each.unique(["task", "model"], keep="last", maintain_order=True)
    anywhere = last.unique("task", keep="last").with_columns(model=None)
    places = pl.concat([last, anywhere], how="vertical_relaxed")
    joined = outcomes.join(
        places, on=["task", "model"], how="left", nulls_equal=True, maintain_order="left"
    )
    matched = joined.drop_nulls("at").unique(["at", "passed"], keep="first", maintain_order=True)
    if len(outcomes) and matched.is_empty():
        problem = f"no outcome matches an attempt in the log: {_why_unmatched(outcomes, attempts)}"
        remedy = "Name the right field under `columns:`."
        raise InputError(origin(outcomes.row(0, named=True)), problem, remedy)
    refuse_repeats(matched, ["at"], "the outcome of task '{task}'", "Keep one of them.")
    logged = attempts["passed"]
    refuse(
        matched.with_columns(logged=logged.gather(matched["at"])),
        pl.col("logged") != pl.col("passed"),
        lambda row: f"the log has another outcome for task '{row['task']}'",
        "Correct one of them.",
    )
    passed = logged.clone().scatter(matched["at"], matched["passed"])
    return attempts.with_columns(passed), joined.filter(pl.col("at").is_null())


def _why_unmatched(outcomes: pl.DataFrame, attempts: pl.DataFrame) -> str:
    task, model = outcomes.select("task", "model").row(0)
    if len(own := attempts.filter(task=task)):
        logged = listing(own["model"].unique().sort(), 4)
        return f"`model` is '{model}' for task '{task}', where the log has {logged}"
    if task in attempts["group"]:
        return f"`task` is '{task}', which in the log is a `group`"
    return f"`task` is '{task}', where the log's look like '{attempts['task'][0]}'"
