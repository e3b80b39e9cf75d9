"""Pass rates among a task's nearest training tasks. Its own fold never votes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from routeaudit.arrays import Bools, Floats, Ints

MAX_LEVELS, BANDS = 200, 5
_SIMILARITIES_AT_ONCE = 2**23


@dataclass(frozen=True)
class Votes:
    """By task and column of the values voted on."""

    rate: Floats
    voters: Floats


@dataclass(frozen=True)
class Neighbours:
    """As (task, rank), nearest first. A place that no training task fills has weight 0."""

    index: Ints
    weight: Floats

    @classmethod
    def find(
        cls, vectors: Floats, folds: Ints, k: int, usable: Bools | None = None
    ) -> "Neighbours":
        """By cosine similarity, of vectors that have unit length."""
        k = min(k, len(vectors))
        index, weight = np.empty((len(vectors), k), int), np.empty((len(vectors), k))
        step = max(_SIMILARITIES_AT_ONCE // len(vectors), 1)
        for start in range(0, len(vectors), step):
            rows = slice(start, start + step)
            # The floor lets a dissimilar neighbour count for little, but not for nothing.
            similarity = np.maximum(vectors[rows] @ vectors.T, 1e-6)
            similarity *= (folds[rows, None] != folds) & (True if usable is None else usable)
            nearest = np.argpartition(-similarity, k - 1, axis=1)[:, :k]
            order = np.argsort(-np.take_along_axis(similarity, nearest, 1), axis=1, kind="stable")
            index[rows] = np.take_along_axis(nearest, order, 1)
            weight[rows] = np.take_along_axis(similarity, index[rows], 1)
        return cls(index, weight)

    def nearest(self, k: int) -> "Neighbours":
        return Neighbours(self.index[:, :k], self.weight[:, :k])

    @cached_property
    def _weights(self) -> csr_array:
        tasks, k = self.index.shape
        layout = self.weight.ravel(), self.index.ravel(), np.arange(0, tasks * k + 1, k)
        return csr_array(layout, shape=(tasks, tasks), copy=True)

    def rate(self, values: Floats) -> Floats:
        """The weighted mean of each column of values that has no gaps."""
        total = self.weight.sum(axis=1, keepdims=True).clip(1e-300)
        return np.asarray((self._weights @ values / total).round(12))

    def vote(self, values: Floats) -> Votes:
        known = ~np.isnan(values) * 1.0
        rate = self.rate(np.nan_to_num(values)) / self.rate(known).clip(1e-300)
        return Votes(rate, self._weights.sign() @ known)


def quantile_levels(difficulty: Floats, most: int) -> Floats:
    """The difficulty itself where it has few values, else the floor of its quantile."""
    if len(np.unique(difficulty)) <= most:
        return difficulty
    floors = np.quantile(difficulty, np.arange(most) / most, method="lower")
    return np.asarray(floors[np.searchsorted(floors, difficulty, side="right") - 1])


def vote_by_level(levels: Floats, folds: Ints, values: Floats, k: int) -> Votes:
    """Among the k training tasks nearest in level, and all that tie with the last of them.

    With k = 0, only the task's own level votes.
    """
    distinct, level = np.unique(levels, return_inverse=True)
    distance = abs(np.subtract.outer(distinct, distinct))
    # Per fold and level: the sums of the values, how many are known, and how many tasks.
    columns = np.hstack([np.nan_to_num(values), ~np.isnan(values), np.ones((len(values), 1))])
    totals = np.zeros((folds.max() + 1, len(distinct), columns.shape[1]))
    np.add.at(totals, (folds, level), columns)
    pooled = np.empty(totals.shape)
    for fold in range(len(totals)):
        training = np.delete(totals, fold, axis=0).sum(axis=0)
        nearer = (distance[:, None, :] < distance[:, :, None]) @ training[:, -1]
        pooled[fold] = ((nearer < k) | (distance == 0)) @ training
    sums, voters = np.split(pooled[folds, level, :-1], 2, axis=1)
    return Votes(sums / voters.clip(1), voters)
