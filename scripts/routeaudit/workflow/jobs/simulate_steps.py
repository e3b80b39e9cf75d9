"""The job that writes simulated runs, which agree with the simulated outcomes of the same seed."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from routeaudit.simulated import outcomes, trajectories


def simulate_steps(seed: int, steps: Path, size: int = 600) -> None:
    with TemporaryDirectory() as folder:
        cells, tasks = Path(folder, "outcomes.parquet"), Path(folder, "tasks.parquet")
        outcomes.simulate(seed, cells, tasks, size)
        table = trajectories.simulate(pl.read_parquet(cells), pl.read_parquet(tasks), seed)
    table.write_parquet(steps)
