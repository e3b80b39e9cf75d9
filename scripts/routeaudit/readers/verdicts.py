"""Verdicts on pairs of answers that no rule could compare: the judges', and the user's own."""

import polars as pl

from routeaudit.config.source import Source
from routeaudit.readers.table import read_table
from routeaudit.tables.columns import Column, refuse_repeats

VERDICTS = [
    Column("pair", "name", required=True),
    Column("judge", "name"),
    Column("equal", "flag", "equivalent", required=True),
]


def read_verdicts(sources: list[Source], made: list[pl.DataFrame]) -> pl.DataFrame:
    tables = [pl.DataFrame(schema={"pair": str, "judge": str, "equal": bool}), *made]
    if sources:
        own = read_table(sources, VERDICTS).with_columns(pl.col("judge").fill_null("you"))
        refuse_repeats(own, ["pair", "judge"], "pair {pair} by {judge}", "Keep one of them.")
        tables.append(own)
    return pl.concat(table.select("pair", "judge", "equal") for table in tables)
