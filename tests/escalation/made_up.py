"""Small tables of steps with a known truth, and the study's stages on them."""

import numpy as np
import polars as pl

from routeaudit.config.escalation import Escalation
from routeaudit.escalation.metrics import measure
from routeaudit.escalation.runs import Runs
from routeaudit.escalation.signals import signals
from routeaudit.escalation.successors import UNPRICED
from routeaudit.readers.trajectories import summarise
from routeaudit.tables.steps import conform

QUICK = Escalation(permutations=100, resamples=200)


def steps_table(tasks=120, seed=0, models=("weak",), tell=0.0):
    """Failing runs are longer. With `tell`, they also hit one error that much more often."""
    rng = np.random.default_rng(seed)
    hardness = np.repeat(rng.standard_normal(tasks), len(models))
    failed = hardness + 0.5 * rng.standard_normal(len(hardness)) > 0.4
    lengths = np.ceil(rng.lognormal(2 + 0.5 * failed, 0.5)).astype(int)
    run = np.repeat(np.arange(len(failed)), lengths)
    task, model = np.divmod(run, len(models))
    stuck = rng.random(len(run)) < 0.1 + tell * failed[run]
    return pl.DataFrame(
        {
            "task": np.char.mod("t%03d", task),
            "run": np.array(models)[model],
            "model": np.array(models)[model],
            "group": np.char.mod("repo%d", task % 6),
            "step": np.concatenate([np.arange(n) + 1 for n in lengths]),
            "cost": rng.uniform(0.01, 0.02, len(run)).round(4),
            "command": np.char.mod("python check%d.py", rng.integers(0, 50, len(run))),
            "output": np.where(stuck, "KeyError: 'x'", "fine"),
            "passed": ~failed[run],
        }
    )


def read(table):
    return signals(conform(table).lazy()).collect()


def runs_in(table):
    return Runs.of(read(table), {}, seed=0)


def study(table, cells=None, settings=QUICK, billing=UNPRICED):
    steps = conform(table)
    return measure(steps.lazy(), summarise(steps, []), {}, cells, settings, 0, billing)


def by_name(metrics):
    return {row.detector: row for row in metrics.detectors}
