"""The job that embeds the tasks' text, through a cache by text and model."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array, save_npz

from routeaudit.arrays import Floats
from routeaudit.config.routing import EMBEDDINGS, TFIDF
from routeaudit.files import digest, write_json
from routeaudit.policy.text import embed
from routeaudit.routing.embeddings import embed_study


def embed_tasks(
    outcomes: Path, tasks: Path, embedder: str, seed: int, vectors: Path, control: Path
) -> None:
    """Where a task has no text, the array is empty."""
    cells = pl.read_parquet(outcomes, columns=["task", "text", "group", "segment"])
    through = embed if embedder == TFIDF else _cached
    found = embed_study(cells, pl.read_parquet(tasks), embedder, seed, through)
    save_npz(vectors, found.vectors if found else csr_array((0, 0)), compressed=False)
    write_json(control, found and found.control)


def _cached(texts: Sequence[str], model: str) -> Floats:
    """Each batch is kept as it comes, so that an interrupted run loses little."""
    keys = [digest([model, text]) for text in texts]
    EMBEDDINGS.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(EMBEDDINGS, timeout=60)) as cache, cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
        stored = {
            key: blob
            for key in keys
            for (blob,) in cache.execute("SELECT vector FROM vectors WHERE key = ?", [key])
        }
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in stored}:
            rows = [*zip(new, map(bytes, embed([*new.values()], model)), strict=True)]
            cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            stored |= rows
    return np.array([np.frombuffer(stored[key], np.float32) for key in keys])
