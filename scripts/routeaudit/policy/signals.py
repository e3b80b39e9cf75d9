"""What a policy sees of an attempt that it has paid for: a row of numbers, with NaN for unknown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import log1p, nan
from typing import Any
from zlib import crc32

import numpy as np

from routeaudit.arrays import Floats, Ints
from routeaudit.policy.answers import normalised
from routeaudit.policy.attempt import Attempt

# A row's places. The signals that a study names follow the last.
ANSWER, ANSWER_LENGTH, IS_WHOLE_NUMBER, IS_DECIMAL, OUTPUT_TOKENS = range(5)
ANSWER_FORM = slice(ANSWER_LENGTH, OUTPUT_TOKENS)
NAMED = OUTPUT_TOKENS + 1
_WHOLE, _DECIMAL = re.compile(r"-?\d+"), re.compile(r"-?\d+\.\d+")


def of_answer(reply: Any) -> tuple[float, float, float, float]:
    """Its hash and its form. A blank's hash is NaN, which equals nothing, not even itself."""
    if (text := normalised(reply)) is None:
        return nan, 0, 0, 0
    whole, decimal = (bool(form.fullmatch(text)) for form in (_WHOLE, _DECIMAL))
    return crc32(text.encode(errors="replace")), log1p(len(text)), whole, decimal


def of_attempt(attempt: Attempt, names: Sequence[str]) -> Floats:
    named = vars(attempt) | attempt.signals
    numbers = [attempt.output_tokens, *(named.get(name) for name in names)]
    return np.array([*of_answer(attempt.answer), *numbers], float)


@dataclass(frozen=True)
class History:
    """The attempts bought so far, for some tasks that have each had as many."""

    rows: Ints
    """Which of the tasks these are."""
    steps: Ints
    """As (task, attempt): places in the rule's steps."""
    signals: Floats
    """As (task, attempt, signal)."""

    @classmethod
    def empty(cls, tasks: int, named_signals: int) -> "History":
        signals = np.empty((tasks, 0, NAMED + named_signals))
        return cls(np.arange(tasks), np.empty((tasks, 0), int), signals)

    def then(self, going_on: Ints, steps: Ints, signals: Floats) -> "History":
        """For the tasks at these places, with one more attempt each."""
        return History(
            self.rows[going_on],
            np.column_stack([self.steps[going_on], steps]),
            np.concatenate([self.signals[going_on], signals[:, None]], axis=1),
        )
