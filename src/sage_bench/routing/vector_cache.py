"""Vectors on disk, by model and text. A damaged or read-only cache costs time, and changes nothing else."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sage_bench.cache import cache_dir

Vectors = NDArray[np.float32]

_TEXTS_PER_COMMIT = 256
_SECONDS_FOR_A_LOCK = 10


def cached_vectors(
    identity: str, texts: Sequence[str], encode: Callable[[Sequence[str]], Vectors]
) -> Vectors:
    """A vector for each text. Only those that the model `identity` has never seen are encoded."""
    path = cache_dir() / "vectors" / f"{_key(identity).hex()[:32]}.sqlite"
    distinct = list(dict.fromkeys(texts))
    found = _read(path, distinct)
    # Texts of like length share a batch.
    missing = sorted((text for text in distinct if text not in found), key=len)
    for batch in _batches(missing):
        new = dict(zip(batch, (vector.tobytes() for vector in encode(batch)), strict=True))
        _write(path, new)
        found |= new
    joined = bytearray().join(found[text] for text in texts)
    return np.frombuffer(joined, dtype=np.float32).reshape(len(texts), -1 if texts else 0)


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    batches = [texts[at : at + _TEXTS_PER_COMMIT] for at in range(0, len(texts), _TEXTS_PER_COMMIT)]
    if len(batches) < 3:
        return iter(batches)
    from rich.console import Console
    from rich.progress import track

    return iter(track(batches, "Encoding", console=Console(stderr=True)))


def _read(path: Path, texts: Sequence[str]) -> dict[str, bytes]:
    """SQLite does not notice damage inside a value, so each vector has a checksum."""
    found = {}
    with _survived(path), closing(sqlite3.connect(path, timeout=_SECONDS_FOR_A_LOCK)) as database:
        for text in texts:
            key = _key(text)
            row = database.execute("SELECT vector, checksum FROM checked WHERE key = ?", [key]).fetchone()
            if row and isinstance(row[0], bytes) and zlib.crc32(key + row[0]) == row[1]:
                found[text] = row[0]
    return found


def _write(path: Path, vectors: dict[str, bytes]) -> None:
    rows = [(key := _key(text), vector, zlib.crc32(key + vector)) for text, vector in vectors.items()]
    with _survived(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_SECONDS_FOR_A_LOCK)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS checked (key BLOB PRIMARY KEY, vector, checksum)")
            database.executemany("INSERT OR REPLACE INTO checked VALUES (?, ?, ?)", rows)


@contextmanager
def _survived(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OSError):
        pass  # Not made yet, read-only, locked or full.
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        with suppress(OSError):
            path.unlink()


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
