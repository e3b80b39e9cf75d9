"""The runs of an eval tool, as one table of outcomes."""

from dataclasses import replace
from typing import Any

import polars as pl

from routeaudit.config.source import Source
from routeaudit.documents import encodable
from routeaudit.errors import InputError, suggest
from routeaudit.readers.eval_candidates import candidates
from routeaudit.readers.eval_run import Run, Sample
from routeaudit.readers.eval_scorers import chosen_scorers
from routeaudit.readers.reading import Reading
from routeaudit.tables.columns import from_rows, refuse
from routeaudit.words import count, listing

_TOKENS = ["input_tokens", "output_tokens", "cached_tokens", "written_tokens"]
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(["file", "task", "question", "target", "text", "answer", "limit"], pl.String),
    **dict.fromkeys(["grade", "cost", "seconds"], pl.Float64),
    **dict.fromkeys([*_TOKENS, "calls"], pl.Int64),
    "is_replayed": pl.Boolean,
}
_CELL = ["task", "model"]


def outcomes_of(runs: list[Run], source: Source, warnings: list[str]) -> Reading:
    """`runs` come oldest first. Reading their samples may add to `warnings`."""
    choices: list[str] = []
    runs = _with_samples(_wanted(runs, source), source, warnings)
    scorers = chosen_scorers(runs, source, choices)
    if not scorers:
        remedy = "Give the eval a scorer, a metric or assertions, and check it for errors."
        raise InputError(source.location, "no sample has a grade", remedy)
    if len(scorers) > 1:
        pooled = listing(map(str, scorers), 4)
        choices.append(f"{pooled} are pooled, each as a segment. `benchmark:` can name one.")
    cells = pl.concat(
        _frame(run, scorers.get(run.benchmark, "")).with_columns(model=pl.lit(name), run=n)
        for n, (run, name) in enumerate(zip(runs, candidates(runs, choices), strict=True))
    )
    del runs  # Their samples are most of the memory.
    cells = _without_copies(_with_tasks_matched(cells, warnings), choices)
    is_unbilled = pl.col("cost").is_null() & pl.col("input_tokens").is_null()
    if unbilled := len(cells.filter("is_replayed", is_unbilled)):
        warnings.append(
            f"The tool's cache gave {count(unbilled, 'reply', 'replies')}, whose cost is unknown. "
            "Run it with the cache off to measure that."
        )
    cells = _graded(cells, source).with_columns(
        text=pl.col("text").drop_nulls().first().over("task"),
        replicate=pl.int_range(pl.len()).over(_CELL),
        row=None,
    )
    cells = cells.drop("question", "target", "limit", "grade", "is_replayed", "run")
    return Reading(cells, [*dict.fromkeys(warnings)], choices)


def _wanted(runs: list[Run], source: Source) -> list[Run]:
    if source.benchmark:
        known = {name for run in runs for name in (run.benchmark, *run.groups) if name}
        if source.benchmark not in known:
            remedy = suggest(source.benchmark, known) if known else "Remove `benchmark:`."
            raise InputError(source.location, f"there is no benchmark '{source.benchmark}'", remedy)
        runs = [run for run in runs if source.benchmark in (run.benchmark, *run.groups)]
    if source.model and len(models := sorted({run.model for run in runs})) > 1:
        problem = f"`model:` gives one name, but this holds {listing(models)}"
        raise InputError(source.location, problem, "Remove it, or list each model's files apart.")
    return [replace(run, model=source.model or run.model) for run in runs]


def _with_samples(runs: list[Run], source: Source, warnings: list[str]) -> list[Run]:
    runs = [replace(run, samples=[*run.samples]) for run in runs]
    if not any(run.samples for run in runs):
        remedy = "Run the eval again, and have it log its samples."
        raise InputError(source.location, "there are no samples here", remedy)
    if empty := [run.path.name for run in runs if not run.samples]:
        warnings.append(f"There are no samples in {listing(empty, 3)}.")
    return [run for run in runs if run.samples]


def _frame(run: Run, scorer: str) -> pl.DataFrame:
    # Even a lone benchmark is in its tasks' ids, since another source may bring a second.
    prefix = f"{run.benchmark}/" if run.benchmark else ""
    rows = (_row(sample, scorer) for sample in run.samples)
    return from_rows(rows, _SCHEMA).with_columns(
        task=prefix + pl.col("task"),
        question=prefix + pl.col("question"),
        segment=pl.lit(run.benchmark, pl.String),
    )


def _row(sample: Sample, scorer: str) -> tuple[object, ...]:
    grade = sample.grades.get(scorer)
    if isinstance(grade, str):
        problem = f"`{scorer}` is {grade}, which is no grade"
        raise InputError(sample.where, problem, "Set another `scorer:` or `benchmark:`.")
    answer = sample.answers.get(scorer) if sample.answers else sample.answer
    texts = sample.where, sample.id, sample.question, sample.target, sample.text, answer
    return (
        *(encodable(text) if text else None for text in texts),
        sample.limit,
        grade,
        sample.cost or None,  # Tools write 0 for a price that they don't know.
        sample.seconds,
        *(sample.tokens or [None] * len(_TOKENS)),
        sample.calls,
        sample.is_replayed,
    )


def _with_tasks_matched(cells: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    """An id is often a position, which a shuffle or a filter changes."""
    cells = cells.with_columns(
        differs=pl.col("question").n_unique().over("task") > 1,
        other_target=pl.col("target").n_unique().over("task") > 1,
    )
    # Where every id keeps its own right answer, the questions were only reworded.
    is_reworded = ~pl.col("other_target").any() & (pl.col("target").n_unique() > 1)
    cells = cells.with_columns(differs=(pl.col("differs").any() & ~is_reworded).over("segment"))
    if cells["differs"].any():
        benchmarks = listing(cells.filter("differs")["segment"].drop_nulls().unique().sort(), 4)
        warnings.append(
            f"The runs of {benchmarks or 'these tests'} give the same ids to different tasks, so "
            "tasks are matched by their content."
        )
    task = pl.when("differs").then("question").otherwise("task")
    return cells.with_columns(task=task).drop("differs", "other_target")


def _without_copies(cells: pl.DataFrame, choices: list[str]) -> pl.DataFrame:
    """A reply that the tool's cache repeats from another of these runs is no second attempt."""
    reply = [*_CELL, "answer", "grade"]
    cells = cells.with_row_index().with_columns(nth=pl.int_range(pl.len()).over("run", *reply))
    is_new = ~pl.col("is_replayed") | pl.struct("nth", *reply).is_first_distinct()
    kept = cells.sort("is_replayed", "index").filter(is_new).sort("index")
    if copies := len(cells) - len(kept):
        choices.append(f"Left out as copies from the tool's cache: {count(copies, 'sample')}.")
    return kept.drop("index", "nth")


def _graded(cells: pl.DataFrame, source: Source) -> pl.DataFrame:
    grade = pl.col("grade")
    if source.pass_at is not None:
        quality = (grade >= source.pass_at).alias("passed")
    elif cells["grade"].is_in([0.0, 1.0]).all():
        quality = (grade == 1).alias("passed")
    else:
        refuse(
            cells.with_columns(row=None),
            ~grade.is_between(0, 1),
            lambda row: f"the score is {row['grade']:g}, which is not from 0 to 1",
            "Set the lowest pass, as in {path: F, pass_at: 4}, or another `scorer:`.",
        )
        quality = grade.alias("score")
    stop_reason = pl.when(grade.is_null()).then(pl.lit("error")).otherwise("limit")
    return cells.with_columns(quality, stop_reason=stop_reason)
