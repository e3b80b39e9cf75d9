"""The outcome table as arrays: a row per task, a column per arm of a model, and per replicate."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.config.registry import Price
from routeaudit.policy import Step
from routeaudit.policy.signals import ANSWER
from routeaudit.results.routing import CostBasis
from routeaudit.tables.outcomes import DEFAULT_ARM


@dataclass(frozen=True)
class Matrix:
    """The first columns are the models' default arms, cheapest first. NaN is not measured."""

    models: list[str]
    arms: list[tuple[int, str]]
    """Each column's model and arm."""
    climbs: list[list[int]]
    """For each model, the columns of its arms above the default, least effort first."""
    replicates: dict[int, list[int]]
    """For a column with reruns, the last columns that hold them in order. It holds their mean."""
    retried: list[int]
    """Those that were rerun according to how they did. Only the first run stands for these."""
    signal_names: list[str]
    prices: list[Price | None]
    cost_basis: CostBasis
    has_scores: bool
    """Whether quality runs from 0 to 1, and isn't just a pass or a fail."""
    result: Floats
    """Every quality, including those that `passed` leaves out for lack of a cost."""
    passed: Floats
    cost: Floats
    doubt: Floats
    """Where a bill is in doubt: how much more, or less, the cell may have cost."""
    censored: Bools
    verified: Floats
    probability: Floats
    input_tokens: Floats
    output_tokens: Floats
    calls: Floats
    seconds: Floats
    check_cost: Floats
    signals: Floats
    """As (task, column, signal). Empty where the attempts have none."""
    paid_signals: tuple[str, ...]
    """Those that come from the check, and so cost `check_cost`."""

    def __len__(self) -> int:
        return len(self.passed)

    @property
    def has_costs(self) -> bool:
        return self.cost_basis != "none"

    @property
    def in_dollars(self) -> bool:
        return self.cost_basis in ("billed", "estimated")

    @property
    def measured(self) -> Bools:
        return ~np.isnan(self.passed)

    @cached_property
    def graded(self) -> Floats:
        """`passed`, and the results that lack only a cost."""
        return np.where(self.measured, self.passed, self.result)

    @property
    def model_of(self) -> Ints:
        return np.array([model for model, _ in self.arms])

    @cached_property
    def has_checks(self) -> bool:
        """Whether the user's own check is on record for any cell."""
        return not np.isnan(self.verified).all()

    @cached_property
    def has_answers(self) -> bool:
        return not np.isnan(self.signals[..., ANSWER : ANSWER + 1]).all()

    @property
    def attempts(self) -> Bools:
        """The cells that are one real attempt each."""
        return self.measured & ~np.isin(np.arange(len(self.arms)), [*self.replicates])

    @property
    def first_tries(self) -> "Matrix":
        """As if nothing had been rerun."""
        arms = len(self.arms) - sum(map(len, self.replicates.values()))
        columns = [self.replicates.get(column, [column])[0] for column in range(arms)]
        taken = self._taken((slice(None), columns)) if self.replicates else self
        return replace(taken, arms=self.arms[:arms], replicates={}, retried=[])

    def step(self, column: int) -> Step:
        model, arm = self.arms[column]
        return Step(model=self.models[model], arm=None if arm == DEFAULT_ARM else arm)

    def column(self, step: Step) -> int | None:
        if step.model not in self.models:
            return None
        model = self.models.index(step.model)
        cell = model, step.arm or self.arms[model][1]
        return self.arms.index(cell) if cell in self.arms else None

    def rows(self, tasks: Bools | Ints) -> "Matrix":
        return self._taken(tasks)

    def _taken(self, index: Any) -> "Matrix":
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        taken: dict[str, Any] = {k: v[index] for k, v in values if isinstance(v, np.ndarray)}
        return replace(self, **taken)
