"""Several signals over a catalogue and its past requests, fused with learnt weights."""

from collections.abc import Iterator, Sequence

import numpy as np

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.records import Record, search_query
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.text import request_hash
from sage_bench.routing.index import Scores, ScoringIndex
from sage_bench.routing.router.fusion import Weights, fit_weights, fused
from sage_bench.routing.router.precedents import Precedent, PrecedentSignals
from sage_bench.routing.router.signals import CatalogSignals, Request, pieces

DEFAULT_WEIGHTS: Weights = {"meaning": 0.87, "needs": 0.42, "keywords": 0.5}
"""From `python benchmarks/router_weights.py`, which reads nothing of MetaTool, ToolBench or BFCL."""

_FOLDS = 5
_MAX_HELD_OUT = 1500


class RouterIndex(ScoringIndex):
    def __init__(self, base: CatalogSignals, records: Sequence[Record] = ()) -> None:
        super().__init__(base.catalog)
        self._base = base
        precedents = precedents_of(records, base.catalog)
        self.weights = fit_weights(held_out_cases(base, precedents), DEFAULT_WEIGHTS)
        self._past = PrecedentSignals(base, precedents) if precedents else None

    def expect(self, queries: Sequence[str]) -> None:
        self._base.encoder.expect([piece for query in queries for piece in pieces(query)])

    def signals(self, query: str) -> dict[str, Scores]:
        request = Request.of(query, self._base.encoder.several(pieces(query)))
        return self._base.of(request) | (self._past.of(request) if self._past else {})

    def scores(self, query: str) -> Scores:
        return fused(self.signals(query), self.weights)


def precedents_of(records: Sequence[Record], catalog: Catalog) -> list[Precedent]:
    """In a fixed order, so that nothing depends on the order of a file."""
    return sorted(
        Precedent(
            search_query(record.instruction, record.history),
            sorted({catalog.positions[tool_id] for tool_id in record.gold_tools}),
            record.group or request_hash(record.instruction),
        )
        for record in records
        if record.gold_tools
    )


def held_out_cases(
    base: CatalogSignals, precedents: Sequence[Precedent]
) -> Iterator[tuple[dict[str, Scores], list[int]]]:
    """Each precedent's signals as a new request would have them: from an index without its group."""
    groups = sorted({precedent.group for precedent in precedents}, key=stable_seed)
    turn = {group: number for number, group in enumerate(groups)}
    room = _MAX_HELD_OUT
    for fold in range(min(_FOLDS, len(groups))):
        kept = [each for each in precedents if turn[each.group] % _FOLDS != fold]
        held = [each for each in precedents if turn[each.group] % _FOLDS == fold]
        held = sorted(held, key=lambda each: turn[each.group])[:room]
        if not kept or not held:
            return
        room -= len(held)
        past, texts = PrecedentSignals(base, kept), [pieces(each.query) for each in held]
        vectors = base.encoder.examples([piece for some in texts for piece in some])
        for each, own in zip(held, np.split(vectors, np.cumsum([*map(len, texts)])[:-1]), strict=True):
            request = Request.of(each.query, own)
            yield base.of(request) | past.of(request), each.tools
