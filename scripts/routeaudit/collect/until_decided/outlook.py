"""How many tasks and dollars a verdict is likely to need, in words."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.collect.progress import AnyProgress
from routeaudit.collect.until_decided.decision import decision_of
from routeaudit.collect.until_decided.pairing import Graded, Pair, Pairing
from routeaudit.collect.until_decided.stopping import HORIZON, tasks_to_go
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.readers.outcomes import read_outcomes
from routeaudit.readers.tasks import read_tasks
from routeaudit.routing.evidence import Evidence
from routeaudit.stats.paired import TRUSTED_COVERAGE
from routeaudit.stats.sequential import decide
from routeaudit.words import count, dollars, percent


def from_ledger(progress: AnyProgress) -> list[str]:
    pairing, result = progress.experiment.pairing, progress.test_result
    assert pairing and result
    margin, pairs = pairing.margin, result.pairs
    if result.decided:
        return [decision_of(progress).sentence]
    if result.next_look:
        more = result.next_look - len(pairs)
        spend = dollars(more * fmean(pair.spend for pair in pairs))
        again = f"The saving is tested again after {count(more, 'more task')} ({spend})."
        return [decision_of(progress).sentence, again]
    if not pairs:
        _, tasks = decide(np.full(HORIZON, 0.75), np.full(HORIZON, 0.75), margin)
        return [f"No task is finished. If the two always agree, a verdict takes {tasks:,} tasks."]
    needed, left = tasks_to_go(pairs, pairs, margin), len(progress.states) - len(pairs)
    enough = percent(float((needed <= left).mean()), 0)
    tasks_left = count(left, progress.experiment.settings.noun)
    chance = [f"The chance that the {tasks_left} left will do is {enough}."]
    return [
        decision_of(progress).sentence,
        _likely(needed, pairs, "more task"),
        *(chance if left else []),
    ]


def from_outcomes(study: Study, strategy: str) -> list[str]:
    """What a fresh test would take, on new tasks like those of the study's `outcomes:`."""
    if not study.outcomes:
        raise InputError("--strategy", "the study has no `outcomes:`", "Add some to forecast from.")
    registry = study.known_models.for_analysis()
    cells, summary = read_outcomes(
        study.outcomes, study.models, registry, signals=study.routing.signals
    )
    tasks = read_tasks(study.tasks)
    evidence = Evidence.of(cells, summary, registry, study.routing, study.seed, tasks)
    matrix, features = evidence.pool.measured.first_tries, evidence.features
    arms = [(step.model, step.arm) for step in map(matrix.step, range(len(matrix.arms)))]
    lineup = replace(evidence.pool, scored=[*range(len(matrix.models))]).lineup
    pairing, frontier = Pairing.of(strategy, lineup, arms, study.routing), lineup.frontier.model
    grid, found = np.dstack([matrix.passed, matrix.cost, matrix.calls]), []
    for row in np.flatnonzero(np.logical_not(pairing.policy.has_seen(features.ids))):
        results = {
            a: Graded(*cell) for a, cell in zip(arms, grid[row], strict=True) if cell[0] >= 0
        }
        found.append(pairing.pair(features.ids[row], results, features.tasks.text[row]))
    pairs = [*filter(None, found)]
    if not matrix.in_dollars:
        raise InputError("outcomes", "there are no costs in dollars", "Add a cost column.")
    if not pairs or len(pairs) < TRUSTED_COVERAGE * len(found):
        problem = f"only {count(len(pairs), 'task')} could test {strategy} against {frontier}"
        remedy = "Add the cells that are missing, or tasks that no policy was learned on."
        raise InputError("outcomes", problem, remedy)
    assumed = ", with a perfect verifier" * (pairing.cascades and not pairing.rates)
    return [
        f"{strategy} against {frontier}{assumed}, judging by {count(len(pairs), 'task')}:",
        _likely(tasks_to_go(pairs, [], pairing.margin), pairs, "new task"),
    ]


def _likely(needed: Floats, pairs: list[Pair], noun: str) -> str:
    each = fmean(pair.spend for pair in pairs)
    low, middle, high = (
        f"{count(int(tasks), noun)} ({dollars(tasks * each)})"
        if np.isfinite(tasks)
        else f"over {count(HORIZON, noun)}"
        for tasks in np.quantile(needed, [0.1, 0.5, 0.9], method="nearest")
    )
    return f"A verdict likely needs {middle}.\nFour times in five: from {low} to {high}."
