"""Which runs move together: those of a task, and those of a group. Tables have a row per run."""

import polars as pl

from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.groups import Groups

# Null for a task that stands alone: it has no group, or no other task has its group.
SHARED_GROUP = pl.when(pl.col("task").n_unique().over("group") > 1).then("group")


def groups_of(runs: pl.DataFrame) -> Groups | None:
    """Each run's group, which is its task where that stands alone. None where all do."""
    labels = runs.select(SHARED_GROUP, pl.when(SHARED_GROUP.is_null()).then("task"))
    if not labels["group"].count():
        return None
    return Groups.of(labels.to_struct().rank("dense"))


def bootstrap_of(runs: pl.DataFrame, resamples: int, seed: int) -> Bootstrap:
    return Bootstrap(runs["task"].rank("dense"), resamples, seed, groups=groups_of(runs))


def scoped(sentence: str, runs: pl.DataFrame) -> str:
    """The finding, and how far it carries where the groups are few or uneven."""
    scope = groups.scope("run") if (groups := groups_of(runs)) else None
    return f"{sentence} {scope}" if scope else sentence
