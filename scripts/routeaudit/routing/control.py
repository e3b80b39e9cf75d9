"""The instrument control. A front end that reads nothing also finds "no signal", for ever."""

from collections.abc import Callable

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.policy.neighbours import Neighbours
from routeaudit.results.diagnostics import Control
from routeaudit.stats.folds import group_folds
from routeaudit.stats.groups import Groups
from routeaudit.stats.ranking import auroc

MIN_TASKS, MAX_TASKS = 30, 160
NEIGHBOURS, SHUFFLES = 10, 200
RECOVERED, CHANCE_SLACK = 0.8, 0.1
_PLANTED = [
    "Daunting ordeal: a gruelling, treacherous expedition over glaciers, volcanoes and storms. "
    * 3,
    "Gentle picnic: a leisurely, cheerful afternoon among meadows, lemonade and butterflies. " * 3,
]


def run_control(
    front_end: Callable[[pl.DataFrame], Floats], tasks: pl.DataFrame, seed: int
) -> Control:
    """Plant an outcome in the text of real tasks, then try to read it back across groups."""
    if len(tasks) < MIN_TASKS:
        return Control(status="NOT_RUN", reason=f"it needs {MIN_TASKS} tasks")
    if (tasks["text"] == tasks["task"]).all() or tasks["text"].n_unique() <= min(
        tasks["group"].n_unique(), len(tasks) // 2
    ):
        return Control(status="FAILED", reason="the text only repeats the task's id or group")
    rng = np.random.default_rng(seed)
    sample = tasks[rng.permutation(len(tasks))[:MAX_TASKS]].sort("group", maintain_order=True)
    # Alternating within each group keeps the signal independent of the group.
    easy = np.arange(len(sample)) % 2
    planted = sample.with_columns(text=pl.Series(np.take(_PLANTED, easy)) + pl.col("text"))
    folds, _ = group_folds(Groups.of(sample["group"]), seed)
    labels = np.column_stack([easy, *(rng.permutation(easy) for _ in range(SHUFFLES))])
    votes = Neighbours.across_folds(front_end(planted), folds, NEIGHBOURS).vote(
        labels.astype(float)
    )
    recovered, *shuffled = auroc(votes.rate.T, labels.T)
    faults = {
        "the planted signal was not recovered": recovered < RECOVERED,
        "a signal remains after shuffling": abs(np.mean(shuffled) - 0.5) > CHANCE_SLACK,
    }
    reason = next((fault for fault, holds in faults.items() if holds), None)
    return Control(
        status="FAILED" if reason else "PASSED",
        reason=reason,
        planted_auroc=recovered,
        shuffled_auroc=float(np.mean(shuffled)),
        tasks=len(sample),
    )
