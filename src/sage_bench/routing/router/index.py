"""Several signals over a catalogue and its past requests, fused with learnt weights."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

from sage_bench.datasets.catalog import Catalog, as_catalog
from sage_bench.datasets.readers.examples import check_examples
from sage_bench.datasets.records import Record, search_query
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.text import request_hash
from sage_bench.errors import UserError, unknown_choice
from sage_bench.routing.index import Hit, Scores, ScoringIndex, best_hits, positions_of
from sage_bench.routing.router.abstaining import chance_from, fit_evidence
from sage_bench.routing.router.fusion import Weights, fit_weights, fused
from sage_bench.routing.router.names import ToolNames
from sage_bench.routing.router.precedents import PRECEDENT_SIGNALS, Precedent, PrecedentSignals
from sage_bench.routing.router.reading import Request, last_turn, pieces, whole_vectors
from sage_bench.routing.router.signals import CatalogSignals
from sage_bench.routing.router.storing import read_router, write_router

# From `python benchmarks/router_weights.py`: for tools without examples, and for tools with six.
DEFAULT_WEIGHTS: Weights = {"meaning": 0.71, "needs": 0.96, "example": 0, "keywords": 0.51}
TAUGHT_WEIGHTS: Weights = {"meaning": 0.41, "needs": 0.95, "example": 0.5, "keywords": 0.6}

_FOLDS = 5
_MAX_HELD_OUT = 1500


class _Snapshot:
    """All that a search reads. It never changes, so a search needs no lock."""

    def __init__(self, base: CatalogSignals, past: PrecedentSignals | None, weights: Weights) -> None:
        known = [*DEFAULT_WEIGHTS, *(PRECEDENT_SIGNALS if past else ())]
        if stray := [name for name in weights if name not in known]:
            raise unknown_choice("signal", stray[0], known)
        self.base, self.past, self.weights = base, past, weights
        self._names = ToolNames(base.catalog)

    def signals(self, request: Request) -> dict[str, Scores]:
        return self.base.of(request) | (self.past.of(request) if self.past else {})

    def scores(self, query: str, request: Request) -> Scores:
        if not self.base.catalog:
            return np.zeros(0)
        scores = fused(self.signals(request), self.weights)
        self._names.promote(last_turn(query), scores)
        return scores

    def chance_of_fit(self, request: Request, among: Iterable[str] | None) -> float:
        base = self.base
        if not base.encoder.is_default:
            raise UserError("The chance that a tool fits is calibrated for the default encoder only.")
        allowed = np.arange(len(base.catalog)) if among is None else positions_of(base.catalog, among)
        if not len(allowed):
            return 0
        return chance_from(fit_evidence(request, base.matches(request), allowed, base.taught))


class RouterIndex(ScoringIndex):
    """Threads may search while others add and remove tools."""

    def __init__(self, base: CatalogSignals, records: Sequence[Record] = ()) -> None:
        precedents = precedents_of(records, base.catalog)
        weights = fit_weights(held_out_cases(base, precedents), _weights_for(base))
        self._changing, self._set_by_hand = Lock(), False
        self._adopt(base, PrecedentSignals(base, precedents) if precedents else None, weights)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """A router that `save` wrote. No tool is encoded again."""
        index = cls.__new__(cls)
        base, past, weights, set_by_hand = read_router(Path(os.path.expanduser(path)))
        index._changing, index._set_by_hand = Lock(), set_by_hand
        index._adopt(base, past, weights)
        return index

    def save(self, path: str | Path) -> None:
        with self._changing:
            now = self._now
            write_router(Path(os.path.expanduser(path)), now.base, now.past, now.weights, self._set_by_hand)

    @property
    def weights(self) -> Weights:
        return self._now.weights

    @weights.setter
    def weights(self, weights: Weights) -> None:
        with self._changing:
            self._adopt(self._now.base, self._now.past, weights)
            self._set_by_hand = True

    def expect(self, queries: Sequence[str]) -> None:
        if not (encoder := self._now.base.encoder).is_default:
            encoder.expect([piece for query in queries for piece in pieces(query)])

    def signals(self, query: str) -> dict[str, Scores]:
        return self._now.signals(self._read(query))

    def scores(self, query: str) -> Scores:
        return self._now.scores(query, self._read(query))

    def search(
        self, query: str, k: int = 5, among: Iterable[str] | None = None, min_fit: float = 0
    ) -> list[Hit]:
        """It finds nothing where `chance_of_fit` is below `min_fit`."""
        now, request = self._now, self._read(query)
        among = among if among is None or isinstance(among, str) else list(among)
        if min_fit and now.chance_of_fit(request, among) < min_fit:
            return []
        return best_hits(now.base.catalog, now.scores(query, request), k, among)

    def chance_of_fit(self, query: str, among: Iterable[str] | None = None) -> float:
        """The probability that some tool serves the request, if half of all requests have such a tool."""
        return self._now.chance_of_fit(self._read(query), among)

    def add(self, tools: Any, examples: Mapping[str, Sequence[str]] | None = None) -> None:
        """Takes what `as_catalog` takes. A tool replaces the one of its id, and keeps that one's examples."""
        new, examples = as_catalog(tools), examples or {}
        check_examples(examples)
        with self._changing:
            catalog = Catalog([*(tool for tool in self.catalog if tool.tool_id not in new), *new])
            positions_of(catalog, examples, "`examples`")
            self._rebuild(catalog, examples, changed={*new.ids, *examples})

    def remove(self, tool_ids: Iterable[str]) -> None:
        with self._changing:
            gone = set(positions_of(self.catalog, tool_ids, "`remove`").tolist())
            self._rebuild(Catalog(tool for at, tool in enumerate(self.catalog) if at not in gone), {}, set())

    def _read(self, query: str) -> Request:
        return Request.read(query, self._now.base.encoder)

    def _rebuild(self, catalog: Catalog, taught: Mapping[str, Sequence[str]], changed: set[str]) -> None:
        """Only changed tools are encoded. Weights that were set by hand or fitted to past requests stay."""
        old, past = self._now.base, self._now.past
        examples = {i: list(texts) for i, texts in {**old.examples, **taught}.items() if i in catalog}
        known = {tool_id: old.vectors_of(tool_id) for tool_id in catalog.ids if tool_id not in changed}
        base = CatalogSignals(catalog, old.encoder, examples, old.everyday, known)
        precedents = []
        for each in past.precedents if past else ():
            if ids := [old.catalog.ids[at] for at in each.tools if old.catalog.ids[at] in catalog]:
                precedents.append(each._replace(tools=[catalog.positions[i] for i in ids]))
        if past and precedents:
            self._adopt(base, PrecedentSignals(base, precedents, past.known), self.weights)
        else:
            by_hand = {name: w for name, w in self.weights.items() if name not in PRECEDENT_SIGNALS}
            self._adopt(base, None, by_hand if self._set_by_hand and by_hand else _weights_for(base))

    def _adopt(self, base: CatalogSignals, past: PrecedentSignals | None, weights: Weights) -> None:
        self._now = _Snapshot(base, past, weights)
        self.catalog = base.catalog


def _weights_for(base: CatalogSignals) -> Weights:
    return {name: w + base.taught * (TAUGHT_WEIGHTS[name] - w) for name, w in DEFAULT_WEIGHTS.items()}


def precedents_of(records: Sequence[Record], catalog: Catalog) -> list[Precedent]:
    """In a fixed order, so that nothing depends on the order of a file.

    A need counts for its usual tool alone: its alternatives would take further places in a shortlist.
    """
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
    if not precedents:
        return
    known = whole_vectors([precedent.query for precedent in precedents], base.encoder)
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
        past = PrecedentSignals(base, kept, known)
        texts = [piece for each in held for piece in pieces(each.query)]
        vectors = dict(zip(texts, base.encoder.examples(texts), strict=True))
        for each in held:
            request = Request.recall(each.query, vectors.__getitem__)
            yield base.of(request) | past.of(request), each.tools
