"""The job that writes the one table of outcomes."""

from pathlib import Path

import polars as pl

from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.files import read_json, write_json
from routeaudit.readers.outcomes import read_outcomes
from routeaudit.tables.export import write_csv
from routeaudit.tables.outcomes import QUALITY, SIGNAL


def import_outcomes(
    sources: list[Source],
    made: list[Path],
    remarks: list[Path],
    models: list[str],
    registry: Registry,
    signals: list[str],
    prices: Path,
    table: Path,
    csv: Path,
    summary: Path,
) -> None:
    """`made` holds the tables that other rules wrote, and `remarks` their lists of warnings."""
    warnings = [remark for path in remarks for remark in read_json(path)]
    cells, about = read_outcomes(
        sources, models, registry, [*map(pl.read_parquet, made)], warnings, signals, prices
    )
    cells.write_parquet(table)
    if cells["score"].count():  # One column holds the quality, so that the file reads back alike.
        cells = cells.with_columns(passed=QUALITY).drop("score").rename({"passed": "score"})
    unused = [name for name in cells.columns[6:] if cells[name].null_count() == len(cells)]
    cells = cells.drop(unused)
    cells = cells.rename(
        {SIGNAL + name: name for name in signals if name not in cells}, strict=False
    )
    write_csv(csv, cells, about.simulated, exact=True)
    write_json(summary, about)
