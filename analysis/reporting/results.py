"""The scores of one run, as read from its Inspect log."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

from inspect_ai.log import EvalLog

from sage_bench.analysis.reporting import stats
from sage_bench.analysis.reporting.measures import AMOUNTS
from sage_bench.analysis.running.run_spec import spelled
from sage_bench.scorers.timing import COUNTS

_COUNTED_WITH_HITS = {"precision": ("fp",), "recall": ("fn",), "f1": ("fp", "fn")}


@dataclass(frozen=True)
class Attempt:
    """One sample in one epoch. `values` omits what does not apply; `facts` joins all its metadata."""

    sample_id: str
    epoch: int
    cluster: str
    request: str
    target: str
    values: Mapping[str, float]
    facts: Mapping[str, Any]
    explanation: str
    history_hash: str = ""


@dataclass(frozen=True)
class Estimate:
    """A score with its 95% interval. `applies_to` counts the scored samples on which it is defined."""

    value: float
    low: float
    high: float
    applies_to: int
    is_amount: bool


@dataclass(eq=False)
class Result:
    """`conditions` change the problem, such as `candidates`; `options` change the method.

    Both omit defaults. `model` is empty where none was asked. `attempts` are the scored ones.
    """

    log: EvalLog
    log_name: str
    task: str
    source: str
    split: str
    data_version: str
    method: str
    options: Mapping[str, Any]
    conditions: Mapping[str, Any]
    model: str
    model_settings: Mapping[str, Any]
    sample_ids: frozenset[str]
    attempts: Sequence[Attempt]
    errors: Sequence[str]
    model_label: str = ""
    _estimates: dict[str, Estimate | None] = field(default_factory=dict)

    @property
    def metadata(self) -> Mapping[str, Any]:
        return self.log.eval.metadata or {}

    @property
    def assists(self) -> tuple[str, ...]:
        """The skills that were repaired from the gold."""
        return tuple(self.conditions.get("assist", ()))

    @property
    def method_label(self) -> str:
        details = [spelled(self.options), f"assisted: {'+'.join(self.assists)}" * bool(self.assists)]
        return f"{self.method} ({', '.join(filter(None, details))})" if any(details) else self.method

    @property
    def label(self) -> str:
        return f"{self.method_label}, {self.model_label}" if self.model else self.method_label

    @property
    def total(self) -> int:
        return len(self.sample_ids)

    @cached_property
    def scored(self) -> int:
        return len({attempt.sample_id for attempt in self.attempts})

    @property
    def complete(self) -> bool:
        return len(self.attempts) == self.total * (self.log.eval.config.epochs or 1)

    @cached_property
    def clusters(self) -> dict[str, str]:
        return {attempt.sample_id: attempt.cluster for attempt in self.attempts}

    @cached_property
    def metrics(self) -> list[str]:
        names = list(dict.fromkeys(name for attempt in self.attempts for name in attempt.values))
        derived = _COUNTED_WITH_HITS if "tp" in names else ()
        return [*(name for name in names if name not in COUNTS), *derived]

    def values(self, metric: str, where: Callable[[Attempt], bool] | None = None) -> dict[str, float]:
        """By sample id, averaged over epochs: asking again adds no sample."""
        epochs: dict[str, list[float]] = {}
        for attempt in filter(where, self.attempts):
            if metric in attempt.values:
                epochs.setdefault(attempt.sample_id, []).append(attempt.values[metric])
        return {sample_id: fmean(values) for sample_id, values in sorted(epochs.items())}

    def estimate(self, metric: str, where: Callable[[Attempt], bool] | None = None) -> Estimate | None:
        """None if the score is not defined for these samples."""
        if where is not None:
            return self._estimate(metric, where)
        if metric not in self._estimates:
            self._estimates[metric] = self._estimate(metric, None)
        return self._estimates[metric]

    def _estimate(self, metric: str, where: Callable[[Attempt], bool] | None) -> Estimate | None:
        by_sample = self.values("tp" if metric in _COUNTED_WITH_HITS else metric, where)
        values, clusters = list(by_sample.values()), [self.clusters[name] for name in by_sample]
        is_amount = metric in AMOUNTS or not all(0 <= value <= 1 for value in values)
        if metric in _COUNTED_WITH_HITS:
            misses = [self.values(name, where).values() for name in _COUNTED_WITH_HITS[metric]]
            interval = stats.proportion(values, clusters, list(map(sum, zip(values, *misses, strict=True))))
            if metric == "f1":  # F1 rises with the proportion tp / (tp + fp + fn), so its bounds carry over.
                interval = stats.Interval(*(2 * share / (1 + share) for share in interval))
        else:
            interval = stats.amount(values, clusters) if is_amount else stats.proportion(values, clusters)
        return None if math.isnan(interval.value) else Estimate(*interval, len(values), is_amount)
