"""The job that writes simulated runs, which agree with the simulated outcomes of the same seed."""

from pathlib import Path

from routeaudit.simulated import outcomes, trajectories


def simulate_steps(seed: int, steps: Path, size: int = 600) -> None:
    trajectories.simulate(*outcomes.simulate(seed, size), seed).write_parquet(steps)
