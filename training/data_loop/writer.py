"""New examples from a confirmed failure, and the audit that they must pass."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from inspect_ai.model import Model

from sage_bench.datasets.audit.duplicates import near_duplicates
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.seeds import stable_seed
from sage_bench.solvers.models.ask import ask
from sage_bench.solvers.models.decoding import sampling
from sage_bench.solvers.parsing.embedded_json import member, read_json
from sage_bench.solvers.parsing.reasoning import one_line
from sage_bench.solvers.remedies import prompts
from sage_bench.solvers.remedies.self_refine import fault_found
from sage_bench.training.config import TrainConfig
from sage_bench.training.data_loop.cases import Case
from sage_bench.training.examples.items import Item, without_leaks

MODEL_WRITTEN = "model-written"

_TEMPERATURE = 0.9


@dataclass
class Writer:
    model: Model
    judge: Model
    round: int
    counts: Counter[str]

    async def write(self, case: Case, number: int) -> Item | None:
        """`case` holds the right label and a wrong answer. The judge must accept the new example's label."""

        def read(value: Any) -> tuple[str, Any] | None:
            request, answer = member(value, "request"), member(value, "answer")
            text = one_line(request) if isinstance(request, str) else None
            return (text, answer) if text and case.accepts(answer) else None

        prompt = prompts.WRITE_EXAMPLE.format(
            task=case.task(),
            right=prompts.shown_answer(case.label),
            wrong=prompts.shown_answer(case.answer),
            variation=prompts.VARIATIONS[(self.round + number) % len(prompts.VARIATIONS)],
        )
        with sampling(_TEMPERATURE, stable_seed(case.problem.seed, self.round, number) % 2**31):
            written = await ask(prompt, lambda text: read_json(text, read), model=self.model)
        if written is None:
            self.counts["new examples dropped: unreadable, or with a tool not on offer"] += 1
            return None
        request, answer = written
        task = case.task(replace(case.problem, request=request, history=()))
        review = prompts.CRITIQUE.format(task=task, answer=prompts.shown_answer(answer))
        fault = await ask(review, lambda text: read_json(text, fault_found), model=self.judge)
        if fault != "":
            self.counts[
                f"new examples dropped: the judge {'rejected them' if fault else 'was unreadable'}"
            ] += 1
            return None
        origin = case.item.record.sample_id
        metadata = {"written_by": str(self.model), "checked_by": str(self.judge), "from": origin}
        sample_id = f"{origin}.r{self.round}.{number + 1}"
        return case.derived(
            answer, metadata, sample_id=sample_id, instruction=request, history=[], tags=[MODEL_WRITTEN]
        )


def audited(
    new: Sequence[Item],
    known: Sequence[Item],
    corpora: Sequence[Corpus],
    config: TrainConfig,
    counts: Counter[str],
) -> list[Item]:
    """Without near duplicates of a held-out request, of a training request or of each other."""
    unleaked = without_leaks(new, corpora, config.model_copy(update={"on_leak": "drop"}), Counter())
    ours, theirs = ([item.record.instruction for item in items] for items in (unleaked, known))
    repeats = {match.position for match in (*near_duplicates(ours, theirs), *near_duplicates(ours))}
    counts["new examples dropped: they repeat a held-out request"] += len(new) - len(unleaked)
    counts["new examples dropped: they repeat a training request"] += len(repeats)
    return [item for position, item in enumerate(unleaked) if position not in repeats]
