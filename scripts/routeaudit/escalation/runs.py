"""The graded runs of a study, laid end to end so that every detector works on whole arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.escalation import costs
from routeaudit.stats.folds import group_folds
from routeaudit.stats.groups import Groups
from routeaudit.tables.steps import DETECTOR, OF_RUN, RUN, runs_of
from routeaudit.tables.tasks import REPOSITORY_IN_ID

UNNAMED = "the agent"
# Lower than any score, for the steps that aren't scored.
UNSCORED = -1e30


@dataclass(frozen=True)
class Runs:
    table: pl.DataFrame
    """A row per run, with its `index` and `fold`."""
    steps: pl.DataFrame
    """A row of signals per step, in order, with its run's `index`."""
    grouped: bool
    """Whether the folds hold out whole groups, not only whole tasks."""

    @classmethod
    def of(cls, steps: pl.DataFrame, listed: dict[str, str], seed: int) -> "Runs":
        """The runs that have a grade. `listed` has the groups that the task table gives."""
        is_early = pl.col("step") < pl.col("step").max()
        has_score = (cs.starts_with(DETECTOR).is_not_null() & is_early).any()
        recorded = steps.group_by(RUN).agg(pl.col("has_text").any(), has_score)
        runs = runs_of(steps).drop_nulls("passed").join(recorded, RUN, maintain_order="left")
        task = pl.col("task")
        group = pl.coalesce(
            pl.col("group").min().over("task"),
            task.replace_strict(listed, default=None, return_dtype=pl.String),
            task.str.extract(REPOSITORY_IN_ID),
        )
        runs = runs.with_columns(pl.col("model").fill_null(UNNAMED), group=group)
        groups = runs.select("task", "group").unique(maintain_order=True)
        folds, grouped = group_folds(Groups.of(groups["group"]), seed)
        fold = task.replace_strict(groups["task"], folds, return_dtype=pl.Int64)
        runs = runs.with_columns(fold=fold).with_row_index("index")
        steps = steps.drop(OF_RUN).join(runs.select(*RUN, "index"), RUN).sort("index", "step")
        numbered = pl.int_range(1, pl.len() + 1).over("index")
        return cls(*costs.settled(runs, steps.drop(RUN).with_columns(step=numbered)), grouped)

    def __len__(self) -> int:
        return len(self.table)

    def where(self, kept: Bools) -> "Runs":
        if kept.all():
            return self
        return Runs(self.table.filter(kept), self.steps.filter(self.per_step(kept)), self.grouped)

    @cached_property
    def failed(self) -> Bools:
        return ~self.table["passed"].to_numpy()

    @cached_property
    def lengths(self) -> Ints:
        return self.table["steps"].to_numpy()

    @cached_property
    def starts(self) -> Ints:
        return np.asarray(self.lengths.cumsum() - self.lengths)

    @cached_property
    def step(self) -> Ints:
        return self.steps["step"].to_numpy()

    @cached_property
    def scored(self) -> Bools:
        """Every step but a run's last, where an alarm would save nothing."""
        return np.asarray(self.step < self.per_step(self.lengths))

    @cached_property
    def training_sets(self) -> list[Bools]:
        """For each fold, the runs outside it."""
        folds = self.table["fold"].to_numpy()
        return [folds != fold for fold in np.unique(folds)]

    @cached_property
    def costs(self) -> Floats:
        """NaN where unknown."""
        return self.table["cost"].to_numpy()

    @cached_property
    def step_costs(self) -> Floats:
        """For the accounts only, never for a score: steps with no cost share what is left."""
        even = (self.table["cost"] / self.table["steps"]).to_numpy()
        itemised = self.per_step(self.table["step_costs"].fill_null(0).to_numpy() > 0)
        left = self.table.select((pl.col("cost") - pl.col("step_costs")) / pl.col("blanks"))
        own = self.steps["cost"].to_numpy()
        own = np.where(np.isnan(own), self.per_step(left.to_series().to_numpy()), own)
        return np.where(itemised, own, self.per_step(even))

    @property
    def can_be_folded(self) -> bool:
        """Whether there are both grades to tell apart, and always some runs to learn from."""
        return all(self.tasks_by_grade) and len(self.training_sets) > 1

    @cached_property
    def tasks_by_grade(self) -> list[int]:
        """How many tasks have a failing run, and how many a passing one."""
        return [self.table.filter(passed=passed)["task"].n_unique() for passed in (False, True)]

    def codes(self, column: str) -> Ints:
        return (self.table[column].rank("dense").cast(pl.Int64) - 1).to_numpy()

    def per_step(self, of_runs: Bools | Ints | Floats) -> NDArray[Any]:
        """Each run's value on each of its steps."""
        return np.repeat(of_runs, self.lengths, axis=0)

    def total(self, of_steps: Bools | Floats) -> Floats:
        return np.add.reduceat(of_steps, self.starts, dtype=float)

    def highest(self, scores: Floats) -> Floats:
        """Each run's highest score, along the last axis."""
        return np.maximum.reduceat(np.where(self.scored, scores, UNSCORED), self.starts, axis=-1)
