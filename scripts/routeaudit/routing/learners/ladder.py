"""`learned_ladder`: the cheapest mix of ladders that reaches an aim on the training tasks."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.verifier import Verifier
from routeaudit.policy import Policy
from routeaudit.routing.check import Check
from routeaudit.routing.evidence import Training
from routeaudit.routing.features import Unavailable
from routeaudit.routing.learners.ladder_search import Attempts, Search
from routeaudit.routing.pool import Pool
from routeaudit.routing.replicates import side_by_side

MIN_TASKS = 20
# More tasks than this no longer change which ladder wins.
MAX_TRAINING_TASKS = 5000
MOST_TRIES = 3


def learn_ladder(training: Training, verifier: Verifier | None = None, offset: float = 0) -> Policy:
    """For the user's budget or target, else for the frontier's pass rate, plus any `offset`."""
    settings, (search, rates) = training.evidence.settings, training.once(_search, verifier)
    if settings.budget_per_task and not offset:
        ladders = search.curve.mix_costing(settings.budget_per_task)
    else:
        ladders = search.reaching((settings.target_pass_rate or search.frontier_rate) + offset)
    return Policy(ladders=ladders, verifier=rates)


def ladder_models(pool: Pool) -> list[int]:
    """Two sampled models can't be scored on one ladder, so only the frontier may be one."""
    return [m for m in pool.scored if m == pool.frontier or not pool.audited[m]]


def rung_acceptance(check: Check, pool: Pool) -> Floats:
    """A ladder ends at a model that is only sampled, or whose scores the check never saw."""
    unchecked = (np.isnan(check.accepted) & check.matrix.attempts).any(axis=0)
    return np.where(unchecked | pool.audited[check.matrix.model_of], 1, check.accepted)


def _search(training: Training, verifier: Verifier | None) -> tuple[Search, Verifier | None]:
    """The search, and the rates of error that it took, where none are on record."""
    pool, settings = training.evidence.pool, training.evidence.settings
    replicates = {model: len(own) for model, own in pool.matrix.replicates.items()}
    sample = training.complete().at_most(MAX_TRAINING_TASKS // max(replicates.values(), default=1))
    if pool.frontier not in (models := ladder_models(pool)):
        raise Unavailable("needs the frontier's pass rate as its target")
    if pool.shared.sum() < MIN_TASKS or not len(sample.rows):
        raise Unavailable(f"needs {MIN_TASKS} tasks to learn from")
    matrix = sample.matrix
    check = Check.of(matrix, verifier or settings.verifier)
    retries = [m for done in range(1, MOST_TRIES) for m in models if replicates.get(m, 1) > done]
    cells = np.arange(len(matrix))[:, None], side_by_side(matrix, columns := models + retries)
    planes = (
        matrix.passed,
        matrix.cost,
        matrix.calls,
        rung_acceptance(check, pool),
        matrix.check_cost,
    )
    search = Search(
        [matrix.step(model) for model in columns],
        Attempts(*(plane[cells].reshape(-1, len(columns)) for plane in planes)),
        len(matrix),
        pool.cappable[models] & settings.spend_caps,
        models.index(pool.frontier),
    )
    return search, None if pool.matrix.has_checks or pool.matrix.has_scores else check.rates
