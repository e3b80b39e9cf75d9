"""The learned detector: a weighted sum of a run's tallies, which only rises as the run goes on.

A few hundred runs can't support much more. Each tally is put in standard units for its model, and
weighs by the square of how far its own AUROC on the training runs exceeds one half.
"""

import numpy as np
import polars as pl
from scipy.stats import rankdata

from routeaudit.arrays import Bools, Floats
from routeaudit.escalation.runs import UNSCORED, Runs

# With fewer training runs of its own, a model is measured against all models' runs.
MIN_RUNS_OF_A_MODEL = 10


class LearnedScorer:
    def __init__(self, runs: Runs, tallies: pl.DataFrame) -> None:
        self.runs, self.names = runs, tallies.columns
        self.tallies = tallies.cast(pl.Float64).to_numpy()
        # Tallies never fall, so a run's highest score is that of its last scored step.
        self.final = runs.highest(self.tallies.T).T.clip(0)
        self.models = runs.codes("model")

    def units(self, train: Bools) -> tuple[Floats, Floats]:
        """For each run and tally: the mean of its model's training runs, and 1 / their spread."""
        means, spreads = np.empty((2, *self.final.shape))
        for model in np.unique(self.models):
            own = self.models == model
            seen = self.final[own & train if (own & train).sum() >= MIN_RUNS_OF_A_MODEL else train]
            means[own], spreads[own] = seen.mean(axis=0), seen.std(axis=0)
        varies = spreads > 1e-9 * means
        return means, np.divide(1, spreads, out=np.zeros_like(spreads), where=varies)

    def fit(self, train: Bools, failed: Bools) -> tuple[Floats, Floats, Floats]:
        """The units, and weights for each row of labels, under which training scores spread 1."""
        means, scales = self.units(train)
        seen = ((self.final - means) * scales)[train]
        ranks = rankdata(seen, axis=0) - (len(seen) + 1) / 2
        # Where no tally rises with failure, all weigh the same.
        weights = (failed[..., train] @ ranks).clip(0) ** 2 + 1e-6
        variance = (weights @ (seen.T @ seen) * weights).sum(axis=-1, keepdims=True) / len(seen)
        return means, scales, weights / np.sqrt(np.where(variance > 0, variance, 1))

    def prefixes(self, train: Bools) -> Floats:
        means, scales, weights = self.fit(train, self.runs.failed)
        standard = (self.tallies - self.runs.per_step(means)) * self.runs.per_step(scales)
        return np.asarray(standard @ weights).round(9)

    def held_out(self, failed: Bools, steps: int | None = None) -> Floats:
        """Each fold's scores are in standard units over all the runs that are compared.

        In its training runs' units, a fold would score higher merely because its own runs are
        long, and that would read as skill.
        """
        runs, scores = self.runs, np.empty(failed.shape)
        compared, tallies = runs.lengths > (steps or 1), self.final
        if steps:
            tallies = self.tallies[runs.starts + np.minimum(steps, runs.lengths) - 1]
        for train in runs.training_sets if compared.any() else []:
            means, scales, weights = self.fit(train, failed)
            standard = (tallies - means) * scales
            standard -= standard[compared].mean(axis=0)
            covariance = standard[compared].T @ standard[compared] / compared.sum()
            variance = (weights @ covariance * weights).sum(axis=-1, keepdims=True)
            scale = np.sqrt(np.where(variance > 1e-18, variance, np.inf))
            scores[:, ~train] = weights @ standard[~train].T / scale
        return np.where(compared, scores.round(9), UNSCORED)
