"""Predicting each model's outcomes on a task from its text."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from routeaudit.arrays import Floats
from routeaudit.config.base import Settings
from routeaudit.policy.neighbours import Neighbours
from routeaudit.policy.stored_array import StoredArray
from routeaudit.policy.tasks import Tasks
from routeaudit.policy.text import unit_length

# How much a text's length weighs beside its direction.
LENGTH_WEIGHT = 0.2


class TextSpace(Settings):
    """The directions in which the training tasks' vectors vary most."""

    embedder: str
    basis: StoredArray
    """As (dimension of the embedding, direction), with each dimension's rarity applied."""

    def directions(self, tasks: Tasks) -> Floats:
        return unit_length(tasks.vectors(self.embedder) @ self.basis.precise)

    def features(self, tasks: Tasks) -> Floats:
        lengths = np.log1p([len(text) for text in tasks.text])
        return np.column_stack(
            [self.directions(tasks), LENGTH_WEIGHT * lengths, np.ones(len(tasks))]
        )


class Regression(Settings):
    by: Literal["regression"] = "regression"
    coefficients: StoredArray
    """As (feature, outcome)."""

    def predict(self, space: TextSpace, tasks: Tasks) -> Floats:
        def fitted(some: Tasks) -> Floats:
            return space.features(some) @ self.coefficients.precise

        return np.vstack(tasks.by_batch(space.embedder, fitted))


class Nearest(Settings):
    """The mean outcomes of the nearest points: training tasks, or the centres of their clusters."""

    by: Literal["neighbours", "clusters"]
    k: PositiveInt
    points: StoredArray
    outcomes: StoredArray

    def predict(self, space: TextSpace, tasks: Tasks) -> Floats:
        points = self.points.values.astype(float)

        def mean(some: Tasks) -> Floats:
            found = Neighbours.find(space.directions(some), points, self.k)
            return found.rate(self.outcomes.precise)

        return np.vstack(tasks.by_batch(space.embedder, mean))
