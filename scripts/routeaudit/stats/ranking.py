"""How well a score ranks positives above negatives."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from routeaudit.arrays import Floats
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap, Resamples
from routeaudit.stats.normal import wilson

_CELLS_AT_ONCE = 2**22


def auroc(scores: ArrayLike, labels: ArrayLike) -> Floats:
    """Along the last axis, broadcasting the others. Ties count half; one class alone is NaN."""
    truth = np.asarray(labels, bool)
    positives, negatives = truth.sum(axis=-1), (~truth).sum(axis=-1)
    wins = (_ranks(np.asarray(scores)) * truth).sum(axis=-1) - positives * (positives + 1) / 2
    with np.errstate(invalid="ignore"):
        return np.asarray(wins / (positives * negatives))


def _ranks(values: Floats) -> Floats:
    """As `scipy.stats.rankdata` along the last axis, without the second that its import takes."""
    order, places = values.argsort(axis=-1), np.arange(values.shape[-1])
    rising = np.take_along_axis(values, order, -1)
    starts = np.ones(values.shape, bool)
    starts[..., 1:] = rising[..., 1:] != rising[..., :-1]
    first = np.maximum.accumulate(places * starts, axis=-1)
    from_the_end = np.maximum.accumulate(places * np.roll(starts, -1, -1)[..., ::-1], axis=-1)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first + len(places) + 1 - from_the_end[..., ::-1]) / 2, -1)
    return np.where(np.isnan(rising[..., -1:]), np.nan, ranks)


def resampled_auroc(bootstrap: Resamples, scores: ArrayLike, labels: ArrayLike) -> Floats:
    """The AUROC in each resample. A unit whose score is NaN is left out."""
    values = np.asarray(scores, float)
    known = ~np.isnan(values)
    order = np.argsort(values[known])
    truth, block = np.asarray(labels, bool)[known][order], bootstrap.block[known][order]
    levels = np.flatnonzero(np.diff(values[known][order], prepend=-np.inf) > 0)
    draws = []
    pieces = min(1 + len(bootstrap.weights) * len(block) // _CELLS_AT_ONCE, len(bootstrap.weights))
    for weights in np.array_split(bootstrap.weights, pieces):
        drawn = weights[:, block]
        positive = np.add.reduceat(drawn * truth, levels, axis=1)
        negative = np.add.reduceat(drawn, levels, axis=1) - positive
        wins = (positive * (negative.cumsum(axis=1) - negative / 2)).sum(axis=1)
        with np.errstate(invalid="ignore"):
            draws.append(wins / (positive.sum(axis=1) * negative.sum(axis=1)))
    return np.concatenate(draws)


def auroc_estimate(bootstrap: Bootstrap, scores: ArrayLike, labels: ArrayLike) -> Estimate:
    known = ~np.isnan(np.asarray(scores, float))
    truth = np.asarray(labels, bool)[known]
    if truth.all() or not truth.any():
        return Estimate.undefined("it takes both outcomes to rank them", len(truth))
    value = float(auroc(np.asarray(scores)[known], truth))
    if value in (0, 1):  # Every resample agrees, but the rarer class is all the evidence there is.
        return Estimate.of(value, *wilson(value, min(truth.sum(), (~truth).sum())), len(truth))
    return bootstrap.statistic(
        value, partial(resampled_auroc, scores=scores, labels=labels), len(truth), (0, 1)
    )
