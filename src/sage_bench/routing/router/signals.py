"""What a catalogue alone says about how well each tool fits a request."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.text import content_terms
from sage_bench.datasets.tool import Tool
from sage_bench.routing.clauses import clauses
from sage_bench.routing.encoder import Encoder
from sage_bench.routing.hybrid import standardised
from sage_bench.routing.index import Scores
from sage_bench.routing.keywords import Lucene
from sage_bench.routing.router.tool_texts import details, own_examples, parameters, summary
from sage_bench.routing.vector_cache import Vectors

_MAX_CLAUSES = 8
_TOOLS_AT_ONCE = 4096
# A tool's first example, against 1 each for its summary and its details.
_EXAMPLE_WEIGHT = 1.5
# Low, since a word recurs across a tool's name, description and parameters without meaning more.
_K1 = 0.6


class Request(NamedTuple):
    """`vectors` are those of `pieces`: the whole request, then its clauses."""

    vectors: Vectors
    terms: list[str]

    @classmethod
    def of(cls, query: str, vectors: Vectors) -> "Request":
        return cls(vectors, list(dict.fromkeys(content_terms(query))))


def pieces(query: str) -> list[str]:
    found = clauses(query)
    return [query, *found[:_MAX_CLAUSES]] if len(found) > 1 else [query]


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


class CatalogSignals:
    """`examples` are requests by tool id, which count like the tools' own `invoke_examples`."""

    def __init__(self, catalog: Catalog, encoder: Encoder, examples: Mapping[str, Sequence[str]]) -> None:
        self.catalog, self.encoder, self._examples = catalog, encoder, examples
        self._keywords = Lucene([self.terms_of(tool) for tool in catalog], k1=_K1)
        starts = range(0, len(catalog), _TOOLS_AT_ONCE)
        self.profiles = np.concatenate(
            [self._profiles(catalog.tools[at : at + _TOOLS_AT_ONCE]) for at in starts]
        )

    def of(self, request: Request) -> dict[str, Scores]:
        """`needs` is a tool's best fit to any one piece, so a request's second need is not averaged away."""
        fits = [standardised(row) for row in request.vectors @ self.profiles.T]
        return {
            "meaning": fits[0],
            "needs": standardised(np.max(fits, axis=0)),
            "keywords": standardised(self._keywords.scores(request.terms)),
        }

    def terms_of(self, tool: Tool) -> list[str]:
        return content_terms(" ".join([summary(tool), *self._examples_of(tool), parameters(tool)]))

    def _examples_of(self, tool: Tool) -> list[str]:
        return [*own_examples(tool), *self._examples.get(tool.tool_id, ())]

    def _profiles(self, tools: Sequence[Tool]) -> Vectors:
        """One vector a tool. Its examples together weigh as the root of their number."""
        vectors = self.encoder.passages([*map(summary, tools)]) + self.encoder.passages(
            [*map(details, tools)]
        )
        examples = [self._examples_of(tool) for tool in tools]
        if texts := [text for some in examples for text in some]:
            counts = np.array([*map(len, examples)])
            owners = np.repeat(np.arange(len(tools)), counts)
            weights = (_EXAMPLE_WEIGHT / np.sqrt(counts[owners])).astype(np.float32)
            np.add.at(vectors, owners, weights[:, None] * self.encoder.examples(texts))
        return unit(vectors)
