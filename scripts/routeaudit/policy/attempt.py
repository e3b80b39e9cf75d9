"""What a deployment tells a policy of one attempt, and what it gets back for the task."""

from dataclasses import dataclass
from typing import Any

from routeaudit.policy.ladder import Step


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """Give only what you have."""

    answer: Any = None
    cost: float | None = None
    """In USD."""
    output_tokens: int | None = None
    confidence: float | None = None
    verified: bool | None = None
    """Whether your check accepted it."""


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
        """Of all the attempts. None where one has no cost."""
        costs = [attempt.cost for attempt in self.attempts if attempt.cost is not None]
        return sum(costs) if len(costs) == len(self.attempts) else None
