"""Permutation nulls that move whole clusters within strata, and correct for trying many scores."""

import numpy as np
from scipy.stats import rankdata

from routeaudit.arrays import Bools, Floats, Ints


def shuffles(cluster: Ints, slot: Ints, stratum: Ints, permutations: int, seed: int) -> Ints:
    """For each unit, the unit whose label it takes, as (1 + permutations, units).

    The first row moves nothing. A cluster takes its labels, slot for slot, from a cluster of the
    same stratum, so the clusters of a stratum must be of one size. Clusters and slots count from 0.
    """
    units = np.lexsort((slot, cluster))
    starts = np.flatnonzero(slot[units] == 0)
    strata = stratum[units[starts]]
    draws = np.random.default_rng(seed).random((1 + permutations, len(starts)))
    order = np.argsort(strata + draws / 2, axis=1)
    donors = order[:, np.argsort(order[0])]
    return np.asarray(units[starts[donors[:, cluster]] + slot])


def excess_auroc(scores: Floats, labels: Bools, strata: Ints) -> Floats:
    """The AUROC, less its mean over all shuffles of the labels within strata. On the last axis."""
    order = np.argsort(strata)
    _, starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    truth = labels[..., order]
    rates = np.add.reduceat(truth, starts, axis=-1, dtype=float) / sizes
    surprise: Floats = truth - np.repeat(rates, sizes, axis=-1)
    pairs = truth.sum(axis=-1) * (~truth).sum(axis=-1)
    return np.asarray((rankdata(scores, axis=-1)[..., order] * surprise).sum(axis=-1) / pairs)


def max_null(statistics: Floats, alpha: float) -> tuple[Floats, Floats]:
    """Each row's p-value against the maximum over all rows, and the value that it must exceed.

    A row is a statistic on the real labels, then on each shuffle. Rows are standardised first, so
    that a noisy one doesn't set the bar for the others (Westfall and Young's single-step max-T).
    """
    mean, spread = statistics.mean(axis=1), statistics.std(axis=1).clip(1e-6)
    standard = ((statistics - mean[:, None]) / spread[:, None]).round(6)
    highest = np.sort(standard.max(axis=0))[::-1]
    p_values = (highest >= standard[:, :1]).mean(axis=1)
    return p_values, mean + spread * highest[int(alpha * len(highest))]
