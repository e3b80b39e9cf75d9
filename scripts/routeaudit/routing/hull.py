"""The best that mixing points at random can do. Over single models, it is the zero router."""

import numpy as np

from routeaudit.arrays import Bools, Floats


def hull(cost: Floats, quality: Floats) -> list[int]:
    """The corners of the rising part of the upper convex hull, cheapest first."""
    order = np.lexsort([-quality, cost])
    better = np.diff(np.maximum.accumulate(quality[order]), prepend=-np.inf) > 1e-12
    corners: list[int] = []
    for point in order[better]:
        while len(corners) > 1:
            start, middle = corners[-2:]
            rise = (quality[middle] - quality[start]) * (cost[point] - cost[start])
            if rise > (quality[point] - quality[start]) * (cost[middle] - cost[start]):
                break
            corners.pop()
        corners.append(int(point))
    return corners


def mix_at(target: float, along: Floats) -> Floats:
    """The weights on a hull's corners that bring `along` to the target, or as near as it gets."""
    return np.array([np.interp(target, along, corner) for corner in np.eye(len(along))])


def mean_quality(cost: Floats, quality: Floats, low: float, high: float) -> float:
    """The area under the hull between two costs, over their distance: RouterBench's AIQ."""
    corners = hull(cost, quality)
    steps = np.unique(np.clip([low, *cost[corners], high], low, high))
    curve = np.interp(steps, cost[corners], quality[corners])
    return float(np.trapezoid(curve, steps) / (high - low) if high > low else curve[0])


def pareto(cost: Floats, quality: Floats) -> Bools:
    """The points that no other beats on one axis and matches on the other."""
    cheaper = np.subtract.outer(cost, cost).round(9)
    better = -np.subtract.outer(quality, quality).round(9)
    return np.asarray(~((cheaper >= 0) & (better >= 0) & (cheaper + better > 0)).any(axis=1))
