"""Pairs of tools that read alike: TF-IDF cosine over their texts and, half as much, over their ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.tool_lists.merging import original_id
from sage_bench.datasets.text import content_terms, split_identifiers, words
from sage_bench.datasets.tool import Tool
from sage_bench.routing.index import top_positions

NEAREST = 3
THRESHOLD = 0.3

_ID_SHARE = 1 / 3
_ROWS_AT_ONCE = 256
_WORDS_SHOWN = 6


@dataclass(frozen=True)
class ToolPair:
    first: str
    second: str
    similarity: float


@dataclass(frozen=True)
class SharedWording:
    """The words are the rarest in the catalogue first."""

    shared_words: list[str]
    shared_inputs: list[str]
    only_first: list[str]
    only_second: list[str]


class Likeness:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        texts, self._rarity = _unit_vectors([content_terms(tool.text) for tool in catalog])
        ids, _ = _unit_vectors([content_terms(original_id(tool)) for tool in catalog])
        parts = [texts * (1 - _ID_SHARE) ** 0.5, ids * _ID_SHARE**0.5]
        self._vectors = sparse.hstack(parts, format="csr", dtype=np.float32)

    def nearest(self, count: int, threshold: float = 0) -> Iterator[tuple[str, list[tuple[str, float]]]]:
        """Each tool's id, with the closest other tools and their similarity."""
        ids, by_term = self.catalog.ids, self._vectors.T.tocsr()
        for start in range(0, len(ids), _ROWS_AT_ONCE):
            block = self._vectors[start : start + _ROWS_AT_ONCE] @ by_term
            for row, (low, high) in enumerate(zip(block.indptr, block.indptr[1:], strict=False), start):
                close = low + np.flatnonzero(block.data[low:high] >= threshold)
                close = close[block.indices[close] != row]
                # Ties go to the id that sorts first, since a place is worth less than a step of similarity.
                steps = np.rint(block.data[close] * 10_000).astype(np.float64)
                best = close[top_positions(steps - block.indices[close] / len(ids), count)]
                others = zip(block.indices[best].tolist(), block.data[best].tolist(), strict=True)
                yield ids[row], [(ids[at], round(similarity, 4)) for at, similarity in others]

    def pairs(self) -> list[ToolPair]:
        """The most alike first. Each tool names only its closest, so n copies do not make n² pairs."""
        found = {
            (min(tool_id, other), max(tool_id, other)): similarity
            for tool_id, others in self.nearest(NEAREST, THRESHOLD)
            for other, similarity in others
        }
        return [ToolPair(*ids, found[ids]) for ids in sorted(found, key=lambda ids: (-found[ids], ids))]

    def overlap(self, pair: ToolPair) -> SharedWording:
        first, second = self.catalog[pair.first], self.catalog[pair.second]
        ours, theirs = self._words_of(first), self._words_of(second)
        inputs = {parameter.name for parameter in second.inputs}
        return SharedWording(
            shared_words=[ours[term] for term in ours if term in theirs][:_WORDS_SHOWN],
            shared_inputs=[parameter.name for parameter in first.inputs if parameter.name in inputs],
            only_first=[ours[term] for term in ours if term not in theirs][:_WORDS_SHOWN],
            only_second=[theirs[term] for term in theirs if term not in ours][:_WORDS_SHOWN],
        )

    def _words_of(self, tool: Tool) -> dict[str, str]:
        """Each term as the tool first spells it, since stems such as "repositori" read badly."""
        spelled = {content_terms(word)[0]: word for word in reversed(words(split_identifiers(tool.text)))}
        terms = sorted(set(content_terms(tool.text)), key=lambda term: (-self._rarity[term], term))
        return {term: spelled.get(term, term) for term in terms}


def _unit_vectors(documents: list[list[str]]) -> tuple[Any, dict[str, float]]:
    """Sublinear TF-IDF, and each term's idf."""
    if not any(documents):
        return sparse.csr_matrix((len(documents), 0)), {}
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True)
    vectors = vectorizer.fit_transform(documents)
    return vectors, dict(zip(vectorizer.get_feature_names_out(), vectorizer.idf_, strict=True))
