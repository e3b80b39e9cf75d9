"""What a deployment tells a policy of one attempt, and what it gets back for the task."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from routeaudit.errors import InputError
from routeaudit.policy.step import Step


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """Give only what you have."""

    answer: Any = None
    cost: float | None = None
    """In USD."""
    output_tokens: int | None = None
    confidence: float | None = None
    verified: bool | Callable[[], Any] | None = None
    """Whether your check accepted it. A function is called only where the policy needs to know."""
    signals: dict[str, float | None] = field(default_factory=dict)
    """Any others that the policy needs, by their names in `routing.signals`."""
    error: BaseException | None = None
    """Why it gave no answer. Raising does as well, but this can come with its `cost`."""

    def __post_init__(self) -> None:
        # NaN and "false" are truthy, and would stop a cascade on a failure.
        if not callable(self.verified) and self.verified not in (None, True, False):
            problem = f"verified is {self.verified!r}"
            raise InputError("Attempt", problem, "Give True or False, or None for no check.")
        if not isinstance(self.error, BaseException | None):
            raise InputError("Attempt", f"error is {self.error!r}", "Give an exception.")
        object.__setattr__(self, "cost", _dollars(self.cost))


def _dollars(cost: Any) -> float | None:
    """A gateway may give it as text or as a Decimal. A blank is unknown."""
    if cost is None or cost == "" or cost != cost:
        return None
    with suppress(TypeError, ValueError):
        if 0 <= (number := float(cost)) < math.inf:
            return number
    raise InputError("Attempt", f"cost is {cost!r}", "Give it in USD, or None if it is unknown.")


@dataclass(frozen=True)
class Result:
    steps: list[Step]
    """What was bought, in order."""
    attempts: list[Attempt]
    kept: int
    """Which of them to use."""

    @property
    def model(self) -> str:
        return self.steps[self.kept].model

    @property
    def answer(self) -> Any:
        return self.attempts[self.kept].answer

    @property
    def cost(self) -> float | None:
        """Of all the attempts. None where one answered and gave no cost."""
        if any(attempt.cost is None and not attempt.error for attempt in self.attempts):
            return None
        return sum(attempt.cost or 0 for attempt in self.attempts)
