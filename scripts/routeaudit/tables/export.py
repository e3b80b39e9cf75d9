"""Writing a table for people and their spreadsheets."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

from routeaudit.files import SIGNIFICANT_DIGITS


def rounded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.float().round(13).round_sig_figs(SIGNIFICANT_DIGITS))


def write_csv(path: Path, table: pl.DataFrame, simulated: bool, exact: bool = False) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = table.with_columns(cs.string().str.replace(r"^([=+\-@\t\r])", "'$1"))
    table = table if exact else rounded(table)
    if simulated:
        table = table.with_columns(simulated=True)
    table.write_csv(path)
