"""A routing study's tables, ready to fit and to score on, and the part that a learner may see."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from routeaudit.arrays import Floats, Ints
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.errors import InputError
from routeaudit.policy import Policy, load_policy
from routeaudit.policy.tasks import Tasks
from routeaudit.results.outcomes import OutcomeSummary
from routeaudit.results.routing import SAVED, CostBasis, VerifierSource
from routeaudit.routing.check import Check
from routeaudit.routing.costs import costed
from routeaudit.routing.features import Features
from routeaudit.routing.matrix import Matrix
from routeaudit.routing.matrix_builder import build_matrix
from routeaudit.routing.pool import Pool, form_pool
from routeaudit.routing.signals import with_signals
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.folds import group_folds
from routeaudit.stats.margin import Margin
from routeaudit.tables.columns import schema
from routeaudit.tables.tasks import TASKS

T = TypeVar("T")
COARSE_FOLDS = 5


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
    on_tasks: Callable[[list[str], Routing], "Evidence"]
    """The same tables again, for only these tasks and under these settings."""
    _trainings: dict[frozenset[int], "Training"] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        cells: pl.DataFrame,
        summary: OutcomeSummary,
        registry: Registry,
        settings: Routing,
        seed: int,
        tasks: pl.DataFrame | None = None,
        vectors: Floats | csr_array | None = None,
    ) -> "Evidence":
        """`vectors` are those of the tasks' text, in the order of their ids, if already known."""
        given = cells, summary

        def on_tasks(kept: list[str], others: Routing) -> "Evidence":
            known = None if vectors is None else vectors[np.isin(ids, kept)]
            some = given[0].filter(pl.col("task").is_in(kept))
            return cls.of(some, given[1], registry, others, seed, tasks, known)

        if settings.cost == "estimated" and not cells["estimated_cost"].is_not_null().any():
            remedy = "Add token counts and registry prices, or an estimated_cost column."
            raise InputError("routing.cost", "there are no estimated costs", remedy)
        cells, basis = costed(cells, registry, settings.cost)
        default = pl.col("arm") == pl.col("model").replace(summary.default_arms)
        if cells.filter(default).drop_nulls("cost").is_empty():
            remedy = "Check each default_arm in the registry."
            raise InputError("outcomes", "no cell is on a default arm and has a cost", remedy)
        # With no `verified` for it to be the cost of, it is that of the check's score.
        scored = cells["check_cost"].count() and not cells[settings.check or "verified"].count()
        paid = [s for s in settings.signals if s == "verified" or (scored and s != "confidence")]
        cells, ignored = with_signals(_with_check(cells, settings, basis), settings.signals)
        summary = replace(summary, warnings=[*summary.warnings, *ignored])
        matrix, ids = build_matrix(cells, basis, summary.default_arms, registry, settings.signals)
        matrix = replace(matrix, paid_signals=tuple(paid))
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
        features = Features.of(ids, tasks, cells, embeddings, seed)
        return cls(cells, summary, pool, features, settings, seed, saved, on_tasks)

    @cached_property
    def bootstrap_of_all(self) -> Bootstrap:
        resampling = self.settings.resamples, self.seed, self.pool.effective_tasks
        return Bootstrap(len(self.pool.matrix), *resampling, self.features.groups)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """Over the one task set."""
        if (shared := self.pool.shared).all():
            return self.bootstrap_of_all
        resampling = self.settings.resamples, self.seed, self.pool.effective_tasks
        return Bootstrap(int(shared.sum()), *resampling, self.features.groups.rows(shared))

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
        matrix, stated = self.pool.matrix, self.settings.verifier
        if matrix.has_checks:
            return "grader" if self.settings.check == "no_regression" else "measured"
        return "set" if stated and stated.has_rates and not matrix.has_scores else "unknown"

    @cached_property
    def check(self) -> Check:
        return Check.of(self.pool.matrix, self.settings.verifier)

    @cached_property
    def whole(self) -> "Training":
        return self.without(frozenset())

    @cached_property
    def coarse_folds(self) -> Ints:
        """Each task's fold, for the strategies that cross-validate again inside each."""
        return group_folds(self.features.groups, self.seed, COARSE_FOLDS)[0]

    def without(self, folds: frozenset[int]) -> "Training":
        """One fit without two folds serves as an inner fit for both of them."""
        if folds not in self._trainings:
            rows = np.flatnonzero(~np.isin(self.coarse_folds, [*folds]))
            self._trainings[folds] = Training(self, rows, folds)
        return self._trainings[folds]

    @cached_property
    def folds(self) -> list["Fold"]:
        folds = self.features.folds
        held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        return [Fold(Training(self, np.delete(self.whole.rows, rows)), rows) for rows in held_out]


@dataclass(frozen=True, eq=False)
class Training:
    """The tasks that a learner may learn from. It takes outcomes only from `matrix`."""

    evidence: Evidence
    rows: Ints
    _left_out: frozenset[int] = frozenset()
    _fitted: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def matrix(self) -> Matrix:
        return self.evidence.pool.matrix.rows(self.rows)

    @property
    def tasks(self) -> Tasks:
        return self.evidence.features.tasks.rows(self.rows)

    @cached_property
    def inner(self) -> list["Fold"]:
        """Each coarse fold of these tasks, with the rest of them to learn from."""
        folds = self.evidence.coarse_folds
        return [
            Fold(self.evidence.without(self._left_out | {fold}), np.flatnonzero(folds == fold))
            for fold in np.unique(folds[self.rows]).tolist()
        ]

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

    @cached_property
    def tasks(self) -> Tasks:
        return self.training.evidence.features.tasks.rows(self.rows)

    def sample(self, tasks: int) -> Training:
        """Some of the held-out tasks, on which every scored model has a result."""
        return Training(self.training.evidence, self.rows).complete().at_most(tasks)


Learner = Callable[[Training], Policy]
"""Fits a policy that can route a task it has never seen, or raises `Unavailable`."""


def _with_check(cells: pl.DataFrame, settings: Routing, basis: CostBasis) -> pl.DataFrame:
    """With the chosen check as `verified`, and a `check_cost` for every attempt."""
    if settings.check and not cells[settings.check].count():
        remedy = "It comes from mini-swe-agent's folders, the ledger, or a column of that name."
        raise InputError("routing.check", f"no attempt has '{settings.check}' on record", remedy)
    recorded, stated = pl.col("check_cost"), settings.verifier and settings.verifier.cost
    cost = pl.coalesce(recorded, pl.lit(stated, pl.Float64), recorded.mean(), 0)
    return cells.with_columns(
        verified=settings.check or "verified", check_cost=cost * (basis in ("billed", "estimated"))
    )


def still_to_come(cells: pl.DataFrame, registry: Registry, settings: Routing) -> str | None:
    """What a study that is still being collected lacks, before anything can be scored."""
    if cells.is_empty():
        return "there are no outcomes yet"
    control = settings.control_model
    if control in registry.models and control not in cells["model"]:
        return f"{control}, the model to beat, has no outcomes yet"
    return None
