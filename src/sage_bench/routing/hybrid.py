"""BM25 and embeddings, fused by standardised score or by reciprocal rank (Cormack et al., 2009)."""

from collections.abc import Callable, Sequence

import numpy as np

from sage_bench.routing.index import Scores, ScoringIndex

_RANK_OFFSET = 60


def standardised(scores: Scores) -> Scores:
    """Each row by itself, if there are several."""
    centred = scores.astype(np.float64) - scores.mean(axis=-1, keepdims=True)
    spread = centred.std(axis=-1, keepdims=True)
    return np.asarray(centred / np.where(spread, spread, 1))


def reciprocal_ranks(scores: Scores) -> Scores:
    """Tools with equal scores share a rank, so that an id which sorts early gains nothing."""
    ranks = 1 + np.searchsorted(np.sort(-scores), -scores)
    return np.asarray(1 / (_RANK_OFFSET + ranks))


class FusedIndex(ScoringIndex):
    def __init__(
        self, parts: Sequence[tuple[float, ScoringIndex]], rescale: Callable[[Scores], Scores]
    ) -> None:
        super().__init__(parts[0][1].catalog)
        self._parts = parts
        self._rescale = rescale

    def expect(self, queries: Sequence[str]) -> None:
        for _, index in self._parts:
            index.expect(queries)

    def scores(self, query: str) -> Scores:
        return np.asarray(sum(weight * self._rescale(index.scores(query)) for weight, index in self._parts))
