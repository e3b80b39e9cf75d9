"""The job that writes a running router's logs as one table of attempts."""

from pathlib import Path

import polars as pl

from routeaudit.config.deployment import DateOrder
from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.files import write_json
from routeaudit.readers.attempts import read_attempts


def import_attempts(
    sources: list[Source],
    made: list[Path],
    outcomes: list[Source],
    date_order: DateOrder | None,
    registry: Registry,
    prices: Path,
    table: Path,
    summary: Path,
) -> None:
    simulated = [*map(pl.read_parquet, made)]
    attempts, about = read_attempts(sources, outcomes, date_order, registry, simulated, prices)
    attempts.write_parquet(table)
    write_json(summary, about)
