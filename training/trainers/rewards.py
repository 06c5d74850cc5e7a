"""Rewards from the benchmark's own readers and judges."""

from collections.abc import Sequence

from sage_bench.datasets.records import TimingRecord
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.scorers.planning import plan_metrics
from sage_bench.scorers.selection import ranking_metrics
from sage_bench.scorers.timing import judge_timing
from sage_bench.solvers.parsing.predictions import read_decision, read_ranking, read_tool_ids
from sage_bench.solvers.parsing.reasoning import without_reasoning
from sage_bench.training.examples.maker import TrainingExample

_ROOM_TO_SPARE = 16


def reward(example: TrainingExample, reply: str) -> float:
    """1 exactly when the benchmark counts the reply as right. A wrong plan earns half of its tool F1."""
    record, problem = example.item.record, example.problem
    text, offered = without_reasoning(reply), problem.mask or ()
    if isinstance(record, TimingRecord):
        return judge_timing(read_decision(text, offered), record.ground_truth).values["accuracy"]
    if example.item.challenge == "planning":
        values = plan_metrics(read_tool_ids(text, offered) or [], gold_steps(record))
        return (values["plan_success"] + values["tool_f1"]) / 2
    return ranking_metrics(read_ranking(text, offered) or [], record.needs, problem.top_k)["top1"]


def reply_room(examples: Sequence[TrainingExample]) -> int:
    """How many tokens a sampled reply may have: every right answer fits."""
    return max(len(example.answer_ids) for example in examples) + _ROOM_TO_SPARE
