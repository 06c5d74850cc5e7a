"""A request as the router reads it: its vectors and its terms, with earlier turns counting for less."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sage_bench.datasets.records import TURN_BREAK
from sage_bench.datasets.text import content_terms
from sage_bench.routing.clauses import clause_spans
from sage_bench.routing.encoder import Encoder
from sage_bench.routing.vector_cache import Vectors

_MAX_CLAUSES = 8
# The last turn, then each step back. Scores are blended before they are standardised, so a last turn that
# matches nothing, such as "and in Quito?", leaves the choice to the turn before it.
_TURN_WEIGHTS = (1, 0.5, 0.25, 0.125)


class Request(NamedTuple):
    """`vectors` are those of `pieces`: the last turn, then its clauses.

    `earlier` holds the weight, vector and terms of each turn before it.
    """

    vectors: Vectors
    terms: list[str]
    earlier: Sequence[tuple[float, Vectors, list[str]]] = ()

    @classmethod
    def of(cls, query: str, vectors: Vectors) -> "Request":
        return cls(vectors, _terms(query))

    @classmethod
    def read(cls, query: str, encoder: Encoder) -> "Request":
        last = last_turn(query)
        return cls._with_history(
            query, encoder.parts(last, _spans(last)), lambda turn: encoder.parts(turn)[0]
        )

    @classmethod
    def recall(cls, query: str, vector_of: Callable[[str], Vectors]) -> "Request":
        """From the known vectors of its `pieces`."""
        return cls._with_history(query, np.stack([*map(vector_of, pieces(last_turn(query)))]), vector_of)

    @classmethod
    def _with_history(cls, query: str, vectors: Vectors, vector_of: Callable[[str], Vectors]) -> "Request":
        turns = zip(_TURN_WEIGHTS[1:], _earlier_turns(query), strict=False)
        earlier = [(weight, vector_of(turn), _terms(turn)) for weight, turn in turns]
        return cls(vectors, _terms(last_turn(query)), earlier)

    def blended(self, origin: Vectors | float = 0) -> Vectors:
        """The vectors, measured from `origin`, each with the earlier turns added."""
        return np.asarray(self.vectors - origin + sum(w * (vector - origin) for w, vector, _ in self.earlier))

    def matched(self, scores_of: Callable[[list[str]], Vectors]) -> Vectors:
        return np.asarray(scores_of(self.terms) + sum(w * scores_of(terms) for w, _, terms in self.earlier))


def last_turn(query: str) -> str:
    return query.rpartition(TURN_BREAK)[2]


def pieces(query: str) -> list[str]:
    """The last turn, its clauses, and the turns before it."""
    last = last_turn(query)
    return [last, *(last[start:end] for start, end in _spans(last)), *_earlier_turns(query)]


def whole_vectors(queries: Sequence[str], encoder: Encoder) -> dict[str, Vectors]:
    """A vector for each query, with its turns weighed as in a search. They go through the cache on disk."""
    turns = {query: [last_turn(query), *_earlier_turns(query)] for query in queries}
    texts = [turn for some in turns.values() for turn in some]
    known = dict(zip(texts, encoder.examples(texts), strict=True))
    weights = np.array(_TURN_WEIGHTS, dtype=np.float32)
    return {
        query: np.average([known[turn] for turn in some], axis=0, weights=weights[: len(some)])
        for query, some in turns.items()
    }


def _spans(turn: str) -> list[tuple[int, int]]:
    found = clause_spans(turn)
    return found[:_MAX_CLAUSES] if len(found) > 1 else []


def _earlier_turns(query: str) -> list[str]:
    """The latest comes first."""
    return query.split(TURN_BREAK)[-2::-1][: len(_TURN_WEIGHTS) - 1]


def _terms(text: str) -> list[str]:
    return list(dict.fromkeys(content_terms(text)))
