"""The normal distribution, and the intervals that rest on it."""

from math import sqrt
from statistics import NormalDist

NORMAL = NormalDist()
TAILS = (0.025, 0.975)
Z95 = NORMAL.inv_cdf(TAILS[1])


def wilson(share: float, n: float) -> tuple[float, float]:
    """The score interval of a share of `n` independent units."""
    pull = Z95**2 / n
    half = Z95 * sqrt(share * (1 - share) / n + pull / (4 * n))
    centre = share + pull / 2
    return max(0.0, (centre - half) / (1 + pull)), min(1.0, (centre + half) / (1 + pull))
