"""The outcome table: a row per cell, which is one task on one arm of one model."""

from collections.abc import Sequence

import polars as pl

from routeaudit.errors import InputError
from routeaudit.tables.columns import (
    ORIGIN,
    Column,
    header_key,
    origin,
    padded,
    refuse,
    refuse_repeats,
    schema,
)
from routeaudit.tables.tasks import GROUP, SEGMENT, TASK

TEXT = Column("text", "text", "prompt question problem_statement", is_varied=True)
COST = Column(
    "cost",
    "amount",
    "cost_usd real_cost total_cost total_cost_usd cost_total instance_cost usd usage.cost",
    is_decisive=True,
)
_NO_COUNT = "(?!.*(cost|price|usd|saving|rate|ratio|uncached|noncached))"
TOKENS = [
    Column(
        "input_tokens",
        "count",
        "in_tok prompt_tokens tokens_in tokens_prompt uncached_input_tokens usage.prompt_tokens "
        "usage.input_tokens usage.input usage_details.input",
    ),
    Column(
        "output_tokens",
        "count",
        "out_tok completion_tokens tokens_out tokens_completion usage.completion_tokens "
        "usage.output_tokens usage.output usage_details.output",
    ),
    Column(
        "cached_tokens",
        "count",
        "cached_in_tok tokens_cached cache_read_tokens cache_read_input_tokens "
        "usage.cache_read_input_tokens usage.prompt_tokens_details.cached_tokens",
        pattern=f"{_NO_COUNT}.*(cacheread|cachehit.*token|cached.*token|tokens?cached).*",
    ),
    Column(
        "written_tokens",
        "count",
        "cache_write_tokens cache_creation_tokens cache_creation_input_tokens "
        "usage.cache_creation_input_tokens",
        pattern=f"{_NO_COUNT}.*cache(writ|creat).*",
    ),
]
# These only make a bill or a count whole, and aren't kept.
PARTS = [
    # With the user's own key, a router bills only its fee, and gives the model's bill apart.
    Column(
        "upstream_cost",
        "amount",
        "byok_usage_inference upstream_inference_cost cost_details.upstream_inference_cost "
        "usage.cost_details.upstream_inference_cost",
    ),
    Column("is_byok", "flag", "usage.is_byok", dispensable=True),
    Column("total_tokens", "count", "usage.total_tokens", dispensable=True, pattern="totaltoken.*"),
    Column(
        "reasoning_tokens",
        "count",
        dispensable=True,
        pattern=f"{_NO_COUNT}.*((reasoning|thinking|thoughts)token|tokensreasoning).*",
    ),
]
AMOUNTS = [COST, *TOKENS, *PARTS]
OUTCOMES = [
    TASK,
    Column("model", "name", "model_name model_id model_name_or_path llm", required=True),
    Column("arm", "name", "reasoning reasoning_effort effort"),
    Column(
        "passed",
        "grade",
        "pass resolved solved success correct is_correct outcome result",
        required=True,
        is_decisive=True,
    ),
    COST,
    Column("stop_reason", "name"),
    Column("score", "score"),
    Column("replicate", "count", "rep"),
    Column("estimated_cost", "amount"),
    *TOKENS,
    *PARTS,
    Column("calls", "count", "api_calls"),
    Column("answer", "text", "model_answer predicted_answer prediction response"),
    Column("confidence", "number", dispensable=True),
    Column("verified", "flag"),
    Column("submitted", "flag", dispensable=True),
    Column("no_regression", "flag", dispensable=True),
    Column("check_cost", "amount"),
    Column("probability", "share", "sampling_probability"),
    Column("seconds", "amount", "latency latency_s latency_seconds latency_ms", dispensable=True),
    GROUP,
    SEGMENT,
    TEXT,
    Column("simulated", "flag"),
]
SCHEMA = schema([column for column in OUTCOMES if column not in PARTS]) | ORIGIN
CELL = ["task", "model", "arm", "replicate"]
QUALITY = pl.coalesce("score", pl.col("passed").cast(pl.Float64))
DEFAULT_ARM = "default"
MAX_MODELS = 200
SIGNAL = "signal:"

# A limit stopped the run. It counts as not solved, but says little about the model.
CENSORED = [f"{kind}_limit" for kind in ("step", "wall", "time", "cost", "context")]
CENSORED += ["limit", "timeout", "abandoned"]
# The provider, the sandbox or the grader broke: money was spent, but there is no outcome.
BROKEN = ["provider_error", "sandbox_error", "grading_error", "api_error", "infra", "error"]

# Agents' and libraries' own words, in lower case.
REASON_SPELLINGS = {
    "limits_?exceeded": "limit",
    "time_?exceeded|timed_out": "timeout",
    "context_?window_?exceeded(error)?": "context_limit",
    "(rate_?limit(ed)?|authentication|overloaded|service_?unavailable)(_?error)?": "provider_error",
    "(api|(api_?)?connection|internal_?server)_?error": "provider_error",
    r"(.*_)?(rate_?limit|quota|overloaded)(_.*)?": "provider_error",
    r"((.*_)?(http|status)_?)?(429|50\d)": "provider_error",
}


def signal_column(name: str) -> str:
    """A signal may have any header, such as `score`, so it is kept apart from the other columns."""
    return name if name in ("confidence", "verified") else SIGNAL + name


def signal_columns(names: Sequence[str]) -> list[Column]:
    extra = [name for name in names if signal_column(name) != name]
    return [Column(signal_column(name), "number", header_key(name)) for name in extra]


def conform(table: pl.DataFrame, signals: Sequence[str] = ()) -> pl.DataFrame:
    return padded(table, SCHEMA | schema(signal_columns(signals)))


def check(cells: pl.DataFrame) -> None:
    """The invariants that span columns or rows."""
    reason, passed = pl.col("stop_reason"), pl.col("passed")
    refuse(
        cells,
        (passed & reason.is_in(["unsolved", *BROKEN])) | (~passed & (reason == "solved")),
        lambda row: f"passed is {row['passed']} but stop_reason is '{row['stop_reason']}'",
        "Correct one of them.",
    )
    refuse(
        cells,
        pl.col("probability") == 0,
        lambda row: "a measured cell has a probability of 0",
        "Give the chance that this cell had of being collected, or leave it blank.",
    )
    refuse(
        cells,
        pl.col("cached_tokens") > pl.col("input_tokens"),
        lambda row: "there are more cached tokens than input tokens",
        "Count cached tokens as part of the input.",
    )
    check_model_names(cells)
    refuse_repeats(
        cells,
        CELL,
        "task '{task}' on model '{model}', arm '{arm}'",
        "Keep one, or tell them apart by `replicate` or `arm`. A blank arm is the default one. "
        "Different tasks need different ids.",
    )


def check_model_names(table: pl.DataFrame) -> None:
    spellings = table.unique("model", keep="first", maintain_order=True)
    if len(spellings) > MAX_MODELS:
        where, remedy = origin(spellings.row(MAX_MODELS, named=True)), "Check that column."
        raise InputError(where, f"a study is limited to {MAX_MODELS} models", remedy)
    folded = pl.col("model").str.normalize("NFKC").str.to_lowercase()
    refuse_repeats(
        spellings.with_columns(folded=folded.str.strip_chars_end(".")),
        ["folded"],
        "model '{model}', in other letter case or spelling",
        "Spell each model one way.",
    )
