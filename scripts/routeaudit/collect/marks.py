"""A grader's or a check's mark of one attempt, by a judge or by the user's function."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from routeaudit.collect import user_code
from routeaudit.collect.experiment import Experiment
from routeaudit.collect.judging import Question
from routeaudit.config.grading import Check, Scorer
from routeaudit.files import Json
from routeaudit.ledger.store import Record
from routeaudit.tables.columns import schema
from routeaudit.tables.outcomes import SCHEMA, signal_column, signal_columns
from routeaudit.words import count

CHECK_PARAMETERS = ("prompt", "reply")
GRADER_PARAMETERS = (*CHECK_PARAMETERS, "reference")


@dataclass(frozen=True)
class Mark:
    score: float | None
    """None where it couldn't be judged, or isn't yet."""
    cost: float = 0
    why_not: str = ""
    record: Record | None = None
    is_due: bool = False
    """Whether a live run has yet to get it."""


def question_for(
    experiment: Experiment, scorer: Scorer | None, task: str, attempt: str, *reference: str | None
) -> Question | None:
    if not (scorer and scorer.judge and scorer.rubric):
        return None
    return Question(experiment.offer(scorer.judge), scorer.rubric, task, attempt, *reference)


def mark(
    experiment: Experiment, scorer: Scorer, task: str, attempt: str, *reference: str | None
) -> Mark:
    """A grader is given the reference, and a check is not."""
    if question := question_for(experiment, scorer, task, attempt, *reference):
        return recorded(question.find(experiment.ledger), "the judge gave no score")
    assert scorer.python
    arguments = dict(zip(GRADER_PARAMETERS, (task, attempt, *reference), strict=False))
    try:
        return Mark(user_code.score(scorer.python, **arguments), why_not="the function gave None")
    except user_code.Unscored as error:
        return Mark(None, why_not=str(error))


def recorded(record: Record | None, why_not: str) -> Mark:
    if not record:
        return Mark(None, why_not="it awaits a live run", is_due=True)
    return Mark(record.body["score"], record.body.get("cost", 0), why_not, record)


def check_columns(check: Check | None, found: Mark | None) -> Json:
    """Of the outcome table."""
    if not (check and found) or found.is_due:
        return {}
    columns: Json = {"check_cost": check.cost + found.cost}
    if check.signal and check.signal != "verified":
        return columns | {signal_column(check.signal): found.score}
    # In production, a check that gives no answer accepts nothing.
    lowest = 0.5 if check.pass_at is None else check.pass_at
    return columns | {"verified": found.score is not None and found.score >= lowest}


def load_functions(experiment: Experiment) -> None:
    """So that a fault in one is found before anything is bought."""
    grader, check = experiment.settings.grader, experiment.settings.check
    if grader.python:
        user_code.load(grader.python, *GRADER_PARAMETERS)
    if check and check.python:
        user_code.load(check.python, *CHECK_PARAMETERS)


def outcome_schema(check: Check | None) -> Json:
    return SCHEMA | schema(signal_columns([check.signal] if check and check.signal else []))


def on_checks(marks: Iterable[Mark | None]) -> Iterator[str]:
    if blank := Counter(m.why_not for m in marks if m and m.score is None and not m.is_due):
        yield (
            f"Your check gave no result on {count(blank.total(), 'attempt')}, and so accepts "
            f"none of those. Most often, {blank.most_common(1)[0][0]}."
        )
