"""A sentence-transformers model, with the prompts that it was trained with."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sage_bench.errors import needs_extra
from sage_bench.routing.vector_cache import Vectors, cached_vectors

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_QUERIES_PER_BATCH = 512

# Families whose model cards ask for prompts that their configuration files lack.
_KNOWN_PROMPTS = {
    r"(^|/)(multilingual-)?e5-(small|base|large)(-v2)?$": ("query: ", "passage: "),
    r"(^|/)bge-(small|base|large)-en": ("Represent this sentence for searching relevant passages: ", ""),
    r"(^|/)nomic-embed-text-v1": ("search_query: ", "search_document: "),
}


class Encoder:
    """Vectors have unit length. A prompt left as None is the model's own. Training needs `shared=False`."""

    def __init__(
        self,
        name: str,
        query_prompt: str | None = None,
        passage_prompt: str | None = None,
        shared: bool = True,
    ) -> None:
        known = next((pair for pattern, pair in _KNOWN_PROMPTS.items() if re.search(pattern, name)), None)
        if known:
            query_prompt = known[0] if query_prompt is None else query_prompt
            passage_prompt = known[1] if passage_prompt is None else passage_prompt
        # A folder can be trained into again, so only hub models are kept between runs.
        self.model = _load_once(name) if shared and not Path(name).is_dir() else _load(name)
        if passage_prompt is None:
            # The library adds an empty `document` prompt, which would hide one that goes by another name.
            passage_prompt = next(
                filter(None, map(self.model.prompts.get, ("document", "passage", "corpus"))), None
            )
        self.query_prompt, self.passage_prompt = query_prompt, passage_prompt
        self._name = name
        self._batch_of: dict[str, Sequence[str]] = {}
        self._encoded: dict[str, Vectors] = {}

    def passages(self, texts: Sequence[str]) -> Vectors:
        """Encode tool texts, through the cache on disk."""
        return cached_vectors(
            self._identity(self.passage_prompt),
            texts,
            lambda batch: _encode(self.model.encode_document, batch, self.passage_prompt),
        )

    def examples(self, texts: Sequence[str]) -> Vectors:
        """Encode requests that will be needed again, through the cache on disk."""
        return cached_vectors(
            f"query {self._identity(self.query_prompt)}",
            texts,
            lambda batch: _encode(self.model.encode_query, batch, self.query_prompt),
        )

    def queries(self, texts: Sequence[str]) -> Vectors:
        return _encode(self.model.encode_query, texts, self.query_prompt)

    def expect(self, queries: Sequence[str]) -> None:
        """Fix batches now, and encode each when one of its queries is asked for: `--limit` stays cheap."""
        new = [query for query in dict.fromkeys(queries) if query not in self._batch_of]
        for start in range(0, len(new), _QUERIES_PER_BATCH):
            batch = new[start : start + _QUERIES_PER_BATCH]
            self._batch_of.update(dict.fromkeys(batch, batch))

    def query(self, text: str) -> Vectors:
        if text not in self._batch_of:
            return np.asarray(self.queries([text])[0])
        if text not in self._encoded:
            batch = self._batch_of[text]
            self._encoded.update(zip(batch, self.queries(batch), strict=True))
        return self._encoded[text]

    def several(self, texts: Sequence[str]) -> Vectors:
        """The vectors of a few queries, from their announced batches or else in one pass."""
        if all(text in self._batch_of for text in texts):
            return np.stack([self.query(text) for text in texts])
        return self.queries(texts)

    def _identity(self, prompt: str | None) -> str:
        # A few values of every tensor tell apart two checkpoints that go by one name.
        weights = [tensor.flatten()[:4].tolist() for tensor in self.model.parameters()]
        return repr((self._name, prompt, self.model.prompts, self.model.max_seq_length, weights))


def _encode(encode: Any, texts: Sequence[str], prompt: str | None) -> Vectors:
    vectors = encode(list(texts), prompt=prompt, normalize_embeddings=True, show_progress_bar=False)
    return np.asarray(vectors, dtype=np.float32)


def _load(name: str) -> Any:
    with needs_extra("local", "Embedding tools"):
        from sentence_transformers import SentenceTransformer
    return SentenceTransformer(name)


_load_once = lru_cache(maxsize=4)(_load)
