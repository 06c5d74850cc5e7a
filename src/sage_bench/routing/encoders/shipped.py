"""The default encoder's vectors of the bundled texts, which spare a first run minutes of encoding."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sage_bench.routing.vector_cache import Vectors

_FILE = Path(__file__).with_name("bundled_vectors.npz")


def shipped_vectors(texts: Sequence[str]) -> dict[str, Vectors]:
    """Of those texts that have one. They are found by their hash, so an edited text is simply encoded."""
    positions = _positions()
    found = {text: positions[key] for text in texts if (key := _key(text)) in positions}
    if not found:
        return {}
    vectors = _rows()[list(found.values())].astype(np.float32)
    return dict(zip(found, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))


def ship_vectors(texts: Sequence[str], vectors: Vectors) -> None:
    """One byte a dimension keeps a cosine of 0.9999 with the exact vector."""
    rows = np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
    np.savez_compressed(_FILE, keys=np.array([*map(_key, texts)], dtype=np.uint64), rows=rows)


@cache
def _positions() -> dict[int, int]:
    with np.load(_FILE) as stored:
        return {key: position for position, key in enumerate(stored["keys"].tolist())}


@cache
def _rows() -> NDArray[np.int8]:
    with np.load(_FILE) as stored:
        return np.asarray(stored["rows"])


def _key(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8])
