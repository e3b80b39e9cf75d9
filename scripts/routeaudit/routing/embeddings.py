"""The vectors of a study's tasks, and the instrument control's verdict on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl
from scipy.sparse import csr_array, vstack

from routeaudit.arrays import Floats
from routeaudit.policy.text import embed, rarity, unit_length
from routeaudit.results.diagnostics import Control
from routeaudit.routing.control import run_control
from routeaudit.routing.features import described, in_order

BATCH = 2048


@dataclass(frozen=True)
class Embeddings:
    vectors: csr_array
    """In the order of the tasks' ids. Hashed words are mostly zeros."""
    control: Control


def embed_study(
    cells: pl.DataFrame,
    tasks: pl.DataFrame,
    embedder: str,
    seed: int,
    embed: Callable[[Sequence[str], str], Floats] = embed,
) -> Embeddings | None:
    """None unless every task has its text."""
    table = in_order(cells["task"].unique().sort().to_list(), described(cells, tasks))
    if table.is_empty() or table["text"].null_count():
        return None

    def vectors(rows: pl.DataFrame) -> Floats:
        return embed(rows["text"].to_list(), embedder)

    batches = [csr_array(vectors(rows)) for rows in table.iter_slices(BATCH)]
    return Embeddings(
        csr_array(vstack(batches)), run_control(lambda rows: weighted(vectors(rows)), table, seed)
    )


def weighted(vectors: Floats) -> Floats:
    """As a router that is fitted on these tasks compares them."""
    return unit_length(vectors * rarity(vectors))
