"""A task's nearest training tasks, and the pass rates among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MIN_VOTERS = 3
_SIMILARITIES_AT_ONCE = 2**21


@dataclass(frozen=True)
class Votes:
    """By task and column of the values voted on."""

    rate: Floats
    voters: Floats

    def reach(self, threshold: float) -> Bools:
        return (self.rate >= threshold - 1e-9) & (self.voters >= MIN_VOTERS)

    def first_to_reach(self, threshold: float) -> Ints:
        """For each task, the first such column, or the number of columns where there is none."""
        reached = self.reach(threshold)
        return np.asarray(np.pad(reached, [(0, 0), (0, 1)], constant_values=True).argmax(axis=1))


@dataclass(frozen=True)
class Neighbours:
    """As (task, rank), nearest first. A place that no training task fills has weight 0."""

    index: Ints
    weight: Floats
    candidates: int

    @classmethod
    def find(
        cls,
        tasks: Floats,
        training: Floats,
        k: int,
        allowed: Callable[[slice], Bools] | None = None,
    ) -> "Neighbours":
        """By cosine similarity, of unit vectors. `allowed` masks the pairs of a slice of tasks."""
        k, training = min(k, len(training)), np.asarray(training, float)
        index, weight = np.empty((len(tasks), k), int), np.empty((len(tasks), k))
        step = max(_SIMILARITIES_AT_ONCE // len(training), 1)
        for start in range(0, len(tasks), step):
            rows = slice(start, start + step)
            # Rounding drops the last bits, which differ between one task and a batch, and would
            # break ties two ways. The floor lets a dissimilar neighbour count for a little.
            distance = (-tasks[rows] @ training.T).astype(np.float32)
            np.minimum(distance, -1e-6, out=distance)
            if allowed:
                distance *= allowed(rows)
            nearest = np.argpartition(distance, k - 1, axis=1)[:, :k]
            order = np.argsort(np.take_along_axis(distance, nearest, 1), axis=1, kind="stable")
            index[rows] = np.take_along_axis(nearest, order, 1)
            weight[rows] = -np.take_along_axis(distance, index[rows], 1)
        return cls(index, weight, len(training))

    @classmethod
    def joined(cls, batches: Sequence["Neighbours"]) -> "Neighbours":
        index, weight = [b.index for b in batches], [b.weight for b in batches]
        return cls(np.vstack(index), np.vstack(weight), batches[0].candidates)

    @classmethod
    def across_folds(
        cls, vectors: Floats, folds: Ints, k: int, usable: Bools | bool = True
    ) -> "Neighbours":
        """Among the same tasks, where a task's own fold never votes."""
        return cls.find(vectors, vectors, k, lambda rows: (folds[rows, None] != folds) & usable)

    def nearest(self, k: int) -> "Neighbours":
        return Neighbours(self.index[:, :k], self.weight[:, :k], self.candidates)

    @cached_property
    def _weights(self) -> "csr_array":
        from scipy.sparse import csr_array  # Slow to import, and a ladder has no use for it.

        tasks, k = self.index.shape
        layout = self.weight.ravel(), self.index.ravel(), np.arange(0, tasks * k + 1, k)
        return csr_array(layout, shape=(tasks, self.candidates), copy=True)

    def rate(self, values: Floats) -> Floats:
        """The weighted mean of each column of values that has no gaps."""
        total = self.weight.sum(axis=1, keepdims=True).clip(1e-300)
        return np.asarray((self._weights @ values / total).round(12))

    def vote(self, values: Floats) -> Votes:
        known = ~np.isnan(values) * 1.0
        rate = self.rate(np.nan_to_num(values)) / self.rate(known).clip(1e-300)
        return Votes(rate, self._weights.sign() @ known)
