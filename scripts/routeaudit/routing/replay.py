"""Asking a policy what it would try on recorded tasks, as columns of their matrix."""

from collections.abc import Sequence

import numpy as np

from routeaudit.arrays import Ints
from routeaudit.policy import Policy
from routeaudit.policy.rules import SignalRule
from routeaudit.policy.signals import NAMED, History
from routeaudit.policy.step import NO_RUNG
from routeaudit.policy.tasks import Tasks
from routeaudit.routing.evidence import Fold
from routeaudit.routing.features import Unavailable
from routeaudit.routing.matrix import Matrix
from routeaudit.routing.player import Ladders
from routeaudit.routing.pool import Pool
from routeaudit.routing.replicates import over_replicates, side_by_side


def replay(policy: Policy, tasks: Tasks, rows: Ints, pool: Pool) -> Ladders:
    """`tasks` are those of these rows of the matrix."""
    rule, matrix, columns = policy.rule, pool.matrix, []
    for step in rule.steps:
        if (column := matrix.column(step)) is None:
            raise Unavailable(f"needs outcomes of {step.model_copy(update={'max_cost': None})}")
        if step.max_cost and not pool.cappable[matrix.model_of[column]]:
            raise Unavailable(f"needs every bill of {step.model}, to apply its spend cap")
        columns.append(column)
    if not isinstance(rule, SignalRule):
        return over_replicates(Ladders.of(rule, tasks, columns), matrix, rows)
    if "answer" in rule.needs and not matrix.has_answers:
        raise Unavailable("needs an `answer` column")
    for name in sorted({*rule.named_signals} - {*matrix.signal_names}):
        raise Unavailable(f"needs '{name}' in routing.signals")
    draws = side_by_side(matrix, columns, rows)
    parts = [
        _decided(rule, branch, share / len(draws), tasks, rows, cells, matrix)
        for branch, share in enumerate(rule.shares)
        for cells in draws
    ]
    every_task = np.arange(len(rows))
    return _assembled([(part, draw, every_task) for draw, part in enumerate(parts)], len(rows))


def _decided(
    rule: SignalRule,
    branch: int,
    chance: float,
    tasks: Tasks,
    rows: Ints,
    cells: Ints,
    matrix: Matrix,
) -> Ladders:
    """The rule is handed the signals of a cell only once it has bought that cell."""
    planes = [*range(NAMED), *(NAMED + matrix.signal_names.index(n) for n in rule.named_signals)]
    history = History.empty(len(rows), len(rule.named_signals))
    rungs, keep = [], np.zeros(len(rows), int)
    while True:
        buy, keep[history.rows] = rule.decide(tasks, history, branch)
        if not len(going_on := np.flatnonzero(buy != NO_RUNG)):
            break
        at, steps = history.rows[going_on], buy[going_on]
        rungs.append(np.full(len(rows), NO_RUNG))
        rungs[-1][at] = bought = cells[at, steps]
        history = history.then(going_on, steps, matrix.signals[rows[at], bought][:, planes])
    chances = np.full((1, len(rows)), chance)
    checked = not {*matrix.paid_signals}.isdisjoint(rule.named_signals)
    return Ladders(np.transpose(rungs)[None], chances, keep=keep[None], checks_all=checked)


def held_out(policies: Sequence[Policy], folds: Sequence[Fold], pool: Pool) -> Ladders:
    """Each task gets the policy that was fitted without its fold. There is one for each fold."""
    parts = [
        (replay(policy, fold.tasks, fold.rows, pool), 0, fold.rows)
        for policy, fold in zip(policies, folds, strict=True)
    ]
    return _assembled(parts, len(pool.matrix))


def _assembled(parts: list[tuple[Ladders, int, Ints]], tasks: int) -> Ladders:
    """Each part comes with its first draw, and with its tasks."""
    draws = max(first + len(part.rungs) for part, first, _ in parts)
    rungs = np.full((draws, tasks, max(part.rungs.shape[2] for part, _, _ in parts)), NO_RUNG)
    chance, keep = np.zeros(rungs.shape[:2]), np.zeros(rungs.shape[:2], int)
    capped = any(part.caps is not None for part, _, _ in parts)
    caps = np.full(rungs.shape, np.inf) if capped else None
    for part, first, rows in parts:
        at = slice(first, first + len(part.rungs)), rows, slice(part.rungs.shape[2])
        rungs[at], chance[at[:2]] = part.rungs, part.chance
        if caps is not None and part.caps is not None:
            caps[at] = part.caps
        if part.keep is not None:
            keep[at[:2]] = part.keep
    one = parts[0][0]
    return Ladders(rungs, chance, caps, None if one.keep is None else keep, one.checks_all)
