"""What past requests, labelled with their tools, say about how well each tool fits a new one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sage_bench.datasets.text import content_terms
from sage_bench.routing.hybrid import standardised
from sage_bench.routing.index import Scores
from sage_bench.routing.keywords import Lucene
from sage_bench.routing.router.everyday import unit
from sage_bench.routing.router.reading import Request, whole_vectors
from sage_bench.routing.router.signals import CatalogSignals
from sage_bench.routing.vector_cache import Vectors

# How many requests a tool's own profile is worth in its centroid.
_PROFILE_WEIGHT = 2

PRECEDENT_SIGNALS = ("nearest", "centroid", "past_keywords", "frequency")


class Precedent(NamedTuple):
    """`tools` are positions in the catalogue. Precedents of one `group` are relatives."""

    query: str
    tools: list[int]
    group: str


class PrecedentSignals:
    """A tool with no precedent is judged by its profile alone, so that it stays within reach."""

    def __init__(
        self,
        base: CatalogSignals,
        precedents: Sequence[Precedent],
        known: Mapping[str, Vectors] | None = None,
    ) -> None:
        self.precedents = precedents
        self.known = known or whole_vectors([each.query for each in precedents], base.encoder)
        pairs = [(precedent.query, tool) for precedent in precedents for tool in precedent.tools]
        self._base = base
        self._tools = np.array([tool for _, tool in pairs])
        self._vectors = unit(np.stack([self.known[query] for query, _ in pairs]) - base.origin)
        counts = np.bincount(self._tools, minlength=len(base.catalog)).astype(np.float32)
        self._frequency = np.log1p(counts)

        documents = [base.terms_of(tool) for tool in base.catalog]
        for query, tool in pairs:
            documents[tool] += content_terms(query)
        self._keywords = Lucene(documents)

        centroids = _PROFILE_WEIGHT * base.profiles
        np.add.at(centroids, self._tools, self._vectors)
        centroids /= _PROFILE_WEIGHT + counts[:, None]
        self._origin = centroids.mean(axis=0)
        self._whitening = _whitening(self._vectors - centroids[self._tools])
        self._centroids = self._whitened(centroids)

    def of(self, request: Request) -> dict[str, Scores]:
        vector = unit(request.blended(self._base.origin)[0])
        nearest = self._base.profiles @ vector
        np.maximum.at(nearest, self._tools, self._vectors @ vector)
        return {
            "nearest": standardised(nearest),
            "centroid": standardised(self._centroids @ self._whitened(vector)),
            "past_keywords": standardised(request.matched(self._keywords.scores)),
            "frequency": self._frequency,
        }

    def _whitened(self, vectors: Vectors) -> Vectors:
        return unit((vectors - self._origin) @ self._whitening)


def _whitening(residuals: Vectors) -> Vectors:
    """Damps the directions in which requests for one tool differ, as shrunk discriminant analysis does."""
    variances, directions = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    return np.asarray(
        directions / np.sqrt(np.maximum(variances, 0) + variances.mean() + 1e-9), dtype=np.float32
    )
