"""Scoring the decision to call a tool. "Call" is the positive class."""

import math
from collections import defaultdict
from statistics import fmean

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.records import TimingRecord, TimingTruth
from sage_bench.scorers.scoring import AnswerKey, decision_of, mean_and_error
from sage_bench.scorers.verdict import Verdict

COUNTS = ("tp", "fp", "fn")
"""Keys of a score that only feed precision, recall and F1."""


def judge_timing(decision: bool | None, truth: TimingTruth) -> Verdict:
    """An unreadable reply is neither class: it is wrong, and misses a needed call without making one."""
    needed = truth.should_call_tool
    values = {
        "accuracy": float(decision == needed),
        "tp": float(needed and decision is True),
        "fp": float(not needed and decision is True),
        "fn": float(needed and decision is not True),
    }
    gold = "call a tool" if needed else f"no call ({truth.action})" if truth.action else "no call"
    if decision == needed:
        cause, said = None, "Right."
    elif decision is None:
        cause, said = "unparsed", "The reply could not be read."
    else:
        cause, said = (
            ("needless_call", "Chose to call.") if decision else ("missed_call", "Chose not to call.")
        )
    return Verdict(values, f"{said} Gold: {gold}. {truth.reasoning}".strip(), cause)


def classification_metrics(tp: float, fp: float, fn: float) -> dict[str, float]:
    """From counts, which stay right when Inspect averages them over epochs."""
    shares = {"precision": (tp, tp + fp), "recall": (tp, tp + fn), "f1": (2 * tp, 2 * tp + fp + fn)}
    return {name: part / whole if whole else math.nan for name, (part, whole) in shares.items()}


@metric
def classification() -> Metric:
    """Precision, recall and F1, then accuracy by class and by `action`."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        totals = dict.fromkeys(COUNTS, 0.0)
        groups = defaultdict(list)
        for sample in scores:
            values = {name: float(value or 0) for name, value in sample.score.as_dict().items()}
            for name in COUNTS:
                totals[name] += values[name]
            gold = sample.score.metadata or {}
            for group in {gold["label"], gold.get("action", gold["label"])}:
                groups[f"accuracy_{group}"].append(values["accuracy"])
        return classification_metrics(**totals) | {name: fmean(groups[name]) for name in sorted(groups)}

    return compute


_MEANS = ("accuracy", "unparsed", "truncated", "train_overlap", "sent_to_model*")


@scorer(metrics=[{name: mean_and_error() for name in _MEANS}, classification()])
def timing_scorer(source: str = "sage", catalog: str | None = None) -> Scorer:
    """Scores a decision against the gold of `source`."""
    key = AnswerKey(load_corpus("timing", source, catalog))

    async def score(state: TaskState, target: Target) -> Score:
        record = key.record(state)
        assert isinstance(record, TimingRecord)
        decision, trace = decision_of(state)
        truth = record.ground_truth
        verdict = judge_timing(decision, truth)
        if trace.sent_to_model is not None:
            verdict.values["sent_to_model"] = float(trace.sent_to_model)
        label = "call" if truth.should_call_tool else "no_call"
        return key.score(state, verdict, decision, trace, label=label, action=truth.action)

    return score
