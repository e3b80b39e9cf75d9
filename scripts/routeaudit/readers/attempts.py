"""A running router's logs in, one checked table of attempts out."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from routeaudit.config.deployment import DateOrder
from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers import tables
from routeaudit.readers.fetch import fetch
from routeaudit.readers.formats import files_of, format_of, reader_of, require
from routeaudit.readers.listed_prices import with_listed_prices
from routeaudit.readers.policy_log import as_logged, read_policy_log
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.readers.table import read_table
from routeaudit.results.deployment import LogSummary
from routeaudit.tables.attempts import (
    FROM_CACHE,
    METERED,
    MOMENT,
    VERIFIED,
    check,
    conform,
    in_order,
)
from routeaudit.tables.bills import ESTIMATED, billed, never_billed, with_estimates
from routeaudit.tables.columns import origin, refuse, refuse_repeats
from routeaudit.tables.idle import never_ran
from routeaudit.tables.outcomes import QUALITY
from routeaudit.words import count, listing


def read_attempts(
    sources: list[Source],
    outcomes: list[Source],
    date_order: DateOrder | None,
    registry: Registry,
    made: Sequence[pl.DataFrame] = (),
    prices: Path | None = None,
) -> tuple[pl.DataFrame, LogSummary]:
    """`prices` is the file that keeps any list prices that are looked up."""
    places = [source.location.resolve() for source in sources]
    for place in (place for index, place in enumerate(places) if place in places[:index]):
        raise InputError(place, "this log is listed twice", "Keep one of them.")
    wanted = Wanted(registry=registry, date_order=date_order)
    parts = [part for source in _without_own_logs(sources) for part in _read(source, wanted)]
    own = [
        file
        for source in sources
        if format_of(source) == "policy-log"
        for file in files_of("policy-log", source.location)
    ]
    if own and parts:
        raise InputError(own[0], "a policy's own log is mixed with others", "Audit each by itself.")
    parts += [read_policy_log(own)] if own else []
    warnings = [warning for part in parts for warning in part.warnings]
    attempts = pl.concat(map(conform, [*(part.table for part in parts), *made]))
    check(attempts)
    choices = [*dict.fromkeys(choice for part in parts for choice in part.choices)]
    if not attempts["cost"].count():  # Estimates are never set against bills.
        priced = with_listed_prices(attempts, registry, prices)
        registry, choices = priced.registry, choices + priced.choices
        attempts = with_estimates(attempts, registry).with_columns(cost="estimated_cost")
        warnings += priced.warnings + [ESTIMATED] * bool(attempts["cost"].count())
    attempts = in_order(_with_cache_saving(attempts, registry))
    if outcomes:
        grades = read_table(outcomes, VERIFIED)
        grades = as_logged(grades, attempts["task"]) if own else grades
        attempts, unmatched = _with_outcomes(attempts, grades)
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
        policy=parts[-1].policy if parts else None,
        choices=choices,
        never_billed=never_billed(attempts.filter(METERED), registry),
    )
    return attempts.drop("file", "row", "simulated"), summary


def _without_own_logs(sources: list[Source]) -> list[Source]:
    """Those are read together, since a task's grade may be in another file than its attempts."""
    return [
        source
        for source in sources
        if fetch(source) and require(source, "attempts") != "policy-log"
    ]


def _read(source: Source, wanted: Wanted) -> list[Reading]:
    """A folder of LiteLLM's records may hold tables too."""
    parts = [reader_of(source, "attempts")(source, wanted)]
    if source.location.is_dir() and format_of(source) == "litellm":
        others = {*files_of("table", source.location)} - {*files_of("litellm", source.location)}
        parts += [
            tables.attempts(source.model_copy(update={"path": f}), wanted) for f in sorted(others)
        ]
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
