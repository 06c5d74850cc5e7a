"""Cosine similarity of sentence embeddings (Reimers and Gurevych, 2019)."""

from collections.abc import Mapping, Sequence

import numpy as np

from sage_bench.datasets.catalog import Catalog
from sage_bench.routing.encoder import Encoder
from sage_bench.routing.index import Scores, ScoringIndex
from sage_bench.routing.vector_cache import Vectors

_TOOLS_AT_ONCE = 4096


class EmbeddingIndex(ScoringIndex):
    def __init__(self, catalog: Catalog, encoder: Encoder, vectors: Vectors) -> None:
        super().__init__(catalog)
        self.encoder = encoder
        self.vectors = vectors

    def expect(self, queries: Sequence[str]) -> None:
        self.encoder.expect(queries)

    def scores(self, query: str) -> Scores:
        return np.asarray(self.vectors @ self.encoder.query(query))


def tool_vectors(catalog: Catalog, encoder: Encoder, examples: Mapping[str, Sequence[str]]) -> Vectors:
    """A taught tool's vector is the mean of its text's and its examples'."""
    vectors = np.empty((len(catalog), encoder.dimensions), dtype=np.float32)
    for start in range(0, len(catalog), _TOOLS_AT_ONCE):
        some = slice(start, start + _TOOLS_AT_ONCE)
        vectors[some] = encoder.passages([tool.text for tool in catalog.tools[some]])
    if texts := [text for some in examples.values() for text in some]:
        owners = [catalog.positions[tool_id] for tool_id, some in examples.items() for _ in some]
        np.add.at(vectors, owners, encoder.examples(texts))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors
