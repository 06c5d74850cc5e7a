"""How much a run loses under a stress condition, sample by sample, against its clean twin."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sage_bench.analysis.reporting import stats
from sage_bench.analysis.reporting.comparison import Comparison, grouped
from sage_bench.analysis.reporting.results import Result

STRESS = ("wording", "typos", "distractors", "failure_rate")


@dataclass(frozen=True)
class Drop:
    """The scores and `interval`, which is clean less stressed, cover the `pairs` that both runs scored."""

    comparison: Comparison
    clean: Result
    stressed: Result
    scores: tuple[float, float]
    interval: stats.Interval
    p: float
    pairs: int


def stress_of(result: Result) -> dict[str, object]:
    return {name: result.conditions[name] for name in STRESS if name in result.conditions}


def find_drops(comparisons: Sequence[Comparison]) -> Iterator[Drop]:
    """The twin has the same `candidates`, so look-alike pools are set against random ones of their size."""
    for family in grouped(comparisons, lambda each: each.key_without(*STRESS)).values():
        twins = {r.label: r for each in family if not stress_of(each.first) for r in each.results}
        for comparison in (each for each in family if stress_of(each.first)):
            for result in comparison.results:
                if result.label in twins and (drop := _drop(comparison, twins[result.label], result)):
                    yield drop


def _drop(comparison: Comparison, clean: Result, stressed: Result) -> Drop | None:
    before, after = clean.values(comparison.lead), stressed.values(comparison.lead)
    shared = [sample_id for sample_id in before if sample_id in after]
    if not shared:
        return None
    scores = np.array([(before[sample_id], after[sample_id]) for sample_id in shared])
    differences, clusters = list(scores[:, 0] - scores[:, 1]), [clean.clusters[i] for i in shared]
    means = (float(scores[:, 0].mean()), float(scores[:, 1].mean()))
    interval, p = paired_interval(differences, clusters), stats.paired_p(differences, clusters)
    return Drop(comparison, clean, stressed, means, interval, p, len(shared))


def paired_interval(differences: Sequence[float], clusters: Sequence[Hashable]) -> stats.Interval:
    """The share lost less the share gained, by recovering variances from their intervals (MOVER).

    Unlike Student's interval, it keeps a width when no sample changes.
    """
    losses, gains = np.maximum(differences, 0), np.maximum(np.negative(differences), 0)
    lost, gained = stats.proportion(losses, clusters), stats.proportion(gains, clusters)
    residuals = np.array([stats.cluster_sums(part - part.mean(), clusters) for part in (losses, gains)])
    scale = float(np.linalg.norm(residuals, axis=1).prod())
    correlation = float(residuals[0] @ residuals[1]) / scale if scale > 1e-9 else 0.0

    def margin(first: float, second: float) -> float:
        return math.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))

    drop = lost.value - gained.value
    below = margin(lost.value - lost.low, gained.high - gained.value)
    above = margin(lost.high - lost.value, gained.value - gained.low)
    return stats.Interval(drop, max(drop - below, -1), min(drop + above, 1))
