"""Every source of outcomes in, one checked table out."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.errors import InputError, suggest
from routeaudit.readers.fetch import fetch
from routeaudit.readers.formats import FORMATS, passed_over, reader_of, require
from routeaudit.readers.listed_prices import with_listed_prices
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.readers.task_text import with_each_text_once
from routeaudit.results.outcomes import OutcomeSummary
from routeaudit.tables.bills import with_estimates
from routeaudit.tables.idle import never_ran, never_ran_warning
from routeaudit.tables.outcomes import (
    BROKEN,
    CELL,
    CENSORED,
    DEFAULT_ARM,
    QUALITY,
    REASON_SPELLINGS,
    check,
    conform,
)
from routeaudit.words import count, dollars, listing


def read_outcomes(
    sources: list[Source],
    models: list[str],
    registry: Registry,
    made: Sequence[pl.DataFrame] = (),
    remarks: Sequence[str] = (),
    signals: Sequence[str] = (),
    prices: Path | None = None,
) -> tuple[pl.DataFrame, OutcomeSummary]:
    """`made` holds the product's own tables, such as a ledger's, and `remarks` their warnings.

    `prices` is the file that keeps any list prices that are looked up.
    """
    parts = [read_source(source, Wanted(models, signals)) for source in sources]
    cells = pl.concat(conform(table, signals) for table in [*(p.table for p in parts), *made])
    warnings, notes = [*(note for part in parts for note in part.warnings), *remarks], []
    where = listing(str(source.location) for source in sources)

    if not made:  # A ledger may not have reached a model yet.
        _refuse_unknown(models, set(cells["model"].unique()), where)
    cells = _normalised(cells.filter(pl.col("model").is_in(models)) if models else cells)
    cells = _without_rows_that_never_ran(cells, warnings)
    measured = QUALITY.is_not_null() & ~pl.col("stop_reason").is_in(BROKEN).fill_null(False)
    default_arms, guessed = _default_arms(cells.filter(measured), registry)
    arm = pl.col("arm").fill_null(pl.col("model").replace_strict(default_arms, default=DEFAULT_ARM))
    cells = cells.with_columns(arm)
    # A broken attempt may stand beside its retry, but no row may contradict itself.
    check(cells.filter(measured | pl.col("passed")))

    lost = cells.filter(~measured)
    priced = with_listed_prices(cells := cells.filter(measured), registry, prices)
    warnings += priced.warnings
    cells = with_estimates(cells, priced.registry).sort(CELL)
    cells = with_each_text_once(cells, any(part.text_may_be_reply for part in parts), warnings)
    if cells.is_empty() and not made:
        remedy = "Fill in `passed`, or put the SWE-bench reports beside the runs."
        raise InputError(where, "no row has an outcome", remedy)
    if guessed:
        arms = listing((f"{model} '{default_arms[model]}'" for model in guessed), most=30)
        notes.append(f"Each model's default arm is taken to be its most measured one: {arms}.")
    odd = cells.filter(~pl.col("passed"), ~pl.col("stop_reason").is_in(["unsolved", *CENSORED]))
    if len(odd):
        warnings.append(
            f"{count(len(odd), 'failure')} count against their models, with stop reasons such as "
            f"{listing(odd['stop_reason'].unique().sort(), 4)}. Mark any that were not the "
            "model's doing as provider_error."
        )
    if len(lost):
        spent = (
            f", though they cost {dollars(total)}" if (total := float(lost["cost"].sum())) else ""
        )
        warnings.append(f"{count(len(lost), 'row')} with no outcome count as missing{spent}.")

    summary = OutcomeSummary(
        simulated=bool(cells["simulated"].any()),
        spend=float(cells["cost"].sum()) + float(lost["cost"].sort().sum()),
        ungraded=lost.filter(~pl.col("stop_reason").is_in(BROKEN).fill_null(False))[
            "answer"
        ].count(),
        default_arms=default_arms,
        warnings=warnings,
        notes=notes,
        choices=[
            *dict.fromkeys(
                c for found in [*(p.choices for p in parts), priced.choices] for c in found
            )
        ],
    )
    return cells.drop("file", "row", "simulated"), summary


def read_source(source: Source, wanted: Wanted) -> Reading:
    """One source's rows, unchecked."""
    fetch(source)
    name = require(source, "outcomes")
    if source.columns and name != "table":
        problem = f"`columns:` is for a table, and this is {FORMATS[name].title}"
        raise InputError(source.location, problem, "Remove it, or set `format: table`.")
    reading: Reading = reader_of(source, "outcomes")(source, wanted)
    reading.warnings.extend(passed_over(source))
    return reading


def _refuse_unknown(models: list[str], present: set[str], where: str) -> None:
    for model in models:
        if model not in present:
            problem = f"`models:` names '{model}', which has no outcomes here"
            raise InputError(where, problem, suggest(model, present))


def _without_rows_that_never_ran(cells: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    stopped = pl.col("stop_reason").is_in([*CENSORED, *BROKEN]).fill_null(False)
    idle = (never_ran(QUALITY) & QUALITY.is_not_null() & ~stopped).fill_null(False)
    if len(found := cells.filter(idle)):
        warnings.append(never_ran_warning(found))
    return cells.filter(~idle)


def _normalised(cells: pl.DataFrame) -> pl.DataFrame:
    score = pl.col("score")
    if cells["score"].is_in([0.0, 1.0]).all():
        cells = cells.with_columns(
            pl.coalesce("passed", score == 1), score=pl.lit(None, pl.Float64)
        )
    reason = pl.col("stop_reason").str.to_lowercase().str.replace_all(r"[ -]", "_")
    for pattern, ours in REASON_SPELLINGS.items():
        reason = reason.str.replace(f"^({pattern})$", ours)
    replicate = pl.col("replicate").fill_null(0)
    passed = pl.col("passed").fill_null(
        pl.when(reason.is_in(CENSORED) & score.is_null()).then(False)
    )
    graded = passed.replace_strict({True: "solved", False: "unsolved"}, return_dtype=pl.String)
    return cells.with_columns(
        passed,
        reason.fill_null(graded),
        replicate - replicate.min().over("model"),  # Some count their runs from 1.
        pl.when(pl.col("arm").str.to_lowercase() != DEFAULT_ARM).then("arm"),
    )


def _default_arms(cells: pl.DataFrame, registry: Registry) -> tuple[dict[str, str], list[str]]:
    """Each model's default arm, and the models for which it is a guess."""
    arms = dict.fromkeys(cells["model"].unique().sort(), DEFAULT_ARM)
    # An arm that mostly reruns the unnamed arm's tasks is evidently another arm.
    reruns = pl.col("arm").is_null().any().over("task", "model", "replicate")
    by_arm = cells.with_columns(reruns=reruns).drop_nulls("arm").group_by("model", "arm")
    named = by_arm.agg(pl.len(), pl.sum("reruns")).filter(
        pl.col("reruns") <= (pl.col("len") / 2).clip(1)
    )
    most_measured_last = named.sort("model", "len", "arm", descending=[False, False, True])
    guesses = dict(most_measured_last.select("model", "arm").iter_rows())
    declared = {name: m.default_arm for name, m in registry.models.items() if m.default_arm}
    known = {model: arm for model, arm in declared.items() if model in arms}
    return arms | guesses | known, [model for model in guesses if model not in known]
