"""What comparing the answers hands to the audit. It stands apart, so neither imports the other."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class ComparedAnswers:
    polls: pl.DataFrame
    traces: pl.DataFrame
    links: pl.DataFrame
    """Each says that one fact about one row hangs on whether a pair of answers is equal."""
    pairs: pl.DataFrame
    """Whether each distinct pair is `equal`, or null where no rule could tell."""
