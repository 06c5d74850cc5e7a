"""Ask the model directly whether a tool is needed, as in MetaTool (Huang et al., 2023)."""

from sage_bench.solvers import prompts
from sage_bench.solvers.method import Method, Setup, Solve
from sage_bench.solvers.models.ask import ask
from sage_bench.solvers.parsing.predictions import read_decision
from sage_bench.solvers.problem import Problem


async def decide_by_model(problem: Problem) -> bool | None:
    return await ask(prompts.timing(problem), lambda text: read_decision(text, problem.mask or ()))


class LlmTiming(Method):
    def max_model_calls(self, candidates: int) -> int:
        return 1

    def build(self, setup: Setup) -> Solve:
        return decide_by_model
