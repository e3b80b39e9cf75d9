"""Task text as vectors. An embedder learns nothing, so a vector depends on its text alone."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any
from zlib import crc32

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.routing import MINILM, QUICK_MINILM, TFIDF
from routeaudit.errors import InputError, suggest
from routeaudit.files import Json
from routeaudit.policy.batches import in_batches

BUCKETS = 1024
BATCH = 8
# MiniLM was trained on texts of up to this length.
QUICK_TOKENS = 128
_MINILM_FILES = {MINILM: "onnx/model.onnx", QUICK_MINILM: "onnx/model_quantized.onnx"}
_WORD = re.compile(r"\w+|[^\w\s]")


def embed(texts: Sequence[str], embedder: str) -> Floats:
    if embedder == TFIDF:
        return _hashed_words(texts)
    from tqdm import tqdm

    model = _fastembed(embedder)
    if embedder == QUICK_MINILM:
        # One text at a time: in 8 bits, a batch's texts would change each other's rounding.
        vectors = in_batches(
            lambda one: next(model.embed(texts[one])), len(texts), size=1, threads=8
        )
    else:
        vectors = model.embed(texts, BATCH)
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
        counts = Counter(_WORD.findall(text.lower()))
        hashes = np.array([crc32(word.encode("utf-8", "replace")) for word in counts], np.int64)
        sign, bucket = np.divmod(hashes % (2 * BUCKETS), BUCKETS)
        weights = (1 - 2 * sign) * (1 + np.log([*counts.values()]))
        np.add.at(vector, bucket, weights.astype(np.float32))
    return vectors


@cache
def _fastembed(model: str) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    known = [entry["model"] for entry in TextEmbedding.list_supported_models()]
    if model in _MINILM_FILES and model not in known:
        TextEmbedding.add_custom_model(
            model, PoolingType.MEAN, True, ModelSource(hf=MINILM), 384, _MINILM_FILES[model]
        )
    elif model.lower() not in map(str.lower, known):
        remedy = suggest(model, [*known, *_MINILM_FILES, TFIDF])
        raise InputError("routing.embedder", f"fastembed has no model '{model}'", remedy)
    try:
        loaded: Any = TextEmbedding(model, threads=1 if model == QUICK_MINILM else None)
    except (OSError, ValueError):
        remedy = "Check the network, or set `embedder: tfidf`, which needs no download."
        raise InputError("routing.embedder", f"'{model}' can't be downloaded", remedy) from None
    if model == QUICK_MINILM:
        loaded.model.tokenizer.enable_truncation(QUICK_TOKENS)
    return loaded
