"""Odds ratios from a plain logit or from Firth's, with cluster-robust intervals."""

import warnings
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, stdtrit
from statsmodels.discrete.discrete_model import Logit
from statsmodels.stats.sandwich_covariance import cov_cluster

from routeaudit.arrays import Floats, Ints
from routeaudit.results.estimate import Estimate
from routeaudit.stats.normal import TAILS

MIN_CLUSTERS = 10
# Past this, the data gives only the direction of an odds ratio. Its size is the penalty's doing.
MAX_ODDS_RATIO = 1000
_FIRTH_STEPS, _LONGEST_STEP, _SETTLED = 500, 5, 1e-8

Fit = tuple[Floats, Floats]
"""The coefficients, and their sandwich errors with the usual correction for clusters (CR1)."""


def plain_logit(x: Floats, y: Floats, clusters: Ints) -> Fit | None:
    """None where the outcome is separated, which is when Newton's method fails to settle."""
    # The library warns of separation in several ways, and the caller reports it in one.
    with warnings.catch_warnings(action="ignore"):
        try:
            fit = Logit(y, x).fit(disp=False, cov_type="cluster", cov_kwds={"groups": clusters})
        except np.linalg.LinAlgError:
            return None
        return (fit.params, fit.bse) if fit.converged else None


def firth_logit(x: Floats, y: Floats, clusters: Ints) -> Fit | None:
    """By hand, since neither statsmodels nor scikit-learn has Firth's penalty."""
    beta = np.zeros(x.shape[1])
    for _ in range(_FIRTH_STEPS):
        fitted = expit(x @ beta)
        weighted = x * (fitted * (1 - fitted))[:, None]
        information = weighted.T @ x
        covariance = np.linalg.pinv(information)
        leverage = (weighted @ covariance * x).sum(axis=1)
        residuals = y - fitted + leverage * (0.5 - fitted)
        curvature = information + (weighted * leverage[:, None]).T @ x
        try:
            step = np.linalg.solve(curvature, x.T @ residuals)
        except np.linalg.LinAlgError:
            break
        if (length := np.abs(step).max()) < _SETTLED:
            sandwich = cov_cluster((x * residuals[:, None], covariance), clusters)
            # Near separation the residuals vanish, and the sandwich with them.
            return beta, np.sqrt(np.maximum(np.diag(sandwich), np.diag(covariance)))
        beta = beta + step * min(1, _LONGEST_STEP / length)
    return None


def standardised(values: Floats) -> Floats:
    """In standard deviations from the mean. A constant becomes zero."""
    spread = values.std() if len(values) else 0
    return (values - values.mean()) / spread if spread > 1e-12 else np.zeros(len(values))


def odds_ratios(
    predictors: Mapping[str, Floats], outcome: Floats, clusters: ArrayLike, firth: bool = False
) -> tuple[dict[str, Estimate], bool]:
    """Each predictor's odds ratio per unit, and whether the plain fit fails by separation."""
    distinct, cluster = np.unique(clusters, return_inverse=True)
    n, groups = len(outcome), len(distinct)

    def none(reason: str) -> dict[str, Estimate]:
        return {name: Estimate.undefined(reason, n) for name in predictors}

    if groups < MIN_CLUSTERS or n <= 2 * len(predictors):
        return none(f"it takes {MIN_CLUSTERS} clusters, and more than two rows a predictor"), False
    if outcome.min() == outcome.max():
        return none("the outcome never varies"), False
    x = np.ones((n, 1))
    kept: list[str] = []
    for name, column in predictors.items():
        if np.linalg.matrix_rank(wider := np.column_stack([x, column]), rtol=1e-6) > x.shape[1]:
            x, kept = wider, [*kept, name]
    if not (fit := (firth_logit if firth else plain_logit)(x, outcome, cluster)):
        return none("the predictors separate the outcome, so the odds have no finite ratio"), True

    coefficients, errors = fit
    margins = errors * stdtrit(groups - 1, TAILS[1])
    ratios = none("it is constant, or follows from the other predictors")
    for name, beta, margin in zip(kept, coefficients[1:], margins[1:], strict=True):
        ratios[name] = _odds_ratio(beta, margin, n)
    return ratios, False


def _odds_ratio(beta: float, margin: float, n: int) -> Estimate:
    if margin > np.log(MAX_ODDS_RATIO):
        return Estimate.undefined("the data leaves its size open by a factor of over 1,000", n)
    if abs(beta) > np.log(MAX_ODDS_RATIO):
        direction = "raises" if beta > 0 else "lowers"
        return Estimate.undefined(f"it all but separates the outcome, whose odds it {direction}", n)
    return Estimate.of(np.exp(beta), np.exp(beta - margin), np.exp(beta + margin), n)
