"""Cosine similarity of sentence embeddings (Reimers and Gurevych, 2019)."""

from collections.abc import Sequence

import numpy as np

from sage_bench.datasets.catalog import Catalog
from sage_bench.routing.encoder import Encoder
from sage_bench.routing.index import Scores, ScoringIndex
from sage_bench.routing.vector_cache import Vectors


class EmbeddingIndex(ScoringIndex):
    def __init__(self, catalog: Catalog, encoder: Encoder, vectors: Vectors) -> None:
        super().__init__(catalog)
        self.encoder = encoder
        self.vectors = vectors

    def expect(self, queries: Sequence[str]) -> None:
        self.encoder.expect(queries)

    def scores(self, query: str) -> Scores:
        return np.asarray(self.vectors @ self.encoder.query(query))
