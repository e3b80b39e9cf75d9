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


def ece_range(confidence: Floats, correct: Floats) -> tuple[float, float]:
    """The lowest and highest expected calibration error, however the NaN grades are settled."""
    bins = bin_of(confidence)
    least, most = (np.bincount(bins, confidence - np.nan_to_num(correct, nan=g)) for g in (1, 0))
    lowest, highest = np.abs(np.clip(0, least, most)), np.maximum(most, -least)
    return float(lowest.sum() / len(bins)), float(highest.sum() / len(bins))


def ece_estimate(
    bootstrap: Bootstrap,
    confidence: Floats,
    correct: Floats,
    noise_factor: float = 1,
    within: Ints | int = 0,
) -> Estimate:
    """The ECE, with an interval that allows for its upward bias. Units with a NaN are left out.

    Noise in a bin whose true gap may be zero can only raise the ECE, so the lower end takes that
    noise at its absolute value (the bootstrap of Fang and Santos, 2019). It can reach zero.
    `noise_factor` stands for the noise of a fit. Units that differ in `within` share no bin.
    """
    known = ~np.isnan(confidence + correct)
    misses, n = np.where(known, confidence - correct, 0), int(known.sum())
    _, bins = np.unique(bin_of(np.where(known, confidence, 0)) + BINS * within, return_inverse=True)
    by_block = np.zeros((bootstrap.blocks, bins.max() + 1))
    np.add.at(by_block, (bootstrap.block, bins), misses)
    gaps = np.bincount(bins, misses) / n
    value = float(np.abs(gaps).sum())
    if (blocks := len(np.unique(bootstrap.block[known]))) < 2:
        return Estimate.without_interval(value, n, "one unit gives no interval")
    (sizes,), drawn = bootstrap.sums(known), bootstrap.weights @ by_block
    noise = (drawn[sizes > 0] / sizes[sizes > 0, None] - gaps) * noise_factor
    signed = noise * np.sign(gaps)
    settled = np.abs(gaps) > _SETTLED * noise.std(axis=0)
    excess = np.quantile(np.where(settled, signed, np.abs(noise)).sum(axis=1), TAILS[1])
    # Resampling can't draw a miss that the sample is too small to have seen.
    shortfall = max(-np.quantile(signed.sum(axis=1), TAILS[0]), wilson(0, blocks)[1])
    # With its signs held fixed the ECE is a mean, whose interval allows for uneven groups.
    low, high = bootstrap.mean(misses * np.sign(gaps)[bins], known).ends
    low, high = min(value - excess, low), max(value + shortfall, high)
    return Estimate.of(value, max(low, 0), min(high, 1), n)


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
