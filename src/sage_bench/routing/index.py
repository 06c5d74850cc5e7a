"""An index is fitted once to a catalogue; a sample's candidates are a mask over it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sage_bench.datasets.catalog import Catalog
from sage_bench.errors import UserError

Scores = NDArray[np.floating[Any]]


class Hit(NamedTuple):
    tool_id: str
    score: float


class Query(Protocol):
    @property
    def query(self) -> str: ...
    @property
    def mask(self) -> list[str] | None: ...


class Index(ABC):
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    @abstractmethod
    def search(self, query: str, k: int = 5, among: Iterable[str] | None = None) -> list[Hit]:
        """The `k` best tools, of those in `among` if it is given. Ties go to the id that sorts first."""

    def expect(self, queries: Sequence[str]) -> None:  # noqa: B027
        """Announce coming queries, for indexes that are faster in batches."""

    def ranking(self, problem: Query, k: int) -> list[str]:
        return [hit.tool_id for hit in self.search(problem.query, k, problem.mask)]


class ScoringIndex(Index):
    """An index that gives every tool a score."""

    @abstractmethod
    def scores(self, query: str) -> Scores:
        """One score a tool, in the catalogue's order."""

    def search(self, query: str, k: int = 5, among: Iterable[str] | None = None) -> list[Hit]:
        return best_hits(self.catalog, self.scores(query), k, among)


def best_hits(catalog: Catalog, scores: Scores, k: int, among: Iterable[str] | None) -> list[Hit]:
    if among is None:
        best = top_positions(scores, k)
    else:
        allowed = positions_of(catalog, among)
        best = allowed[top_positions(scores[allowed], k)]
    ids = catalog.ids
    return [Hit(ids[at], score) for at, score in zip(best.tolist(), scores[best].tolist(), strict=True)]


def positions_of(catalog: Catalog, tool_ids: Iterable[str], where: str = "`among`") -> NDArray[np.intp]:
    """Sorted and distinct. A string is one id."""
    try:
        found = [catalog.positions[i] for i in ([tool_ids] if isinstance(tool_ids, str) else tool_ids)]
    except KeyError as error:
        raise UserError(f"{where} names the tool {error.args[0]!r}, which is not in the catalogue.") from None
    return np.unique(np.array(found, dtype=np.intp))


def top_positions(scores: Scores, k: int) -> NDArray[np.intp]:
    """Where the `k` highest scores are, best first and ties in order, without sorting them all."""
    if k < 1:
        raise UserError(f"k must be at least 1, not {k}.")
    # NumPy's partition is ten times slower when a mass of ties, such as zeros, lies before the cut.
    costs = -scores
    if k >= len(costs):
        return costs.argsort(kind="stable")
    chosen: NDArray[np.intp] = (costs <= np.partition(costs, k - 1)[k - 1]).nonzero()[0]
    return chosen[costs[chosen].argsort(kind="stable")[:k]]
