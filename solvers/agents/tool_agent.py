"""An agent that must decide whether to act, find its tools and call them."""

from collections.abc import Mapping
from functools import cache
from typing import Any, get_args

from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver

from sage_bench.datasets.worlds.episode import EPISODE_KEY
from sage_bench.datasets.worlds.simulator import FailureRate
from sage_bench.errors import UserError, unknown_choice
from sage_bench.routing.index import Index
from sage_bench.solvers import prompts
from sage_bench.solvers.agents.budget import Budget
from sage_bench.solvers.agents.loop import ToolLoop
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.as_inspect import current_bench, recording, was_trained_on
from sage_bench.solvers.posing import Bench
from sage_bench.solvers.retrievers import choose_retriever


@solver
def tool_agent(
    retriever: str | Mapping[str, Any] = "bm25",
    failure_rate: FailureRate = 0,
    budget: int | Mapping[str, Any] | None = None,
    mode: Mode = "auto",
    top_k: int = 5,
) -> Solver:
    """The solver of the `agent` task, which documents the parameters."""
    chosen, limits = choose_retriever(retriever), Budget.of(budget)
    if failure_rate != "reliability" and not (
        isinstance(failure_rate, int | float) and 0 <= failure_rate <= 1
    ):
        raise UserError(f"failure_rate is a number from 0 to 1, or `reliability`; got {failure_rate!r}.")
    if mode not in get_args(Mode):
        raise unknown_choice("mode", mode, get_args(Mode))

    @cache
    def index_of(bench: Bench) -> Index:
        return chosen.prepare(bench.setup)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        bench = current_bench()
        problem = bench.problem(str(state.sample_id), state.epoch)
        with recording(state) as trace:
            loop = ToolLoop(problem, prompts.AGENT, limits, mode, index_of(bench), top_k, failure_rate)
            try:
                await loop.run()
            finally:
                # One of Inspect's own limits may end the loop, and the sample is then scored as it stands.
                state.store.set(EPISODE_KEY, loop.episode.model_dump(exclude_defaults=True))
                state.messages = loop.messages
            trace.train_overlap = was_trained_on(bench, state, trace)
        state.output = ModelOutput.from_content(str(state.model), loop.episode.reply or "")
        return state

    return solve
