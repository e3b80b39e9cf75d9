"""ROC and precision-recall curves, and the area under the second."""

import numpy as np

from routeaudit.arrays import Bools, Floats
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap, Resamples

GRID = np.linspace(0, 1, 101)
_RESAMPLES_AT_ONCE = 100


def _flagged(scores: Floats, labels: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """The weight of the positives and of the negatives at or above each score, from the top."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    ordered = weights[..., order]
    hits = (ordered * labels[order]).cumsum(axis=-1)[..., ends]
    return hits, ordered.cumsum(axis=-1)[..., ends] - hits


def curves(scores: Floats, labels: Bools) -> Floats:
    """Recall at each false-alarm rate of `GRID`, then precision at each recall of it."""
    hits, false = _flagged(scores, labels, np.ones(len(scores)))
    recall = hits / hits[-1]
    roc = np.interp(GRID, np.append(0, false / false[-1]), np.append(0, recall))
    precision = (hits / (hits + false))[np.searchsorted(recall, GRID.clip(1e-9))]
    return np.array([roc, precision])


def _average_precision(scores: Floats, labels: Bools, weights: Floats) -> Floats:
    hits, false = _flagged(scores, labels, weights)
    gains = np.diff(hits, axis=-1, prepend=0) * hits / (hits + false).clip(1)
    with np.errstate(invalid="ignore"):
        return np.asarray(gains.sum(axis=-1) / hits[..., -1])


def auprc_estimate(bootstrap: Bootstrap, scores: Floats, labels: Bools) -> Estimate:
    """Average precision. It takes at least one positive."""

    def resampled(by: Resamples) -> Floats:
        pieces = np.array_split(by.weights, 1 + len(by.weights) // _RESAMPLES_AT_ONCE)
        return np.concatenate([_average_precision(scores, labels, w[:, by.block]) for w in pieces])

    value = float(_average_precision(scores, labels, np.ones(len(scores))))
    return bootstrap.statistic(value, resampled, len(scores), (0, 1))
