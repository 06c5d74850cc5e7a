"""A probed record, and the records that a judge or a writer makes of it."""

from dataclasses import dataclass
from typing import Any

from sage_bench.datasets.prediction import Answer
from sage_bench.datasets.records import PlanningTruth, PlanStep, SelectionTruth, TimingTruth
from sage_bench.datasets.worlds.gold_calls import gold_answer
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.remedies.prompts import task_text
from sage_bench.training.examples.items import Item


@dataclass(frozen=True, eq=False)
class Case:
    """`loss` is the logarithm of the label's perplexity."""

    item: Item
    problem: Problem
    answer: Answer
    is_right: bool
    loss: float

    @property
    def label(self) -> Answer:
        return gold_answer(self.item.record)

    def task(self, problem: Problem | None = None) -> str:
        return task_text(self.item.challenge, problem or self.problem, self.problem.tools)

    def accepts(self, answer: object) -> bool:
        """Whether the answer has the challenge's form, and names only tools that were on offer."""
        if self.item.challenge == "timing":
            return isinstance(answer, bool)
        if not isinstance(answer, list) or not answer:
            return False
        offered = all(isinstance(tool_id, str) and self.problem.candidate(tool_id) for tool_id in answer)
        return offered and (self.item.challenge == "planning" or len(set(answer)) == len(answer))

    def derived(self, answer: Answer, metadata: dict[str, Any], **changes: Any) -> Item:
        """A record over the tools that were on offer, which says where it came from."""
        record, corpus = self.item.record, self.item.corpus
        fields = {
            "ground_truth": self._truth(answer),
            "candidate_tools": self.problem.mask,
            "metadata": {"source": corpus.source, **metadata},
        }
        return Item(record.model_copy(update=fields | changes), corpus)

    def _truth(self, answer: Answer) -> TimingTruth | SelectionTruth | PlanningTruth:
        """A list of tools says nothing of dependencies, so a plan becomes a chain."""
        if not isinstance(answer, list):
            return TimingTruth(should_call_tool=bool(answer))
        if self.item.challenge == "tool_selection":
            return SelectionTruth(top_k=answer)
        steps = [
            PlanStep(step_id=n + 1, tool_id=i, depends_on=[n] if n else []) for n, i in enumerate(answer)
        ]
        return PlanningTruth(plan_steps=steps)
