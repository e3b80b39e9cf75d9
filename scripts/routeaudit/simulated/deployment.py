"""A simulated log: a price cascade that explores, while its two cheapest models get worse."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from routeaudit.simulated.outcomes import MODELS, draw
from routeaudit.tables.times import from_seconds

START, DAYS, DRIFT_DAY = datetime(2026, 3, 2, tzinfo=UTC), 56, 35
# The chance of opening on each model: for tasks that look easy, and for those that look hard.
OPENINGS = np.array([[0.84, 0.03, 0.03, 0.03, 0.07], [0.72, 0.04, 0.04, 0.04, 0.16]])
LADDER = [True, True, True, False, True]
UNVERIFIED, CACHED = 0.02, 0.3


@dataclass(frozen=True)
class Traffic:
    log: pl.DataFrame
    passed: NDArray[np.float64]
    """What each model would have done on each task, which no real log shows."""
    cost: NDArray[np.float64]


def traffic(tasks: int, rng: np.random.Generator, lost_passes: float = 0.35) -> Traffic:
    difficulty, passed, cost = draw(tasks, rng)
    day = rng.uniform(0, DAYS - 0.01, tasks)
    passed[:, :2] *= (day < DRIFT_DAY)[:, None] | (rng.random((tasks, 2)) >= lost_passes)

    chances = OPENINGS[(difficulty + rng.normal(0, 0.6, tasks) > 0.5).astype(int)]
    opening = (rng.random((tasks, 1)) < chances.cumsum(axis=1)).argmax(axis=1)[:, None]
    models = np.arange(len(MODELS))
    rungs = (models == opening) | ((models > opening) & LADDER)
    solves = rungs * passed
    task, model = np.nonzero(rungs & (solves.cumsum(axis=1) == solves))

    seconds = START.timestamp() + (86_400 * day[task]).round() + 60 * model
    verified = rng.random(tasks) >= UNVERIFIED
    log = pl.DataFrame(
        {
            "time": seconds,
            "task": task,
            "model": np.array([*MODELS])[model],
            "cost": cost[task, model].round(6),
            "passed": np.where(verified[task], passed[task, model], np.nan),
            "probability": np.where(model == opening[task, 0], chances[task, model], 1),
            "cache_saving": (cost[task, model] * rng.uniform(0, CACHED, len(task))).round(6),
            "simulated": True,
        }
    ).with_columns(
        from_seconds(pl.col("time")),
        pl.format("job-{}", "task").alias("task"),
        pl.col("passed").fill_nan(None) == 1,
    )
    return Traffic(log, passed, cost)
