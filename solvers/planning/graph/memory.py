"""What the train split's plans say of particular tools."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sage_bench.datasets.records import Record
from sage_bench.datasets.text import tokenize
from sage_bench.datasets.tool import Tool
from sage_bench.routing.index import Scores
from sage_bench.solvers.planning.graph.evidence import Reader
from sage_bench.solvers.planning.graph.values import without_values

_TEMPERATURE = 0.07


class Recalled:
    """`steps` is earlier plans by candidates: where the tool first stands in the plan, from 1, or else 0."""

    def __init__(self, steps: Scores, cosines: Scores, shared_terms: Scores) -> None:
        used = (steps > 0).astype(float)
        # For each term of the request, how much likelier a tool was in the plans that had the term.
        expected = shared_terms.sum(axis=0)[:, None] * used.sum(axis=0) / max(len(used), 1)
        lift = (shared_terms.T @ used - expected) / (shared_terms.sum(axis=0)[:, None] + 3)
        # The last term stands for a plan that is not remembered, so that far neighbours get no vote.
        votes = np.exp(cosines / _TEMPERATURE)
        votes /= votes.sum() + np.exp(0.5 / _TEMPERATURE)
        self.by_tool = {
            "used before": np.log1p(used.sum(axis=0)),
            "best term": 5 * lift.max(axis=0, initial=0),
            "all terms": np.tanh(lift.sum(axis=0)),
            "used for like requests": 2 * np.sqrt(votes @ used),
        }
        together = used.T @ used
        np.fill_diagonal(together, 0)
        self.together = together / (1 + np.maximum.outer(used.sum(axis=0), used.sum(axis=0)))
        steps = steps[used.sum(axis=1) > 1]
        before = ((steps[:, :, None] > 0) & (steps[:, :, None] < steps[:, None, :])).sum(axis=0)
        self.precedes = np.log1p(before) - np.log1p(before.T)


class Memory:
    def __init__(self, records: Sequence[Record], reader: Reader) -> None:
        self._reader = reader
        self._groups = [record.group or record.sample_id for record in records]
        self._plans = [list(dict.fromkeys(record.gold_tools)) for record in records]
        self._requests = [record.instruction for record in records]
        self._terms = list(map(_terms, self._requests))

    def recall(self, request: str, tools: Sequence[Tool], forgetting: str | None = None) -> Recalled:
        """A train request forgets its own group, or the weights would learn to trust the memory blindly."""
        column = {tool.tool_id: at for at, tool in enumerate(tools)}
        kept = [at for at, group in enumerate(self._groups) if group != forgetting]
        steps = np.zeros((len(kept), len(tools)))
        for row, at in zip(steps, kept, strict=True):
            for place, tool_id in enumerate(self._plans[at], 1):
                if tool_id in column:
                    row[column[tool_id]] = place
        vectors = self._reader.vectors([request, *(self._requests[at] for at in kept)])
        terms = sorted(_terms(request))
        shared = np.array([[term in self._terms[at] for term in terms] for at in kept], dtype=float)
        return Recalled(steps, vectors[1:] @ vectors[0], shared.reshape(len(kept), len(terms)))


def _terms(request: str) -> set[str]:
    """Words, and pairs of words."""
    terms = tokenize(without_values(request))
    return {*terms, *map(" ".join, pairwise(terms))}
