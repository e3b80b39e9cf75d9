"""The least and the most that an attempt may plausibly have cost."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.stats.costs import PLAUSIBLE


def cost_limits(cost: Floats, doubt: Floats) -> tuple[Floats, Floats]:
    """For one model's attempts. NaN is an unknown cost, or no doubt.

    `doubt` is what the other reading of a bill adds. With no known cost, there is no limit.
    """
    known = ~np.isnan(cost)
    low, high = cost + np.fmin(doubt, 0), cost + np.fmax(doubt, 0)
    for limits, tail, unknown in zip((low, high), PLAUSIBLE, (0, np.inf), strict=True):
        seen = limits[known]
        limits[~known] = np.quantile(seen, tail, method="nearest") if len(seen) else unknown
    return low, high
