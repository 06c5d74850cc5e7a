"""A judge model says whether a failure was the model's or the label's."""

from typing import Any, Literal

from inspect_ai.model import Model

from sage_bench.solvers.models.ask import ask
from sage_bench.solvers.parsing.embedded_json import member, read_json
from sage_bench.solvers.remedies import prompts
from sage_bench.training.data_loop.cases import Case

Verdict = Literal["model wrong", "label wrong", "both right", "both wrong", "unread"]


async def judge_label(case: Case, judge: Model) -> Verdict:
    """The judge is not told which answer is the label, and their order is drawn."""
    label_first = case.problem.random().random() < 0.5
    first, second = (case.label, case.answer) if label_first else (case.answer, case.label)
    label, answer = "ab" if label_first else "ba"
    verdicts: dict[str, Verdict] = {label: "model wrong", "neither": "both wrong"}
    if case.accepts(case.answer):
        verdicts |= {answer: "label wrong", "both": "both right"}

    def read(value: Any) -> Verdict | None:
        return verdicts.get(str(member(value, "right")).lower())

    prompt = prompts.JUDGE_LABEL.format(
        task=case.task(), first=prompts.shown_answer(first), second=prompts.shown_answer(second)
    )
    return await ask(prompt, lambda text: read_json(text, read), model=judge) or "unread"
