"""Doubly robust estimates from a random audit: AIPW, with the prediction weighted as in PPI++."""

import numpy as np
from sklearn.linear_model import Ridge

from routeaudit.arrays import Floats
from routeaudit.stats.folds import random_folds
from routeaudit.stats.noninferiority import Pairs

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
    weight = weight * weight.sum() / (weight**2).sum()
    level = float(np.average(target, weights=weight))
    if not features.shape[1]:
        return level, np.zeros(len(new))
    return level, Ridge(_RIDGE).fit(features, target, weight).predict(new) - level


def effective_size(probability: Floats) -> float:
    """Kish's: how many equally weighted units the sampled ones are worth."""
    weight = 1 / probability[~np.isnan(probability)]
    return float(weight.sum() ** 2 / (weight**2).sum())


def effective_pairs(differences: Floats, probability: Floats) -> Pairs:
    """Counts that give the score test the mean and the variance of weighted differences.

    Their number is the effective sample size, so a small audit is tested as a small sample.
    """
    mean, variance = float(np.clip(differences.mean(), -1, 1)), differences.var() / len(differences)
    n = effective_size(probability)
    if variance:
        n = max(min(n, (1 - mean**2) / variance), 1)
    discordant = np.clip(variance * n + mean**2, abs(mean), 1)
    return Pairs(n * (discordant + mean) / 2, n * (discordant - mean) / 2, n)
