"""The job that writes what is known of each prompt before any model answers it."""

from pathlib import Path

import polars as pl

from routeaudit.config.source import Source
from routeaudit.readers.prompts import read_prompts
from routeaudit.tables.columns import schema
from routeaudit.tables.tasks import TASKS


def export_prompts(sources: list[Source], tasks: Path) -> None:
    pl.DataFrame(map(vars, read_prompts(sources).values()), schema(TASKS)).write_parquet(tasks)
