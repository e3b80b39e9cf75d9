"""One sample of an Inspect log: its grades, and what the model spent on it."""

import math
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field, to_builtins

from routeaudit.files import digest
from routeaudit.readers.eval_run import Message, Sample, without_system
from routeaudit.usage import Tokens, tokens_in

# As Inspect's own metrics read them: correct, partial, incorrect and no answer.
_MARKS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_NOT_GRADED = ("grader_failed", "scoring_failed", "excluded")
_LIMITS = {
    "context": "context_limit",
    **dict.fromkeys(["time", "working"], "time_limit"),
    **dict.fromkeys(["message", "turn"], "step_limit"),
    **dict.fromkeys(["token", "cost"], "cost_limit"),
}


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    total_cost: float | None = None


class _Choice(Struct):
    message: Message


class _Output(Struct):
    completion: str = ""
    choices: list[_Choice] = []
    usage: _Usage | None = None
    time: float | None = None


class _ModelEvent(Struct, tag_field="event", tag="model"):
    model: str
    output: _Output
    span_id: str | None = None
    role: str | None = None
    cache: str | None = None


class _Span(Struct, tag_field="event", tag="span_begin"):
    id: str
    parent_id: str | None = None
    type: str | None = None
    working_start: float | None = None


class _Step(Struct, tag_field="event", tag="step"):
    """What older logs have in place of spans."""

    action: str
    type: str | None = None


class _Score(Struct):
    value: Any = None
    reason: str | None = None


class _Limit(Struct):
    type: str


class Record(Struct):
    id: int | str
    epoch: int
    input: str | list[Message]
    target: str | list[str] = ""
    choices: list[str] | None = None
    output: _Output = field(default_factory=_Output)
    scores: dict[str, _Score] | None = None
    events: list[_ModelEvent | _Span | _Step] = []
    model_usage: dict[str, _Usage] = {}
    working_time: float | None = None
    total_time: float | None = None
    limit: _Limit | None = None
    error: Any = None
    invalidation: Any = None


EVENTS = ("model", "span_begin", "step")


def sample_of(record: Record, model: str, where: str) -> Sample:
    messages, choices = without_system(record.input), record.choices or []
    calls = [call for call in solver_calls(record) if call.model == model]
    replayed = [call for call in calls if call.cache == "read"]
    # A sample's own totals include a grader on the same model, and leave out the cache's replies.
    usages = [call.output.usage for call in calls if call.output.usage]
    if not record.events and model in record.model_usage:
        usages = [record.model_usage[model]]
    counts = [tokens for usage in usages if (tokens := _tokens(usage))]
    bills = [usage.total_cost for usage in usages if usage.total_cost is not None]
    output, seconds = record.output, _seconds(record)
    return Sample(
        where=where,
        id=str(record.id),
        question=digest([to_builtins(messages), sorted(choices)])[:16],
        target=digest(record.target)[:16],
        text="\n".join([*(message.text for message in messages), *choices]),
        grades={} if record.error or record.invalidation else dict(_grades(record)),
        answer=output.completion or next((c.message.text for c in output.choices), None),
        limit=_LIMITS.get(record.limit.type, "limit") if record.limit else None,
        tokens=Tokens.total(counts) if counts else None,
        calls=len(calls) or None,
        cost=sum(bills) if len(bills) == len(usages) else None,
        seconds=None if seconds is None else seconds + sum(c.output.time or 0 for c in replayed),
        is_replayed=bool(calls) and len(replayed) == len(calls),
    )


def solver_calls(record: Record) -> Iterator[_ModelEvent]:
    """The calls that no scorer made."""
    scoring: set[str] = set()
    in_scorer = False
    for event in record.events:
        if isinstance(event, _Span):
            if event.type in ("scorers", "scorer") or event.parent_id in scoring:
                scoring.add(event.id)
        elif isinstance(event, _Step):
            if event.type == "scorer":
                in_scorer = event.action == "begin"
        elif not (in_scorer or event.span_id in scoring or event.role == "grader"):
            yield event


def _tokens(usage: _Usage) -> Tokens | None:
    """Whether Inspect's input includes the cache's tokens depends on its version."""
    spelled = {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total_tokens,
        "cached_tokens": usage.input_tokens_cache_read,
        "cache_write_tokens": usage.input_tokens_cache_write,
    }
    return tokens_in(spelled)


def _seconds(record: Record) -> float | None:
    """Until scoring began, and without any wait for a rate limit."""
    spans = (event for event in record.events if isinstance(event, _Span))
    scored_at = (span.working_start for span in spans if span.type == "scorers")
    times = record.total_time, record.working_time, next(scored_at, None)
    return min((time for time in times if time is not None), default=None)


def _grades(record: Record) -> Iterator[tuple[str, float | str]]:
    for scorer, score in (record.scores or {}).items():
        if score.reason in _NOT_GRADED:
            continue
        values = {scorer: score.value}
        if isinstance(score.value, dict):
            values = {f"{scorer}/{key}": value for key, value in score.value.items()}
        for name, value in values.items():
            if (grade := _grade(value)) is not None:
                yield name, grade


def _grade(value: Any) -> float | str | None:
    """Inspect counts a value that it can't read as 0, which would be a silent failure here."""
    if isinstance(value, str):
        value = _MARKS.get(value, _WORDS.get(value.lower(), value))
    try:
        return None if value is None or math.isnan(float(value)) else float(value)
    except (TypeError, ValueError):
        return f"{value!r:.40}"
