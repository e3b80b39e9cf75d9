"""The few models that a strategy of several attempts picks among, and their first attempts."""

from dataclasses import dataclass

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.policy import Step
from routeaudit.routing.evidence import Training
from routeaudit.routing.features import Unavailable

MOST_MODELS = 7


@dataclass(frozen=True)
class Shortlist:
    """Arrays are (model, task), in the order of the models' names."""

    steps: list[Step]
    columns: list[int]
    quality: Floats
    cost: Floats
    """As a share of the frontier's mean."""
    signals: Floats
    """As (model, signal, task)."""

    @classmethod
    def of(cls, sample: Training, most: int = MOST_MODELS) -> "Shortlist":
        """The frontier, and the models that are least often beaten on both cost and quality."""
        pool, matrix = sample.evidence.pool, sample.matrix
        if pool.audited[pool.scored].any():
            raise Unavailable("needs every cell, and an audit measures only some")
        if len(pool.scored) < 2:
            raise Unavailable("needs two models")
        models = np.array(sorted(pool.scored, key=matrix.models.__getitem__))
        quality, cost = matrix.passed[:, models].mean(axis=0), matrix.cost[:, models].mean(axis=0)
        beaten = ((quality > quality[:, None]) & (cost < cost[:, None])).sum(axis=1)
        chosen = models[np.sort(np.lexsort([-quality, beaten, models != pool.frontier])[:most])]
        first = [matrix.replicates.get(model, [model])[0] for model in chosen]
        return cls(
            [matrix.step(model) for model in chosen],
            first,
            matrix.passed[:, first].T.copy(),
            matrix.cost[:, first].T / matrix.cost[:, pool.frontier].mean(),
            matrix.signals[:, first].transpose(1, 2, 0).copy(),
        )
