"""The job that writes a simulated router's log."""

from pathlib import Path

import numpy as np

from routeaudit.simulated.deployment import traffic

TASKS = 12_000


def write_log(seed: int, attempts: Path) -> None:
    # A stream of its own, so that live tasks aren't the backtest's tasks over again.
    traffic(TASKS, np.random.default_rng([seed, 1])).log.write_parquet(attempts)
