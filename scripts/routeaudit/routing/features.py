"""What is known about each task before any model tries it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from routeaudit.arrays import Floats, Ints
from routeaudit.stats.folds import group_folds
from routeaudit.tables.tasks import REPOSITORY_IN_ID
from routeaudit.words import count

# People who had seen the fix gave these labels, so no deployment has them.
_SWE_BENCH_LABELS = ["<15 min fix", "15 min - 1 hour", "1-4 hours", ">4 hours"]
_WORDS = ["trivial", "very easy", "easy", "medium", "hard", "very hard"]


class Unavailable(Exception):
    """The evidence doesn't allow this. The message says what is lacking."""


class NotGiven(Unavailable):
    """The study has none of this kind of evidence."""


@dataclass(frozen=True)
class Features:
    table: pl.DataFrame
    """The task table, in the matrix's row order."""
    folds: Ints
    grouped: bool
    """Whether the folds hold out whole groups."""
    vectors: Floats | None
    unmatched: bool
    """Whether there is a task table, but none of these tasks is in it."""

    @classmethod
    def of(
        cls, tasks: list[str], table: pl.DataFrame, vectors: Floats | None, seed: int
    ) -> "Features":
        unmatched = len(table) > 0 and not table["task"].is_in(tasks).any()
        table = in_order(tasks, table)
        return cls(table, *group_folds(table["group"].to_numpy(), seed), vectors, unmatched)

    def embedded(self) -> Floats:
        if self.vectors is None:
            raise self._lacking("text")
        return self.vectors

    def difficulty(self) -> tuple[Floats, bool]:
        """A number per task, and whether it is hindsight."""
        labels = self.table["difficulty"].str.to_lowercase()
        if labels.null_count():
            raise self._lacking("difficulty")
        for scale in (_SWE_BENCH_LABELS, _WORDS):
            if labels.is_in(scale).all():
                levels = labels.replace_strict(scale, [*range(len(scale))])
                return levels.to_numpy().astype(float), scale is _SWE_BENCH_LABELS
        numbers = labels.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
        if not np.isfinite(numbers).all():
            odd = labels[int(np.isfinite(numbers).argmin())]
            raise Unavailable(
                f"needs a difficulty that is a number or easy/medium/hard, not '{odd}'"
            )
        return numbers, False

    def _lacking(self, column: str) -> Unavailable:
        blank = self.table.filter(pl.col(column).is_null())["task"]
        if len(blank) == len(self.table):
            return NotGiven(f"needs a `tasks:` table with each task's {column}")
        more = count(len(blank), "more task")
        return Unavailable(f"needs the {column} of {more}, such as '{blank[0]}'")


def in_order(tasks: list[str], table: pl.DataFrame) -> pl.DataFrame:
    """A row for each of these tasks. A SWE-bench id gives its repository as the group."""
    rows = pl.DataFrame({"task": tasks}, {"task": pl.String}).join(
        table, on="task", how="left", maintain_order="left"
    )
    from_id = pl.col("task").str.extract(REPOSITORY_IN_ID)
    return rows.with_columns(group=pl.coalesce("group", from_id, pl.lit("")))
