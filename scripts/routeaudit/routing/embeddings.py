"""The embedding job: task text in, unit vectors and the instrument control's verdict out."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.config.routing import EMBEDDINGS, MINILM, TFIDF
from routeaudit.errors import InputError, suggest
from routeaudit.files import digest, write_json
from routeaudit.routing.control import run_control
from routeaudit.routing.features import in_order

TFIDF_TERMS = 1024
BATCH = 8


def embed(
    outcomes: Path, tasks: Path, embedder: str, seed: int, vectors: Path, control: Path
) -> None:
    cells = pl.scan_parquet(outcomes).filter(pl.col("replicate") == 0)
    names = cells.select(pl.col("task").unique().sort()).collect().to_series().to_list()
    table = in_order(names, pl.read_parquet(tasks))
    front_end = partial(embed_tasks, embedder=embedder)
    complete = len(table) and not table["text"].null_count()
    np.save(vectors, front_end(table) if complete else np.empty(0))
    write_json(control, run_control(front_end, table, seed) if complete else None)


def embed_tasks(tasks: pl.DataFrame, embedder: str) -> Floats:
    """The front end that both the strategies and the control go through."""
    texts = tasks["text"].to_list()
    vectors = _tfidf(texts) if embedder == TFIDF else _cached(texts, embedder)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))


def _tfidf(texts: list[str]) -> Floats:
    from sklearn.feature_extraction.text import TfidfVectorizer

    terms = TfidfVectorizer(
        max_features=TFIDF_TERMS, sublinear_tf=True, token_pattern=r"\w+|^\W*$", dtype=np.float32
    )
    return np.asarray(terms.fit_transform(texts).toarray())


def _cached(texts: list[str], model: str) -> Floats:
    keys = [digest([model, text]) for text in texts]
    EMBEDDINGS.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(EMBEDDINGS, timeout=60, isolation_level=None)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")

        def stored(key: str) -> tuple[bytes] | None:
            found = cache.execute("SELECT vector FROM vectors WHERE key = ?", [key])
            return found.fetchone()  # type: ignore[no-any-return]

        if new := {key: text for key, text in zip(keys, texts, strict=True) if not stored(key)}:
            for key, vector in zip(new, _fastembed([*new.values()], model), strict=True):
                blob = vector.astype(np.float32).tobytes()
                cache.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", [key, blob])
        return np.array([np.frombuffer(row[0], np.float32) for key in keys if (row := stored(key))])


def _fastembed(texts: list[str], model: str) -> Iterable[Any]:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from tqdm import tqdm

    known = [entry["model"] for entry in TextEmbedding.list_supported_models()]
    if model == MINILM and model not in known:
        TextEmbedding.add_custom_model(
            MINILM, PoolingType.MEAN, True, ModelSource(hf=MINILM), 384, "onnx/model.onnx"
        )
    elif model.lower() not in map(str.lower, known):
        remedy = suggest(model, [*known, MINILM, TFIDF])
        raise InputError("routing.embedder", f"fastembed has no model '{model}'", remedy)
    try:
        embedder = TextEmbedding(model)
    except (OSError, ValueError):
        remedy = "Check the network, or set `embedder: tfidf`, which needs no download."
        raise InputError("routing.embedder", f"'{model}' can't be downloaded", remedy) from None
    return tqdm(embedder.embed(texts, BATCH), "embedding", len(texts), leave=False, disable=None)
