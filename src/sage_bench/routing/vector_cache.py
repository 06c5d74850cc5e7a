"""Tool vectors on disk, by model and text."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from sage_bench.cache import cache_dir

Vectors = NDArray[np.float32]

_TEXTS_PER_COMMIT = 512


def cached_vectors(
    identity: str, texts: Sequence[str], encode: Callable[[Sequence[str]], Vectors]
) -> Vectors:
    """A vector for each text. Only those that the model `identity` has never seen are encoded."""
    folder = cache_dir() / "vectors"
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / f"{_key(identity).hex()[:32]}.sqlite", timeout=120)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")

        def stored(text: str) -> bytes:
            row = database.execute("SELECT vector FROM vectors WHERE key = ?", [_key(text)]).fetchone()
            return bytes(row[0]) if row else b""

        # Texts of like length share a batch, which saves padding.
        missing = sorted((text for text in dict.fromkeys(texts) if not stored(text)), key=len)
        starts = range(0, len(missing), _TEXTS_PER_COMMIT)
        for start in track(starts, "Encoding", console=Console(stderr=True), disable=len(starts) < 2):
            batch = missing[start : start + _TEXTS_PER_COMMIT]
            rows = zip(map(_key, batch), (vector.tobytes() for vector in encode(batch)), strict=True)
            with database:
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        joined = bytearray()
        for text in texts:
            joined += stored(text)
    return np.frombuffer(joined, dtype=np.float32).reshape(len(texts), -1)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
