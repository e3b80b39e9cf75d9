"""The job that scores the detectors, and writes `detectors.csv` and `metrics.json`."""

from pathlib import Path
from typing import Literal

import polars as pl

from routeaudit.config.escalation import Escalation
from routeaudit.config.registry import Registry
from routeaudit.escalation.metrics import measure
from routeaudit.escalation.spreadsheet import detector_table
from routeaudit.escalation.successors import Billing, first_attempts
from routeaudit.files import write_json
from routeaudit.results.outcomes import OutcomeSummary
from routeaudit.results.steps import StepSummary
from routeaudit.results.storage import Pending, read_as
from routeaudit.tables.export import write_csv


def score_escalation(
    steps: Path,
    summary: Path,
    tasks: Path,
    settings: Escalation,
    registry: Registry,
    cost: Literal["billed", "estimated"] | None,
    seed: int,
    table: Path,
    metrics: Path,
    outcomes: Path | None = None,
    outcomes_summary: Path | None = None,
) -> None:
    cells = None
    if outcomes and outcomes_summary:
        arms = read_as(outcomes_summary, OutcomeSummary).default_arms
        cells = first_attempts(pl.read_parquet(outcomes, glob=False), arms, settings.strong_model)
    groups = dict(pl.read_parquet(tasks, columns=["task", "group"], glob=False).iter_rows())
    imported = read_as(summary, StepSummary)
    runs, billing = pl.scan_parquet(steps, glob=False), Billing(registry, cost)
    result = measure(runs, imported, groups, cells, settings, seed, billing)
    write_json(metrics, result)
    rows = [] if isinstance(result, Pending) else result.detectors
    write_csv(table, detector_table(rows), result.simulated)
