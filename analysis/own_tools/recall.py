"""Recall and its cost at any k, from the few numbers that one run leaves for each sample."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from sage_bench.analysis.reporting import stats
from sage_bench.analysis.reporting.comparison import grouped
from sage_bench.analysis.reporting.results import Attempt, Estimate, Result
from sage_bench.datasets.prediction import COSTED_DEPTHS


@dataclass
class RecallCurve:
    """A tool that the method left out of its ranking is not found at any k."""

    result: Result

    def __post_init__(self) -> None:
        self._samples = list(grouped(self.result.attempts, lambda attempt: attempt.sample_id).values())
        self.depth: int = max(attempt.facts.get("ranked", 1) for attempt in self.result.attempts)

    def _shares(self, k: int) -> list[float]:
        return [fmean(_recall(attempt, k) for attempt in epochs) for epochs in self._samples]

    def recall(self, k: int) -> Estimate:
        interval = stats.proportion(self._shares(k), [epochs[0].cluster for epochs in self._samples])
        return Estimate(*interval, len(self._samples), is_amount=False)

    def tokens(self, k: int) -> float:
        """Of the first k tools' definitions, for the average request."""
        return fmean(_tokens(attempt, k) for attempt in self.result.attempts)

    def smallest_k(self, recall: float) -> int | None:
        k = bisect_left(range(self.depth + 1), recall - 1e-9, 1, key=lambda k: fmean(self._shares(k)))
        return k if k <= self.depth else None


def recall_curves(results: Sequence[Result]) -> list[RecallCurve]:
    """Chance is left out, since it ranks only as many tools as the scores need."""
    return [
        RecallCurve(result)
        for result in results
        if result.method != "random" and result.attempts and all(map(gold_ranks, result.attempts))
    ]


def gold_ranks(attempt: Attempt) -> list[int | None]:
    """For each need, the best rank of its tools."""
    ranks = attempt.facts.get("gold_ranks")
    return ranks if isinstance(ranks, list) else []


def _recall(attempt: Attempt, k: int) -> float:
    return fmean(rank is not None and rank <= k for rank in gold_ranks(attempt))


def _tokens(attempt: Attempt, k: int) -> float:
    ranked = attempt.facts.get("ranked", 0)
    depths = [*(depth for depth in COSTED_DEPTHS if depth < ranked), ranked]
    return float(np.interp(k, depths, attempt.facts["tokens_by_depth"]))
