"""How many tasks and dollars a verdict is likely to need, in words."""

from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.collect.coding.progress import Progress
from routeaudit.collect.until_decided.comparison import Pair, PairedComparison
from routeaudit.collect.until_decided.decision import decision_of
from routeaudit.collect.until_decided.stopping import HORIZON, tasks_to_go
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.files import read_json
from routeaudit.readers.outcomes import import_outcomes
from routeaudit.routing.evidence import prepare
from routeaudit.routing.pool import TRUSTED_COVERAGE
from routeaudit.stats.sequential import decide
from routeaudit.tables.columns import schema
from routeaudit.tables.tasks import TASKS
from routeaudit.words import count, dollars, percent


def from_ledger(progress: Progress) -> list[str]:
    comparison, result = progress.experiment.comparison, progress.test_result
    assert comparison and result
    margin, pairs = comparison.settings.margin, result.pairs
    if result.decided:
        return [decision_of(progress)["sentence"]]
    if not pairs:
        _, tasks = decide(np.zeros(HORIZON), margin)
        return [f"No task is finished. If the two always agree, a verdict takes {tasks:,} tasks."]
    needed, left = tasks_to_go(pairs, pairs, margin), len(progress.states) - len(pairs)
    enough = percent(float((needed <= left).mean()), 0)
    chance = [f"The chance that the {count(left, 'challenge')} left will do is {enough}."]
    return [
        decision_of(progress)["sentence"],
        _likely(needed, pairs, "more task"),
        *(chance if left else []),
    ]


def from_outcomes(study: Study, strategy: str) -> list[str]:
    """What a fresh test would take, on new tasks like those of the study's `outcomes:`."""
    if not study.outcomes:
        raise InputError("--strategy", "the study has no `outcomes:`", "Add some to forecast from.")
    registry = study.known_models.for_analysis()
    with TemporaryDirectory() as folder:
        table, csv, summary = (Path(folder, name) for name in ("table", "csv", "summary"))
        import_outcomes(study.outcomes, [], [], study.models, registry, table, csv, summary)
        cells, defaults = pl.read_parquet(table), read_json(summary)["default_arms"]
    tasks = pl.DataFrame(schema=schema(TASKS))
    planner, _ = prepare(cells, defaults, tasks, None, registry, study.routing, study.seed)
    pool, names = planner.pool, planner.features.table["task"].to_list()
    matrix, frontier = pool.measured, pool.matrix.models[pool.frontier]
    comparison = PairedComparison.of(strategy, matrix.models, frontier, registry, study.routing)
    declared = {name: model.default_arm for name, model in registry.models.items()}
    arms = [(model, declared.get(model)) for model in matrix.models]
    arms += [(matrix.models[model], arm) for model, arm in matrix.arms[len(arms) :]]
    grid, found = np.dstack([matrix.passed, matrix.cost]), []
    for task, seen, row in zip(names, comparison.has_seen(names), grid, strict=True):
        results = {a: (p == 1, c) for a, (p, c) in zip(arms, row, strict=True) if p + c >= 0}
        found += [] if seen else [comparison.pair(task, results)]
    pairs = [*filter(None, found)]
    if not matrix.in_dollars:
        raise InputError("outcomes", "there are no costs in dollars", "Add a cost column.")
    if not pairs or len(pairs) < TRUSTED_COVERAGE * len(found):
        problem = f"only {count(len(pairs), 'task')} could test {strategy} against {frontier}"
        remedy = "Add the cells that are missing, or tasks that no policy was learned on."
        raise InputError("outcomes", problem, remedy)
    assumed = ", with a perfect verifier" * (comparison.cascades and not study.routing.verifier)
    return [
        f"{strategy} against {frontier}{assumed}, judging by {count(len(pairs), 'task')}:",
        _likely(tasks_to_go(pairs, [], study.routing.margin), pairs, "new task"),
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
