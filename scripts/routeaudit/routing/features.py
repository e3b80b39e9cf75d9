"""What is known about each task before any model tries it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from routeaudit.arrays import Floats, Ints
from routeaudit.policy.tasks import OF_THE_TASK, Tasks
from routeaudit.stats.folds import group_folds
from routeaudit.stats.groups import MIN_GROUPS, Groups
from routeaudit.tables.tasks import REPOSITORY_IN_ID
from routeaudit.words import count

# People who had seen the fix gave these labels, so no deployment has them.
HINDSIGHT_SCALE = ["<15 min fix", "15 min - 1 hour", "1-4 hours", ">4 hours"]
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
    groups: Groups
    tasks: Tasks
    """The same, as policies see it."""
    unmatched: bool
    """Whether there is a task table, but none of these tasks is in it."""

    @classmethod
    def of(
        cls,
        ids: list[str],
        table: pl.DataFrame,
        cells: pl.DataFrame,
        embeddings: Mapping[str, Floats | csr_array],
        seed: int,
    ) -> "Features":
        unmatched = len(table) > 0 and not table["task"].is_in(ids).any()
        table = in_order(ids, described(cells, table))
        text, segment, difficulty = (table[name].to_numpy() for name in OF_THE_TASK)
        tasks = Tasks(text, segment, difficulty, {**embeddings})
        groups = Groups.of(table["group"])
        return cls(table, *group_folds(groups, seed), groups, tasks, unmatched)

    @cached_property
    def ids(self) -> list[str]:
        return self.table["task"].to_list()

    def require(self, column: str) -> None:
        blank = self.table["task"].filter(self.table[column].is_null())
        if len(blank) == len(self.table):
            raise NotGiven(f"needs a `tasks:` table with each task's {column}")
        if len(blank):
            more = count(len(blank), "more task")
            raise Unavailable(f"needs the {column} of {more}, such as '{blank[0]}'")

    @cached_property
    def difficulty_scale(self) -> list[str]:
        """The words that difficulty is given in, easiest first. Empty where it is a number."""
        self.require("difficulty")
        labels = self.table["difficulty"].str.to_lowercase()
        for scale in (HINDSIGHT_SCALE, _WORDS):
            if labels.is_in(scale).all():
                return scale
        numbers = labels.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
        if not np.isfinite(numbers).all():
            odd = labels[int(np.isfinite(numbers).argmin())]
            raise Unavailable(
                f"needs a difficulty that is a number or easy/medium/hard, not '{odd}'"
            )
        return []

    def judge_bills(self) -> Floats:
        """What it cost to learn each task's difficulty."""
        bills = self.table["judge_cost"]
        if 0 < bills.null_count() < len(bills):
            raise Unavailable("needs the judge's bill for every task, or for none")
        return bills.fill_null(0).to_numpy()


def described(cells: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """The task table, with what the outcomes say where it says nothing."""
    for column in ("text", "group", "segment"):
        table = _filled_from(cells, table, column)
    return table


def _filled_from(cells: pl.DataFrame, table: pl.DataFrame, column: str) -> pl.DataFrame:
    """A column of the outcomes is about the tasks only if no task has two values in it."""
    values = cells.select("task", too=column).drop_nulls().unique()
    if not values["task"].is_unique().all():
        return table
    joined = table.join(values, "task", "full", coalesce=True)
    return joined.with_columns(_either(column, pl.col("too"))).drop("too")


def in_order(tasks: list[str], table: pl.DataFrame) -> pl.DataFrame:
    """A row for each of these tasks. A SWE-bench id gives its repository as the group."""
    rows = pl.DataFrame({"task": tasks}, {"task": pl.String}).join(
        table, on="task", how="left", maintain_order="left"
    )
    from_id = pl.col("task").str.extract(REPOSITORY_IN_ID)
    return rows.with_columns(_either("group", from_id))


def _either(column: str, other: pl.Expr) -> pl.Expr:
    """Groups too few to test on, such as one project for all tasks, don't hide finer ones."""
    own = pl.col(column)
    few, others_few = (labels.drop_nulls().n_unique() < MIN_GROUPS for labels in (own, other))
    finer = pl.when(few & ~others_few & (column == "group")).then(other)
    return pl.coalesce(finer, own, other).alias(column)
