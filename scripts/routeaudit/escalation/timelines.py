"""What the stamps say about how runs go, and a sample of runs to draw."""

import numpy as np
import polars as pl

from routeaudit.escalation.runs import Runs
from routeaudit.results.escalation import Timeline, Timelines
from routeaudit.tables.steps import FAILURE, INFRA, SUCCESS

RUNS_OF_EACH_GRADE = 15


def timelines(runs: Runs, seed: int) -> Timelines | None:
    stamp = pl.col("stamp")
    untouched = (stamp == FAILURE) & ~pl.col("source_changed")
    state = pl.when(untouched).then(pl.lit("untouched")).otherwise(stamp.fill_null("unstamped"))
    states = runs.steps.group_by("index").agg(
        states=state, ever_passed=(stamp == SUCCESS).any(), infra=(stamp == INFRA).sum()
    )
    stamped = runs.table.filter("stamped").join(states, "index", maintain_order="left")
    if stamped.is_empty():
        return None
    drawn = stamped[np.random.default_rng(seed).permutation(len(stamped))]
    sample = drawn.group_by("passed").head(RUNS_OF_EACH_GRADE).sort("passed", "steps", "index")
    failing = stamped.filter(~pl.col("passed"))
    return Timelines(
        runs=len(stamped),
        failures=len(failing),
        failures_that_once_passed=int(failing["ever_passed"].sum()),
        infra_steps=int(stamped["infra"].sum()),
        sample=[Timeline(**run) for run in sample["task", "model", "passed", "states"].to_dicts()],
    )
