"""Asking a policy what it would try on recorded tasks, as columns of their matrix."""

from collections.abc import Sequence

import numpy as np

from routeaudit.policy import Policy
from routeaudit.policy.ladder import NO_RUNG
from routeaudit.policy.tasks import Tasks
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.features import Unavailable
from routeaudit.routing.player import Ladders
from routeaudit.routing.pool import Pool


def replay(policy: Policy, tasks: Tasks, pool: Pool) -> Ladders:
    rule, columns = policy.rule, []
    for step in rule.steps:
        if (column := pool.matrix.column(step)) is None:
            raise Unavailable(f"needs outcomes of {step.model_copy(update={'max_cost': None})}")
        if step.max_cost and not pool.cappable[pool.matrix.model_of[column]]:
            raise Unavailable(f"needs every bill of {step.model}, to apply its spend cap")
        columns.append(column)
    return Ladders.of(rule, tasks, columns)


def held_out(policies: Sequence[Policy], evidence: Evidence) -> Ladders:
    """Each task gets the policy that was fitted without its fold. There is one for each fold."""
    folds, pool = evidence.folds, evidence.pool
    parts = [replay(policy, fold.tasks, pool) for policy, fold in zip(policies, folds, strict=True)]
    draws, _, steps = np.max([part.rungs.shape for part in parts], axis=0)
    rungs = np.full((draws, len(pool.matrix), steps), NO_RUNG)
    chance, caps = np.zeros(rungs.shape[:2]), np.full(rungs.shape, np.inf)
    for part, fold in zip(parts, folds, strict=True):
        at = slice(len(part.rungs)), fold.rows, slice(part.rungs.shape[2])
        rungs[at], chance[at[:2]] = part.rungs, part.chance
        if part.caps is not None:
            caps[at] = part.caps
    return Ladders(rungs, chance, caps if np.isfinite(caps).any() else None)
