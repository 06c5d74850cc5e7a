"""What a catalogue and its examples say about how well each tool fits a request."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.text import content_terms
from sage_bench.datasets.tool import Tool
from sage_bench.routing.encoder import Encoder
from sage_bench.routing.hybrid import standardised
from sage_bench.routing.index import Scores
from sage_bench.routing.keywords import Lucene
from sage_bench.routing.router.everyday import EverydayMap, unit
from sage_bench.routing.router.reading import Request
from sage_bench.routing.router.tool_texts import details, own_examples, parameters, summary
from sage_bench.routing.vector_cache import Vectors

_TOOLS_AT_ONCE = 2048
# Each example, against 1 for the tool's text.
_EXAMPLE_WEIGHT = 0.65
_EXAMPLES_TO_BE_TAUGHT = 6
# Low, since a word recurs across a tool's name, description and parameters without meaning more.
_K1 = 0.6


class Matches(NamedTuple):
    """Before any standardising: cosines with each piece, cosines with the nearest example, and BM25."""

    profile: Scores
    example: Scores
    keywords: Scores


class CatalogSignals:
    """`examples` are requests by tool id, which count like the tools' own `invoke_examples`.

    `known` holds what `vectors_of` gave for tools that have not changed since, so they are not encoded.
    """

    def __init__(
        self,
        catalog: Catalog,
        encoder: Encoder,
        examples: Mapping[str, Sequence[str]],
        everyday: EverydayMap | None = None,
        known: Mapping[str, Vectors] | None = None,
    ) -> None:
        self.catalog, self.encoder, self.examples, self.everyday = catalog, encoder, examples, everyday
        self.origin: Vectors | float = everyday.request_mean if everyday else 0
        counts = np.array([len(self._examples_of(tool)) for tool in catalog], dtype=np.intp)
        self.taught = float(
            np.sqrt(np.minimum(counts / _EXAMPLES_TO_BE_TAUGHT, 1)).sum() / max(len(counts), 1)
        )
        self._starts, self._with_examples = np.cumsum([0, *counts]), counts.nonzero()[0]
        # Stored by column, they are quicker to multiply with a request's few vectors.
        self.profiles = np.empty((len(catalog), encoder.dimensions), dtype=np.float32, order="F")
        self._example_vectors = np.empty((self._starts[-1], encoder.dimensions), dtype=np.float32)

        known = known or {}
        for tool_id in known.keys() & catalog.positions.keys():
            self._store(tool_id, known[tool_id][0], known[tool_id][1:])
        new = [tool for tool in catalog if tool.tool_id not in known]
        for start in range(0, len(new), _TOOLS_AT_ONCE):
            self._encode(new[start : start + _TOOLS_AT_ONCE])
        # Last, so that its imports do not add to the peak of loading the encoder.
        self._keywords = Lucene(map(self.terms_of, catalog), k1=_K1)

    def of(self, request: Request) -> dict[str, Scores]:
        """`needs` is a tool's best fit to any one piece, so a request's second need is not averaged away."""
        found = self.matches(request)
        fits = standardised(found.profile)
        trust = self.encoder.legible(request.terms)
        return {
            "meaning": trust * fits[0],
            "needs": trust * standardised(fits.max(axis=0)),
            "example": trust * standardised(found.example),
            # Standardised, one chance word in an everyday request would count as much as a full match.
            "keywords": found.keywords,
        }

    def matches(self, request: Request) -> Matches:
        vectors = unit(request.blended(self.origin))
        profile = vectors @ self.profiles.T
        example = profile[0].copy()
        if len(at := self._with_examples):
            nearest = np.maximum.reduceat(self._example_vectors @ vectors[0], self._starts[at])
            example[at] = np.maximum(example[at], nearest)
        return Matches(profile, example, request.matched(self._keywords.scores))

    def terms_of(self, tool: Tool) -> list[str]:
        return content_terms(" ".join([summary(tool), *self._examples_of(tool), parameters(tool)]))

    def vectors_of(self, tool_id: str) -> Vectors:
        """The tool's profile, then its examples."""
        at = self.catalog.positions[tool_id]
        return np.vstack([self.profiles[at], self._example_vectors[self._starts[at] : self._starts[at + 1]]])

    def _examples_of(self, tool: Tool) -> list[str]:
        return [*own_examples(tool), *self.examples.get(tool.tool_id, ())]

    def _encode(self, tools: Sequence[Tool]) -> None:
        """Past six, a tool's examples together weigh as the root of their number."""
        described = text_vectors(tools, self.encoder)
        expected = self.everyday.expected_requests(described) if self.everyday else described
        texts = [self._examples_of(tool) for tool in tools]
        asked = self.encoder.examples([text for some in texts for text in some]).reshape(
            -1, expected.shape[1]
        )
        by_tool = np.split(asked - self.origin, np.cumsum([*map(len, texts)])[:-1])
        for tool, profile, own in zip(tools, expected, by_tool, strict=True):
            weight = _EXAMPLE_WEIGHT / max(len(own) / _EXAMPLES_TO_BE_TAUGHT, 1) ** 0.5
            self._store(tool.tool_id, unit(profile + weight * own.sum(axis=0)), unit(own))

    def _store(self, tool_id: str, profile: Vectors, examples: Vectors) -> None:
        at = self.catalog.positions[tool_id]
        self.profiles[at] = profile
        self._example_vectors[self._starts[at] : self._starts[at + 1]] = examples


def text_vectors(tools: Sequence[Tool], encoder: Encoder) -> Vectors:
    return unit(encoder.passages([*map(summary, tools)]) + encoder.passages([*map(details, tools)]))
