"""`by_segment`: for each segment, the model with the most quality less the price of its cost."""

import numpy as np

from routeaudit.policy import Policy
from routeaudit.policy.segments import SegmentRouter, segment_key
from routeaudit.routing.evidence import Training
from routeaudit.routing.features import NotGiven
from routeaudit.routing.learners.tuning import COST_WEIGHTS, Family, sample_of

# A rarer segment goes to the frontier, like one that was never seen.
MIN_SEGMENT = 10


def fit_segments(training: Training) -> list[Family]:
    if not training.evidence.features.table["segment"].count():
        raise NotGiven("needs a `tasks:` table with each task's segment")
    pool, sample = training.evidence.pool, sample_of(training)
    matrix, labels = sample.matrix, training.evidence.features.tasks.segment[sample.rows]
    models = sorted(pool.scored, key=matrix.models.__getitem__)
    keys, first, segment, sizes = np.unique(
        [*map(segment_key, labels)], return_index=True, return_inverse=True, return_counts=True
    )
    gaps = matrix.passed[:, models] - matrix.passed[:, [pool.frontier]]
    costs = matrix.cost[:, models] / matrix.cost[:, pool.frontier].mean()
    gap, cost = (np.array([np.bincount(segment, c) / sizes for c in v.T]).T for v in (gaps, costs))

    # A segment's gap is drawn toward the model's overall one, as far as noise would explain it.
    noise = (gaps - gap[segment]).var(axis=0) / sizes[:, None]
    between = np.average((gap - gaps.mean(axis=0)) ** 2 - noise, 0, sizes).clip(0)
    gap += (gaps.mean(axis=0) - gap) * noise / (noise + between).clip(1e-12)
    known = np.flatnonzero((sizes >= MIN_SEGMENT) & (keys != ""))

    def at(position: float) -> Policy:
        best = (gap - COST_WEIGHTS[int(position)] * cost).argmax(axis=1)
        segments = {labels[first[s]]: matrix.step(models[best[s]]) for s in known}
        return Policy(router=SegmentRouter(segments=segments, fallback=pool.lineup.frontier))

    return [at]
