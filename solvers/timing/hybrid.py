"""A cheap first stage where it is sure, and the model elsewhere."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sage_bench.solvers.method import Method, Setup, Solve, choose_from
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.timing.learned.method import Learned
from sage_bench.solvers.timing.llm import decide_by_model
from sage_bench.solvers.timing.rule import RuleTiming, decide_by_rule
from sage_bench.solvers.trace import trace

_FIRST_STAGES: dict[str, type[Method]] = {"rule": RuleTiming, "learned": Learned}


def _choose_first_stage(choice: str | Mapping[str, Any] | Method) -> Method:
    return choice if isinstance(choice, Method) else choose_from("first_stage", _FIRST_STAGES, choice)


class HybridTiming(Method):
    """A sample goes to the model when the first stage's confidence is under `threshold`."""

    first_stage: Annotated[RuleTiming | Learned, BeforeValidator(_choose_first_stage)] = Field(
        default_factory=RuleTiming
    )
    threshold: float = Field(default=0.8, ge=0, le=1)

    @property
    def fitted(self) -> bool:  # type: ignore[override]
        return self.first_stage.fitted

    def max_model_calls(self, candidates: int) -> int:
        return 1

    def build(self, setup: Setup) -> Solve:
        decide = self.first_stage.decider(setup) if isinstance(self.first_stage, Learned) else decide_by_rule

        async def solve(problem: Problem) -> bool | None:
            decision = decide(problem)
            unsure = trace().sent_to_model = decision.confidence < self.threshold
            return await decide_by_model(problem) if unsure else decision.call

        return solve
