"""Each benchmark's own figures, as Inspect metrics. A figure whose parts were not all run is left out."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from inspect_ai.scorer import Metric, SampleScore, metric

from sage_bench.datasets.external.acebench import dataset as acebench
from sage_bench.datasets.external.bfcl import dataset as bfcl

RULE_SETS = ("official", "strict")

LIVE_ENTRIES = dict(zip(bfcl.LIVE, (258, 1053, 16, 24), strict=True))
ACEBENCH_WEIGHTS = {"normal": 0.578, "special": 0.2676, "agent": 0.1545}


class ScoredSample(NamedTuple):
    """One sample in one epoch. `facts` joins the sample's metadata and the score's."""

    values: Mapping[str, Any]
    facts: Mapping[str, Any]


@metric(scores="unreduced")
def bfcl_averages() -> Metric:
    def figures(results: list[ScoredSample], rules: str) -> dict[str, float]:
        scores = _means(_grouped(results, "category"), rules)
        scores["simple"] = _average(scores, bfcl.SIMPLE)
        scores["non_live"] = _average(scores, ("simple", "multiple", "parallel", "parallel_multiple"))
        scores["live"] = _weighted(scores, LIVE_ENTRIES) / sum(LIVE_ENTRIES.values())
        scores["irrelevance_detection"] = _average(scores, bfcl.IRRELEVANCE)
        scores["multi_turn"] = _average(scores, bfcl.MULTI_TURN)
        return scores

    return _for_each(RULE_SETS, figures)


@metric(scores="unreduced")
def acebench_averages() -> Metric:
    """As officially, scores are rounded to three decimals at each level."""

    def figures(results: list[ScoredSample], rules: str) -> dict[str, float]:
        scores = {}
        for category, members in _grouped(results, "category").items():
            dialogues = list(_whole_groups(members, rules))
            scores[category] = round(_mean(map(math.prod, dialogues)), 3)
            if category in acebench.DIALOGUES:
                scores[f"{category}_process"] = round(_mean(map(fmean, dialogues)), 3)
            elif category in acebench.AGENT:
                process = (member.values[f"{rules}_process"] for member in members)
                scores[f"{category}_process"] = round(_mean(process), 3)
        for group in ACEBENCH_WEIGHTS:
            scores[group] = round(_average(scores, acebench.GROUPS[group]), 3)
        scores["overall"] = round(_weighted(scores, ACEBENCH_WEIGHTS), 3)
        return scores

    return _for_each(RULE_SETS, figures)


@metric(scores="unreduced")
def wildtool_averages() -> Metric:
    def figures(results: list[ScoredSample], key: str) -> dict[str, float]:
        types = {slug(name): members for name, members in _grouped(results, "category").items()}
        slices = {f"type_{name}": members for name, members in types.items()}
        slices["type_multi_tool"] = [each for each in results if "Multi-Tool" in each.facts["category"]]
        for result in sorted(results, key=lambda result: result.facts["tags"]):
            for tag in result.facts["tags"]:
                slices.setdefault(tag, []).append(result)
        scores = {
            "task_accuracy": _mean(result.values[key] for result in results),
            "session_accuracy": _mean(map(math.prod, _whole_groups(results, key))),
            **_means(slices, key),
        }
        if key in RULE_SETS:
            for suffix, members in {
                "": results,
                **{f"_{name}": each for name, each in types.items()},
            }.items():
                optimal = (member.values[f"{key}_optimal_path"] for member in members)
                scores[f"optimal_path_rate{suffix}"] = _mean(each for each in optimal if not math.isnan(each))
                done, nodes = (
                    sum(member.facts.get(f"{key}_{count}", 0) for member in members)
                    for count in ("progress", "nodes")
                )
                scores[f"progress_rate{suffix}"] = done / nodes if nodes else math.nan
        return scores

    return _for_each((*RULE_SETS, "random"), figures)


def slug(label: str) -> str:
    return re.sub(r"\W+", "_", label.lower())


def _for_each(keys: Iterable[str], figures: Callable[[list[ScoredSample], str], dict[str, float]]) -> Metric:
    def compute(scores: list[SampleScore]) -> dict[str, float]:
        results = [
            ScoredSample(
                sample.score.as_dict(), (sample.sample_metadata or {}) | (sample.score.metadata or {})
            )
            for sample in scores
        ]
        named = {f"{key}_{name}": value for key in keys for name, value in figures(results, key).items()}
        return {name: value for name, value in named.items() if not math.isnan(value)}

    return compute


def _grouped(results: Iterable[ScoredSample], *facts: str) -> dict[str, list[ScoredSample]]:
    groups = defaultdict(list)
    for result in results:
        groups[" ".join(str(result.facts[fact]) for fact in facts)].append(result)
    return dict(sorted(groups.items()))


def _whole_groups(results: list[ScoredSample], key: str) -> Iterator[list[float]]:
    """The values of each dialogue in each epoch. One that lacks a turn would pass too easily."""
    for members in _grouped(results, "group", "epoch").values():
        if len(members) == members[0].facts["group_size"]:
            yield [member.values[key] for member in members]


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return fmean(listed) if listed else math.nan


def _means(groups: Mapping[str, list[ScoredSample]], key: str) -> dict[str, float]:
    return {name: _mean(member.values[key] for member in members) for name, members in groups.items()}


def _average(scores: Mapping[str, float], parts: Iterable[str]) -> float:
    return fmean(scores.get(name, math.nan) for name in parts)


def _weighted(scores: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(scores.get(name, math.nan) * weight for name, weight in weights.items())
