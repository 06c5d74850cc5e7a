"""One right-or-wrong verdict for any challenge, for methods that learn from the train split."""

from sage_bench.datasets.prediction import Answer
from sage_bench.datasets.records import PlanningRecord, Record, TimingRecord
from sage_bench.scorers.orders import is_valid_order


def is_right(record: Record, answer: Answer) -> bool:
    """By `accuracy`, `plan_success` or `top1`."""
    if isinstance(record, TimingRecord):
        return answer is record.ground_truth.should_call_tool
    if not isinstance(answer, list) or not answer:
        return False
    if isinstance(record, PlanningRecord):
        return is_valid_order(answer, record.ground_truth.plan_steps)
    return answer[0] in record.accepted_tools
