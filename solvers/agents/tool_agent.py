"""An agent that must decide whether to act, find its tools and call them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, get_args

from inspect_ai.solver import Generate, Solver, TaskState, solver

from sage_bench.datasets.prediction import Trace
from sage_bench.datasets.worlds.record_assists import hinted, needed_tools
from sage_bench.datasets.worlds.simulator import FailureRate
from sage_bench.errors import UserError, unknown_choice
from sage_bench.solvers import prompts
from sage_bench.solvers.agents.budget import Budget
from sage_bench.solvers.agents.loop import play
from sage_bench.solvers.agents.own_agents import offer_tools
from sage_bench.solvers.agents.simulated import SimulatedTools, search_of
from sage_bench.solvers.agents.toolbox import Mode, Toolbox
from sage_bench.solvers.as_inspect import current_bench, recording, was_trained_on
from sage_bench.solvers.posing import Bench
from sage_bench.solvers.retrievers import choose_retriever


class AgentWorlds:
    """Makes each sample's environment, over one index for the run."""

    def __init__(
        self, retriever: str | Mapping[str, Any], failure_rate: FailureRate, budget: Budget, top_k: int
    ) -> None:
        if failure_rate != "reliability" and not (
            isinstance(failure_rate, int | float) and 0 <= failure_rate <= 1
        ):
            raise UserError(f"failure_rate is a number from 0 to 1, or `reliability`; got {failure_rate!r}.")
        chosen = choose_retriever(retriever)
        self._index_of = cache(lambda bench: chosen.prepare(bench.setup))
        self._failure_rate, self.budget, self._top_k = failure_rate, budget, top_k

    def of(self, state: TaskState, toolbox: Toolbox) -> SimulatedTools:
        assists = state.metadata.get("assist", ())
        return self.posed(current_bench(), str(state.sample_id), state.epoch, toolbox, assists)

    def posed(
        self, bench: Bench, sample_id: str, epoch: int, toolbox: Toolbox, assists: Sequence[str]
    ) -> SimulatedTools:
        problem, record = bench.problem(sample_id, epoch), bench.records[sample_id]
        problem = replace(problem, request=hinted(problem.request, record, assists))
        if "tools" not in assists:
            search = search_of(partial(self._index_of, bench), problem, self._top_k)
            return SimulatedTools(problem, toolbox, self.budget, search, self._failure_rate)
        # The search stays, so that the prompt is the same and a needless call is still possible.
        needed = needed_tools(record, problem.catalog)
        problem, ids = replace(problem, offered=needed), [tool.tool_id for tool in needed]
        world = SimulatedTools(problem, toolbox, self.budget, lambda query: ids, self._failure_rate)
        world.show(ids)
        return world


@solver
def offer_task_tools(
    retriever: str | Mapping[str, Any],
    failure_rate: FailureRate,
    budget: int | Mapping[str, Any] | None,
    top_k: int,
) -> Solver:
    """The setup step that lets a user's own agent play the `agent` task."""
    worlds = AgentWorlds(retriever, failure_rate, Budget.of(budget), top_k)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        toolbox = Toolbox(mode="native")
        world = worlds.of(state, toolbox)
        overlap = was_trained_on(current_bench(), state, Trace(model_calls=1))
        offer_tools(state, world, toolbox, worlds.budget, world.opening(prompts.AGENT), train_overlap=overlap)
        return state

    return solve


@solver
def tool_agent(
    retriever: str | Mapping[str, Any] = "bm25",
    failure_rate: FailureRate = 0,
    budget: int | Mapping[str, Any] | None = None,
    mode: Mode = "auto",
    top_k: int = 5,
) -> Solver:
    """The solver of the `agent` task, which documents the parameters."""
    worlds = AgentWorlds(retriever, failure_rate, Budget.of(budget), top_k)
    if mode not in get_args(Mode):
        raise unknown_choice("mode", mode, get_args(Mode))

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        with recording(state) as trace:
            toolbox = Toolbox(mode=mode)
            world = worlds.of(state, toolbox)
            await play(state, world, toolbox, world.opening(prompts.AGENT), worlds.budget)
            trace.train_overlap = was_trained_on(current_bench(), state, trace)
        return state

    return solve
