"""Doubly robust estimates from a random audit: AIPW, with the prediction weighted as in PPI++."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.stats.folds import random_folds

_RIDGE = 5.0


def covers(probability: Floats) -> bool:
    """Whether the sampled units can stand for all. `probability` is NaN for the others.

    Where some units had no chance, as under ladder collection, the weights fall short of them.
    """
    weight = 1 / probability[~np.isnan(probability)]
    certain = weight == 1
    needed, reached = len(probability) - certain.sum(), weight[~certain].sum()
    if not reached:
        return False
    error = np.sqrt((weight * (weight - 1)).sum() * needed / reached)
    return bool(reached + 4 * error >= needed)


def pseudo_outcomes(values: Floats, probability: Floats, covariates: Floats, seed: int) -> Floats:
    """A value for every unit, whose mean is unbiased however poor the prediction is."""
    sampled = ~np.isnan(values)
    weight = np.where(sampled, 1 / probability, 0)
    seen = np.nan_to_num(values)
    # A unit adds variance in proportion to (1 - p) / p, and is seen with chance p.
    influence = weight * (weight - 1)
    spread = covariates.std(axis=0)
    standard = (covariates - covariates.mean(axis=0)) / np.where(spread > 0, spread, 1)

    level, signal = np.zeros(len(values)), np.zeros(len(values))
    folds = random_folds(len(values), seed, folds=10)
    for fold in np.unique(folds):
        fit, held = weight * (folds != fold), folds == fold
        if fit.any():
            level[held], signal[held] = _ridge(standard, seen, fit, standard[held])
    scale = (influence * signal**2).sum()
    trust = np.clip((influence * signal * (seen - level)).sum() / scale, 0, 1) if scale else 0
    prediction = level + trust * signal
    return np.asarray(prediction + weight * (seen - prediction))


def _ridge(features: Floats, target: Floats, weight: Floats, new: Floats) -> tuple[float, Floats]:
    """The weighted mean, and each new unit's predicted distance from it."""
    from sklearn.linear_model import Ridge  # Slow to import, and only an audit needs it.

    weight = weight * weight.sum() / (weight**2).sum()
    level = float(np.average(target, weights=weight))
    if not features.shape[1]:
        return level, np.zeros(len(new))
    return level, Ridge(_RIDGE).fit(features, target, weight).predict(new) - level
