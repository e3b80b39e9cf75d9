"""`knn_semantic` over a grid of k and threshold, corrected for picking the best of it."""

import numpy as np

from routeaudit.arrays import Floats, Ints
from routeaudit.files import Json
from routeaudit.routing.hull import hull
from routeaudit.routing.neighbours import Neighbours
from routeaudit.routing.signal import p_value
from routeaudit.routing.strategies import Opening, Planner

THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8)
PERMUTATIONS = 200


def sweep(planner: Planner, neighbours: Neighbours, ks: list[int], rows: Ints, seed: int) -> Json:
    """Each setting's lift over the zero router at its cost, on these rows of the matrix.

    The best of many settings looks good by chance, so the null is the best of as many settings
    with the outcomes dealt to other tasks. That leaves the zero router as it is.
    """
    pool = planner.pool
    passed, cost = pool.matrix.passed[rows], pool.matrix.cost[rows]
    prices, rates = (values[:, pool.scored].mean(axis=0) for values in (cost, passed))
    corners = hull(prices, rates)
    thresholds = sorted({planner.settings.threshold, *THRESHOLDS})
    nearest = [neighbours.nearest(k) for k in ks]

    def grid(order: Ints) -> Floats:
        """Pass rate, cost and lift, each by k and threshold."""
        openings = [Opening(planner, n.vote(passed[order][:, pool.scored]), "") for n in nearest]
        picks = np.array([[opening.pick(bar) for bar in thresholds] for opening in openings])
        rate, spent = passed[order, picks].mean(axis=-1), cost[order, picks].mean(axis=-1)
        return np.array([rate, spent, rate - np.interp(spent, prices[corners], rates[corners])])

    rng = np.random.default_rng(seed)
    rate, spent, lift = grid(np.arange(len(rows)))
    null = np.array([grid(rng.permutation(len(rows)))[2].max() for _ in range(PERMUTATIONS)])
    best = np.unravel_index(lift.argmax(), lift.shape)
    return {
        "k": ks,
        "threshold": thresholds,
        "pass_rate": rate,
        "cost": spent * len(rows),
        "lift": lift,
        "best": {"k": ks[best[0]], "threshold": thresholds[best[1]], "lift": lift.max()},
        "chance_lift": null.mean(),
        "corrected_lift": lift.max() - null.mean(),
        "p": p_value(lift.max(), null),
    }
