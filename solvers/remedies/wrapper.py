"""What the wrappers share: the method inside, one attempt of it, and what a reviewer is shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sage_bench.datasets.prediction import Answer
from sage_bench.datasets.records import Challenge
from sage_bench.datasets.tool import Tool
from sage_bench.solvers.method import Method, Setup, Solve
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.remedies.prompts import task_text
from sage_bench.solvers.retrievers import BM25
from sage_bench.solvers.trace import trace

SHOWN_TOOLS = 30


class Wrapper(Method):
    """The task sets `method` and `challenge`. A subclass's own fields are its options."""

    method: Method
    challenge: Challenge

    @property
    def fitted(self) -> bool:  # type: ignore[override]
        return self.method.fitted

    @property
    def pool_size(self) -> int | None:
        return self.method.pool_size

    def max_fitting_calls(self, candidates: int) -> int:
        return self.method.max_fitting_calls(candidates)

    def decisive(self, answer: Answer, problem: Problem) -> Answer:
        """Without the tail of a ranking, which is often the retriever's."""
        if self.challenge == "tool_selection" and isinstance(answer, list):
            return answer[: problem.top_k]
        return answer


@dataclass(frozen=True)
class MethodAttempt:
    """`unread` says that nothing of the answer came from the model, because its reply could not be read."""

    answer: Answer
    asked_model: bool
    unread: bool


async def attempt(solve: Solve, problem: Problem, advice: Sequence[str] = ()) -> MethodAttempt:
    """The sample's trace keeps the calls, tokens and flags of every attempt."""
    record = trace()
    calls, unparsed_before, record.unparsed = record.model_calls, record.unparsed, False
    try:
        answer = await solve(replace(problem, advice=(*problem.advice, *advice)))
        shortlist = record.shortlist
        is_fallback = isinstance(answer, list) and (not answer or answer[: len(shortlist or ())] == shortlist)
        unread = record.unparsed and (answer is None or is_fallback)
        return MethodAttempt(answer, record.model_calls > calls, unread)
    finally:
        record.unparsed |= unparsed_before


async def retry(solve: Solve, problem: Problem, advice: Sequence[str], last: MethodAttempt) -> MethodAttempt:
    """The new attempt, unless it could not be read and the last one could."""
    trace().note("retried")
    called = trace().called
    again = await attempt(solve, problem, advice)
    if again.unread and not last.unread:
        trace().note("retry_unparsed")
        trace().called = called
        return last
    return again


class View:
    """Shows a problem to a reviewer in one prompt, however many candidates it has."""

    def __init__(self, challenge: Challenge, setup: Setup) -> None:
        self._challenge = challenge
        self._index = BM25().index(setup.catalog) if len(setup.catalog) > SHOWN_TOOLS else None

    def tools(self, problem: Problem, *answers: Answer) -> Sequence[Tool]:
        """All of a few candidates. Of many, those that the answers name and the best keyword matches."""
        if self._index is None or len(problem.tools) <= SHOWN_TOOLS:
            return problem.tools
        named = {i for answer in answers if isinstance(answer, list) for i in answer if problem.candidate(i)}
        rivals = [i for i in self._index.ranking(problem, SHOWN_TOOLS) if i not in named]
        return problem.candidates(sorted([*named, *rivals[: max(SHOWN_TOOLS - len(named), 0)]]))

    def task(self, problem: Problem, *answers: Answer) -> str:
        return task_text(self._challenge, problem, self.tools(problem, *answers))
