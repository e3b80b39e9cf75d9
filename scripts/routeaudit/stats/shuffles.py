"""Permutation nulls that move whole clusters within strata, and correct for trying many scores."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from scipy.stats import rankdata

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.stats.groups import GroupError, Groups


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


@dataclass(frozen=True)
class Nuisance:
    """What a score gets no credit for knowing: each unit's stratum, and its covariates."""

    strata: Ints
    covariates: Floats
    """As (covariates, units)."""

    def removed(self, values: Floats | Bools) -> Floats:
        """The residuals of a least-squares fit, along the last axis."""
        centred, basis = self._centred(values), orth(self._centred(self.covariates).round(12).T)
        return np.asarray(centred - centred @ basis @ basis.T)

    def _centred(self, values: Floats | Bools) -> Floats:
        _, stratum, sizes = np.unique(self.strata, return_inverse=True, return_counts=True)
        ordered, starts = values[..., np.argsort(stratum)], sizes.cumsum() - sizes
        means = np.add.reduceat(ordered, starts, axis=-1, dtype=float) / sizes
        return np.asarray(values - means[..., stratum])


def excess_auroc(scores: Floats, labels: Bools, nuisance: Nuisance) -> Floats:
    """The AUROC, less what the nuisance explains. On the last axis.

    Without covariates, that is its mean over all shuffles of the labels within strata.
    """
    pairs = labels.sum(axis=-1) * (~labels).sum(axis=-1)
    return np.asarray((rankdata(scores, axis=-1) * nuisance.removed(labels)).sum(axis=-1) / pairs)


def excess_error(
    scores: Floats, labels: Bools, nuisance: Nuisance, groups: Groups
) -> GroupError | None:
    """Of `excess_auroc`, with groups as the unit. A shuffle can't show how groups differ."""
    surprise = nuisance.removed(labels).round(12)
    if not surprise.any():
        return None
    ranks = rankdata(scores).astype(float)
    parts = nuisance.removed(ranks) * surprise / (labels.sum() * (~labels).sum())
    shares = surprise**2 / (surprise**2).sum()
    return groups.error(parts - parts.sum() * shares, shares)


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
