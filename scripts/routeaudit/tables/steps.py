"""The step table: a row per model call of an agent's run, with its commands and their output."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from routeaudit.documents import encodable
from routeaudit.tables.columns import ORIGIN, Column, origin, padded, refuse, refuse_repeats, schema
from routeaudit.tables.tasks import TASK

SUCCESS, FAILURE, INFRA = STAMPS = ("success", "failure", "infra")

STEPS = [
    # A bare `id` in a table of steps is more likely the row's than the task's.
    replace(TASK, aliases=TASK.aliases.removesuffix(" id")),
    Column("run", "name", "run_id trajectory trajectory_id episode episode_id session_id"),
    Column("model", "name", "model_name model_id model_name_or_path llm"),
    Column("group", "name", "repo repository project"),
    Column("step", "count", "step_index step_number step_id turn", required=True),
    Column("cost", "amount", "step_cost cost_usd usd usage.cost"),
    Column(
        "output_tokens",
        "count",
        "out_tok completion_tokens tokens_out usage.completion_tokens usage.output_tokens",
    ),
    Column("message", "text", "thought"),
    Column("command", "text", "action cmd"),
    Column("output", "text", "observation stdout"),
    Column("exit_code", "number", "returncode"),
    Column("passed", "grade", "pass resolved solved success", required=True, is_decisive=True),
    Column("run_cost", "amount", "instance_cost"),
    # The grade of the working tree after the step, and the tests that fail it, one a line.
    Column("stamp", "name"),
    Column("failing_tests", "text"),
    # Whether the source differs from the base commit's after the step.
    Column("source_changed", "flag"),
    # Whether the run matches the hash that was recorded with it. Null where none was.
    Column("authentic", "flag"),
    Column("simulated", "flag"),
]
SCHEMA = schema(STEPS) | ORIGIN
TEXTS = ["message", "command", "output"]
_OF_CALL = ["cost", "output_tokens", *TEXTS, "exit_code"]
# What is said of a whole run may stand on any of its rows, or on all of them.
OF_RUN = ["model", "group", "passed", "run_cost", "authentic"]
RUN = ["task", "run"]
KEPT_AT_EACH_END = 2000
# A user's detector may have any header, such as `cost`, so it is kept apart under this prefix.
DETECTOR = "detector:"


def detector_columns(headers: Sequence[str]) -> list[Column]:
    return [Column(DETECTOR + header, "number", "".join(header.split())) for header in headers]


def conform(table: pl.DataFrame, detectors: Sequence[str] = ()) -> pl.DataFrame:
    """The table with every canonical column, and only the two ends of a long text."""
    texts = pl.col(TEXTS)
    ends = texts.str.head(KEPT_AT_EACH_END) + "\n" + texts.str.tail(KEPT_AT_EACH_END)
    is_long = texts.str.len_chars() > 2 * KEPT_AT_EACH_END + 1
    return padded(table, SCHEMA | schema(detector_columns(detectors))).with_columns(
        pl.when(is_long).then(ends).otherwise(texts).name.keep()
    )


def one_run(calls: Sequence[dict[str, Any]], **about: object) -> pl.DataFrame:
    """A run's model calls as steps, numbered from 1. `about` holds what is said of the run."""
    rows = [call | {name: encodable(call[name]) for name in TEXTS} for call in calls]
    steps = pl.DataFrame(rows, {name: SCHEMA[name] for name in _OF_CALL})
    constants = {name: pl.lit(value) for name, value in about.items()}
    return conform(steps.with_row_index("step", 1).with_columns(**constants))


def without_unbilled(steps: pl.DataFrame) -> pl.DataFrame:
    """$0 for a step that used tokens is no cost, nor is a total that counts the step as $0."""
    cost, total, used = pl.col("cost"), pl.col("run_cost"), pl.col("output_tokens") > 0
    unbilled = (used & (cost == 0)).fill_null(False)
    is_short = (total == 0) & used.any().over(RUN)
    is_short |= unbilled.any().over(RUN) & (total <= cost.sum().over(RUN) + 1e-9)
    return steps.with_columns(
        pl.when(~unbilled).then(cost), pl.when(~is_short.fill_null(False)).then(total)
    )


def runs_of(steps: pl.DataFrame) -> pl.DataFrame:
    """A row per run, in order. Its cost is its stated total, or its steps' if that is more."""
    step_costs = pl.when(pl.col("cost").count() > 0).then(pl.col("cost").sort().sum())
    runs = steps.group_by(RUN).agg(
        pl.col(OF_RUN).drop_nulls().first(),
        steps=pl.len().cast(pl.Int64),
        step_costs=step_costs,
        stamped=pl.col("stamp").is_in([SUCCESS, FAILURE]).any(),
    )
    return runs.with_columns(cost=pl.max_horizontal("run_cost", "step_costs")).sort(RUN)


def check(steps: pl.DataFrame) -> None:
    """The invariants that span rows. They need none of the texts."""
    refuse(steps, pl.col("step").is_null(), lambda row: "the step is blank", "Number it.")
    refuse(
        steps,
        ~pl.col("stamp").is_in(STAMPS),
        lambda row: f"the stamp is {row['stamp']!r:.60}",
        f"Use {', '.join(STAMPS)}, or leave it blank.",
    )
    refuse_repeats(
        steps,
        [*RUN, "step"],
        "step {step} of run '{run}' on task '{task}'",
        "Keep one of them, or tell the runs apart in a `run` column.",
    )
    for name in OF_RUN:
        _refuse_disagreement(steps, name)


def _refuse_disagreement(steps: pl.DataFrame, name: str) -> None:
    said = steps.drop_nulls(name).unique([*RUN, name], keep="first", maintain_order=True)

    def problem(row: dict[str, Any]) -> str:
        first = said.filter(task=row["task"], run=row["run"]).row(0, named=True)
        return f"{name} is {row[name]}, but {first[name]} for the same run at {origin(first)}"

    remedy = f"{name.capitalize()} is about the whole run: give it once, or the same on each row."
    refuse(said, ~pl.struct(RUN).is_first_distinct(), problem, remedy)
