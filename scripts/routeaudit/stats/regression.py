"""Logistic regression: plain, ridged or with Firth's penalty, and with cluster-robust errors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, stdtrit

from routeaudit.arrays import Floats
from routeaudit.results.estimate import Estimate
from routeaudit.stats.normal import TAILS

MIN_CLUSTERS = 10
# Past this, the data gives only the direction of an odds ratio. Its size is the penalty's doing.
MAX_ODDS_RATIO = 1000
_STEPS, _FIRTH_STEPS, _LONGEST_STEP, _SETTLED = 30, 500, 5, 1e-8


@dataclass(frozen=True)
class Logit:
    coefficients: Floats
    converged: bool
    """Without a penalty, Newton's method fails to settle only when the outcome is separated."""
    information: Floats
    residuals: Floats

    @classmethod
    def fit(cls, x: Floats, y: Floats, firth: bool = False, ridge: float = 0) -> "Logit":
        beta, penalty = np.zeros(x.shape[1]), ridge * np.eye(x.shape[1])
        for _ in range(_FIRTH_STEPS if firth else _STEPS):
            fitted = expit(x @ beta)
            weighted = x * (fitted * (1 - fitted))[:, None]
            information, residuals = weighted.T @ x + penalty, y - fitted
            curvature = information
            if firth:
                leverage = (weighted @ np.linalg.pinv(information) * x).sum(axis=1)
                residuals = residuals + leverage * (0.5 - fitted)
                curvature = information + (weighted * leverage[:, None]).T @ x
            try:
                step = np.linalg.solve(curvature, x.T @ residuals - penalty @ beta)
            except np.linalg.LinAlgError:
                break
            if (length := np.abs(step).max()) < _SETTLED:
                return cls(beta, True, information, residuals)
            beta = beta + step * min(1, _LONGEST_STEP / length)
        return cls(beta, False, information, residuals)

    def errors(self, x: Floats, clusters: ArrayLike) -> Floats:
        """Sandwich errors, with the usual correction for the number of clusters (CR1)."""
        distinct, cluster = np.unique(clusters, return_inverse=True)
        (rows, terms), groups = x.shape, len(distinct)
        scores = np.array([np.bincount(cluster, column * self.residuals) for column in x.T])
        influence = np.linalg.solve(self.information, scores)
        correction = groups / (groups - 1) * (rows - 1) / (rows - terms)
        return np.asarray(np.sqrt(correction * (influence**2).sum(axis=1)))


def standardised(values: Floats) -> Floats:
    """In standard deviations from the mean. A constant becomes zero."""
    spread = values.std() if len(values) else 0
    return (values - values.mean()) / spread if spread > 1e-12 else np.zeros(len(values))


def odds_ratios(
    predictors: Mapping[str, Floats], outcome: Floats, clusters: ArrayLike, firth: bool = False
) -> tuple[dict[str, Estimate], bool]:
    """Each predictor's odds ratio per unit, and whether the plain fit fails by separation."""
    n, groups = len(outcome), len(np.unique(clusters))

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
    fit = Logit.fit(x, outcome, firth)
    if not fit.converged:
        return none("the predictors separate the outcome, so the odds have no finite ratio"), True

    errors = fit.errors(x, clusters)
    if firth:  # Near separation the residuals vanish, and the sandwich with them.
        errors = np.maximum(errors, np.sqrt(np.diag(np.linalg.inv(fit.information))))
    margins = errors * stdtrit(groups - 1, TAILS[1])
    ratios = none("it is constant, or follows from the other predictors")
    for name, beta, margin in zip(kept, fit.coefficients[1:], margins[1:], strict=True):
        ratios[name] = _odds_ratio(beta, margin, n)
    return ratios, False


def _odds_ratio(beta: float, margin: float, n: int) -> Estimate:
    if margin > np.log(MAX_ODDS_RATIO):
        return Estimate.undefined("the data leaves its size open by a factor of over 1,000", n)
    if abs(beta) > np.log(MAX_ODDS_RATIO):
        direction = "raises" if beta > 0 else "lowers"
        return Estimate.undefined(f"it all but separates the outcome, whose odds it {direction}", n)
    return Estimate.of(np.exp(beta), np.exp(beta - margin), np.exp(beta + margin), n)
