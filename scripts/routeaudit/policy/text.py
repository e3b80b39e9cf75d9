"""Task text as vectors. An embedder learns nothing, so a vector depends on its text alone."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import log
from typing import Any
from zlib import crc32

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.routing import MINILM, TFIDF
from routeaudit.errors import InputError, suggest
from routeaudit.files import Json

BUCKETS = 1024
BATCH = 8
_WORD = re.compile(r"\w+|[^\w\s]")


def embed(texts: Sequence[str], embedder: str) -> Floats:
    if embedder == TFIDF:
        return _hashed_words(texts)
    from tqdm import tqdm

    vectors = _fastembed(embedder).embed(texts, BATCH)
    quiet = len(texts) <= BATCH or None
    return np.array([*tqdm(vectors, "embedding", len(texts), False, disable=quiet)], np.float32)


def text_of_chat(messages: Sequence[Json]) -> str:
    """What a policy reads of a conversation: its turns, without the system's."""
    contents = (m.get("content") for m in messages if m["role"] not in ("system", "developer"))
    texts = (
        c if isinstance(c, str) else "".join(p.get("text") or "" for p in c or []) for c in contents
    )
    return "\n\n".join(filter(None, texts))


def rarity(vectors: Floats) -> Floats:
    """Each dimension's inverse document frequency. For a dense embedding, that is 1 throughout."""
    frequency = np.count_nonzero(vectors, axis=0)
    return np.asarray(1 + np.log((1 + len(vectors)) / (1 + frequency)), np.float32)


def unit_length(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))


def _hashed_words(texts: Sequence[str]) -> Floats:
    """Of words and signs. Many share a bucket, so no vocabulary is kept or can be read back."""
    vectors = np.zeros((len(texts), BUCKETS), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for word, times in Counter(_WORD.findall(text.lower())).items():
            sign, bucket = divmod(crc32(word.encode(errors="replace")) % (2 * BUCKETS), BUCKETS)
            vector[bucket] += (1 - 2 * sign) * (1 + log(times))
    return vectors


@cache
def _fastembed(model: str) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    known = [entry["model"] for entry in TextEmbedding.list_supported_models()]
    if model == MINILM and model not in known:
        TextEmbedding.add_custom_model(
            MINILM, PoolingType.MEAN, True, ModelSource(hf=MINILM), 384, "onnx/model.onnx"
        )
    elif model.lower() not in map(str.lower, known):
        remedy = suggest(model, [*known, MINILM, TFIDF])
        raise InputError("routing.embedder", f"fastembed has no model '{model}'", remedy)
    try:
        return TextEmbedding(model)
    except (OSError, ValueError):
        remedy = "Check the network, or set `embedder: tfidf`, which needs no download."
        raise InputError("routing.embedder", f"'{model}' can't be downloaded", remedy) from None
