"""What a matrix can support: which models are scored, on which tasks, against which frontier."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.errors import InputError, suggest
from routeaudit.results.routing import FrontierBy
from routeaudit.routing.capability import copeland, weakest_first
from routeaudit.routing.costs import CostLimits
from routeaudit.routing.fixed import Lineup
from routeaudit.routing.matrix import Matrix
from routeaudit.stats.audit import covers, pseudo_outcomes
from routeaudit.stats.noninferiority import Differences, effective_size
from routeaudit.stats.paired import MIN_TASKS, TRUSTED_COVERAGE

THIN_COVERAGE = 0.8
MIN_SHARED = 0.5
MIN_AUDIT = 10
CLEARLY = 0.005


@dataclass(frozen=True)
class Pool:
    measured: Matrix
    matrix: Matrix
    """What strategies are played on. An audited model has a doubly robust value in every cell."""
    scored: list[int]
    """The models that aren't too thinly measured, cheapest first."""
    shared: Bools
    """The one task set: where every scored model has a value."""
    audited: Bools
    trusted: Bools
    copeland: Ints
    frontier: int
    frontier_by: FrontierBy

    @property
    def coverage(self) -> Floats:
        return np.asarray(self.measured.measured.mean(axis=0)[: len(self.matrix.models)])

    @cached_property
    def on_shared(self) -> Matrix:
        return self.matrix if self.shared.all() else self.matrix.rows(self.shared)

    @property
    def effective_tasks(self) -> float:
        """What the smallest audit is worth."""
        chances = self.measured.probability.T[np.flatnonzero(self.audited)]
        return min(map(effective_size, chances), default=np.inf)

    @property
    def cappable(self) -> Bools:
        """The models with a bill for every attempt, on which a spend cap can be replayed."""
        return ~self.audited & self.matrix.in_dollars

    @property
    def below_frontier(self) -> list[int]:
        return [model for model in self.scored if model < self.frontier]

    @cached_property
    def cost_limits(self) -> CostLimits | None:
        matrix, sampled = self.matrix, np.flatnonzero(self.audited)
        doubt = matrix.doubt.copy()
        doubt[:, sampled] /= matrix.probability[:, sampled]
        return CostLimits.of(matrix.cost, doubt, matrix.cost_basis)

    @property
    def left_out(self) -> list[str]:
        return [name for model, name in enumerate(self.matrix.models) if model not in self.scored]

    @cached_property
    def lineup(self) -> Lineup:
        """An arm that only some tasks have is left out: a deployment would try it on all."""
        matrix, everywhere = self.matrix, np.asarray(self.on_shared.measured.all(axis=0))
        return Lineup(
            models=[matrix.step(model) for model in self.scored],
            frontier=matrix.step(self.frontier),
            below_frontier=[matrix.step(model) for model in self.below_frontier],
            higher_arms={
                name: [matrix.step(column) for column in columns if everywhere[column]]
                for name, columns in zip(matrix.models, matrix.climbs, strict=True)
            },
        )


def form_pool(matrix: Matrix, control_model: str | None, seed: int, earlier: str | None) -> Pool:
    """`earlier` is the frontier that the study's saved policies were tested against."""
    count = len(matrix.models)
    known = matrix.measured[:, :count]
    audited = np.array([_is_audited(matrix, model) for model in range(count)])
    usable = known | audited
    coverage = usable.mean(axis=0)
    trusted = coverage >= TRUSTED_COVERAGE
    scores = copeland(matrix, trusted, audited)

    scored = [model for model in range(count) if coverage[model] >= THIN_COVERAGE]
    scored = scored or [int(coverage.argmax())]
    frontier_by: FrontierBy
    if control_model is None:
        frontier, by_rank = _frontier(matrix, scored, trusted, scores)
        frontier_by = "rank" if by_rank else "price"
        if earlier in matrix.models and matrix.models.index(earlier) in scored:
            # A policy that matches it edges past it half the time, and must not become the bar.
            frontier, frontier_by = matrix.models.index(earlier), "policy"
        if (
            frontier_by != "price"
            and (better := _clearly_better(matrix, frontier, scored)) is not None
        ):
            frontier, frontier_by = better, "results"
    elif control_model in matrix.models:
        frontier, frontier_by = matrix.models.index(control_model), "setting"
    else:
        problem = f"'{control_model}' has no outcomes in this study"
        raise InputError("routing.control_model", problem, suggest(control_model, matrix.models))
    while len(scored) > 1 and usable[:, scored].all(axis=1).mean() < MIN_SHARED:
        scored.remove(min(scored, key=lambda model: (model == frontier, coverage[model])))

    shared = usable[:, scored].all(axis=1)
    working = _with_pseudo_outcomes(matrix, audited, [m for m in scored if not audited[m]], seed)
    return Pool(matrix, working, scored, shared, audited, trusted, scores, frontier, frontier_by)


def _is_audited(matrix: Matrix, model: int) -> bool:
    known, probability = matrix.measured[:, model], matrix.probability[:, model]
    on_record = known.any() and not np.isnan(probability[known]).any()
    large = (probability[known] < 1).sum() >= MIN_AUDIT
    return bool(on_record and large and not known.all() and covers(probability))


def _frontier(matrix: Matrix, scored: list[int], trusted: Bools, scores: Ints) -> tuple[int, bool]:
    """The top of the rank, unless a pricier model's place in it can't be known."""
    contenders = [
        model
        for model in range(len(matrix.models))
        if model in scored or _was_held_back(matrix, model, scored)
    ]
    ranked = [model for model in weakest_first(scores) if trusted[model] and model in contenders]
    if ranked and all(trusted[model] for model in contenders if model > ranked[-1]):
        return ranked[-1], True
    return contenders[-1], False


def _clearly_better(matrix: Matrix, frontier: int, scored: list[int]) -> int | None:
    """The rank overlooks stopped runs and thin models. Matching a worse model proves nothing."""
    leads = {}
    for model in range(len(matrix.models)):
        lead = matrix.result[:, model] - matrix.result[:, frontier]
        both = ~np.isnan(lead)
        fair = both.all() or not _was_held_back(matrix, model, [m for m in scored if m != model])
        if fair and both.sum() >= MIN_TASKS:
            pairs = Differences.of(lead[both])
            if pairs.p_above(0) <= CLEARLY:
                leads[model] = pairs.mean
    return max(leads, key=leads.__getitem__, default=None)


def _was_held_back(matrix: Matrix, model: int, scored: list[int]) -> bool:
    """Whether a thin model was saved for an audit or for hard tasks, as a frontier would be."""
    ran = matrix.measured[:, model]
    if len(scored) < 2 or not ran.any() or (matrix.probability[:, model] < 1).any():
        return bool(ran.any())
    ease = np.nan_to_num(matrix.passed[:, scored]).mean(axis=1)
    for trait in (ease, ease * (1 - ease)):
        if trait.std() and ran.std() and abs(np.corrcoef(ran, trait)[0, 1]) * np.sqrt(len(ran)) > 3:
            return True
    return False


def _with_pseudo_outcomes(matrix: Matrix, audited: Bools, others: list[int], seed: int) -> Matrix:
    if not audited.any():
        return matrix
    passes, costs = np.nan_to_num(matrix.passed[:, others]), np.nan_to_num(matrix.cost[:, others])
    covariates = np.hstack([passes, np.sqrt(costs)])
    passed, cost = matrix.passed.copy(), matrix.cost.copy()
    for model in np.flatnonzero(audited):
        for values in (passed, cost):
            probability = matrix.probability[:, model]
            values[:, model] = pseudo_outcomes(values[:, model], probability, covariates, seed)
    return replace(matrix, passed=passed, cost=cost)
