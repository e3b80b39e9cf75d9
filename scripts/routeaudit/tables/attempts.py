"""The attempt table: a row each time that a running router sent a task to a model."""

from dataclasses import replace

import polars as pl

from routeaudit.tables.columns import ORIGIN, Column, padded, refuse, refuse_repeats, schema
from routeaudit.tables.outcomes import OUTCOMES, QUALITY, TOKENS, check_model_names

_SHARED = {column.name: column for column in OUTCOMES}
# In a log, a plain `id` names the row, so it is never taken for the task.
_TASK_NAMES = (
    "task_id instance_id challenge_id problem_id trace_id request_id generation_id session_id"
)
# There, `success` and `result` may be about the call, and `score` may be the router's own.
_PASS_NAMES = "pass resolved solved correct is_correct outcome"

SCORE = _SHARED["score"]
ATTEMPTS = [
    Column(
        "time", "name", "timestamp start_time started_at created_at created datetime ts date", True
    ),
    Column("task", "name", _TASK_NAMES, required=True),
    replace(_SHARED["model"], aliases=f"{_SHARED['model'].aliases} model_permaslug"),
    Column(
        "cost",
        "amount",
        f"{_SHARED['cost'].aliases} response_cost spend calculated_total_cost cost_details.total",
        required=True,
        is_decisive=True,
    ),
    Column("passed", "grade", _PASS_NAMES, is_decisive=True),
    Column("probability", "share", "propensity action_probability prob"),
    Column("kept", "flag"),
    Column("attempt", "count", "attempt_number attempt_index"),
    _SHARED["calls"],
    *TOKENS,
    Column("cache_hit", "flag"),
    Column("cache_saving", "number", "cache_savings saved_cache_cost"),
    Column("group", "name", "user user_id end_user repo repository"),
    Column("simulated", "flag"),
]
# What LiteLLM's table of spend says of a call that failed.
OF_LITELLM = [
    Column("alias", "name", "model_group"),
    Column("deployment", "name", "model_id"),
    Column("status", "name"),
]
VERIFIED = [
    Column("task", "name", f"{_TASK_NAMES} id", required=True),
    _SHARED["passed"],
    SCORE,
    Column("model", "name", _SHARED["model"].aliases),
]
_FOUND = {
    "route": pl.String,
    "never_ran": pl.Boolean,
    "estimated_cost": pl.Float64,
    "other_cost": pl.Float64,
}
SCHEMA = schema(ATTEMPTS) | {"time": pl.Datetime("us"), "passed": pl.Float64} | _FOUND | ORIGIN
MOMENT = ["task", "time", "attempt"]
FAILED = pl.col("status").eq_missing("failure")
FROM_CACHE = pl.col("cache_hit") & pl.col("cost").eq_missing(0)
# Only these attempts show what their model charges.
METERED = ~pl.col("never_ran") & ~FROM_CACHE


def conform(table: pl.DataFrame) -> pl.DataFrame:
    """From here on, `passed` holds the score where there is one."""
    table = padded(table.with_columns(passed=QUALITY) if "score" in table else table, SCHEMA)
    return table.with_columns(pl.col("cache_hit", "never_ran").fill_null(False))


def under_one_name(calls: pl.DataFrame, request: str) -> pl.DataFrame:
    """LiteLLM logs a call that failed under the `alias` that was asked for, and not its model."""
    answered, is_alias = pl.col("model").filter(~FAILED).first(), pl.col("model") == pl.col("alias")
    own = pl.coalesce(
        pl.when(pl.col("deployment").is_not_null()).then(answered.over("deployment")),
        pl.when(is_alias).then(answered.over(request, "alias")),
        pl.when(is_alias).then(answered.over("alias")),
    )
    return calls.with_columns(model=pl.coalesce(pl.when(FAILED).then(own), "model"))


def in_order(attempts: pl.DataFrame) -> pl.DataFrame:
    """Each task's attempts, first to last. At equal times a pass comes last, as it ends a task."""
    ends = pl.col("passed").fill_null(0.5)
    attempts = attempts.sort(*MOMENT, ends, "cost", "model", "probability", "cache_saving")
    # Where the log doesn't say which attempt was kept, it is the last.
    said = pl.col("kept").fill_null(False)
    last_said = said & pl.struct("task", said).is_last_distinct()
    last = pl.col("task").is_last_distinct()
    return attempts.with_columns(
        kept=pl.when(said.any().over("task")).then(last_said).otherwise(last)
    )


def check(attempts: pl.DataFrame) -> None:
    refuse(
        attempts,
        pl.col("probability") == 0,
        lambda row: "a choice that was made has a probability of 0",
        "Give the chance that the router had of choosing this model, or leave it blank.",
    )
    check_model_names(attempts)
    if attempts["file"].n_unique() > 1:
        key = [*MOMENT, "model", "cost"]
        refuse_repeats(
            attempts.unique([*key, "file"], keep="first", maintain_order=True),
            key,
            "task '{task}' on model '{model}' at {time}",
            "The files overlap: keep each attempt in one of them.",
        )
