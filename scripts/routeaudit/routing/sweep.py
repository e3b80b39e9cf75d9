"""`knn_semantic` over a grid of k and threshold, corrected for picking the best of it."""

import numpy as np

from routeaudit.arrays import Floats, Ints
from routeaudit.policy.neighbours import Neighbours
from routeaudit.results.diagnostics import BestSetting, Sweep
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.hull import hull
from routeaudit.routing.signal import p_value

THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8)
PERMUTATIONS = 200


def sweep(evidence: Evidence, neighbours: Neighbours, ks: list[int], rows: Ints) -> Sweep:
    """Each setting's lift over the zero router at its cost, on these rows of the matrix.

    The best of many settings looks good by chance, so the null is the best of as many settings
    with the outcomes dealt to other tasks. That leaves the zero router as it is.
    """
    pool = evidence.pool
    passed, cost = pool.matrix.passed[rows], pool.matrix.cost[rows]
    prices, rates = (values[:, pool.scored].mean(axis=0) for values in (cost, passed))
    corners = hull(prices, rates)
    thresholds = sorted({evidence.settings.threshold, *THRESHOLDS})
    nearest, models = [neighbours.nearest(k) for k in ks], np.array([*pool.scored, pool.frontier])

    def grid(order: Ints) -> Floats:
        """Pass rate, cost and lift, each by k and threshold."""
        votes = [found.vote(passed[order][:, pool.scored]) for found in nearest]
        picks = models[[[vote.first_to_reach(bar) for bar in thresholds] for vote in votes]]
        rate, spent = passed[order, picks].mean(axis=-1), cost[order, picks].mean(axis=-1)
        return np.array([rate, spent, rate - np.interp(spent, prices[corners], rates[corners])])

    rng = np.random.default_rng(evidence.seed)
    rate, spent, lift = grid(np.arange(len(rows)))
    null = np.array([grid(rng.permutation(len(rows)))[2].max() for _ in range(PERMUTATIONS)])
    best = np.unravel_index(lift.argmax(), lift.shape)
    return Sweep(
        k=ks,
        threshold=thresholds,
        pass_rate=rate.tolist(),
        cost=(spent * len(rows)).tolist(),
        lift=lift.tolist(),
        best=BestSetting(ks[best[0]], thresholds[best[1]], lift.max()),
        chance_lift=null.mean(),
        corrected_lift=lift.max() - null.mean(),
        p=p_value(lift.max(), null),
    )
