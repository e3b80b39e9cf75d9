"""What the strategies that need no check give at other aims, and what each segment gets."""

import numpy as np

from routeaudit.policy.segments import SegmentRouter, segment_key
from routeaudit.results.routing import BY_SEGMENT, SegmentRow, TradeOff
from routeaudit.routing.backtest import Backtests
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.learners.tuning import MAX_INNER_TASKS, POSITIONS, Tuned
from routeaudit.routing.strategies import TUNED

OFFSETS = np.linspace(-0.1, 0.1, 81)
MOST_SEGMENTS = 50


def trade_offs(backtests: Backtests) -> dict[str, TradeOff]:
    scored = {name: learner for name, learner in TUNED.items() if backtests.get(name)}
    return {name: _held_out(learner, backtests.evidence) for name, learner in scored.items()}


def _held_out(learner: Tuned, evidence: Evidence) -> TradeOff:
    """For each aim, each fold gets the trade-off that the other folds chose."""
    points = set()
    for offset in OFFSETS:
        totals = np.zeros(4)
        for fold in evidence.whole.inner:
            variant, position = learner.choose(fold.training, offset)
            own = learner.held_out(fold)[variant]
            quality, cost = (np.interp(position, POSITIONS, v) for v in (own.quality, own.cost))
            # A large fold is scored on a sample, which stands for all of it.
            weight = max(evidence.pool.shared[fold.rows].sum() / MAX_INNER_TASKS, 1)
            totals += weight * np.array(
                [cost, own.frontier_cost, quality - own.frontier_quality, own.tasks]
            )
        points.add((round(totals[0] / totals[1], 9), round(totals[2] / totals[3], 9)))
    cost, gap = np.transpose(sorted(points))
    best = np.maximum.accumulate(gap)
    matching = float(np.interp(0, best, cost)) if best[-1] >= 0 else None
    return TradeOff(relative_cost=cost.tolist(), difference=gap.tolist(), matching_cost=matching)


def describe_segments(backtests: Backtests) -> list[SegmentRow]:
    """The largest first. The model is the saved policy's, and the figures are held out."""
    row, pool = backtests.get(BY_SEGMENT), backtests.evidence.pool
    if not (row and row.policy and isinstance(router := row.policy.router, SegmentRouter)):
        return []
    labels = backtests.evidence.features.tasks.segment
    keys = np.array([*map(segment_key, labels)])
    models = {segment_key(name): step for name, step in router.segments.items()}
    distinct, sizes = np.unique(keys[pool.shared], return_counts=True)
    rows = []
    for key in distinct[np.argsort(-sizes, kind="stable")[:MOST_SEGMENTS]]:
        own = pool.shared & (keys == key)
        rows.append(
            SegmentRow(
                segment=labels[own][0] or "",
                tasks=int(own.sum()),
                model=str(models.get(key, router.fallback)),
                pass_rate=float(row.passed[own].mean()),
                cost=float(row.cost[own].sum()),
                frontier_pass_rate=float(pool.matrix.passed[own, pool.frontier].mean()),
                frontier_cost=float(pool.matrix.cost[own, pool.frontier].sum()),
            )
        )
    return rows
