"""The job that audits a running router."""

from pathlib import Path

import polars as pl

from routeaudit.config.deployment import Judging
from routeaudit.deployment.study import audit_deployment, policies_table
from routeaudit.files import write_json
from routeaudit.results.deployment import LogSummary
from routeaudit.results.storage import read_as
from routeaudit.tables.export import write_csv


def write_audit(
    attempts: Path, summary: Path, settings: Judging, seed: int, table: Path, metrics: Path
) -> None:
    result = audit_deployment(
        pl.read_parquet(attempts), read_as(summary, LogSummary), settings, seed
    )
    write_json(metrics, result)
    write_csv(table, policies_table(result), result.simulated)
