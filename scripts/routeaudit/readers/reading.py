"""What a reader is asked for, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from routeaudit.config.deployment import DateOrder
from routeaudit.config.registry import Registry
from routeaudit.results.deployment import LivePolicy


@dataclass(frozen=True)
class Wanted:
    """The study's settings that bear on reading."""

    models: Sequence[str] = ()
    signals: Sequence[str] = ()
    """Numeric columns to read beside the usual ones."""
    registry: Registry = field(default_factory=Registry)
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class Reading:
    table: pl.DataFrame
    """Under canonical names, with each row's `file` and `row`. It may lack any optional column."""
    warnings: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    """What was taken for what, where the source didn't say. The terminal prints these."""
    policy: LivePolicy | None = None
    text_may_be_reply: bool = False


def joined(parts: list[Reading]) -> Reading:
    return Reading(
        pl.concat((part.table for part in parts), how="diagonal_relaxed"),
        [*dict.fromkeys(warning for part in parts for warning in part.warnings)],
        [*dict.fromkeys(choice for part in parts for choice in part.choices)],
    )
