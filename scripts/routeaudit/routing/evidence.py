"""A routing study's tables, ready to fit and to score on, and the part that a learner may see."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from routeaudit.arrays import Floats, Ints
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.errors import InputError
from routeaudit.policy import Policy, load_policy
from routeaudit.policy.tasks import Tasks
from routeaudit.results.outcomes import OutcomeSummary
from routeaudit.results.routing import SAVED, VerifierSource
from routeaudit.routing.costs import costed
from routeaudit.routing.features import Features
from routeaudit.routing.matrix import Matrix, build_matrix
from routeaudit.routing.pool import Pool, form_pool
from routeaudit.stats.margin import Margin
from routeaudit.tables.columns import schema
from routeaudit.tables.tasks import TASKS

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Evidence:
    cells: pl.DataFrame
    """The outcome table, with `cost` on the basis that the study uses."""
    summary: OutcomeSummary
    pool: Pool
    features: Features
    settings: Routing
    seed: int
    saved: dict[str, Policy]
    """The policies that the settings name, by strategy."""

    @classmethod
    def of(
        cls,
        cells: pl.DataFrame,
        summary: OutcomeSummary,
        registry: Registry,
        settings: Routing,
        seed: int,
        tasks: pl.DataFrame | None = None,
        vectors: Floats | None = None,
    ) -> "Evidence":
        """`vectors` are those of the tasks' text, in the order of their ids, if already known."""
        if settings.cost == "estimated" and not cells["estimated_cost"].is_not_null().any():
            remedy = "Add token counts and registry prices, or an estimated_cost column."
            raise InputError("routing.cost", "there are no estimated costs", remedy)
        cells, basis = costed(cells, registry, settings.cost)
        default = pl.col("arm") == pl.col("model").replace(summary.default_arms)
        if cells.filter(default, replicate=0).drop_nulls("cost").is_empty():
            remedy = "Number replicates from 0, and check each default_arm in the registry."
            raise InputError("outcomes", "no cell is on a default arm and replicate 0", remedy)
        matrix, ids = build_matrix(cells, basis, summary.default_arms, registry)
        if settings.max_p95_seconds and np.isnan(matrix.seconds).all():
            remedy = "Add a `seconds` column, or remove the setting."
            raise InputError("routing.max_p95_seconds", "no attempt has a time", remedy)
        saved = {SAVED + path.stem: load_policy(path) for path in settings.policies}
        earlier = {policy.frontier for policy in saved.values()} - {None}
        pool = form_pool(
            matrix, settings.control_model, seed, earlier.pop() if len(earlier) == 1 else None
        )
        tasks = pl.DataFrame(schema=schema(TASKS)) if tasks is None else tasks
        embeddings = {} if vectors is None else {settings.embedder: vectors}
        features = Features.of(ids, tasks, _groups_in(cells), embeddings, seed)
        return cls(cells, summary, pool, features, settings, seed, saved)

    @property
    def margin(self) -> Margin:
        return Margin.of(self.settings.margin, self.settings.alpha)

    @cached_property
    def tightest_margin(self) -> float:
        """At the frontier's quality."""
        quality = self.pool.matrix.passed[:, self.pool.frontier]
        known = quality[~np.isnan(quality)]
        return self.margin.at(float(known.mean().clip(0, 1)) if len(known) else 0.5)

    @property
    def verifier(self) -> VerifierSource:
        if self.pool.matrix.has_checks:
            return "measured"
        return "set" if self.settings.verifier and not self.pool.matrix.has_scores else "unknown"

    @cached_property
    def whole(self) -> "Training":
        return Training(self, np.arange(len(self.pool.matrix)))

    @cached_property
    def folds(self) -> list["Fold"]:
        folds = self.features.folds
        held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        return [
            Fold(Training(self, np.delete(self.whole.rows, rows)), rows, self.features.tasks)
            for rows in held_out
        ]


@dataclass(frozen=True, eq=False)
class Training:
    """The tasks that a learner may learn from. It takes outcomes only from `matrix`."""

    evidence: Evidence
    rows: Ints
    _fitted: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def matrix(self) -> Matrix:
        return self.evidence.pool.matrix.rows(self.rows)

    @property
    def tasks(self) -> Tasks:
        return self.evidence.features.tasks.rows(self.rows)

    def complete(self) -> "Training":
        """Those on which every scored model has a result."""
        return Training(self.evidence, self.rows[self.evidence.pool.shared[self.rows]])

    def at_most(self, tasks: int) -> "Training":
        """An evenly spaced sample."""
        if len(self.rows) <= tasks:
            return self
        return Training(self.evidence, self.rows[np.arange(tasks) * len(self.rows) // tasks])

    def once(self, fit: Callable[..., T], *settings: Hashable) -> T:
        """`fit(self, *settings)`, for a part that several strategies share."""
        if (key := (fit, settings)) not in self._fitted:
            self._fitted[key] = fit(self, *settings)
        return self._fitted[key]  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Fold:
    training: Training
    rows: Ints
    """The tasks that are held out."""
    _all_tasks: Tasks

    @cached_property
    def tasks(self) -> Tasks:
        return self._all_tasks.rows(self.rows)


Learner = Callable[[Training], Policy]
"""Fits a policy that can route a task it has never seen, or raises `Unavailable`."""


def _groups_in(cells: pl.DataFrame) -> pl.DataFrame:
    """A column of the outcomes names the tasks' groups only if no task has two values in it."""
    groups = cells.select("task", "group").drop_nulls().unique()
    return groups if groups["task"].is_unique().all() else groups.clear()


def still_to_come(cells: pl.DataFrame, registry: Registry, settings: Routing) -> str | None:
    """What a study that is still being collected lacks, before anything can be scored."""
    if cells.is_empty():
        return "there are no outcomes yet"
    control = settings.control_model
    if control in registry.models and control not in cells["model"]:
        return f"{control}, the model to beat, has no outcomes yet"
    return None
