"""Which model is stronger, by Copeland's rule on the tasks where both ran."""

import numpy as np

from routeaudit.arrays import Bools, Ints
from routeaudit.routing.matrix import Matrix

MIN_OVERLAP = 10


def copeland(matrix: Matrix, trusted: Bools, audited: Bools) -> Ints:
    """Each model's duels won less duels lost. Where a duel can't be trusted, the pricier wins."""
    count = len(matrix.models)
    evidence = (matrix.measured & ~matrix.censored)[:, :count]
    weight = np.where(evidence, 1 / np.where(audited, matrix.probability[:, :count], 1), 0)
    solved = weight * np.nan_to_num(matrix.passed[:, :count])
    outsolves = solved.T @ (weight - solved)
    overlap = evidence.T.astype(float) @ evidence
    fair = np.outer(trusted, trusted) & (overlap >= min(MIN_OVERLAP, len(matrix)))
    pricier = np.subtract.outer(np.arange(count), np.arange(count))
    duels = np.where(fair, (outsolves - outsolves.T).round(9), pricier)
    return np.asarray(np.sign(duels).sum(axis=1), int)


def weakest_first(scores: Ints) -> list[int]:
    """Of two tied models, the cheaper ranks higher."""
    return sorted(range(len(scores)), key=lambda model: (scores[model], -model))
