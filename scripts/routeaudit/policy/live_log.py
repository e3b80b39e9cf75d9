"""The log of a running policy: a JSON line for each attempt or grade, with no prompt or reply."""

import json
import logging
import math
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from routeaudit.errors import InputError
from routeaudit.files import Json
from routeaudit.policy.episode import Episode
from routeaudit.policy.tasks import fingerprint, id_of
from routeaudit.results.backtested import Backtested

FORMAT = 1
# Every line starts so, which tells the file's kind, and where a line starts after a torn one.
OPENING = '{"routeaudit": '
_PLAIN_ID = re.compile(r"[!-~]{1,100}")
Log = str | os.PathLike[str]
Route = Literal["policy", "holdout", "both"]
"""`both` is for a task that the policy gives to the frontier alone, as the holdout would."""


@dataclass(frozen=True)
class Assignment:
    task: str
    group: str | None
    route: Route
    probability: float
    """The chance that the task had of this route."""


@dataclass(frozen=True)
class Identity:
    policy: str
    """A digest of its rule."""
    strategy: str | None
    frontier: str | None
    simulated: bool | None
    backtest: Backtested | None


def log_episode(log: Log, episode: Episode, assignment: Assignment, identity: Identity) -> None:
    try:
        _append(log, _rows(episode, assignment, identity))
    except Exception as error:  # The answer is paid for, and matters more than its record.
        logging.getLogger("routeaudit").warning("A task isn't in the log %s: %r", log, error)


def record_grade(log: Log, task: object, passed: bool | float) -> None:
    """Whether the answer that was kept turned out right, or its score from 0 to 1."""
    if isinstance(passed, str) or passed is None or not 0 <= passed <= 1:
        raise InputError(f"task '{task}'", f"its grade is {passed!r}", "Give a bool, or 0 to 1.")
    name = id_of(task)
    name = name if _PLAIN_ID.fullmatch(name) else fingerprint(name)  # It may be the prompt.
    _append(log, iter([{"time": _stamp(time.time()), "task": name, "grade": float(passed)}]))


def _stamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="microseconds")


def _rows(episode: Episode, assignment: Assignment, identity: Identity) -> Iterator[Json]:
    about = vars(identity) | {"backtest": identity.backtest and identity.backtest.model_dump()}
    made = zip(episode.steps, episode.attempts, episode.times, strict=True)
    for place, (step, attempt, (start, end)) in enumerate(made):
        verified = attempt.verified
        yield {
            "time": _stamp(start),
            **vars(assignment),
            "attempt": place,
            "model": step.model,
            "arm": step.arm,
            "kept": place == episode.kept,
            "cost": _number(attempt.cost),
            "output_tokens": _number(attempt.output_tokens),
            "seconds": round(end - start, 4),
            "verified": None if verified is None or callable(verified) else bool(verified),
            # Its message may quote the prompt.
            "error": attempt.error and type(attempt.error).__name__,
        } | ({} if place else about)


def _number(value: float | None) -> float | None:
    return None if value is None or not math.isfinite(float(value)) else float(value)


def _append(log: Log, rows: Iterator[Json]) -> None:
    """In one write to the file's end, which the system keeps apart from any other writer's."""
    lines = "".join(json.dumps({"routeaudit": FORMAT} | row) + "\n" for row in rows).encode()
    with Path(log).open("ab", buffering=0) as file:
        if file.write(lines) < len(lines):
            raise OSError("the disk is full")
