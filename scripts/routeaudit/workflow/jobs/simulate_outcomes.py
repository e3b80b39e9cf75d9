"""The job that writes simulated outcomes and tasks."""

from pathlib import Path

from routeaudit.simulated.outcomes import simulate


def write_outcomes(seed: int, outcomes: Path, tasks: Path, size: int = 600) -> None:
    for table, path in zip(simulate(seed, size), (outcomes, tasks), strict=True):
        table.write_parquet(path)
