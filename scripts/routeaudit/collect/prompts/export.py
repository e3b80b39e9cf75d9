"""The ledger's replies, graded and checked, as the table that routing reads."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import fmean

import polars as pl

from routeaudit.collect import remarks
from routeaudit.collect.design import Design
from routeaudit.collect.marks import check_columns, on_checks, outcome_schema
from routeaudit.collect.prompts.progress import PromptProgress, StoredReply
from routeaudit.files import Json
from routeaudit.words import count, dollars

_COPIED = "cost estimated_cost input_tokens output_tokens cached_tokens seconds simulated".split()
_LIMITS = {"length": "limit", "context_limit": "context_limit"}


def outcomes_of(progress: PromptProgress) -> tuple[pl.DataFrame, list[str]]:
    """The table, and what its reader must know."""
    design, check = Design.of(progress), progress.experiment.settings.check
    rows = (
        design.applied(
            {
                "task": state.task,
                **cell._asdict(),
                **_row(reply),
                **check_columns(check, reply.check),
            },
            cell,
        )
        for state in progress.states
        for cell, reply in state.bought.items()
    )
    table = pl.DataFrame(rows, outcome_schema(check))
    return table, [*_remarks(progress), *design.remarks()]


def _row(reply: StoredReply) -> Json:
    body, score = reply.body, reply.grade.score
    # A reply that was cut off, and isn't right, has met a limit.
    limit = None if score or reply.grade.is_due else _LIMITS.get(body.finish_reason or "")
    return {name: getattr(body, name) for name in _COPIED} | {
        "score": 0.0 if limit else score,
        "stop_reason": limit,
        "calls": reply.calls,
        "answer": body.text,
        "confidence": math.exp(fmean(body.logprobs)) if body.logprobs else None,
        "file": str(reply.path),
    }


def _remarks(progress: PromptProgress) -> Iterator[str]:
    replies = [reply for state in progress.states for reply in state.bought.values()]
    yield from remarks.on_progress(progress)
    faults = progress.journal.faults
    if broken := [faults[state.task].reason for state in progress.due if state.task in faults]:
        yield (
            f"A call failed on {count(len(broken), 'prompt')} ({broken[-1]}). That is no model's "
            "failure, and the next live run tries again."
        )
    graded = (r.grade for r in replies if r.grade.is_due or r.body.finish_reason not in _LIMITS)
    if unjudged := Counter(grade.why_not for grade in graded if grade.score is None):
        yield (
            f"The grader couldn't judge {count(unjudged.total(), 'reply', 'replies')}, which count "
            f"as missing. Most often, {unjudged.most_common(1)[0][0]}."
        )
    if cut := sum(reply.body.finish_reason == "length" for reply in replies):
        yield f"{count(cut, 'reply', 'replies')} met max_tokens, and may have been cut short."
    yield from on_checks([reply.check for reply in replies])
    if grading := math.fsum(reply.grade.cost for reply in replies):
        yield f"The grades are a model's. They cost {dollars(grading)}, in no strategy's bill."
    unbilled = (r.body.model for r in replies if r.cost and not r.body.billed_cost)
    yield from remarks.on_costs(progress, unbilled)
