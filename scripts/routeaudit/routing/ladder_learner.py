"""`learned_ladder`: the cheapest mix of ladders that reaches an aim on the training tasks."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.verifier import PERFECT, Verifier
from routeaudit.policy import Policy
from routeaudit.routing.evidence import Training
from routeaudit.routing.features import Unavailable
from routeaudit.routing.ladder_search import Search
from routeaudit.routing.matrix import Matrix
from routeaudit.routing.player import acceptance
from routeaudit.routing.pool import Pool

MIN_TASKS = 20
# More tasks than this no longer change which ladder wins.
MAX_TRAINING_TASKS = 5000


def learn_ladder(training: Training, verifier: Verifier | None = None, offset: float = 0) -> Policy:
    """For the user's budget or target, else for the frontier's pass rate, plus any `offset`."""
    settings, matrix = training.evidence.settings, training.evidence.pool.matrix
    verifier = verifier or settings.verifier
    search = training.once(_search, verifier)
    if settings.budget_per_task and not offset:
        ladders = search.curve.mix_costing(settings.budget_per_task)
    else:
        ladders = search.reaching((settings.target_pass_rate or search.frontier_rate) + offset)
    by_rates = not (matrix.has_checks or matrix.has_scores)
    return Policy(ladders=ladders, verifier=(verifier or PERFECT) if by_rates else None)


def ladder_models(pool: Pool) -> list[int]:
    """Two sampled models can't be scored on one ladder, so only the frontier may be one."""
    return [m for m in pool.scored if m == pool.frontier or not pool.audited[m]]


def rung_acceptance(matrix: Matrix, pool: Pool, verifier: Verifier | None) -> Floats:
    """A ladder ends at a model that is only sampled, or that the user's check never saw."""
    accepted = acceptance(matrix, verifier)[:, : len(matrix.models)]
    return np.where(np.isnan(accepted).any(axis=0) | pool.audited, 1, accepted)


def _search(training: Training, verifier: Verifier | None) -> Search:
    pool, sample = training.evidence.pool, training.complete().at_most(MAX_TRAINING_TASKS)
    if pool.frontier not in (models := ladder_models(pool)):
        raise Unavailable("needs the frontier's pass rate as its target")
    if pool.shared.sum() < MIN_TASKS or not len(sample.rows):
        raise Unavailable(f"needs {MIN_TASKS} tasks to learn from")
    matrix = sample.matrix
    return Search(
        [matrix.step(model) for model in models],
        matrix.passed[:, models],
        matrix.cost[:, models],
        matrix.calls[:, models],
        rung_acceptance(matrix, pool, verifier)[:, models],
        pool.cappable[models] & training.evidence.settings.spend_caps,
        models.index(pool.frontier),
    )
