"""Whether stated probabilities come true, and the monotone map that mends them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from routeaudit.arrays import Floats, Ints
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.normal import TAILS, wilson

BINS = 10
# A bin's gap has a settled sign once it is this many standard errors from zero.
_SETTLED = 3


def bin_of(confidence: ArrayLike) -> Ints:
    """Equal bins, closed on the right, with 0 in the first. Rounding keeps 0.3 on its edge."""
    return np.asarray(np.ceil(np.round(np.asarray(confidence) * BINS, 9)) - 1, int).clip(0)


def ece(confidence: Floats, correct: Floats) -> float:
    """The expected calibration error."""
    gaps = np.bincount(bin_of(confidence), confidence - correct)
    return float(np.abs(gaps).sum() / len(confidence))


def ece_estimate(
    bootstrap: Bootstrap, confidence: Floats, correct: Floats, fitted_on: float = np.inf
) -> Estimate:
    """The ECE, with an interval that allows for its upward bias. Units with a NaN are left out.

    Noise in a bin whose true gap may be zero can only raise the ECE, so the lower end takes that
    noise at its absolute value (the bootstrap of Fang and Santos, 2019). It can reach zero.
    A score that was fitted on a share `fitted_on` of as many units carries that fit's noise too.
    """
    known = ~np.isnan(confidence + correct)
    value, n = ece(confidence[known], correct[known]), int(known.sum())
    if (blocks := len(np.unique(bootstrap.block[known]))) < 2:
        return Estimate.without_interval(value, n, "one unit gives no interval")
    bins = bin_of(np.where(known, confidence, 0))
    misses = [np.where(known & (bins == b), confidence - correct, 0) for b in range(BINS)]
    gaps, drawn = np.sum(misses, axis=1) / n, bootstrap.sums(known, *misses)
    drawn = drawn[:, drawn[0] > 0]
    noise = ((drawn[1:] / drawn[0]).T - gaps) * np.sqrt(1 + 1 / fitted_on)
    signed = noise * np.sign(gaps)
    settled = np.abs(gaps) > _SETTLED * noise.std(axis=0)
    excess = np.quantile(np.where(settled, signed, np.abs(noise)).sum(axis=1), TAILS[1])
    # Resampling can't draw a miss that the sample is too small to have seen.
    shortfall = max(-np.quantile(signed.sum(axis=1), TAILS[0]), wilson(0, blocks)[1])
    return Estimate.of(value, max(value - excess, 0), min(value + shortfall, 1), n)


@dataclass(frozen=True)
class Isotonic:
    """A nondecreasing map from confidence to accuracy: linear between knots, flat beyond them."""

    confidence: Floats
    accuracy: Floats

    @classmethod
    def fit(cls, confidence: ArrayLike, correct: ArrayLike) -> Self:
        # Imported late, since planning a live experiment loads this module and seldom fits a map.
        from sklearn.isotonic import IsotonicRegression

        fitted = IsotonicRegression().fit(np.asarray(confidence, float), correct)
        return cls(fitted.X_thresholds_, fitted.y_thresholds_)

    def __call__(self, confidence: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(confidence, float), self.confidence, self.accuracy))
