from inspect_ai.solver import Solver, solver

from sage_bench.solvers import Problem
from sage_bench.solvers.as_inspect import as_solver


def by_shared_words(problem: Problem) -> list[str]:
    asked = set(problem.request.lower().split())
    ranked = sorted(problem.tools, key=lambda tool: -len(asked & set(tool.text.lower().split())))
    return [tool.tool_id for tool in ranked]


@solver
def shared_words() -> Solver:
    return as_solver(by_shared_words)
