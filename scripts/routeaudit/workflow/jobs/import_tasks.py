"""The job that writes the one table of tasks."""

from pathlib import Path

import polars as pl

from routeaudit.config.source import Source
from routeaudit.readers.tasks import read_tasks


def import_tasks(sources: list[Source], made: list[Path], table: Path) -> None:
    read_tasks(sources, [*map(pl.read_parquet, made)]).write_parquet(table)
