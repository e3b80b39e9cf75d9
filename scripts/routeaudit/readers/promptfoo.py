"""Outcomes from promptfoo's JSON results. A column of its table is one prompt on one provider."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from routeaudit.config.source import Source
from routeaudit.documents import at, objects_at
from routeaudit.errors import InputError
from routeaudit.files import Json, digest
from routeaudit.readers.eval_outcomes import outcomes_of
from routeaudit.readers.eval_run import Run, Sample, chat_in
from routeaudit.readers.formats import files_of, suffix_of
from routeaudit.readers.json_stream import members, typed
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.usage import Tokens, tokens_in

_ERROR = 2  # As a `failureReason`. A failed assertion also fills in `error`.
# Such an id says where the user's own code is, and not which model it calls.
_OWN_CODE = re.compile(r"(file|exec|python|golang|ruby|webhook|https?|wss?)(:|$)")


class _Provider(Struct, frozen=True):
    id: str
    label: str | None = None


class _Prompt(Struct):
    raw: str = ""
    label: str = ""


class _Response(Struct, rename="camel"):
    output: Any = None
    token_usage: Json | None = None
    cached: bool | None = None
    latency_ms: float | None = None


class _Result(Struct, rename="camel"):
    test_idx: int
    prompt_idx: int
    provider: _Provider
    success: bool
    prompt: _Prompt = field(default_factory=_Prompt)
    response: _Response | None = None
    vars: Json | None = None
    test_case: Json | None = None
    grading_result: Json | None = None
    score: float | None = None
    named_scores: dict[str, float | None] | None = None
    error: Any = None
    failure_reason: int | None = None
    cost: float | None = None
    latency_ms: float | None = None


_Column = tuple[int, _Provider, str]
"""Its place, its provider and its prompt's label."""


def outcomes(source: Source, wanted: Wanted) -> Reading:
    files = [file for file in files_of("promptfoo", source.location) if suffix_of(file) != ".jsonl"]
    if not files:
        remedy = "Write them as JSON, with `promptfoo eval -o results.json`."
        raise InputError(source.location, "promptfoo's results aren't here as JSON", remedy)
    evals: dict[tuple[str, str], list[Run]] = {}
    for path in files:
        about, columns = _read(path)
        # An eval that was exported twice counts once.
        key = str(about.get("results.timestamp")), str(about.get("evalId") or path)
        evals[key] = _runs(path, about, columns, "pass" if source.pass_at is None else "score")
    return outcomes_of([run for key in sorted(evals) for run in evals[key]], source, [])


def _read(path: Path) -> tuple[Json, dict[_Column, list[Sample]]]:
    about: Json = {}
    found: list[tuple[int, _Column, Sample]] = []
    for key, value in members(path, "results", "results"):
        if key == "results.results":
            where = f"{path}, result {len(found) + 1}"
            result = typed(value, _Result, where, "a result of promptfoo")
            column = result.prompt_idx, result.provider, result.prompt.label
            found.append((result.test_idx, column, _sample(result, where)))
        elif key == "config":  # It also holds every test again.
            about["providers"] = at(value, "providers")
        else:
            about[key] = value
    # Each repeat of a test has a `testIdx` of its own, so tests are numbered by their content.
    numbers: dict[str, int] = {}
    columns: dict[_Column, list[Sample]] = {}
    for _, column, sample in sorted(found, key=lambda item: item[0]):
        sample.id = str(numbers.setdefault(sample.question, len(numbers)))
        columns.setdefault(column, []).append(sample)
    return about, columns


def _runs(path: Path, about: Json, columns: dict[_Column, list[Sample]], grade: str) -> list[Run]:
    runs, seen = [], Counter[tuple[_Provider, str]]()
    for column in sorted(columns, key=lambda column: column[0]):
        place, provider, prompt = column
        # A provider may be listed twice with no label, and only its config differs.
        nth = seen[provider, prompt]
        seen[provider, prompt] += 1
        listed = [
            given
            for given in objects_at(about, "providers")
            if (given.get("label") or given.get("id")) == (provider.label or provider.id)
        ]
        settings = {
            "label": provider.label or None,
            "prompt": prompt,
            "template": at(about, "results.prompts", place, "raw"),
            "config": at(listed, nth, "config"),
            "prompt_config": at(about, "results.prompts", place, "config"),
            "provider": provider.id,
            "copy": nth + 1,
        }
        model = provider.label if provider.label and _OWN_CODE.match(provider.id) else provider.id
        runs.append(Run(path, model, None, settings, columns[column], headline=grade))
    return runs


def _sample(result: _Result, where: str) -> Sample:
    response = result.response or _Response()
    output, is_replayed = response.output, bool(response.cached)
    # The cache's own speed says nothing. Newer versions keep the first call's time.
    milliseconds = response.latency_ms if is_replayed else result.latency_ms
    return Sample(
        where=where,
        id="",
        question=digest([result.vars, at(result.test_case, "assert")])[:16],
        target=None,
        text="\n".join(message.text for message in chat_in(result.prompt.raw)),
        grades=_grades(result),
        answer=output if isinstance(output, str | None) else json.dumps(output),
        tokens=_tokens(response.token_usage or {}, is_replayed),
        calls=None if output is None else at(response.token_usage, "numRequests") or 1,
        cost=result.cost,
        seconds=None if milliseconds is None else milliseconds / 1000,
        is_replayed=is_replayed,
    )


def _grades(result: _Result) -> dict[str, float | str]:
    grading = result.grading_result
    parts = [grading, *objects_at(grading, "componentResults")]
    if (
        result.failure_reason == _ERROR
        or (result.error and not (grading or result.failure_reason))
        or at(grading, "reason") == "No assertions"  # promptfoo counts this as a pass.
        or (not result.success and any(at(part, "metadata", "graderError") for part in parts))
    ):
        return {}
    own = {"pass": result.success, "score": result.score}
    scores = own | (result.named_scores or {}) | own
    return {name: float(score) for name, score in scores.items() if score is not None}


def _tokens(usage: Json, is_replayed: bool) -> Tokens | None:
    """`cached` counts the provider's cache, unless the whole reply came from promptfoo's own."""
    details = usage.get("completionDetails")
    spelled = {
        "prompt_tokens": usage.get("prompt") or None,
        "completion_tokens": usage.get("completion"),
        "total_tokens": usage.get("total"),
        "cached_tokens": None if is_replayed else usage.get("cached"),
        "cache_read_input_tokens": at(details, "cacheReadInputTokens"),
        "cache_write_tokens": at(details, "cacheCreationInputTokens"),
    }
    return tokens_in(spelled)
